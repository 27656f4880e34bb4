"""Reductions by an associative operation, and the indices of extremes."""

import operator
from typing import Any

import numpy as np

from pygpured import _core
from pygpured._core import GPUArray, _read, _reduce, isnan, ufunc
from pygpured._functions.arguments import Axes, Data, DType, Out, along, assigned, into, on_host
from pygpured._functions.flat_indices import know_bounds
from pygpured._functions.shapes import broadcast_to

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
    return _core.where(isnan(a), instead, a) if a.dtype.kind in "fc" else a


def _fold(
    name: str, a: Data, axis: Axes, dtype: DType, out: Out, keepdims: bool, initial: Any, where: Any
) -> GPUArray:
    a = _read(a)
    inner, dtype = reducer(name, a, dtype)
    if a.size and initial is None and where is True:
        return _reduce(inner, a, axis, dtype, out, keepdims)
    model, total = getattr(np, name), total_dtype(name, a.dtype, dtype, out)
    if not a.size:
        start = {} if initial is None else {"initial": on_host(initial)}
        return into(out, ask_numpy(model.reduce, a, axis, dtype, keepdims=keepdims, **start))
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
        return into(out, _reduce(inner, a, axis, total, None, keepdims))
    first = assigned(initial, total)
    if total.char == "e":  # float16 is rounded once, after `initial` has joined
        result = _reduce(inner, _read(a, total), axis, np.float32, None, keepdims)
    else:
        result = _reduce(inner, a, axis, total, None, keepdims)
    return into(out, _read(getattr(_core, name)(first, result), total))


def reduce(
    self: ufunc,
    array: Data,
    axis: Axes = 0,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> GPUArray:
    """Combine elements along some axes. The operation must be associative.

    >>> pg.bitwise_or.reduce([1, 4])
    GPUArray(5)
    """
    return _fold(self.__name__, array, axis, dtype, out, keepdims, initial, where)


def sum(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> GPUArray:
    """Sum over one axis, a tuple of axes, or all of them.

    >>> pg.sum([[1, 2], [3, 4]], axis=0)
    GPUArray([4, 6])
    """
    if initial is None and where is True:
        return _reduce("add", a, axis, dtype, out, keepdims)
    return _fold("add", a, axis, dtype, out, keepdims, initial, where)


def prod(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> GPUArray:
    """The product over some axes, or all.

    >>> pg.prod([2, 3])
    GPUArray(6)
    """
    return _fold("multiply", a, axis, dtype, out, keepdims, initial, where)


def min(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> GPUArray:
    """The least element over some axes, or all. A NaN wins.

    >>> pg.min([2, 3])
    GPUArray(2)
    """
    return _fold("minimum", a, axis, None, out, keepdims, initial, where)


def max(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> GPUArray:
    """The greatest element over some axes, or all. A NaN wins.

    >>> pg.max([2, 3])
    GPUArray(3)
    """
    return _fold("maximum", a, axis, None, out, keepdims, initial, where)


amin, amax = min, max


def any(
    a: Data, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: Any = True
) -> GPUArray:
    """Whether any element is true, over some axes or all.

    >>> pg.any([0, 3])
    GPUArray(True)
    """
    return _fold("logical_or", a, axis, bool, out, keepdims, None, where)


def all(
    a: Data, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: Any = True
) -> GPUArray:
    """Whether every element is true, over some axes or all.

    >>> pg.all([0, 3])
    GPUArray(False)
    """
    return _fold("logical_and", a, axis, bool, out, keepdims, None, where)


def count_nonzero(a: Data, axis: Axes = None, *, keepdims: bool = False) -> GPUArray:
    """How many elements are true, over some axes or all.

    >>> pg.count_nonzero([0, 3, 4])
    GPUArray(2)
    """
    return sum(_read(a, bool), axis, keepdims=keepdims)


def nansum(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> GPUArray:
    """`sum`, leaving out NaN.

    >>> pg.nansum([2, np.nan])
    GPUArray(2.)
    """
    return sum(without_nan(a, 0), axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: Data,
    axis: Axes = None,
    dtype: DType = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> GPUArray:
    """`prod`, leaving out NaN.

    >>> pg.nanprod([2, np.nan])
    GPUArray(2.)
    """
    return prod(without_nan(a, 1), axis, dtype, out, keepdims, initial, where)


def nanmin(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> GPUArray:
    """`min`, which is NaN only where all elements are.

    >>> pg.nanmin([2, np.nan])
    GPUArray(2.)
    """
    return _fold("fmin", a, axis, None, out, keepdims, initial, where)


def nanmax(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> GPUArray:
    """`max`, which is NaN only where all elements are.

    >>> pg.nanmax([2, np.nan])
    GPUArray(2.)
    """
    return _fold("fmax", a, axis, None, out, keepdims, initial, where)


def _arg_extreme(name: str, a: Data, axis: int | None, out: Out, keepdims: bool) -> GPUArray:
    a, axis = _read(a), None if axis is None else operator.index(axis)
    if not a.size:
        return into(out, ask_numpy(getattr(np, name), a, axis, keepdims=keepdims))
    result = _reduce(name, a, axis, None, out, keepdims)
    if out is None:
        know_bounds(result, 0, (a.size if axis is None or not a.ndim else a.shape[axis]) - 1)
    return result


def argmin(
    a: Data, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> GPUArray:
    """The index of the first least element, along an axis or in the flattened array.

    >>> pg.argmin([5, 2, 2])
    GPUArray(1)
    """
    return _arg_extreme("argmin", a, axis, out, keepdims)


def argmax(
    a: Data, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> GPUArray:
    """The index of the first greatest element, along an axis or in the flattened array.

    >>> pg.argmax([2, 5, 5])
    GPUArray(1)
    """
    return _arg_extreme("argmax", a, axis, out, keepdims)


def _nan_arg_extreme(name: str, a: Data, axis: int | None, out: Out, keepdims: bool) -> GPUArray:
    a = _read(a)
    result = _arg_extreme(
        name, without_nan(a, np.inf if name == "argmin" else -np.inf), axis, None, keepdims
    )
    if a.dtype.kind in "fc" and a.size:
        # A slice of NaN starts with one, and its index is 0. Others seldom do both.
        first = a[
            (slice(1),) * a.ndim if axis is None or not a.ndim else along(axis % a.ndim, slice(1))
        ]
        if any(isnan(first).reshape(result.shape) & (result == 0)) and any(all(isnan(a), axis)):
            raise ValueError("All-NaN slice encountered")
    return into(out, result)


def nanargmin(
    a: Data, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> GPUArray:
    """`argmin`, leaving out NaN. It waits for the device, to check that something is left.

    >>> pg.nanargmin([np.nan, 2])
    GPUArray(1)
    """
    return _nan_arg_extreme("argmin", a, axis, out, keepdims)


def nanargmax(
    a: Data, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> GPUArray:
    """`argmax`, leaving out NaN. It waits for the device, to check that something is left.

    >>> pg.nanargmax([np.nan, 2])
    GPUArray(1)
    """
    return _nan_arg_extreme("argmax", a, axis, out, keepdims)
