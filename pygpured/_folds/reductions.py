"""Reductions by an associative operation, and the indices of extremes."""

import operator
from typing import Any, Unpack

import numpy as np

from pygpured import _core
from pygpured._core import GPUArray, _read, _reduce, isnan, ufunc
from pygpured._folds.by_segments import BySegments, empty_result
from pygpured._folds.grouping import Grouping, ReductionKeywords, reduction_grouping
from pygpured._functions.arguments import (
    Axes,
    Data,
    DType,
    Out,
    along,
    assigned,
    into,
    on_host,
    read_terms,
)
from pygpured._functions.flat_indices import know_bounds
from pygpured._functions.shapes import broadcast_to
from pygpured._functions.windows import under_windows

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "max", "min", "nanargmax",
    "nanargmin", "nanmax", "nanmin", "nanprod", "nansum", "prod", "sum",
]  # fmt: skip

# The extension knows the dtypes of these. For the others, NumPy is asked.
_TYPED = frozenset(("add", "multiply", "minimum", "maximum", "fmin", "fmax"))


def total_dtype(name: str, terms: np.dtype[Any], dtype: DType, out: Out = None) -> Any:
    if dtype is None and isinstance(out, GPUArray):
        return np.promote_types(terms, out.dtype)
    return getattr(np, name).reduce(np.zeros(1, terms), dtype=dtype).dtype


def reducer(name: str, a: GPUArray, dtype: DType) -> tuple[str, DType]:
    """The extension's reducer for a ufunc, and the dtype to give it."""
    if name in _TYPED:
        return name, dtype
    if dtype is bool and name.startswith("logical"):
        return name.replace("logical", "bitwise"), dtype
    return name.replace("logical", "bitwise"), total_dtype(name, a.dtype, dtype)


def ask_numpy(function: Any, empty: GPUArray, *args: Any, **options: Any) -> GPUArray:
    """For an array with no elements, NumPy has the result, the warning or the error."""
    return _read(function(np.empty(empty.shape, empty.dtype), *args, **options))


def as_mask(where: Any, like: GPUArray) -> GPUArray:
    return broadcast_to(_read(where).astype(bool, casting="safe", copy=False), like.shape)


def without_nan(a: Data, instead: float) -> GPUArray:
    a = _read(a)
    if a.dtype.kind not in "fc":
        return a
    return under_windows(lambda x: _core.where(isnan(x), instead, x), a)


def _fold(
    name: str,
    a: Data,
    axis: Axes,
    dtype: DType,
    out: Out,
    keepdims: bool,
    initial: Any,
    where: Any,
    by: ReductionKeywords,
) -> GPUArray:
    a = _read(a) if dtype is None else read_terms(a, dtype)
    if initial is None and where is True and not by and a.size:
        inner, dtype = reducer(name, a, dtype)
        return _reduce(inner, a, axis, dtype, out, keepdims)
    return fold_by(name, a, reduction_grouping(a, axis, keepdims, by), dtype, out, initial, where)


def fold_by(
    name: str, a: GPUArray, grouping: Grouping, dtype: DType, out: Out, initial: Any, where: Any
) -> GPUArray:
    """The reduction by the ufunc of this name, with all of NumPy's keywords."""
    inner, dtype = reducer(name, a, dtype)
    model = getattr(np, name)
    if isinstance(grouping, BySegments):
        if initial is None and model.identity is None:
            grouping.refuse_empty(name, "`initial` or `fill_value`")
    elif not a.size:
        start = {} if initial is None else {"initial": on_host(initial)}
        result = ask_numpy(
            model.reduce, a, grouping.axis, dtype, keepdims=grouping.keepdims, **start
        )
        return into(out, result)
    if initial is None and where is True and out is None:
        result = grouping.reduce(inner, a, dtype)
        fill = grouping.fill_value
        is_filled = (
            model.identity is None
            and type(fill) in (int, float)
            and fill == empty_result(inner, result.dtype).item() != 0  # zeros differ in sign
        )
        return result if is_filled else grouping.finish(result, None)
    total = total_dtype(name, a.dtype, dtype, out)
    if where is not True:
        if initial is None and model.identity is None:
            raise ValueError(f"{name} has no identity, so `where` needs `initial`")
        nothing = (
            assigned(initial, total)
            if model.identity is None
            else np.array(model.identity).astype(total)
        )
        a = _core.where(as_mask(where, a), a, nothing, dtype=total)
    if initial is None:
        return grouping.finish(grouping.reduce(inner, a, total), out)
    first = assigned(initial, total)
    if total.char == "e":  # float16 is rounded once, after `initial` has joined
        result = grouping.reduce(inner, _read(a, total), np.float32)
    else:
        result = grouping.reduce(inner, a, total)
    return grouping.finish(_read(getattr(_core, name)(first, result), total), out)


def reduce(
    self: ufunc,
    array: Data,
    axis: Axes = 0,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """Combine elements along some axes. The operation must be associative.

    >>> pg.bitwise_or.reduce([1, 4])
    GPUArray(5)
    """
    return _fold(self.__name__, array, axis, dtype, out, keepdims, initial, where, by)


def sum(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """Sum over one axis, a tuple of axes, or all of them.

    Like every reduction, it takes `offsets=`, and then has one result for each segment along one
    axis. `keepdims=True` gives each element its segment's result, and `fill_value=` is the result
    of an empty segment.

    >>> pg.sum([[1, 2], [3, 4]], axis=0)
    GPUArray([4, 6])
    >>> pg.sum([1, 2, 4], offsets=[0, 2, 3], keepdims=True)
    GPUArray([3, 3, 4])
    """
    if initial is None and where is True and not by:
        return _reduce("add", a, axis, dtype, out, keepdims)
    return _fold("add", a, axis, dtype, out, keepdims, initial, where, by)


def prod(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The product over some axes, or all.

    >>> pg.prod([2, 3])
    GPUArray(6)
    """
    return _fold("multiply", a, axis, dtype, out, keepdims, initial, where, by)


def min(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The least element over some axes, or all. A NaN wins.

    >>> pg.min([2, 3])
    GPUArray(2)
    """
    if initial is None and where is True and not by and (a := _read(a)).size:
        return _reduce("minimum", a, axis, None, out, keepdims)
    return _fold("minimum", a, axis, None, out, keepdims, initial, where, by)


def max(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The greatest element over some axes, or all. A NaN wins.

    >>> pg.max([2, 3])
    GPUArray(3)
    """
    if initial is None and where is True and not by and (a := _read(a)).size:
        return _reduce("maximum", a, axis, None, out, keepdims)
    return _fold("maximum", a, axis, None, out, keepdims, initial, where, by)


amin, amax = min, max


def any(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """Whether any element is true, over some axes or all.

    >>> pg.any([0, 3])
    GPUArray(True)
    """
    return _fold("logical_or", a, axis, bool, out, keepdims, None, where, by)


def all(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """Whether every element is true, over some axes or all.

    >>> pg.all([0, 3])
    GPUArray(False)
    """
    return _fold("logical_and", a, axis, bool, out, keepdims, None, where, by)


def count_nonzero(
    a: Data, axis: Axes = None, *, keepdims: bool = False, **by: Unpack[ReductionKeywords]
) -> GPUArray:
    """How many elements are true, over some axes or all.

    >>> pg.count_nonzero([0, 3, 4])
    GPUArray(2)
    """
    return sum(under_windows(_read, _read(a), bool), axis, keepdims=keepdims, **by)


def nansum(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`sum`, leaving out NaN.

    >>> pg.nansum([2, np.nan])
    GPUArray(2.)
    """
    return sum(without_nan(a, 0), axis, dtype, out, keepdims, initial, where, **by)


def nanprod(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`prod`, leaving out NaN.

    >>> pg.nanprod([2, np.nan])
    GPUArray(2.)
    """
    return prod(without_nan(a, 1), axis, dtype, out, keepdims, initial, where, **by)


def nanmin(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`min`, which is NaN only where all elements are.

    >>> pg.nanmin([2, np.nan])
    GPUArray(2.)
    """
    return _fold("fmin", a, axis, None, out, keepdims, initial, where, by)


def nanmax(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`max`, which is NaN only where all elements are.

    >>> pg.nanmax([2, np.nan])
    GPUArray(2.)
    """
    return _fold("fmax", a, axis, None, out, keepdims, initial, where, by)


def _arg_extreme(
    name: str, a: Data, axis: int | None, out: Out, keepdims: bool, by: ReductionKeywords
) -> GPUArray:
    a, axis = _read(a), None if axis is None else operator.index(axis)
    if by and isinstance(grouping := reduction_grouping(a, axis, keepdims, by), BySegments):
        return grouping.finish(arg_extreme_by(name, a, grouping), out)
    if not a.size:
        return into(out, ask_numpy(getattr(np, name), a, axis, keepdims=keepdims))
    result = _reduce(name, a, axis, None, out, keepdims)
    if out is None:
        know_bounds(result, 0, (a.size if axis is None or not a.ndim else a.shape[axis]) - 1)
    return result


def arg_extreme_by(name: str, a: GPUArray, segments: BySegments) -> GPUArray:
    """Where there is a `fill_value`, the result is yet to be finished with it."""
    if segments.fill_value is not None:
        operator.index(segments.fill_value)  # a fraction is no index
        return segments.reduce(name, a)
    segments.refuse_empty(name, "`fill_value`")
    return know_bounds(segments.reduce(name, a), 0, segments.length - 1)


def argmin(
    a: Data,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The index of the first least element, along an axis or in the flattened array.

    >>> pg.argmin([5, 2, 2])
    GPUArray(1)
    """
    return _arg_extreme("argmin", a, axis, out, keepdims, by)


def argmax(
    a: Data,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The index of the first greatest element, along an axis or in the flattened array.

    >>> pg.argmax([2, 5, 5])
    GPUArray(1)
    """
    return _arg_extreme("argmax", a, axis, out, keepdims, by)


def _nan_arg_extreme(
    name: str, a: Data, axis: int | None, out: Out, keepdims: bool, by: ReductionKeywords
) -> GPUArray:
    a = _read(a)
    numbers = without_nan(a, np.inf if name == "argmin" else -np.inf)
    grouping = reduction_grouping(a, axis, keepdims, by)
    may_be_nan = a.dtype.kind in "fc" and a.size
    if isinstance(grouping, BySegments):
        result = arg_extreme_by(name, numbers, grouping)
        is_all_nan = may_be_nan and _has_segment_of_nan(a, grouping)
    else:
        result = _arg_extreme(name, numbers, axis, None, keepdims, {})
        is_all_nan = may_be_nan and _has_slice_of_nan(a, axis, result)
    if is_all_nan:
        raise ValueError("All-NaN slice encountered")
    return grouping.finish(result, out)


def _has_slice_of_nan(a: GPUArray, axis: int | None, found: GPUArray) -> bool:
    """A slice of NaN starts with one, and the index found in it is 0. Others seldom do both."""
    first = a[
        (slice(1),) * a.ndim if axis is None or not a.ndim else along(axis % a.ndim, slice(1))
    ]
    return bool(any(isnan(first).reshape(found.shape) & (found == 0)) and any(all(isnan(a), axis)))


def _has_segment_of_nan(a: GPUArray, segments: BySegments) -> bool:
    each = segments.without_keepdims(fill_value=False)
    return bool(any(each.finish(each.reduce("bitwise_and", isnan(a)), None)))


def nanargmin(
    a: Data,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`argmin`, leaving out NaN. It waits for the device, to check that something is left.

    >>> pg.nanargmin([np.nan, 2])
    GPUArray(1)
    """
    return _nan_arg_extreme("argmin", a, axis, out, keepdims, by)


def nanargmax(
    a: Data,
    axis: int | None = None,
    out: Out = None,
    *,
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`argmax`, leaving out NaN. It waits for the device, to check that something is left.

    >>> pg.nanargmax([np.nan, 2])
    GPUArray(1)
    """
    return _nan_arg_extreme("argmax", a, axis, out, keepdims, by)
