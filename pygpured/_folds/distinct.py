"""Numbers the distinct keys of a long vector by hashing, so that only those need sorting.

Timing decides which slot a key gets, and whether a table that is nearly full overflows. Neither
changes the numbers.
"""

import numpy as np

from pygpured._core import GPUArray, _scatter, _step, empty, evaluate, where
from pygpured._functions.flat_indices import gather, positions
from pygpured._functions.indexing import flatnonzero
from pygpured._functions.sorted_rows import sort_keys, sort_pairs

# Tables that fit a multiprocessor's cache, and the device's.
_FEW_SLOTS, _MOST_SLOTS = 2**13, 2**22
_ROWS_PER_SLOT = 4  # with more keys than such a table takes, a sort of all rows does as well
_SAMPLE = 2**16


def _claim_slots(values: GPUArray, slots: int) -> tuple[GPUArray, GPUArray] | None:
    """The table of kernels/math/hashing.cuh and each row's slot, unless the table overflows."""
    keys = sort_keys(values)
    table = empty(slots + 2, keys.dtype)
    table[...] = 0
    evaluate(table)
    claimed = _step("claim_slot", np.int32, table, keys)
    del keys
    evaluate(claimed)
    return None if table[-1] else (table, claimed)


def number_distinct(values: GPUArray) -> tuple[GPUArray, GPUArray] | None:
    """Each row's number among the distinct sort keys, and those in order. None if they are many."""
    slots = min(1 << (values.size // _ROWS_PER_SLOT).bit_length() - 1, _MOST_SLOTS)
    found = None
    if slots == _MOST_SLOTS and _claim_slots(
        values[:: values.size // _SAMPLE | 1], _FEW_SLOTS // 2
    ):
        found = _claim_slots(values, _FEW_SLOTS)
    if not (found := found or _claim_slots(values, slots)):
        return None
    table, claimed = found
    used = flatnonzero(table)
    keys, used = sort_pairs(where(used < table.size - 2, gather(table, used), 0), used)
    _scatter("overwrite", numbers := empty(table.size, np.int32), used, positions(used.size))
    ids = gather(numbers, claimed)
    if table.size > _MOST_SLOTS:  # a gather from so large a table is too slow to repeat
        evaluate(ids)
    return ids, keys
