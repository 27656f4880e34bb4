"""Means and variances. Each takes one pass."""

import warnings
from typing import Any

import numpy as np

from pygpured import _core
from pygpured._core import GPUArray, _reduce, asarray, isnan, sqrt
from pygpured._folds.reductions import as_mask, ask_numpy
from pygpured._functions.arguments import Axes, Data, DType, Out, into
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
    return ~isnan(a) & where if a.dtype.kind in "fc" else where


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
    a = asarray(a)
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
    a, ddof = asarray(a), ddof if correction is None else correction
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
        squares = abs(terms - mean) ** 2
        squares = squares.sum(axis, wanted if truncates else None, keepdims=keepdims, where=where)
        count = size(a, axis) if kept is None else kept.sum(axis, keepdims=keepdims)
        result = squares / _core.maximum(count - ddof, 0)
    elif terms.dtype.kind == "c":
        real, imag = (
            _spread("variance", part, axis, ddof, keepdims, kept)
            for part in (terms.real, terms.imag)
        )
        result = real + imag
    else:
        result, root = (
            _spread("deviation" if root else "variance", terms, axis, ddof, keepdims, kept),
            False,
        )
    if dtype is None and wanted.kind == "c":
        wanted = np.finfo(wanted).dtype
    return (sqrt(result) if root else result).astype(wanted, copy=False)


def _spread(
    name: str, terms: GPUArray, axis: Axes, ddof: float, keepdims: bool, kept: GPUArray | None
) -> GPUArray:
    left_out = () if kept is None else (~kept,)
    return _reduce(name, terms, axis, None, None, keepdims, ddof, *left_out)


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
    a = asarray(a)
    return mean(a, axis, dtype, out, keepdims, where=_numbers(a, where))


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
    a = asarray(a)
    kept, lost = _numbers(a, where), ddof or correction or 0
    result = _variance(a, axis, dtype, ddof, keepdims, kept, mean, correction)
    if a.dtype.kind in "fc" and lost >= 1 + (mean is None):  # too few give NaN, not inf
        count = broadcast_to(kept, a.shape).sum(axis, keepdims=keepdims)
        result = _core.where(count > lost, result, np.nan)
    return into(out, result)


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
    options = {"where": where, "mean": mean, "correction": correction}
    return into(out, sqrt(nanvar(a, axis, dtype, None, ddof, keepdims, **options)))
