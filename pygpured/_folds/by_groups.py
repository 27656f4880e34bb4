"""Folds of the groups that groups.py has found."""

from typing import Any

import numpy as np

from pygpured._core import (
    GPUArray,
    _read,
    _reduce,
    _scatter,
    _segments,
    full,
    where,
)
from pygpured._folds.by_segments import BySegments, empty_result
from pygpured._folds.groups import Groups
from pygpured._functions.arguments import Axes, DType
from pygpured._functions.flat_indices import MANY, gather
from pygpured._functions.float_sums import is_crowded, sums, sums_would_sort
from pygpured._functions.sorted_rows import run_numbers

# Any order of the terms gives these the same bits, as it does a sum of integers.
_SELECTING = "minimum", "maximum", "fmin", "fmax", "bitwise_and", "bitwise_or", "bitwise_xor"


class ByGroups(BySegments):
    """Groups are the segments of the terms in the groups' order.

    A vector is not put in that order where its terms can be combined in any order instead. For
    sums of floats that changes the bits, so there only the sizes decide.
    """

    __slots__ = ("groups",)
    noun = "group"

    def __init__(
        self,
        a: GPUArray,
        axis: Axes,
        groups: Groups,
        keepdims: bool = False,
        fill_value: Any = None,
    ) -> None:
        self._set_up(a, axis, keepdims, fill_value)
        if groups.length != self.length:
            raise ValueError(f"there are {groups.length} keys, for an axis of {self.length}")
        self.groups = groups

    def like_this(self, a: GPUArray, axis: int, keepdims: bool, fill_value: Any) -> "ByGroups":
        return ByGroups(a, axis, self.groups, keepdims, fill_value)

    def arranged(self, terms: GPUArray) -> GPUArray:
        return self._take(terms, self.groups.arrangement[0])

    def checked_offsets(self) -> GPUArray:
        return self.groups.arrangement[1]

    def restored(self, results: GPUArray) -> GPUArray:
        """The results of a scan, back in the rows' order."""
        if not results.size:
            return full(self.like.shape, 0, results.dtype)
        return self._or_outside(self._take(results, self.groups.places), results.dtype.type(0))

    def scan(
        self, reducer: str, terms: GPUArray, dtype: DType, exclusive: bool, reverse: bool
    ) -> GPUArray:
        terms = self.arranged(terms)
        segments = BySegments(terms, self.axis, self.checked_offsets())
        return self.restored(segments.scan(reducer, terms, dtype, exclusive, reverse))

    def _totals(self, reducer: str, terms: GPUArray, dtype: DType, ddof: float) -> GPUArray:
        if terms.ndim == 1 and terms.size and reducer in ("add", "mean", *_SELECTING):
            dtype = _reduce(reducer, terms[:1], 0, dtype, None, False).dtype
            if (totals := self._in_any_order(reducer, terms, np.dtype(dtype))) is not None:
                return totals
        order, offsets = self.groups.arrangement
        arranged = self.arranged(terms)
        totals = _segments(reducer, arranged, offsets, self.axis, dtype, False, False, ddof)
        if not arranged.size:
            return full(totals.shape, empty_result(reducer, totals.dtype))
        return where(totals < 0, totals, gather(order, totals)) if "arg" in reducer else totals

    def _in_any_order(self, reducer: str, terms: GPUArray, dtype: np.dtype[Any]) -> GPUArray | None:
        """The totals of a vector by a scatter, where one gives them."""
        groups = self.groups
        if reducer in ("add", "mean") and dtype.kind == terms.dtype.kind == "f":
            is_long = terms.size >= MANY and is_crowded(terms.size, groups.count)
            # The groups' own order takes one sort, however many reductions follow.
            is_quick = is_long and not sums_would_sort(terms, groups.count, dtype)
            return self._float_totals(reducer, terms, dtype) if is_quick else None
        adds_integers = reducer == "add" and dtype.kind in "iu"
        selects = reducer in _SELECTING and dtype.kind != "c"
        if not groups.found_ids or not (adds_integers or selects):
            return None
        totals = full(groups.count, empty_result(reducer, dtype))
        _scatter(reducer, totals, groups.ids, terms)
        return totals

    def _float_totals(self, reducer: str, terms: GPUArray, dtype: np.dtype[Any]) -> GPUArray:
        """Either form of the groups gives the same bits, since these sums have no order."""
        groups = self.groups
        if groups.found_ids:
            ids = groups.ids
        else:
            ids, terms = run_numbers(self.checked_offsets(), self.length), self.arranged(terms)
        terms = _read(terms, dtype) if dtype.itemsize < terms.itemsize else terms
        totals = sums(ids, terms, groups.count, dtype) + 0.0
        return (totals / groups.counts if reducer == "mean" else totals).astype(dtype)

    def _spread_with(self, totals: GPUArray, outside: Any) -> GPUArray:
        return self._or_outside(self._take(totals, self.groups.ids), outside)

    def _or_outside(self, results: GPUArray, outside: Any) -> GPUArray:
        if not self.groups.may_skip:
            return results
        return where(self._along_axis(self.groups.ids < 0), outside, results)

    def _first_empty(self) -> int:
        return self.groups.first_skipped if self.keepdims else self.groups.first_empty

    def _find_empty(self) -> GPUArray | None:
        """To learn whether any of the codes is unused would wait."""
        if self.keepdims or self.groups.knows_first_empty:
            return super()._find_empty()
        return self._along_axis(self._empty_entries())

    def _empty_entries(self) -> GPUArray:
        return self.groups.ids < 0 if self.keepdims else self.groups.counts == 0
