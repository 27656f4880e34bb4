"""Views in other shapes, and arrays joined from pieces."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from pygpured._arguments import Axes, Data, DType, Order, Out, Shape, along, axes_or_all, into
from pygpured._core import GPUArray, _count, _restride, asarray, empty, where

__all__ = [
    "astype", "atleast_1d", "atleast_2d", "broadcast_arrays", "broadcast_to", "concatenate", "copy",
    "expand_dims", "flip", "hstack", "imag", "moveaxis", "ndim", "ravel", "real", "reshape", "roll",
    "shape", "size", "squeeze", "stack", "swapaxes", "transpose", "vstack",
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
    return math.prod(extents[k] for k in axes_or_all(axis, len(extents)))


def real(val: Data) -> GPUArray:
    """A view of the real parts.

    >>> pg.real([1 + 2j])
    GPUArray([1.])
    """
    return asarray(val).real


def imag(val: Data) -> GPUArray:
    """A view of the imaginary parts.

    >>> pg.imag([1 + 2j])
    GPUArray([2.])
    """
    return asarray(val).imag


def copy(a: Data, order: Order = "K", subok: bool = False) -> GPUArray:
    """A copy.

    >>> pg.copy([1, 2])
    GPUArray([1, 2])
    """
    return asarray(a).copy(order)


def reshape(a: Data, /, shape: Shape, order: Order = "C", *, copy: bool | None = None) -> GPUArray:
    """The elements in another shape.

    >>> pg.reshape([1, 2], (1, 2))
    GPUArray([[1, 2]])
    """
    return asarray(a).reshape(shape, order=order, copy=copy)


def ravel(a: Data, order: Order = "C") -> GPUArray:
    """The elements along one axis.

    >>> pg.ravel([[1], [2]])
    GPUArray([1, 2])
    """
    return asarray(a).ravel(order)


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
    return asarray(a).transpose(axes)


def moveaxis(a: Data, source: int | Iterable[int], destination: int | Iterable[int]) -> GPUArray:
    """A view with some axes at new positions.

    >>> pg.moveaxis(pg.zeros((2, 3, 4)), 0, -1).shape
    (3, 4, 2)
    """
    a = asarray(a)
    sources = normalize_axis_tuple(source, a.ndim, "source")
    places = normalize_axis_tuple(destination, a.ndim, "destination")
    if len(sources) != len(places):
        raise ValueError("source and destination must have the same number of axes")
    moved, others = (
        dict(zip(places, sources, strict=True)),
        (k for k in range(a.ndim) if k not in sources),
    )
    return a.transpose([moved[k] if k in moved else next(others) for k in range(a.ndim)])


def swapaxes(a: Data, axis1: int, axis2: int) -> GPUArray:
    """A view with two axes exchanged.

    >>> pg.zeros((2, 3, 4)).swapaxes(0, 2).shape
    (4, 3, 2)
    """
    a = asarray(a)
    first, second = normalize_axis_tuple((axis1, axis2), a.ndim, allow_duplicate=True)
    return a.transpose([{first: second, second: first}.get(k, k) for k in range(a.ndim)])


def squeeze(a: Data, axis: Axes = None) -> GPUArray:
    """A view without axes of one element.

    >>> pg.squeeze([[1], [2]])
    GPUArray([1, 2])
    """
    a = asarray(a)
    return a.reshape(np.squeeze(_ghost(a), axis).shape)


def expand_dims(a: Data, axis: int | Sequence[int]) -> GPUArray:
    """A view with new axes of one element.

    >>> pg.expand_dims([1, 2], 0)
    GPUArray([[1, 2]])
    """
    a = asarray(a)
    return a.reshape(np.expand_dims(_ghost(a), axis).shape)


def _ghost(a: GPUArray) -> Any:
    """A host array of the same shape that takes no memory, on which NumPy can work out shapes."""
    return np.ndarray(a.shape, bool, b"\0", strides=(0,) * a.ndim)


def at_least(count: int, arrays: Iterable[Data]) -> list[GPUArray]:
    return [a if a.ndim >= count else a[(None,) * (count - a.ndim)] for a in map(asarray, arrays)]


def atleast_1d(*arrays: Data) -> Any:
    """Each array, or a view of it with one axis.

    >>> pg.atleast_1d(5)
    GPUArray([5])
    """
    results = at_least(1, arrays)
    return results[0] if len(results) == 1 else tuple(results)


def atleast_2d(*arrays: Data) -> Any:
    """Each array, or a view of it with two axes.

    >>> pg.atleast_2d([5, 6])
    GPUArray([[5, 6]])
    """
    results = at_least(2, arrays)
    return results[0] if len(results) == 1 else tuple(results)


def flip(m: Data, axis: Axes = None) -> GPUArray:
    """A view that is reversed along some axes, or all.

    >>> pg.flip([1, 2])
    GPUArray([2, 1])
    """
    m = asarray(m)
    axes = axes_or_all(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if k in axes else 1) for k in range(m.ndim))]


def broadcast_to(array: Data, shape: Any, subok: bool = False) -> GPUArray:
    """A read-only view that repeats the elements.

    >>> pg.broadcast_to(5, 2)
    GPUArray([5, 5])
    """
    a = asarray(array)
    extents = np.broadcast_to(_ghost(a), shape).shape
    strides = [stride * (extent != 1) for extent, stride in zip(a.shape, a.strides, strict=True)]
    return _restride(a, extents, [0] * (len(extents) - a.ndim) + strides, a.dtype, True)


def broadcast_arrays(*args: Data, subok: bool = False) -> tuple[Any, ...]:
    """Read-only views of all the arrays in their common shape. Those on the host stay there.

    >>> pg.broadcast_arrays(5, pg.arange(2))
    (array([5, 5]), GPUArray([0, 1]))
    """
    common = np.broadcast_shapes(*map(shape, args))
    return tuple(np.broadcast_to(a, common) for a in args)


def view(self: GPUArray, dtype: DType = None) -> GPUArray:
    """The same bytes as another dtype. If its size differs, the last axis must be contiguous.

    >>> pg.ones(1, "f4").view("u4")
    GPUArray([1065353216], dtype=uint32)
    """
    new = self.dtype if dtype is None else np.dtype(dtype)
    if not new.isnative:
        raise TypeError(f"a GPUArray cannot be viewed in another byte order, as {new}")
    if new.itemsize == self.itemsize:
        return _restride(self, self.shape, self.strides, new, False)
    if not self.ndim or (self.size and self.shape[-1] > 1 and self.strides[-1] != self.itemsize):
        raise ValueError(
            "To change to a dtype of a different size, the last axis must be contiguous"
        )
    count, rest = divmod(self.shape[-1] * self.itemsize, new.itemsize)
    if rest:
        raise ValueError(f"the bytes along the last axis are not a whole number of {new} items")
    return _restride(
        self, (*self.shape[:-1], count), (*self.strides[:-1], new.itemsize), new, False
    )


def _common(arrays: Iterable[Data], out: Out, dtype: DType, casting: Any) -> list[GPUArray]:
    pieces = [asarray(a) for a in arrays]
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
    first = pieces[0]
    if not first.ndim:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    axis = normalize_axis_index(axis, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for a in pieces:
        if a.ndim != first.ndim or (a.shape[:axis], a.shape[axis + 1 :]) != (before, after):
            raise ValueError(
                f"shapes {first.shape} and {a.shape} must match except along axis {axis}"
            )
    result, start = empty((*before, sum(a.shape[axis] for a in pieces), *after), first.dtype), 0
    for a in pieces:
        result[along(axis, slice(start, start := start + a.shape[axis]))] = a
    return into(out, result)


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
    pieces = [a[along(axis, None)] for a in pieces]
    if axis + 1 < pieces[0].ndim or not 1 < len(pieces) <= _INTERLEAVED:
        return concatenate(pieces, axis, out)
    result, column = pieces[0], _count(len(pieces), 1, 0).astype("i1")
    for k, a in enumerate(pieces[1:], 1):
        result = where(column == k, a, result)
    return into(out, result)


def hstack(tup: Iterable[Data], *, dtype: DType = None, casting: str = "same_kind") -> GPUArray:
    """Join vectors end to end, or other arrays along their second axis.

    >>> pg.hstack([1, [2, 3]])
    GPUArray([1, 2, 3])
    """
    pieces = at_least(1, tup)
    return concatenate(pieces, int(any(a.ndim > 1 for a in pieces)), dtype=dtype, casting=casting)


def vstack(tup: Iterable[Data], *, dtype: DType = None, casting: str = "same_kind") -> GPUArray:
    """Join arrays along their first axis, with vectors as rows.

    >>> pg.vstack([[1, 2], [3, 4]]).shape
    (2, 2)
    """
    return concatenate(at_least(2, tup), dtype=dtype, casting=casting)


def roll(a: Data, shift: Any, axis: Axes = None) -> GPUArray:
    """Move elements along some axes, or the flattened array. They wrap around.

    >>> pg.roll([1, 2, 3], 1)
    GPUArray([3, 1, 2])
    """
    a = asarray(a)
    if axis is None:
        return roll(a.ravel(), shift, 0).reshape(a.shape)
    result = a
    for places, k in np.broadcast(shift, normalize_axis_tuple(axis, a.ndim, allow_duplicate=True)):
        if cut := -int(places) % max(a.shape[k], 1):
            source, result = result, empty(a.shape, a.dtype)
            result[along(k, slice(-cut))] = source[along(k, slice(cut, None))]
            result[along(k, slice(-cut, None))] = source[along(k, slice(cut))]
    return a.copy("K") if result is a else result


def astype(x: Data, dtype: DType, /, *, copy: bool = True) -> GPUArray:
    """A copy in another dtype.

    >>> pg.astype([1.5], int)
    GPUArray([1])
    """
    return asarray(x).astype(dtype, copy=copy)
