"""Reads and writes at computed indices in a table, which is a contiguous vector.

Whatever the order in which the device runs, each write here has one result.
"""

import numpy as np

from pygpured._core import (
    GPUArray,
    _bounds,
    _facts,
    _know_bounds,
    _numbered,
    _scatter,
    _step,
    empty,
    evaluate,
    full,
)

MANY = 2**18  # elements, enough to pay for another launch or more work on the host
_LEAST_TABLE_BITS = 13  # scratch that even a few keys may take, to save launches


def index_dtype(size: int) -> type[np.signedinteger]:
    return np.int32 if size < 2**31 else np.int64


def know_bounds(index: GPUArray, low: int, high: int) -> GPUArray:
    """Record that an integer array lies within these bounds, until it is written."""
    if high < 2**63:
        _know_bounds(index, low, high)
    return index


def bounds(index: GPUArray, lowest: int, highest: int) -> tuple[int, int]:
    """Bounds of an integer array. One that lies outside [lowest, highest] is reached.

    This waits for the device, unless what is known is enough.
    """
    low, high = _bounds(index)
    if lowest <= low and high <= highest:
        return low, high
    facts = _facts(index)  # of this view, which may be only a part of its buffer
    if "measured" not in facts:
        low, high = 0, int(index.astype("u8").max()) if index.size else -1
        if high >= 2**63 and index.dtype.kind == "i":
            low, high = map(int, extremes(index))
        facts["measured"] = low, high
        know_bounds(index, low, high)
    low, high = facts["measured"]
    return low, high


def extremes(a: GPUArray) -> tuple[GPUArray, GPUArray]:
    """The least and the greatest element, for the host to read. They share one pass."""
    both = a.min(), a.max()
    evaluate(*both)
    return both


def gather(table: GPUArray, indices: GPUArray) -> GPUArray:
    return _step("gather", table.dtype, table, indices)


def last_at(indices: GPUArray, size: int) -> GPUArray:
    """At each of `size` entries, the position of the last of `indices` that is there.

    The others hold -1, unless the indices are so sparse that they are left unspecified.
    """
    own = positions(indices.shape)
    if is_dense(indices, size):
        last = full(size, -1, own.dtype)
    else:
        _scatter("overwrite", last := empty(size, own.dtype), indices, own)
    _scatter("maximum", last, indices, own)
    return last


def last_equal(keys: GPUArray, size: int) -> GPUArray:
    """For each key in range(size), the position of the last that equals it.

    The scratch is in proportion to the keys, however large `size` is. While a table of all possible
    keys would not fit, their low bits are replaced by the position of any one key that has the same
    low bits. That keeps exactly the same keys equal, and shortens them by three bits or more.
    """
    bits = max((8 * keys.size).bit_length(), _LEAST_TABLE_BITS)
    while size > 2**bits:
        own, low = positions(keys.shape), keys & (2**bits - 1)
        _scatter("overwrite", chosen := empty(2**bits, own.dtype), low, own)
        keys = (keys >> bits) * keys.size + gather(chosen, low)
        size = (((size - 1) >> bits) + 1) * keys.size
        evaluate(keys)
        del chosen  # or two tables would be alive
    return gather(last_at(keys, size), keys)


def positions(shape: int | tuple[int, ...]) -> GPUArray:
    """Each element's index in C order, as int32 where that holds it."""
    numbers = _numbered(shape)
    return numbers.astype(index_dtype(numbers.size), copy=False)


def is_dense(indices: GPUArray, size: int) -> bool:
    """Whether a pass over the whole table costs little beside a visit to these indices."""
    return indices.size * 4 > size
