"""Which elements a fold takes together: those along some axes, or of each segment or group.

The reductions and scans are written once, in terms of a grouping. They pass on the keywords that
choose one without reading them, so only this file knows which there are.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pygpured._core import (
    GPUArray,
    _facts,
    _flip,
    _join,
    _numbered,
    _offset_facts,
    _pick,
    _read,
    _reduce,
    _scatter,
    _segments,
    _spread,
    full,
    where,
)
from pygpured._folds.groups import Groups, groupby
from pygpured._functions.arguments import Axes, Data, DType, Out, assigned, into
from pygpured._functions.flat_indices import MANY, gather
from pygpured._functions.float_sums import is_crowded, sums
from pygpured._functions.shapes import size
from pygpured._functions.sorted_rows import run_numbers

# Any order of the terms gives these the same bits, as it does a sum of integers.
_SELECTING = "minimum", "maximum", "fmin", "fmax", "bitwise_and", "bitwise_or", "bitwise_xor"


class ScanKeywords(TypedDict, total=False):
    offsets: Data | None
    groups: groupby | None


class ReductionKeywords(ScanKeywords, total=False):
    fill_value: Any


class ByAxes:
    """NumPy's own grouping. For an array with no elements, its callers ask NumPy instead."""

    __slots__ = "axis", "keepdims"
    fill_value = None

    def __init__(self, axis: Axes, keepdims: bool) -> None:
        self.axis, self.keepdims = axis, keepdims

    def reduce(
        self, reducer: str, terms: GPUArray, dtype: DType = None, ddof: float = 0
    ) -> GPUArray:
        return _reduce(reducer, terms, self.axis, dtype, None, self.keepdims, ddof)

    def count(self, terms: GPUArray) -> int:
        return size(terms, self.axis)

    def with_keepdims(self) -> "ByAxes":
        return ByAxes(self.axis, True)

    def finish(self, result: GPUArray, out: Out) -> GPUArray:
        return into(out, result)


class BySegments:
    """Contiguous segments along one axis.

    Under `keepdims`, `reduce` spreads its results at once, and its caller works on them afterwards.
    The engine fuses a spread only with the fold that comes directly before it.
    """

    __slots__ = "axis", "fill_value", "keepdims", "length", "like", "offsets"
    noun = "segment"

    def __init__(
        self, a: GPUArray, axis: Axes, offsets: Data, keepdims: bool = False, fill_value: Any = None
    ) -> None:
        self._set_up(a, axis, keepdims, fill_value)
        self.offsets = _read(offsets)

    def _set_up(self, a: GPUArray, axis: Axes, keepdims: bool, fill_value: Any) -> None:
        if isinstance(axis, tuple):
            raise TypeError(f"{self.noun}s lie along one axis, but `axis` is {axis}")
        self.like = a
        self.axis = normalize_axis_index(0 if axis is None else axis, a.ndim)
        self.length = a.shape[self.axis]
        if fill_value is not None and np.size(fill_value) != 1:
            raise ValueError(f"`fill_value` is one value, which every empty {self.noun} gets")
        self.keepdims, self.fill_value = keepdims, fill_value

    def like_this(self, a: GPUArray, axis: int, keepdims: bool, fill_value: Any) -> "BySegments":
        """The same segments of another array, or with other options."""
        return BySegments(a, axis, self.offsets, keepdims, fill_value)

    def arranged(self, terms: GPUArray) -> GPUArray:
        """The terms, in the order that the offsets cut."""
        return terms

    def checked_offsets(self) -> GPUArray:
        _offset_facts(self.offsets, self.length)
        return self.offsets

    def reduce(
        self, reducer: str, terms: GPUArray, dtype: DType = None, ddof: float = 0
    ) -> GPUArray:
        totals = self._totals(reducer, terms, dtype, ddof)
        if not terms.size or not totals.size:
            shape = terms.shape if self.keepdims else totals.shape
            return full(shape, _empty_result(reducer, totals.dtype))
        return (
            self._spread_with(totals, _empty_result(reducer, totals.dtype))
            if self.keepdims
            else totals
        )

    def _totals(self, reducer: str, terms: GPUArray, dtype: DType, ddof: float) -> GPUArray:
        return _segments(reducer, terms, self.offsets, self.axis, dtype, False, False, ddof)

    def _spread_with(self, totals: GPUArray, outside: Any) -> GPUArray:
        """Each segment's result at each of its elements, and `outside` at the others."""
        if (is_outside := self._find_empty()) is None:
            return self._spread(totals, self.offsets)
        return where(is_outside, outside, self._spread(totals, self._derived(_stretched)))

    def complete(self, totals: GPUArray, when_empty: Any) -> GPUArray:
        """The result of a fold whose totals of empty segments are still to be filled in."""
        if self.keepdims and not totals.size:
            return full(self.like.shape, when_empty, totals.dtype)
        if self.keepdims:
            return self._spread_with(totals, when_empty)
        is_empty = self._find_empty()
        return totals if is_empty is None else where(is_empty, when_empty, totals)

    def count(self, terms: GPUArray) -> GPUArray:
        return self.reduce("add", full(terms.shape, True))

    def with_keepdims(self) -> "BySegments":
        return self.like_this(self.like, self.axis, True, None)

    def without_keepdims(self, fill_value: Any) -> "BySegments":
        return self.like_this(self.like, self.axis, False, fill_value)

    def refuse_empty(self, name: str, remedy: str) -> None:
        """For a reduction that has no result of its own for an empty segment."""
        if self.fill_value is None and (first := self._first_empty()) >= 0:
            what = (
                f"element {first} is in no {self.noun}"
                if self.keepdims
                else f"{self.noun} {first} is empty"
            )
            raise ValueError(f"{what}, so its {name} needs {remedy}")

    def finish(self, result: GPUArray, out: Out) -> GPUArray:
        if self.fill_value is not None:
            filler = assigned(self.fill_value, result.dtype)
            if (is_empty := self._find_empty()) is not None:
                result = where(is_empty, filler, result)
        return result if out is None else into(out, result)

    def scan(
        self, reducer: str, terms: GPUArray, dtype: DType, exclusive: bool, reverse: bool
    ) -> GPUArray:
        if not reverse:
            return _segments(reducer, terms, self.offsets, self.axis, dtype, True, exclusive)
        flipped, mirrored = _flip(terms, self.axis), self.mirrored_offsets()
        result = _segments(reducer, flipped, mirrored, self.axis, dtype, True, exclusive)
        return _flip(result, self.axis).copy("K")

    def mirrored_offsets(self) -> GPUArray:
        """Those of the same segments in the flipped axis."""
        return self._derived(_mirrored)

    def _first_empty(self) -> int:
        """The first entry of a result that stands for no elements, or -1."""
        first, last, empty = _offset_facts(self.offsets, self.length)
        if not self.keepdims:
            return empty
        return -1 if last - first == self.length else 0 if first else last

    def _empty_entries(self) -> GPUArray:
        if not self.keepdims:
            return self.offsets[1:] == self.offsets[:-1]
        first, last, _ = _offset_facts(self.offsets, self.length)
        index = _numbered(self.length)
        return (index < first) | (index >= last)

    def _find_empty(self) -> GPUArray | None:
        """Those entries as a mask that broadcasts, if there are any."""
        return None if self._first_empty() < 0 else self._along_axis(self._empty_entries())

    def _along_axis(self, vector: GPUArray) -> GPUArray:
        return vector[(..., *[None] * (self.like.ndim - 1 - self.axis))]

    def _take(self, a: GPUArray, indices: GPUArray) -> GPUArray:
        return gather(*_pick(a, {self.axis: indices}, self.axis))

    def _spread(self, totals: GPUArray, offsets: GPUArray) -> GPUArray:
        """Each segment's result at each of its elements, for offsets that span the axis."""
        if totals.ndim == 1:
            return _spread(totals, offsets, self.length)
        ids = _spread(_numbered(offsets.size - 1), offsets, self.length)
        return self._take(totals, ids)

    def _derived(self, derive: Callable[[GPUArray, int], GPUArray]) -> GPUArray:
        """Other offsets made from these. They are kept, since checking new ones would wait."""
        facts = _facts(self.offsets)
        length, derived = facts.get(derive.__name__, (None, None))
        if length != self.length:
            _offset_facts(self.offsets, self.length)
            derived = derive(self.offsets.astype(np.int64), self.length)
            _offset_facts(derived, self.length)  # once stored, they do not keep their source alive
            facts[derive.__name__] = self.length, derived
        return _read(derived)


class ByGroups(BySegments):
    """Groups are the segments of the terms in the groups' order.

    A long vector is not put in that order where its terms can be combined in any order instead.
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
        if terms.ndim == 1 and terms.size >= MANY and is_crowded(terms.size, self.groups.count):
            dtype = _reduce(reducer, terms[:1], 0, dtype, None, False).dtype
            if (totals := self._in_any_order(reducer, terms, np.dtype(dtype))) is not None:
                return totals
        order, offsets = self.groups.arrangement
        arranged = self.arranged(terms)
        totals = _segments(reducer, arranged, offsets, self.axis, dtype, False, False, ddof)
        if not arranged.size:
            return full(totals.shape, _empty_result(reducer, totals.dtype))
        return where(totals < 0, totals, gather(order, totals)) if "arg" in reducer else totals

    def _in_any_order(self, reducer: str, terms: GPUArray, dtype: np.dtype[Any]) -> GPUArray | None:
        adds_floats = reducer in ("add", "mean") and dtype.kind == terms.dtype.kind == "f"
        is_exact = (reducer == "add" and dtype.kind in "iu") or (
            reducer in _SELECTING and dtype.kind != "c"
        )
        if not adds_floats and not is_exact:
            return None
        groups = self.groups
        if groups.has_ids:
            ids = groups.ids
        else:
            ids, terms = run_numbers(self.checked_offsets(), self.length), self.arranged(terms)
        if is_exact:
            totals = full(groups.count, _empty_result(reducer, dtype))
            _scatter(reducer, totals, ids, terms)
            return totals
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

    def _empty_entries(self) -> GPUArray:
        return self.groups.ids < 0 if self.keepdims else self.groups.counts == 0


Grouping: TypeAlias = ByAxes | BySegments


def reduction_grouping(
    a: GPUArray, axis: Axes, keepdims: bool, keywords: ReductionKeywords
) -> Grouping:
    if not keywords:
        return ByAxes(axis, keepdims)
    _check_names(keywords, ReductionKeywords.__optional_keys__)
    fill_value = keywords.get("fill_value")
    if grouping := _segments_or_groups(a, axis, keepdims, fill_value, keywords):
        return grouping
    if fill_value is not None:
        raise TypeError(
            "`fill_value` is the result of an empty segment, so it needs `offsets` or `groups`"
        )
    return ByAxes(axis, keepdims)


def scan_grouping(a: GPUArray, axis: int | None, keywords: ScanKeywords) -> BySegments | None:
    """None for a scan of the whole axis."""
    _check_names(keywords, ScanKeywords.__optional_keys__)
    return _segments_or_groups(a, axis, False, None, keywords)


def _segments_or_groups(
    a: GPUArray, axis: Axes, keepdims: bool, fill_value: Any, keywords: ScanKeywords
) -> BySegments | None:
    offsets, groups = keywords.get("offsets"), keywords.get("groups")
    if groups is None:
        return None if offsets is None else BySegments(a, axis, offsets, keepdims, fill_value)
    if offsets is not None or not isinstance(groups, groupby):
        raise TypeError("`groups` takes the result of pg.groupby(keys), and goes without `offsets`")
    return ByGroups(a, axis, groups._groups, keepdims, fill_value)


def _check_names(keywords: ScanKeywords, known: frozenset[str]) -> None:
    if not known.issuperset(keywords):
        raise TypeError(f"got an unexpected keyword argument {min(keywords.keys() - known)!r}")


def _mirrored(offsets: GPUArray, length: int) -> GPUArray:
    return length - offsets[::-1]


def _stretched(offsets: GPUArray, length: int) -> GPUArray:
    """With the first and the last segment reaching the ends of the axis."""
    return _join((full(1, 0), offsets[1:-1], full(1, length)), 0)


def _empty_result(reducer: str, dtype: np.dtype[Any]) -> Any:
    """What the kernels give for an empty segment, as a NumPy scalar."""
    if reducer in ("argmin", "argmax"):
        return np.int64(-1)
    if reducer in ("mean", "variance", "nanvariance"):
        return dtype.type({"f": np.nan, "c": complex(np.nan, np.nan)}.get(dtype.kind, 0))
    if (identity := getattr(np, reducer).identity) is not None:
        return np.array(identity).astype(dtype)[()]
    if reducer in ("fmin", "fmax") and dtype.kind in "fc":
        return dtype.type(np.nan)
    lowest, highest = _extremes(dtype)
    return dtype.type(highest if "min" in reducer else lowest)


def _extremes(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    if dtype.kind == "c":
        return complex(-np.inf, -np.inf), complex(np.inf, np.inf)
    return (False, True) if dtype.kind == "b" else (-np.inf, np.inf)
