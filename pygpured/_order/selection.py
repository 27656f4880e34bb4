"""The elements that a sort would put at some ranks of each row. The rows' shape chooses the way:

- Many short rows each go through a sorting network, in one thread's registers.
- Long rows are selected by radix. Each pass counts the next digit of the keys that have the digits
  found so far, and so finds one more digit of each wanted key.
- Any others are sorted.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pygpured._core import (
    GPUArray,
    _broadcast_to,
    _numbered,
    _pick,
    _read,
    _scatter,
    elementwise,
    evaluate,
    full,
    where,
)
from pygpured._functions.flat_indices import gather, index_dtype
from pygpured._functions.shapes import stack
from pygpured._functions.sorted_rows import (
    from_sort_keys,
    key_bits,
    pick_in_rows,
    sort_keys,
    sort_rows,
)

_FEW_RANKS = 9
_NETWORK_LENGTH, _NETWORK_ROWS = 32, 2**14
_RADIX_LENGTH, _RADIX_SIZE, _DIGIT_BITS = 2**16, 2**22, 11


def at_ranks(rows: GPUArray, ranks: Sequence[Any]) -> list[GPUArray]:
    """For a matrix. A rank is an integer, or an array whose last axis broadcasts to the rows."""
    count, length = rows.shape
    is_network = length <= _NETWORK_LENGTH and count >= _NETWORK_ROWS
    is_long = length >= _RADIX_LENGTH and rows.size >= _RADIX_SIZE
    if (is_network or is_long) and sum(map(_count_parts, ranks)) <= _FEW_RANKS:
        return _one_by_one(_by_network if is_network else _by_radix, rows, ranks)
    ordered = sort_rows(rows, values=True).values
    return [
        ordered[:, rank]
        if isinstance(rank, int)
        else gather(*_pick(ordered, {0: _numbered(count), 1: _read(rank)}, 0))
        for rank in ranks
    ]


def _count_parts(rank: Any) -> int:
    return len(rank) if np.ndim(rank) > 1 else 1


def _one_by_one(select: Any, rows: GPUArray, ranks: Sequence[Any]) -> list[GPUArray]:
    """`select` takes only ranks with one value for each row."""
    parts = [[*_read(each)] if np.ndim(each) > 1 else [full((), 0) + each] for each in ranks]
    found = iter(select(rows, [rank for part in parts for rank in part]))
    return [
        stack([next(found) for _ in part]) if np.ndim(each) > 1 else next(found)
        for each, part in zip(ranks, parts, strict=True)
    ]


def _exchanges(length: int) -> Iterator[tuple[int, int]]:
    """The pairs of Batcher's merge exchange, as in Knuth's algorithm 5.2.2M."""
    powers = [1 << bit for bit in reversed(range((length - 1).bit_length()))]
    for p in powers:
        for distance, wanted in [(p, 0), *((q - p, p) for q in powers if q > p)]:
            yield from ((i, i + distance) for i in range(length - distance) if i & p == wanted)


@functools.cache
def _network_code(length: int, ranks: int) -> str:
    lines = [f"w{k} = t[row, {k}]" for k in range(length)]
    for i, j in _exchanges(length):
        lines.append(f"s = (w{j} < w{i}) | isnan(w{i})")
        lines.append(f"w{i}, w{j} = where(s, w{j}, w{i}), where(s, w{i}, w{j})")
    for r in range(ranks):
        lines += [
            f"v{r} = w0",
            *(f"v{r} = where(r{r} == {k}, w{k}, v{r})" for k in range(1, length)),
        ]
    return "\n".join([*lines, "return " + "".join(f"v{r}, " for r in range(ranks))])


def _by_network(rows: GPUArray, ranks: list[GPUArray]) -> Any:
    operands = {f"r{r}": rank.astype(np.int32) for r, rank in enumerate(ranks)}
    code = _network_code(rows.shape[1], len(ranks))
    return elementwise(code, t=rows, row=_numbered(len(rows)), **operands)


def _by_radix(rows: GPUArray, wanted: list[GPUArray]) -> Any:
    ranks = stack([_broadcast_to(each, (len(rows),)) for each in wanted], 1)
    found = full(ranks.shape, 0, sort_keys(rows).dtype)
    for left in range(key_bits(rows.dtype), 0, -_DIGIT_BITS):
        width = min(left, _DIGIT_BITS)
        running = _count_digits(rows, found, left - width, width).cumsum(2)
        is_passed = running <= ranks[:, :, None]
        found = (found << width) | is_passed.sum(2).astype(found.dtype)
        ranks = ranks - where(is_passed, running, 0).max(2)
        evaluate(found, ranks)
    return from_sort_keys(found, rows.dtype).T


def _count_digits(rows: GPUArray, found: GPUArray, shift: int, width: int) -> GPUArray:
    """For each row and rank, the counts of a digit among the keys that start as `found`.

    A key is counted only for the first rank that it fits, whose counts the others then read.
    """
    counts = full((*found.shape, 2**width), 0)
    dtype = index_dtype(2 * counts.size)
    keys = sort_keys(rows) >> shift
    digits, start = (keys & (2**width - 1)).astype(dtype), keys >> width
    slot = full((), -counts.size, dtype)
    for k in reversed(range(found.shape[1])):
        slot = where(start == found[:, k, None], k << width, slot)
    first = (_numbered(len(rows)) * counts[0].size).astype(dtype)[:, None]
    _scatter("add", counts.ravel(), first + slot + digits, full((), True))
    owners = (found[:, :, None] == found[:, None]).argmax(2)
    return pick_in_rows(counts.transpose(0, 2, 1), owners[:, None]).transpose(0, 2, 1)
