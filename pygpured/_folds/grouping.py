"""Which elements a fold takes together: those along some axes, or those of each segment.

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
    _segments,
    _spread,
    full,
    where,
)
from pygpured._functions.arguments import Axes, Data, DType, Out, assigned, into
from pygpured._functions.flat_indices import gather
from pygpured._functions.shapes import size


class ScanKeywords(TypedDict, total=False):
    offsets: Data | None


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

    def __init__(
        self, a: GPUArray, axis: Axes, offsets: Data, keepdims: bool = False, fill_value: Any = None
    ) -> None:
        if isinstance(axis, tuple):
            raise TypeError(f"segments lie along one axis, but `axis` is {axis}")
        self.like = a
        self.axis = normalize_axis_index(0 if axis is None else axis, a.ndim)
        self.length = a.shape[self.axis]
        if fill_value is not None and np.size(fill_value) != 1:
            raise ValueError("`fill_value` is one value, which every empty segment gets")
        self.offsets, self.keepdims, self.fill_value = _read(offsets), keepdims, fill_value

    def reduce(
        self, reducer: str, terms: GPUArray, dtype: DType = None, ddof: float = 0
    ) -> GPUArray:
        totals = _segments(reducer, terms, self.offsets, self.axis, dtype, False, False, ddof)
        if not terms.size or not totals.size:
            shape = terms.shape if self.keepdims else totals.shape
            return full(shape, _empty_result(reducer, totals.dtype))
        return (
            self._spread_with(totals, _empty_result(reducer, totals.dtype))
            if self.keepdims
            else totals
        )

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
        return BySegments(self.like, self.axis, self.offsets, True)

    def without_keepdims(self, fill_value: Any) -> "BySegments":
        return BySegments(self.like, self.axis, self.offsets, False, fill_value)

    def refuse_empty(self, name: str, remedy: str) -> None:
        """For a reduction that has no result of its own for an empty segment."""
        if self.fill_value is not None:
            return
        first, last, empty = _offset_facts(self.offsets, self.length)
        if not self.keepdims and empty >= 0:
            raise ValueError(f"segment {empty} is empty, so its {name} needs {remedy}")
        if self.keepdims and last - first < self.length:
            outside = 0 if first else last
            raise ValueError(f"element {outside} is in no segment, so its {name} needs {remedy}")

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

    def _find_empty(self) -> GPUArray | None:
        """Which entries of a result stand for no elements, as a mask that broadcasts, if any do."""
        first, last, empty = _offset_facts(self.offsets, self.length)
        if self.keepdims and last - first < self.length:
            index = _numbered(self.length)
            mask = (index < first) | (index >= last)
        elif not self.keepdims and empty >= 0:
            mask = self.offsets[1:] == self.offsets[:-1]
        else:
            return None
        return mask[(..., *[None] * (self.like.ndim - 1 - self.axis))]

    def _spread(self, totals: GPUArray, offsets: GPUArray) -> GPUArray:
        """Each segment's result at each of its elements, for offsets that span the axis."""
        if totals.ndim == 1:
            return _spread(totals, offsets, self.length)
        ids = _spread(_numbered(offsets.size - 1), offsets, self.length)
        return gather(*_pick(totals, {self.axis: ids}, self.axis))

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


Grouping: TypeAlias = ByAxes | BySegments


def reduction_grouping(
    a: GPUArray, axis: Axes, keepdims: bool, keywords: ReductionKeywords
) -> Grouping:
    if not keywords:
        return ByAxes(axis, keepdims)
    _check_names(keywords, ReductionKeywords.__optional_keys__)
    offsets, fill_value = keywords.get("offsets"), keywords.get("fill_value")
    if offsets is not None:
        return BySegments(a, axis, offsets, keepdims, fill_value)
    if fill_value is not None:
        raise TypeError("`fill_value` is the result of an empty segment, so it needs `offsets`")
    return ByAxes(axis, keepdims)


def scan_grouping(a: GPUArray, axis: int | None, keywords: ScanKeywords) -> BySegments | None:
    """None for a scan of the whole axis."""
    _check_names(keywords, ScanKeywords.__optional_keys__)
    offsets = keywords.get("offsets")
    return None if offsets is None else BySegments(a, axis, offsets)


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
