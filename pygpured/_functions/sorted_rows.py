"""Stable sorts along the last axis, and the runs of equal keys that they leave."""

import sys
from typing import Any, NamedTuple

import numpy as np

from pygpured._core import (
    GPUArray,
    _numbered,
    _offset_facts,
    _pick,
    _read,
    _scatter,
    _sort,
    _spread,
    _step,
    empty,
    evaluate,
    full,
    isnan,
)
from pygpured._functions.arguments import Data
from pygpured._functions.flat_indices import MANY, gather, know_bounds, positions
from pygpured._functions.indexing import flatnonzero


class Sorted(NamedTuple):
    """Each is None unless it was asked for."""

    values: Any
    indices: Any


def read_real(a: Data, name: str) -> GPUArray:
    a = _read(a)
    if a.dtype.kind == "c":
        raise TypeError(f"{name} takes real numbers, not {a.dtype}")
    return a


def pick_in_rows(rows: GPUArray, indices: GPUArray) -> GPUArray:
    """`take_along_axis` of the last axis, for indices that are in range."""
    return gather(*_pick(rows, {rows.ndim - 1: indices}, -1))


def with_dense_rows(rows: GPUArray) -> GPUArray:
    """Many elements are copied if their rows are strided, since a copy reads whole cache lines."""
    if rows.size >= MANY and rows.size > rows.shape[-1] and abs(rows.strides[-1]) > rows.itemsize:
        evaluate(rows := rows.copy("C"))
    return rows


def sort_rows(
    rows: GPUArray,
    *,
    values: bool = False,
    indices: bool = False,
    descending: bool = False,
    offsets: GPUArray | None = None,
    kept: int = sys.maxsize,
) -> Sorted:
    """Sorts each row, or each of its segments. Only the `kept` first of a row are needed."""
    length = rows.shape[-1]
    own = _numbered(length) if indices else None
    first, last, _ = (0, length, -1) if offsets is None else _offset_facts(offsets, length)
    if not rows.size:
        return Sorted(rows.copy(), empty(rows.shape, np.int64))
    rows = with_dense_rows(rows)
    if found := _sort(rows, own, offsets, descending, values, kept):
        result = Sorted(*found)
    else:
        assert offsets is not None
        order = _order_in_long_segments(rows, offsets, descending)
        result = Sorted(
            pick_in_rows(rows, order) if values else None,
            order.astype(np.int64) if indices else None,
        )
    for outside in (np.s_[..., :first], np.s_[..., last:]) if last - first < length else ():
        if values:
            result.values[outside] = rows[outside]
        if own is not None:
            result.indices[outside] = own[outside]
    if indices:
        know_bounds(result.indices, 0, length - 1)
    return result


def sort_pairs(
    keys: GPUArray,
    payloads: GPUArray,
    *,
    descending: bool = False,
    gives_keys: bool = True,
    first_bit: int = 0,
) -> tuple[Any, GPUArray]:
    """Whole rows of keys, sorted, and the int32 or int64 payloads that moved with them.

    The sort need not go by the bits below `first_bit`, of integers that are not negative.
    """
    found = _sort(keys, payloads, None, descending, gives_keys, sys.maxsize, first_bit)
    assert found  # only segments can be too long
    return found


def order_by(keys: GPUArray, order: GPUArray, descending: bool = False) -> GPUArray:
    """`order`, which has a position in the row for each key, in the order of the keys."""
    _, order = sort_pairs(keys, order, descending=descending, gives_keys=False)
    return know_bounds(order, 0, keys.shape[-1] - 1)


def _order_in_long_segments(rows: GPUArray, offsets: GPUArray, descending: bool) -> GPUArray:
    """Whole rows are sorted by value, and then by the number of the segment."""
    order = order_by(rows, positions(rows.shape[-1]), descending)
    table = offsets.astype(np.int64)
    # Narrow values leave room for less scratch, so the numbers then go by 16 bits at a time.
    dtype = np.min_scalar_type(table.size if rows.itemsize > 2 else min(table.size, 2**16 - 1))
    for shift in range(0, table.size.bit_length(), 8 * dtype.itemsize):
        digits = (_step("search_right", np.int64, table, order) >> shift).astype(dtype)
        order = order_by(know_bounds(digits, 0, table.size >> shift), order)
        del digits
    return order


def sort_keys(a: GPUArray) -> GPUArray:
    """Unsigned integers in the order of a sort. Both zeros have one, and so do all NaNs."""
    return _step("sort_key", np.uint64 if a.itemsize == 8 else np.uint32, a)


def from_sort_keys(keys: GPUArray, dtype: np.dtype[Any]) -> GPUArray:
    return _step("from_sort_key", dtype, keys, full((), 0, dtype))


def run_offsets(values: GPUArray, joins_nan: bool = False) -> GPUArray:
    """The offsets of the runs of equal values in a sorted vector. It waits for their count."""
    is_edge, earlier = full(values.size + 1, True), values[:-1]
    differs = values[1:] != earlier
    is_edge[1:-1] = differs & ~isnan(earlier) if joins_nan else differs
    return flatnonzero(is_edge)


def run_numbers(offsets: GPUArray, length: int) -> GPUArray:
    """For each position, the number of its run. The offsets run from 0 to `length`."""
    return _spread(positions(offsets.size - 1), offsets, length)


def unsorted(values: GPUArray, order: GPUArray, length: int, outside: int) -> GPUArray:
    """A vector with each value at its position in `order`, and `outside` at any others."""
    is_whole = order.size == length
    result = empty(length, values.dtype) if is_whole else full(length, outside, values.dtype)
    _scatter("overwrite", result, order, values)
    return result
