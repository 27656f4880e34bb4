"""Ragged segments. For n segments, n + 1 offsets never fall and lie in [0, length]."""

from typing import Any

import numpy as np

from pygpured import _core
from pygpured._core import GPUArray, _facts, _segments, asarray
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


def _totals(name: str, a: Data, offsets: Data, axis: int, dtype: DType, if_empty: Any) -> GPUArray:
    a = asarray(a)
    result = _segments(name, a, offsets, axis, dtype)
    return result if a.size else _core.full(result.shape, if_empty, result.dtype)


def segmented_mean(a: Data, offsets: Data, axis: int = 0, dtype: DType = None) -> GPUArray:
    """The mean of each segment, or NaN for an empty one.

    >>> pg.segmented_mean([1, 2, 3], [0, 2, 2])
    GPUArray([1.5, nan])
    """
    return _totals("mean", a, offsets, axis, dtype, np.nan)


def segmented_argmin(a: Data, offsets: Data, axis: int = 0) -> GPUArray:
    """The index, along the whole axis, of each segment's first least element; -1 if it is empty.

    >>> pg.segmented_argmin([5, 9, 7], [0, 1, 3, 3])
    GPUArray([ 0,  2, -1])
    """
    return _totals("argmin", a, offsets, axis, None, -1)


def segmented_argmax(a: Data, offsets: Data, axis: int = 0) -> GPUArray:
    """The index, along the whole axis, of each segment's first greatest element; -1 if it is empty.

    >>> pg.segmented_argmax([5, 9, 7], [0, 1, 3, 3])
    GPUArray([ 0,  1, -1])
    """
    return _totals("argmax", a, offsets, axis, None, -1)


def _extreme(name: str, a: Data, offsets: Data, axis: int, initial: Any) -> GPUArray:
    offsets = asarray(offsets)
    result = _totals(name, a, offsets, axis, None, 0 if initial is None else initial)
    if initial is not None:
        combine: _core.ufunc = getattr(_core, name)
        return combine(_core.full((), initial, result.dtype), result)
    facts = _facts(offsets)
    if "rising" not in facts:
        is_empty = offsets[1:] == offsets[:-1]
        if is_empty.any():
            raise ValueError(f"segment {is_empty.argmax()} is empty, so its {name} needs `initial`")
        facts["rising"] = True
    return result


def segmented_min(a: Data, offsets: Data, axis: int = 0, *, initial: Any = None) -> GPUArray:
    """The least of each segment's elements and `initial`, which an empty segment needs.

    >>> pg.segmented_min([5, 9, 7], [0, 1, 3, 3], initial=8)
    GPUArray([5, 7, 8])
    """
    return _extreme("minimum", a, offsets, axis, initial)


def segmented_max(a: Data, offsets: Data, axis: int = 0, *, initial: Any = None) -> GPUArray:
    """The greatest of each segment's elements and `initial`, which an empty segment needs.

    >>> pg.segmented_max([5, 9, 7], [0, 1, 3])
    GPUArray([5, 9])
    """
    return _extreme("maximum", a, offsets, axis, initial)
