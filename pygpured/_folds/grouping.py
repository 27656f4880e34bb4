"""Which elements a fold takes together: those along some axes, or of each segment or group.

The reductions and scans are written once, in terms of a grouping. They pass on the keywords that
choose one without reading them, so only this file knows which there are.
"""

from typing import Any, TypeAlias, TypedDict

from pygpured._core import (
    GPUArray,
    _reduce,
)
from pygpured._folds.by_groups import ByGroups
from pygpured._folds.by_segments import BySegments
from pygpured._folds.groups import groupby
from pygpured._functions.arguments import Axes, Data, DType, Out, into
from pygpured._functions.shapes import size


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
