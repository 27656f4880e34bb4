"""Means and variances. Each takes one pass."""

import functools
import warnings
from typing import Any, Unpack

import numpy as np

from pygpured import _core
from pygpured._core import GPUArray, _read, _reduce, isnan, sqrt
from pygpured._folds.grouping import ByAxes, Grouping, ReductionKeywords, reduction_grouping
from pygpured._folds.reductions import as_mask, ask_numpy
from pygpured._functions.arguments import Axes, Data, DType, Out, on_host, operand
from pygpured._functions.shapes import broadcast_to
from pygpured._functions.windows import under_windows

__all__ = ["mean", "nanmean", "nanstd", "nanvar", "std", "var"]


def _result_dtype(a: GPUArray, dtype: DType) -> np.dtype[Any]:
    return (
        np.dtype(dtype)
        if dtype is not None
        else a.dtype
        if a.dtype.kind in "fc"
        else np.dtype(float)
    )


@functools.cache
def _working_dtype(terms: np.dtype[Any], result: np.dtype[Any]) -> np.dtype[Any]:
    return np.result_type(terms, result, "f4")


def _widened(a: GPUArray, dtype: np.dtype[Any]) -> GPUArray:
    return under_windows(_read, a, _working_dtype(a.dtype, dtype))


def _numbers(a: GPUArray, where: Any) -> Any:
    if a.dtype.kind not in "fc":
        return where
    return under_windows(lambda x, kept: ~isnan(x) & kept, a, operand(where))


def mean(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The mean over some axes, or all.

    >>> pg.mean([1, 2])
    GPUArray(1.5)
    """
    a = _read(a)
    if where is True and not by and a.size:
        return _reduce("mean", a, axis, dtype, out, keepdims)
    grouping = reduction_grouping(a, axis, keepdims, by)
    return grouping.finish(_mean(a, grouping, dtype, where), out)


def _mean(a: GPUArray, grouping: Grouping, dtype: DType, where: Any) -> GPUArray:
    if not a.size and isinstance(grouping, ByAxes):
        return ask_numpy(np.mean, a, grouping.axis, dtype, keepdims=grouping.keepdims)
    if where is True:
        return grouping.reduce("mean", a, dtype)
    dtype, kept = _result_dtype(a, dtype), as_mask(where, a)
    terms = _widened(a if dtype.kind in "fc" else a.astype(dtype), dtype)
    terms = under_windows(_core.where, kept, terms, 0)
    total, count = grouping.reduce("add", terms), grouping.reduce("add", kept)
    return _read(total / _read(count, total.dtype), dtype)


def _variance(
    a: GPUArray,
    grouping: Grouping,
    dtype: DType,
    ddof: float,
    where: Any,
    mean: Any,
    root: bool,
) -> GPUArray:
    if isinstance(grouping, ByAxes):
        if not a.size:
            return ask_numpy(np.var, a, grouping.axis, dtype, ddof=ddof, keepdims=grouping.keepdims)
        if where is True and ddof and ddof >= grouping.count(a):
            warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=4)
    wanted = _result_dtype(a, dtype)
    terms = _widened(a, wanted)
    kept = None if where is True else as_mask(where, a)
    truncates = wanted.kind not in "fc"  # NumPy then truncates the mean and each square
    if mean is None and truncates:
        mean = _mean(a, grouping.with_keepdims(), wanted, where)
    if mean is not None:
        if root and not truncates:  # the squares may overflow where their root does not
            terms = _widened(terms, np.dtype(float))
        squares = abs(terms - operand(mean)) ** 2
        squares = squares if kept is None else _core.where(kept, squares, 0)
        total = grouping.reduce("add", squares, wanted if truncates else None)
        count = grouping.count(a) if kept is None else grouping.reduce("add", kept)
        result = total / _core.maximum(count - ddof, 0)
        result = sqrt(result) if root else result
    elif terms.dtype.kind == "c":
        real, imag = (
            _real_variance(part, grouping, ddof, kept) for part in (terms.real, terms.imag)
        )
        result = _core.hypot(sqrt(real), sqrt(imag)) if root else real + imag
    else:
        result = _real_variance(terms, grouping, ddof, kept)
        result = sqrt(result) if root else result
    if dtype is None and wanted.kind == "c":
        wanted = np.finfo(wanted).dtype
    return _read(result, wanted)


def _nan_unless(kept: GPUArray, terms: GPUArray) -> GPUArray:
    """For a fold that leaves out NaN. An infinity makes it give NaN, as a kept NaN must."""
    return _core.where(kept, _core.where(isnan(terms), np.inf, terms), np.nan)


def _real_variance(
    terms: GPUArray, grouping: Grouping, ddof: float, kept: GPUArray | None
) -> GPUArray:
    if kept is None:
        return grouping.reduce("variance", terms, None, ddof)
    terms = under_windows(_nan_unless, kept, terms)
    return grouping.reduce("nanvariance", terms, None, ddof)


def _lost(ddof: Any, correction: Any) -> float:
    """The degrees of freedom that are lost, which have two names."""
    if correction is not None and ddof:
        raise ValueError("ddof and correction can't be provided simultaneously")
    return float(on_host(ddof if correction is None else correction))


def _dispersion(
    a: Data,
    axis: Axes,
    dtype: DType,
    out: Out,
    ddof: float,
    keepdims: bool,
    where: Any,
    mean: Any,
    correction: float | None,
    by: ReductionKeywords,
    root: bool,
) -> GPUArray:
    a = _read(a)
    if type(ddof) is not int or correction is not None:
        ddof = _lost(ddof, correction)
    is_plain = dtype is None and out is None and where is True and mean is None and not by
    if is_plain and a.dtype.char in "fd" and a.size:  # the usual call is one fold and no casts
        result = _reduce("variance", a, axis, None, None, keepdims, ddof)
        if not ddof or ddof * result.size < a.size:
            return sqrt(result) if root else result
    grouping = reduction_grouping(a, axis, keepdims, by)
    return grouping.finish(_variance(a, grouping, dtype, float(ddof), where, mean, root), out)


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
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The variance over some axes, or all. It divides by the count less `ddof`.

    >>> pg.var([1e9, 1e9 + 1])
    GPUArray(0.25)
    """
    return _dispersion(a, axis, dtype, out, ddof, keepdims, where, mean, correction, by, False)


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
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The square root of `var`.

    >>> pg.std([1, 2])
    GPUArray(0.5)
    """
    return _dispersion(a, axis, dtype, out, ddof, keepdims, where, mean, correction, by, True)


def nanmean(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`mean`, leaving out NaN.

    >>> pg.nanmean([1, 2, np.nan])
    GPUArray(1.5)
    """
    a = _read(a)
    return mean(a, axis, dtype, out, keepdims, where=_numbers(a, where), **by)


def _nan_variance(
    a: GPUArray, grouping: Grouping, dtype: DType, ddof: float, where: Any, mean: Any, root: bool
) -> GPUArray:
    if root and dtype is None and a.dtype.char in "fF":
        # The variance may be out of range where its root is not.
        wide = _widened(a, np.dtype(float))
        return _nan_variance(wide, grouping, None, ddof, where, mean, root).astype(np.float32)
    kept = _numbers(a, where)
    result = _variance(a, grouping, dtype, ddof, kept, mean, root)
    if a.dtype.kind in "fc" and ddof >= 1 + (mean is None):  # too few give NaN, not inf
        count = grouping.reduce("add", broadcast_to(kept, a.shape))
        result = _core.where(count > ddof, result, np.nan)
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
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`var`, leaving out NaN.

    >>> pg.nanvar([1, 2, np.nan])
    GPUArray(0.25)
    """
    a, ddof = _read(a), _lost(ddof, correction)
    grouping = reduction_grouping(a, axis, keepdims, by)
    return grouping.finish(_nan_variance(a, grouping, dtype, ddof, where, mean, False), out)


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
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`std`, leaving out NaN.

    >>> pg.nanstd([1, 2, np.nan])
    GPUArray(0.5)
    """
    a, ddof = _read(a), _lost(ddof, correction)
    grouping = reduction_grouping(a, axis, keepdims, by)
    return grouping.finish(_nan_variance(a, grouping, dtype, ddof, where, mean, True), out)
