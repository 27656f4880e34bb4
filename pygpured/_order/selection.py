"""The elements that a sort would put at a rank of each row. The rows' shape chooses the way:

- Many short rows each go through a sorting network, in one thread's registers.
- Other rows are searched for each rank (kernels/folds/narrowing.cuh).
- Rows with many ranks are sorted.
"""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pygpured._core import (
    GPUArray,
    _at_rank,
    _broadcast_to,
    _numbered,
    _pick,
    _read,
    elementwise,
    full,
    minimum,
)
from pygpured._functions.flat_indices import gather
from pygpured._functions.sorted_rows import from_sort_keys, sort_keys, sort_rows, with_dense_rows

_FEW_RANKS = 5
_NETWORK_INPUTS, _NETWORK_ROWS = 32, 2**14  # a kernel takes no more arrays


class Ranked(NamedTuple):
    """The elements at a rank, at the next one if there is one, and at the last. They broadcast."""

    own: GPUArray
    next: GPUArray
    last: GPUArray


def at_rank(rows: GPUArray, rank: Any) -> Ranked:
    """For a matrix. A rank is an integer, or an array whose last axis broadcasts to the rows."""
    count, length = rows.shape
    is_one = isinstance(rank, int)
    leading = () if is_one else rank.shape[:-1]
    if leading and leading[0] > _FEW_RANKS:
        return _by_sort(rows, _read(rank))
    if length + (not is_one) <= _NETWORK_INPUTS and count >= _NETWORK_ROWS:
        return _by_network(rows, rank)
    rows = with_dense_rows(rows)
    keys = _broadcast_to(rows, (*leading, count, length)) if leading else rows
    found = _at_rank(keys, full((), rank) if is_one else _read(rank)[..., None])
    return Ranked(found[0], found[1], found[2])


def _by_sort(rows: GPUArray, rank: GPUArray) -> Ranked:
    count, length = rows.shape
    ordered = sort_rows(rows, values=True).values
    own, following = (
        gather(*_pick(ordered, {0: _numbered(count), 1: each}, 0))
        for each in (rank, minimum(rank + 1, length - 1))
    )
    return Ranked(own, following, ordered[:, -1])


def _exchanges(length: int) -> Iterator[tuple[int, int]]:
    """The pairs of Batcher's merge exchange, as in Knuth's algorithm 5.2.2M."""
    powers = [1 << bit for bit in reversed(range((length - 1).bit_length()))]
    for p in powers:
        for distance, wanted in [(p, 0), *((q - p, p) for q in powers if q > p)]:
            yield from ((i, i + distance) for i in range(length - distance) if i & p == wanted)


@functools.lru_cache(64)
def _network_code(length: int, rank: int | None) -> str:
    """Where the rank is known, the compiler leaves out the exchanges that it does not need."""
    last = length - 1
    lines = [f"w{i}, w{j} = min(w{i}, w{j}), max(w{i}, w{j})" for i, j in _exchanges(length)]
    lines.append(f"own, following = w{rank or 0}, w{min((rank or 0) + 1, last)}")
    for k in range(1, length) if rank is None else ():
        lines.append(f"own = where(rank == {k}, w{k}, own)")
        lines.append(f"following = where(rank == {k}, w{min(k + 1, last)}, following)")
    return "\n".join([*lines, f"return own, following, w{last}"])


def _by_network(rows: GPUArray, rank: Any) -> Ranked:
    is_one = isinstance(rank, int)
    code = _network_code(rows.shape[1], rank if is_one else None)
    keys = sort_keys(rows)
    operands = {f"w{k}": keys[:, k] for k in range(rows.shape[1])}
    if not is_one:
        operands["rank"] = _read(rank).astype(np.int32)
    return Ranked(*(from_sort_keys(each, rows.dtype) for each in elementwise(code, **operands)))
