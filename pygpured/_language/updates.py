"""The scratch into which a kernel gathers its `np.add.at`, and how that reaches the table.

csrc/python/updates.c calls this, and kernels/folds/updates.cuh is the other side.
"""

import numpy as np

from pygpured import _core
from pygpured._core import GPUArray, full
from pygpured._folds.by_segments import empty_result
from pygpured._functions.float_sums import fixed_point_layout, fixed_point_total
from pygpured._functions.pointwise import from_parts

_COUNTS = 1024  # among which the elements spread their numbers of terms
_MOST_COPIES, _COPIED_WORDS = 64, 2**17
_ELEMENTS_PER_COPY = 1024


class Updater:
    """One table in one call. `name` is its ufunc, or "positive" where cells are overwritten."""

    def __init__(self, table: GPUArray, name: str, elements: int) -> None:
        self.table, self.name, self.elements = table, name, elements
        self.sums_floats = name == "add" and table.dtype.kind in "fc"
        self.cells = table.size * (2 if table.dtype.kind == "c" else 1)
        self.totals, self.tops, self.width = table, table, 0

    def _sums(self, limbs: int) -> GPUArray:
        wanted = min(
            _COPIED_WORDS // max(self.cells * limbs, 1), self.elements // _ELEMENTS_PER_COPY
        )
        copies = 1 << (max(min(wanted, _MOST_COPIES), 1).bit_length() - 1)
        return full((copies, self.cells, limbs), 0, np.int64)

    def begin_pass(self, is_last: bool) -> tuple[GPUArray, GPUArray, int]:
        """Totals, tops and the width of a limb. Only sums of floats take more than one pass."""
        if self.sums_floats and not is_last:
            real = np.promote_types(self.table.real.dtype, np.float32)
            self.tops, self.totals = full(self.cells, 0, real), full((1, 1, _COUNTS), 0, np.int64)
        elif self.sums_floats:
            self.width, limbs = fixed_point_layout(int(self.totals.sum()), self.table.dtype)
            self.totals = self._sums(limbs)
        elif self.name == "add":
            self.totals = self._sums(1)
        elif self.name != "positive":
            self.totals = full(self.table.shape, empty_result(self.name, self.table.dtype))
        _core.evaluate(self.totals, self.tops if self.sums_floats else self.totals)
        return self.totals, self.tops, self.width

    def apply(self) -> None:
        table, totals = self.table, self.totals
        if self.name == "add":
            totals = totals.sum(0)
        if self.sums_floats:
            totals = fixed_point_total(self.tops, totals, self.width)
            totals = from_parts(totals[::2], totals[1::2]) if table.dtype.kind == "c" else totals
        else:
            totals = totals.astype(table.dtype, copy=False)
        if self.name != "positive":
            getattr(_core, self.name)(table, totals.reshape(table.shape), out=table)
