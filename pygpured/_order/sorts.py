"""Sorts and partial sorts. All are stable, and put NaN last."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from pygpured._core import GPUArray, _broadcast_to, _join, _moveaxis, _numbered, _read, _reduce
from pygpured._functions.arguments import Data, along_or_flat
from pygpured._functions.flat_indices import know_bounds
from pygpured._functions.sorted_rows import Sorted, order_by, pick_in_rows, read_real, sort_rows

__all__ = ["argpartition", "argsort", "lexsort", "partition", "sort", "top_k"]

_KINDS = None, "quicksort", "mergesort", "heapsort", "stable", "introselect"
_PRUNED_FROM, _PRUNED_SHARE = 2**13, 256  # of a row, and of the row for each element that is kept
_SHORTEST_CHUNK = 16


def _as_rows(a: Data, axis: int | None, name: str) -> tuple[GPUArray, int]:
    """The array with the axis last, and the place that the axis had."""
    a, axis = along_or_flat(read_real(a, name), axis)
    return a if axis == a.ndim - 1 else _moveaxis(a, axis, -1), axis


def _put_back(rows: GPUArray, axis: int) -> GPUArray:
    return rows if axis == rows.ndim - 1 else _moveaxis(rows, -1, axis)


def _sorted(
    a: Data, axis: int | None, kind: Any, order: Any, descending: bool, offsets: Any, indices: bool
) -> GPUArray:
    if kind not in _KINDS or order is not None:
        raise ValueError(f"`kind` must be one of {_KINDS}, and there are no fields for `order`")
    if offsets is not None:
        axis, offsets = 0 if axis is None else axis, _read(offsets)
    rows, axis = _as_rows(a, axis, "a sort")
    found = sort_rows(
        rows, values=not indices, indices=indices, descending=descending, offsets=offsets
    )
    return _put_back(found.indices if indices else found.values, axis)


def sort(
    a: Data,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    offsets: Data | None = None,
) -> GPUArray:
    """A sorted copy, along an axis or of the flattened array. With `offsets`, of each segment.

    >>> pg.sort([3, 1, 2, 9, 8], offsets=[0, 3, 5])
    GPUArray([1, 2, 3, 8, 9])
    """
    if not (a := _read(a)).ndim and axis is not None:
        raise np.exceptions.AxisError(axis, 0)
    return _sorted(a, axis, kind, order, descending, offsets, False)


def argsort(
    a: Data,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    offsets: Data | None = None,
) -> GPUArray:
    """The indices along the axis that `sort` would take. Equal elements keep their order.

    >>> pg.argsort([5, 7, 5], descending=True)
    GPUArray([1, 0, 2])
    """
    return _sorted(a, axis, kind, order, descending, offsets, True)


def lexsort(keys: Any, axis: int = -1) -> GPUArray:
    """The indices that sort by the last key, and among its equals by the one before, and so on.

    >>> pg.lexsort(([2, 1, 0], [5, 5, 6]))
    GPUArray([1, 0, 2])
    """
    columns = [*map(_read, keys if isinstance(keys, list | tuple) else _read(keys))]
    if not columns:
        raise TypeError("lexsort needs at least one key")
    if any(each.shape != columns[0].shape for each in columns):
        raise ValueError("all keys need to be the same shape")
    rows, along = _as_rows(columns[0], axis, "lexsort")
    order = sort_rows(rows, indices=True).indices
    for column in columns[1:] if rows.size else ():
        order = order_by(pick_in_rows(_as_rows(column, axis, "lexsort")[0], order), order)
    return _put_back(order, along) if columns[0].ndim else order[0]


def _check_ranks(a: GPUArray, kth: Any, axis: int | None) -> None:
    ranks, length = np.asarray(kth), a.size if axis is None else np.size(a, axis)
    if ranks.dtype.kind not in "iu" and ranks.size:
        raise TypeError("`kth` must be an integer, or several")
    if a.size and not ((-length <= ranks) & (ranks < length)).all():
        raise ValueError(f"kth={kth} is out of bounds for an axis of {length}")


def partition(
    a: Data, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> GPUArray:
    """A copy with each `kth` element where a sort would put it, and no greater one before it.

    >>> pg.partition([4, 9, 1], 1)[1]
    GPUArray(4)
    """
    result = sort(a, axis, kind, order)
    _check_ranks(result, kth, axis)
    return result


def argpartition(
    a: Data, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> GPUArray:
    """The indices along the axis that `partition` would take.

    >>> pg.argpartition([4, 9, 1], 1)[1]
    GPUArray(0)
    """
    result = argsort(a, axis, kind, order)
    _check_ranks(result, kth, axis)
    return result


def _first_sorted(rows: GPUArray, k: int, descending: bool) -> Sorted:
    """The first `k` of each sorted row.

    A long row is cut into chunks. Each of the k chunks with the best extremes has an element that
    comes before all those of the other chunks, so only those k, and the row's tail, are searched.
    """
    *outer, length = rows.shape
    if length < max(_PRUNED_FROM, _PRUNED_SHARE * k) or not rows.size:
        found = sort_rows(rows, values=True, indices=True, descending=descending, kept=k)
        return Sorted(*(each if each.shape[-1] == k else each[..., :k].copy() for each in found))
    size = max(_SHORTEST_CHUNK, 1 << (math.isqrt(length // k).bit_length() - 1))
    whole = length // size * size
    chunks = rows[..., :whole].reshape(*outer, -1, size)
    extremes = _reduce("fmax" if descending else "fmin", chunks, -1, None, None, False)
    best = sort_rows(_first_sorted(extremes, k, descending).indices, values=True).values
    candidates = (best[..., None] * size + _numbered(size)).reshape(*outer, -1)
    if whole < length:
        tail = _broadcast_to(_numbered(length)[whole:], (*outer, length - whole))
        candidates = _join((candidates, tail), len(outer))
    values, indices = _first_sorted(pick_in_rows(rows, candidates), k, descending)
    return Sorted(values, know_bounds(pick_in_rows(candidates, indices), 0, length - 1))


class TopKResult(NamedTuple):
    values: GPUArray
    indices: GPUArray


def top_k(
    a: Data, k: int, /, axis: int | None = -1, mode: str = "largest", *, sorted: bool = True
) -> TopKResult:
    """The `k` largest or "smallest" elements along an axis, in order, and their indices.

    Of equal elements the first comes first, and NaN comes last in either mode.

    >>> pg.top_k([4, 9, 1, 9], 3).indices
    GPUArray([1, 3, 0])
    """
    (rows, axis), k = _as_rows(a, axis, "top_k"), operator.index(k)
    if mode not in ("largest", "smallest"):
        raise ValueError(f"`mode` must be 'largest' or 'smallest', not {mode!r}")
    if not 0 <= k <= rows.shape[-1]:
        raise ValueError(f"k={k} is out of bounds for an axis of {rows.shape[-1]}")
    found = _first_sorted(rows if k else rows[..., :0], k, mode == "largest")
    return TopKResult(*(_put_back(each, axis) for each in found))


def sort_in_place(self: GPUArray, axis: int = -1, *args: Any, **options: Any) -> None:
    """Sort along an axis in place. It takes the keywords of `pg.sort`.

    >>> x = pg.to_gpu([2, 1]); x.sort(); x
    GPUArray([1, 2])
    """
    self[...] = sort(self, operator.index(axis), *args, **options)


def partition_in_place(self: GPUArray, kth: Any, axis: int = -1, **options: Any) -> None:
    """`pg.partition` in place.

    >>> x = pg.to_gpu([2, 1]); x.partition(0); x
    GPUArray([1, 2])
    """
    self[...] = partition(self, kth, operator.index(axis), **options)
