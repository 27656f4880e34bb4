"""Ragged segments. For n segments, n + 1 offsets never fall and lie in [0, length]."""

import operator
from typing import Any

import numpy as np

from pygpured import _core
from pygpured._core import GPUArray, _facts, _read, _segments
from pygpured._functions.arguments import Data, DType, assigned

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
    a = _read(a)
    result = _segments(name, a, offsets, axis, dtype)
    return result if a.size else _core.full(result.shape, if_empty, result.dtype)


def segmented_mean(a: Data, offsets: Data, axis: int = 0, dtype: DType = None) -> GPUArray:
    """The mean of each segment, or NaN for an empty one.

    >>> pg.segmented_mean([1, 2, 3], [0, 2, 2])
    GPUArray([1.5, nan])
    """
    return _totals("mean", a, offsets, axis, dtype, np.nan)


def _refuse_empty(offsets: GPUArray, name: str, remedy: str) -> None:
    """It waits for the device once, until the offsets are written."""
    facts = _facts(offsets)
    if "rising" not in facts:
        is_empty = offsets[1:] == offsets[:-1]
        if is_empty.any():
            raise ValueError(
                f"segment {is_empty.argmax()} is empty, so its {name} needs `{remedy}`"
            )
        facts["rising"] = True


def _arg_extreme(name: str, a: Data, offsets: Data, axis: int, fill_value: int | None) -> GPUArray:
    offsets = _read(offsets)
    result = _totals(name, a, offsets, axis, None, -1)  # an empty segment gives -1
    if fill_value is None:
        _refuse_empty(offsets, name, "fill_value")
        return result
    filler = operator.index(fill_value)
    return result if filler == -1 else _core.where(result < 0, filler, result)


def segmented_argmin(
    a: Data, offsets: Data, axis: int = 0, *, fill_value: int | None = None
) -> GPUArray:
    """The index, along the whole axis, of each segment's first least element.

    An empty segment gives `fill_value`, or else is a ValueError.

    >>> pg.segmented_argmin([5, 9, 7], [0, 1, 3, 3], fill_value=-1)
    GPUArray([ 0,  2, -1])
    """
    return _arg_extreme("argmin", a, offsets, axis, fill_value)


def segmented_argmax(
    a: Data, offsets: Data, axis: int = 0, *, fill_value: int | None = None
) -> GPUArray:
    """The index, along the whole axis, of each segment's first greatest element.

    An empty segment gives `fill_value`, or else is a ValueError.

    >>> pg.segmented_argmax([5, 9, 7], [0, 1, 3])
    GPUArray([0, 1])
    """
    return _arg_extreme("argmax", a, offsets, axis, fill_value)


def _extreme(name: str, a: Data, offsets: Data, axis: int, initial: Any) -> GPUArray:
    offsets = _read(offsets)
    result = _totals(name, a, offsets, axis, None, 0 if initial is None else initial)
    if initial is None:
        _refuse_empty(offsets, name, "initial")
        return result
    combine: _core.ufunc = getattr(_core, name)
    return combine(assigned(initial, result.dtype), result)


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
