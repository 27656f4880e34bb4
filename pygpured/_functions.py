"""Functions composed from the extension's primitives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pygpured._core import GPUArray, asarray, full

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from pygpured._core import _Order, _Shape


def sum(
    a: ArrayLike,
    axis: int | tuple[int, ...] | None = None,
    dtype: DTypeLike | None = None,
    out: GPUArray | None = None,
    keepdims: bool = False,
) -> GPUArray:
    """Sum over one axis, a tuple of axes, or all of them.

    >>> pg.sum([[1, 2], [3, 4]], axis=0)
    GPUArray([4, 6])
    """
    return asarray(a).sum(axis, dtype, out, keepdims)


def cumsum(
    a: ArrayLike,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: GPUArray | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
) -> GPUArray:
    """Running sums along an axis, or of the flattened array.

    An exclusive sum leaves out the element itself, and a reverse one runs from the end.

    >>> pg.cumsum([1, 2, 3], reverse=True)
    GPUArray([6, 5, 3])
    """
    return asarray(a).cumsum(axis, dtype, out, exclusive=exclusive, reverse=reverse)


def segmented_sum(
    a: ArrayLike, offsets: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None
) -> GPUArray:
    """Entry k is the sum from offsets[k] up to offsets[k + 1] along the axis.

    >>> pg.segmented_sum([5, 6, 7, 8], [0, 1, 4])
    GPUArray([ 5, 21])
    """
    return asarray(a).segmented_sum(offsets, axis, dtype)


def zeros(shape: _Shape, dtype: DTypeLike | None = None, order: _Order = "C") -> GPUArray:
    """A new array of zeros.

    >>> pg.zeros(2)
    GPUArray([0., 0.])
    """
    return full(shape, 0.0, dtype, order)


def ones(shape: _Shape, dtype: DTypeLike | None = None, order: _Order = "C") -> GPUArray:
    """A new array of ones.

    >>> pg.ones(2, int)
    GPUArray([1, 1])
    """
    return full(shape, 1.0, dtype, order)
