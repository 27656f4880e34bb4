"""Means and variances. Each takes one pass."""

import warnings
from typing import Any

import numpy as np

from pygpured import _core
from pygpured._core import GPUArray, _read, _reduce, isnan, sqrt
from pygpured._folds.reductions import as_mask, ask_numpy
from pygpured._functions.arguments import Axes, Data, DType, Out, into, on_host, operand
from pygpured._functions.pointwise import from_parts
from pygpured._functions.shapes import broadcast_to, size

__all__ = ["mean", "nanmean", "nanstd", "nanvar", "std", "var"]


def _result_dtype(a: GPUArray, dtype: DType) -> np.dtype[Any]:
    return (
        np.dtype(dtype)
        if dtype is not None
        else a.dtype
        if a.dtype.kind in "fc"
        else np.dtype(float)
    )


def _widened(a: GPUArray, dtype: np.dtype[Any]) -> GPUArray:
    return a.astype(np.result_type(a.dtype, dtype, "f4"), copy=False)


def _numbers(a: GPUArray, where: Any) -> Any:
    return ~isnan(a) & operand(where) if a.dtype.kind in "fc" else where


def mean(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> GPUArray:
    """The mean over some axes, or all.

    >>> pg.mean([1, 2])
    GPUArray(1.5)
    """
    a = _read(a)
    if not a.size:
        return into(out, ask_numpy(np.mean, a, axis, dtype, keepdims=keepdims))
    if where is True:
        return _reduce("mean", a, axis, dtype, out, keepdims)
    dtype, kept = _result_dtype(a, dtype), as_mask(where, a)
    terms = _core.where(kept, _widened(a if dtype.kind in "fc" else a.astype(dtype), dtype), 0)
    if terms.dtype.kind == "c":
        result = terms.sum(axis, keepdims=keepdims) / kept.sum(axis, keepdims=keepdims)
    else:  # one complex sum adds the terms and counts them
        both = from_parts(terms, kept.astype(terms.dtype)).sum(axis, keepdims=keepdims)
        result = both.real / both.imag
    return into(out, result.astype(dtype, copy=False))


_mean = mean  # for functions with a parameter of that name


def _variance(
    a: Data,
    axis: Axes,
    dtype: DType,
    ddof: float,
    keepdims: bool,
    where: Any,
    mean: Any,
    correction: float | None,
    root: bool = False,
) -> GPUArray:
    if correction is not None and ddof:
        raise ValueError("ddof and correction can't be provided simultaneously")
    a, ddof = _read(a), float(on_host(ddof if correction is None else correction))
    if not a.size:
        return ask_numpy(np.var, a, axis, dtype, ddof=ddof, keepdims=keepdims)
    if where is True and ddof and ddof >= size(a, axis):
        warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=3)
    wanted = _result_dtype(a, dtype)
    terms = _widened(a, wanted)
    kept = None if where is True else as_mask(where, a)
    truncates = wanted.kind not in "fc"  # NumPy then truncates the mean and each square
    if mean is None and truncates:
        mean = _mean(a, axis, wanted, keepdims=True, where=where)
    if mean is not None:
        if root and not truncates:  # the squares may overflow where their root does not
            terms = _widened(terms, np.dtype(float))
        squares = abs(terms - operand(mean)) ** 2
        squares = squares.sum(axis, wanted if truncates else None, keepdims=keepdims, where=where)
        count = size(a, axis) if kept is None else kept.sum(axis, keepdims=keepdims)
        result = squares / _core.maximum(count - ddof, 0)
        result = sqrt(result) if root else result
    elif terms.dtype.kind == "c":
        real, imag = (
            _real_variance(part, axis, ddof, keepdims, kept) for part in (terms.real, terms.imag)
        )
        result = _core.hypot(sqrt(real), sqrt(imag)) if root else real + imag
    else:
        result = _real_variance(terms, axis, ddof, keepdims, kept)
        result = sqrt(result) if root else result
    if dtype is None and wanted.kind == "c":
        wanted = np.finfo(wanted).dtype
    return _read(result, wanted)


def _real_variance(
    terms: GPUArray, axis: Axes, ddof: float, keepdims: bool, kept: GPUArray | None
) -> GPUArray:
    if kept is None:
        return _reduce("variance", terms, axis, None, None, keepdims, ddof)
    # This fold leaves out NaN. An infinity makes the result NaN, as a NaN that is kept must.
    terms = _core.where(kept, _core.where(isnan(terms), np.inf, terms), np.nan)
    return _reduce("nanvariance", terms, axis, None, None, keepdims, ddof)


def var(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> GPUArray:
    """The variance over some axes, or all. It divides by the count less `ddof`.

    >>> pg.var([1e9, 1e9 + 1])
    GPUArray(0.25)
    """
    return into(out, _variance(a, axis, dtype, ddof, keepdims, where, mean, correction))


def std(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> GPUArray:
    """The square root of `var`.

    >>> pg.std([1, 2])
    GPUArray(0.5)
    """
    return into(out, _variance(a, axis, dtype, ddof, keepdims, where, mean, correction, True))


def nanmean(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> GPUArray:
    """`mean`, leaving out NaN.

    >>> pg.nanmean([1, 2, np.nan])
    GPUArray(1.5)
    """
    a = _read(a)
    return mean(a, axis, dtype, out, keepdims, where=_numbers(a, where))


def _nan_variance(
    a: Data,
    axis: Axes,
    dtype: DType,
    ddof: float,
    keepdims: bool,
    where: Any,
    mean: Any,
    correction: float | None,
    root: bool,
) -> GPUArray:
    a = _read(a)
    if root and dtype is None and a.dtype.char in "fF":
        # The variance may be out of range where its root is not.
        wide = a.astype(float if a.dtype.kind == "f" else complex)
        result = _nan_variance(wide, axis, None, ddof, keepdims, where, mean, correction, root)
        return result.astype(np.float32)
    kept, lost = _numbers(a, where), ddof or correction or 0
    result = _variance(a, axis, dtype, ddof, keepdims, kept, mean, correction, root)
    if a.dtype.kind in "fc" and lost >= 1 + (mean is None):  # too few give NaN, not inf
        count = broadcast_to(kept, a.shape).sum(axis, keepdims=keepdims)
        result = _core.where(count > lost, result, np.nan)
    return result


def nanvar(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> GPUArray:
    """`var`, leaving out NaN.

    >>> pg.nanvar([1, 2, np.nan])
    GPUArray(0.25)
    """
    return into(out, _nan_variance(a, axis, dtype, ddof, keepdims, where, mean, correction, False))


def nanstd(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> GPUArray:
    """`std`, leaving out NaN.

    >>> pg.nanstd([1, 2, np.nan])
    GPUArray(0.5)
    """
    return into(out, _nan_variance(a, axis, dtype, ddof, keepdims, where, mean, correction, True))
