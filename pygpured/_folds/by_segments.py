"""Folds of the contiguous segments that offsets cut from one axis."""

import functools
from collections.abc import Callable
from typing import Any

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
    _segments,
    _spread,
    full,
    where,
)
from pygpured._functions.arguments import Axes, Data, DType, Out, assigned, into
from pygpured._functions.flat_indices import gather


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
        if not isinstance(fill_value, int | float | None) and np.size(fill_value) != 1:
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
            return full(shape, empty_result(reducer, totals.dtype))
        return (
            self._spread_with(totals, empty_result(reducer, totals.dtype))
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


def _mirrored(offsets: GPUArray, length: int) -> GPUArray:
    return length - offsets[::-1]


def _stretched(offsets: GPUArray, length: int) -> GPUArray:
    """With the first and the last segment reaching the ends of the axis."""
    return _join((full(1, 0), offsets[1:-1], full(1, length)), 0)


@functools.cache
def empty_result(reducer: str, dtype: np.dtype[Any]) -> Any:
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
