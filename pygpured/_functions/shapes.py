"""Views in other shapes, and arrays joined from pieces."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from pygpured import _core
from pygpured._core import GPUArray, _join, _numbered, _read, where
from pygpured._functions.arguments import (
    Axes,
    Data,
    Device,
    DType,
    Order,
    Out,
    Shape,
    along,
    as_result,
    into,
    on_host,
)
from pygpured._functions.containers import check_meaning

__all__ = [
    "astype", "atleast_1d", "atleast_2d", "broadcast_arrays", "broadcast_to", "concat",
    "concatenate", "copy", "expand_dims", "flip", "hstack", "imag", "moveaxis", "ndim",
    "permute_dims", "ravel", "real", "reshape", "roll", "shape", "size", "squeeze", "stack",
    "swapaxes", "transpose", "vstack",
]  # fmt: skip

_INTERLEAVED = 8  # pieces that one kernel stacks along the last axis


def shape(a: Data) -> tuple[int, ...]:
    """The extent of each axis.

    >>> pg.shape([[1, 2]])
    (1, 2)
    """
    return a.shape if isinstance(a, GPUArray) else np.shape(a)


def ndim(a: Data) -> int:
    """The number of axes.

    >>> pg.ndim([[1, 2]])
    2
    """
    return len(shape(a))


def size(a: Data, axis: Axes = None) -> int:
    """The number of elements, in all or along some axes.

    >>> pg.size([[1, 2]], 0)
    1
    """
    extents = shape(a)
    return math.prod(
        extents if axis is None else (extents[k] for k in normalize_axis_tuple(axis, len(extents)))
    )


def real(val: Data) -> GPUArray:
    """A view of the real parts.

    >>> pg.real([1 + 2j])
    GPUArray([1.])
    """
    return _read(val).real


def imag(val: Data) -> GPUArray:
    """A view of the imaginary parts.

    >>> pg.imag([1 + 2j])
    GPUArray([2.])
    """
    return _read(val).imag


def copy(a: Data, order: Order = "K", subok: bool = False) -> GPUArray:
    """A copy.

    >>> pg.copy([1, 2])
    GPUArray([1, 2])
    """
    result = _read(a).copy(order)
    return result if result.ndim else result[...]  # of a scalar too, it is an array


def reshape(a: Data, /, shape: Shape, order: Order = "C", *, copy: bool | None = None) -> GPUArray:
    """The elements in another shape.

    >>> pg.reshape([1, 2], (1, 2))
    GPUArray([[1, 2]])
    """
    return _read(a).reshape(shape, order=order, copy=copy)


def ravel(a: Data, order: Order = "C") -> GPUArray:
    """The elements along one axis.

    >>> pg.ravel([[1], [2]])
    GPUArray([1, 2])
    """
    return _read(a).ravel(order)


def flatten(self: GPUArray, order: Order = "C") -> GPUArray:
    """A copy of the elements along one axis.

    >>> pg.ones((1, 2)).flatten()
    GPUArray([1., 1.])
    """
    return self.ravel(order).copy()


def transpose(a: Data, axes: Shape | None = None) -> GPUArray:
    """A view with the axes in the given order, or reversed.

    >>> pg.transpose([[1], [2]])
    GPUArray([[1, 2]])
    """
    return _read(a).transpose(axes)


permute_dims = transpose


def moveaxis(a: Data, source: int | Iterable[int], destination: int | Iterable[int]) -> GPUArray:
    """A view with some axes at new positions.

    >>> pg.moveaxis(pg.zeros((2, 3, 4)), 0, -1).shape
    (3, 4, 2)
    """
    return _core._moveaxis(_read(a), source, destination)


def swapaxes(a: Data, axis1: int, axis2: int) -> GPUArray:
    """A view with two axes exchanged.

    >>> pg.zeros((2, 3, 4)).swapaxes(0, 2).shape
    (4, 3, 2)
    """
    return _core._swapaxes(_read(a), axis1, axis2)


def squeeze(a: Data, axis: Axes = None) -> GPUArray:
    """A view without axes of one element.

    >>> pg.squeeze([[1], [2]])
    GPUArray([1, 2])
    """
    return _core._squeeze(_read(a), axis)


def expand_dims(a: Data, axis: int | Sequence[int] = 0) -> GPUArray:
    """A view with new axes of one element.

    >>> pg.expand_dims([1, 2], 0)
    GPUArray([[1, 2]])
    """
    return _core._expand_dims(_read(a), axis)


def at_least(count: int, array: Data) -> GPUArray:
    a = _read(array)
    return a if a.ndim >= count else a[(None,) * (count - a.ndim)]


def atleast_1d(*arrays: Data) -> Any:
    """Each array, or a view of it with one axis.

    >>> pg.atleast_1d(5)
    GPUArray([5])
    """
    return at_least(1, arrays[0]) if len(arrays) == 1 else tuple(map(atleast_1d, arrays))


def atleast_2d(*arrays: Data) -> Any:
    """Each array, or a view of it with two axes.

    >>> pg.atleast_2d([5, 6])
    GPUArray([[5, 6]])
    """
    return at_least(2, arrays[0]) if len(arrays) == 1 else tuple(map(atleast_2d, arrays))


def flip(m: Data, axis: Axes = None) -> GPUArray:
    """A view that is reversed along some axes, or all.

    >>> pg.flip([1, 2])
    GPUArray([2, 1])
    """
    return as_result(_core._flip(_read(m), axis))


def broadcast_to(array: Data, shape: Any, subok: bool = False) -> GPUArray:
    """A read-only view that repeats the elements.

    >>> pg.broadcast_to(5, 2)
    GPUArray([5, 5])
    """
    return _core._broadcast_to(_read(array), shape)


def broadcast_arrays(*args: Data, subok: bool = False) -> tuple[Any, ...]:
    """Read-only views of all the arrays in their common shape. Those on the host stay there.

    >>> pg.broadcast_arrays(5, pg.arange(2))
    (array([5, 5]), GPUArray([0, 1]))
    """
    for a in args:
        if not isinstance(a, GPUArray):
            check_meaning(a)
    common = np.broadcast_shapes(*map(shape, args))
    return tuple(
        (broadcast_to if isinstance(a, GPUArray) else np.broadcast_to)(a, common) for a in args
    )


def _common(arrays: Iterable[Data], out: Out, dtype: DType, casting: Any) -> list[GPUArray]:
    pieces = [_read(a) for a in arrays]
    if not pieces:
        raise ValueError("need at least one array to join")
    if out is not None and dtype is not None:
        raise TypeError("give `out` or `dtype`, not both")
    if dtype is None:
        dtypes = {a.dtype for a in pieces}
        if out is None and len(dtypes) == 1:
            return pieces
        dtype = np.result_type(*dtypes) if out is None else out.dtype
    return [a.astype(dtype, casting=casting, copy=False) for a in pieces]


def concatenate(
    arrays: Iterable[Data],
    /,
    axis: int | None = 0,
    out: Out = None,
    *,
    dtype: DType = None,
    casting: str = "same_kind",
) -> GPUArray:
    """Join arrays along an axis that they have, or flattened.

    >>> pg.concatenate([[1], [2, 3]])
    GPUArray([1, 2, 3])
    """
    pieces = _common(arrays, out, dtype, casting)
    if axis is None:
        pieces, axis = [a.ravel() for a in pieces], 0
    return into(out, _join(tuple(pieces), axis))


concat = concatenate


def deferred_stack(pieces: Sequence[GPUArray], after: int) -> GPUArray:
    """Of a few pieces that broadcast. Each has the new axis, with `after` axes after it."""
    result, which = pieces[0], _numbered((len(pieces), *[1] * after)).astype("i1")
    for k, a in enumerate(pieces[1:], 1):
        result = where(which == k, a, result)
    return result


def stack(
    arrays: Iterable[Data],
    axis: int = 0,
    out: Out = None,
    *,
    dtype: DType = None,
    casting: str = "same_kind",
) -> GPUArray:
    """Join arrays of one shape along a new axis.

    >>> pg.stack([[1], [2]], axis=1)
    GPUArray([[1, 2]])
    """
    pieces = _common(arrays, out, dtype, casting)
    if len({a.shape for a in pieces}) > 1:
        raise ValueError("all input arrays must have the same shape")
    axis = normalize_axis_index(axis, pieces[0].ndim + 1)
    pieces = [_core._expand_dims(a, axis) for a in pieces]
    if axis + 1 < pieces[0].ndim or not 1 < len(pieces) <= _INTERLEAVED:
        return into(out, _join(tuple(pieces), axis))
    return into(out, deferred_stack(pieces, 0))


def hstack(tup: Iterable[Data], *, dtype: DType = None, casting: str = "same_kind") -> GPUArray:
    """Join vectors end to end, or other arrays along their second axis.

    >>> pg.hstack([1, [2, 3]])
    GPUArray([1, 2, 3])
    """
    pieces = [at_least(1, a) for a in tup]
    return concatenate(
        pieces, int(bool(pieces) and pieces[0].ndim > 1), dtype=dtype, casting=casting
    )


def vstack(tup: Iterable[Data], *, dtype: DType = None, casting: str = "same_kind") -> GPUArray:
    """Join arrays along their first axis, with vectors as rows.

    >>> pg.vstack([[1, 2], [3, 4]]).shape
    (2, 2)
    """
    return concatenate([at_least(2, a) for a in tup], dtype=dtype, casting=casting)


def roll(a: Data, shift: Any, axis: Axes = None) -> GPUArray:
    """Move elements along some axes, or the flattened array. They wrap around.

    >>> pg.roll([1, 2, 3], 1)
    GPUArray([3, 1, 2])
    """
    a = _read(a)
    if axis is None:
        return roll(a.ravel(), shift, 0).reshape(a.shape)
    if type(shift) is int and type(axis) is int:
        axis = normalize_axis_index(axis, a.ndim)
        cut = -shift % (a.shape[axis] or 1)
        return _join((a[along(axis, slice(cut, None))], a[along(axis, slice(cut))]), axis)
    result = a
    for steps, k in np.broadcast(
        on_host(shift), normalize_axis_tuple(axis, a.ndim, allow_duplicate=True)
    ):
        if int(steps):
            result = roll(result, int(steps), int(k))
    return a.copy("K") if result is a else result


def astype(x: Data, dtype: DType, /, *, copy: bool = True, device: Device = None) -> GPUArray:
    """A copy in another dtype.

    >>> pg.astype([1.5], int)
    GPUArray([1])
    """
    _core._check_device(device)
    return _read(x).astype(dtype, copy=copy)
