"""Short names for the commonest folds with `offsets=`."""

from typing import Any

from pygpured._core import GPUArray, _read, _segments
from pygpured._folds import reductions, statistics
from pygpured._functions.arguments import Data, DType

__all__ = [
    "segmented_argmax", "segmented_argmin", "segmented_cumsum", "segmented_max", "segmented_mean",
    "segmented_min", "segmented_sum",
]  # fmt: skip


def segmented_sum(a: Data, offsets: Data, axis: int = 0, dtype: DType = None) -> GPUArray:
    """Entry k is the sum from offsets[k] up to offsets[k + 1] along the axis.

    >>> pg.segmented_sum([5, 6, 7, 8], [0, 2, 2, 4])
    GPUArray([11,  0, 15])
    """
    return _segments("add", a, offsets, axis, dtype)


def segmented_cumsum(a: Data, offsets: Data, axis: int = 0, dtype: DType = None) -> GPUArray:
    """Running sums that restart at each offset. Outside the offsets they are zero.

    >>> pg.segmented_cumsum([1, 2, 3, 4], [0, 2, 3])
    GPUArray([1, 3, 3, 0])
    """
    return _segments("add", a, offsets, axis, dtype, True)


def segmented_mean(a: Data, offsets: Data, axis: int = 0, dtype: DType = None) -> GPUArray:
    """The mean of each segment, or NaN for an empty one.

    >>> pg.segmented_mean([1, 2, 3], [0, 2, 2])
    GPUArray([1.5, nan])
    """
    return statistics.mean(a, axis, dtype, offsets=_read(offsets))


def segmented_argmin(
    a: Data, offsets: Data, axis: int = 0, *, fill_value: int | None = None
) -> GPUArray:
    """The index, along the whole axis, of each segment's first least element.

    An empty segment gives `fill_value`, or else is a ValueError.

    >>> pg.segmented_argmin([5, 9, 7], [0, 1, 3, 3], fill_value=-1)
    GPUArray([ 0,  2, -1])
    """
    return reductions.argmin(a, axis, offsets=_read(offsets), fill_value=fill_value)


def segmented_argmax(
    a: Data, offsets: Data, axis: int = 0, *, fill_value: int | None = None
) -> GPUArray:
    """The index, along the whole axis, of each segment's first greatest element.

    An empty segment gives `fill_value`, or else is a ValueError.

    >>> pg.segmented_argmax([5, 9, 7], [0, 1, 3])
    GPUArray([0, 1])
    """
    return reductions.argmax(a, axis, offsets=_read(offsets), fill_value=fill_value)


def segmented_min(
    a: Data, offsets: Data, axis: int = 0, *, initial: Any = None, fill_value: Any = None
) -> GPUArray:
    """The least of each segment's elements and `initial`.

    An empty segment gives `fill_value` or `initial`, or else is a ValueError.

    >>> pg.segmented_min([5, 9, 7], [0, 1, 3, 3], initial=8)
    GPUArray([5, 7, 8])
    """
    return reductions.min(a, axis, initial=initial, offsets=_read(offsets), fill_value=fill_value)


def segmented_max(
    a: Data, offsets: Data, axis: int = 0, *, initial: Any = None, fill_value: Any = None
) -> GPUArray:
    """The greatest of each segment's elements and `initial`.

    An empty segment gives `fill_value` or `initial`, or else is a ValueError.

    >>> pg.segmented_max([5, 9, 7], [0, 1, 3])
    GPUArray([5, 9])
    """
    return reductions.max(a, axis, initial=initial, offsets=_read(offsets), fill_value=fill_value)
