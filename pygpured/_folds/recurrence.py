"""First-order linear recurrences."""

from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pygpured._core import (
    GPUArray,
    _broadcast_to,
    _flip,
    _fold_tuples,
    _numbered,
    _read,
    _scatter,
    full,
    where,
)
from pygpured._folds.by_groups import ByGroups
from pygpured._folds.grouping import ScanKeywords, scan_grouping
from pygpured._functions.arguments import Data, assigned, operand, promoted

__all__ = ["linear_recurrence"]


def _working_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The low bits of an integer result depend only on the low bits of the terms."""
    if dtype.kind == "b":
        raise TypeError("linear_recurrence takes numbers, but `a` and `b` are both bools")
    return np.dtype(np.int64) if dtype.kind in "iu" else np.promote_types(dtype, np.float32)


def _is_first(like: GPUArray, axis: int, offsets: GPUArray | None) -> GPUArray:
    """A mask of the elements that start a segment, which broadcasts."""
    length = like.shape[axis]
    if offsets is None:
        mask = _numbered(length) == 0
    else:
        _scatter("overwrite", mask := full(length, False), offsets[:-1], full((), True))
    return mask[(..., *[None] * (like.ndim - 1 - axis))]


def linear_recurrence(
    a: Data,
    b: Data,
    axis: int | None = -1,
    *,
    initial: Any = 0,
    reverse: bool = False,
    **by: Unpack[ScanKeywords],
) -> GPUArray:
    """`y[i] = a[i] * y[i - 1] + b[i]` along an axis, where `a` and `b` broadcast.

    The scalar `initial` comes before the first element, and before each segment or group.

    >>> pg.linear_recurrence(0.5, [8.0, 0.0, 1.0])
    GPUArray([8., 4., 3.])
    """
    a, b = operand(a), operand(b)
    product = _read(a * b)
    if axis is None and all(each is None for each in by.values()):
        a, b = (
            _broadcast_to(_read(each, product.dtype), product.shape).reshape(-1) for each in (a, b)
        )
        product = a * b
    dtype, working = product.dtype, _working_dtype(product.dtype)
    if np.shape(initial):
        raise ValueError("`initial` is one number: add others to the first elements of `b`")
    if not np.can_cast(promoted(product, operand(initial)), dtype, "same_kind"):
        raise TypeError(f"the result is {dtype}, which cannot start from initial={initial!r}")
    start = assigned(initial, dtype)
    grouping = scan_grouping(product, axis, by)
    axis = normalize_axis_index(axis or 0, product.ndim)
    if not product.size:
        return product.cumsum(axis, dtype, **by)

    a, b = (_read(_read(each, dtype), working) for each in (a, b))
    if isinstance(grouping, ByGroups):
        a, b = (
            grouping.arranged(_broadcast_to(_read(each, dtype), product.shape)) for each in (a, b)
        )
        by = {"offsets": grouping.checked_offsets()}
        y = linear_recurrence(a, b, axis, initial=initial, reverse=reverse, **by)
        return grouping.restored(y)
    offsets = None
    if grouping:
        offsets = grouping.mirrored_offsets() if reverse else grouping.offsets
    if reverse:
        a, b = (
            _flip(each, axis - product.ndim) if each.ndim >= product.ndim - axis else each
            for each in (a, b)
        )
    if isinstance(initial, GPUArray) or initial:
        b = where(_is_first(product, axis, offsets), a * _read(start, working) + b, b)
    (y,) = _fold_tuples(None, axis, offsets, True, a, b)
    return _flip(y, axis).astype(dtype) if reverse else y.astype(dtype, copy=False)
