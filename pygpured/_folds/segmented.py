"""Short names for the commonest folds with `offsets=`."""

from typing import Any

from pygpured._core import GPUArray, _read, _segments
from pygpured._folds.by_segments import BySegments
from pygpured._folds.reductions import arg_extreme_by, fold_by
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
    a = _read(a)
    return BySegments(a, axis, offsets).reduce("mean", a, dtype)


def _arg_extreme(name: str, a: GPUArray, offsets: Data, axis: int, fill_value: Any) -> GPUArray:
    segments = BySegments(a, axis, offsets, False, fill_value)
    return segments.finish(arg_extreme_by(name, a, segments), None)


def segmented_argmin(
    a: Data, offsets: Data, axis: int = 0, *, fill_value: int | None = None
) -> GPUArray:
    """The index, along the whole axis, of each segment's first least element.

    An empty segment gives `fill_value`, or else is a ValueError.

    >>> pg.segmented_argmin([5, 9, 7], [0, 1, 3, 3], fill_value=-1)
    GPUArray([ 0,  2, -1])
    """
    return _arg_extreme("argmin", _read(a), offsets, axis, fill_value)


def segmented_argmax(
    a: Data, offsets: Data, axis: int = 0, *, fill_value: int | None = None
) -> GPUArray:
    """The index, along the whole axis, of each segment's first greatest element.

    An empty segment gives `fill_value`, or else is a ValueError.

    >>> pg.segmented_argmax([5, 9, 7], [0, 1, 3])
    GPUArray([0, 1])
    """
    return _arg_extreme("argmax", _read(a), offsets, axis, fill_value)


def _extreme(
    name: str, a: GPUArray, offsets: Data, axis: int, initial: Any, fill_value: Any
) -> GPUArray:
    return fold_by(
        name, a, BySegments(a, axis, offsets, False, fill_value), None, None, initial, True
    )


def segmented_min(
    a: Data, offsets: Data, axis: int = 0, *, initial: Any = None, fill_value: Any = None
) -> GPUArray:
    """The least of each segment's elements and `initial`.

    An empty segment gives `fill_value` or `initial`, or else is a ValueError.

    >>> pg.segmented_min([5, 9, 7], [0, 1, 3, 3], initial=8)
    GPUArray([5, 7, 8])
    """
    return _extreme("minimum", _read(a), offsets, axis, initial, fill_value)


def segmented_max(
    a: Data, offsets: Data, axis: int = 0, *, initial: Any = None, fill_value: Any = None
) -> GPUArray:
    """The greatest of each segment's elements and `initial`.

    An empty segment gives `fill_value` or `initial`, or else is a ValueError.

    >>> pg.segmented_max([5, 9, 7], [0, 1, 3])
    GPUArray([5, 9])
    """
    return _extreme("maximum", _read(a), offsets, axis, initial, fill_value)
