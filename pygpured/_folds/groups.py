"""Finds the rows that have equal keys. by_groups.py folds them.

Groups have two forms: each row's id, and the order that puts each group's rows together. Finding
them gives one form, and the other is derived when something needs it.
"""

import functools
import operator
from typing import Any

import numpy as np

from pygpured._core import (
    GPUArray,
    _broadcast_to,
    _numbered,
    _scatter,
    _step,
    evaluate,
    full,
    maximum,
    where,
)
from pygpured._folds.distinct import number_distinct
from pygpured._functions.arguments import Data
from pygpured._functions.flat_indices import (
    MANY,
    bounds,
    extremes,
    gather,
    index_dtype,
    know_bounds,
    positions,
)
from pygpured._functions.sorted_rows import (
    from_sort_keys,
    read_real,
    run_numbers,
    run_offsets,
    sort_keys,
    sort_pairs,
    unsorted,
)

__all__ = ["groupby"]

_HASHED_FROM = 2**15  # rows


class Groups:
    """`count` groups of `length` rows, which are found as `ids` or as an `arrangement`."""

    def __init__(
        self, found: GPUArray | tuple[GPUArray, GPUArray], count: int, may_skip: bool = False
    ) -> None:
        self.count = count
        self.may_skip = may_skip  # a row may be in no group
        self.found_ids = isinstance(found, GPUArray)
        if isinstance(found, GPUArray):
            self.length = found.size
            self.ids = know_bounds(found, -1 if may_skip else 0, count - 1)
        else:
            self.length, self.arrangement = found[0].size, found

    @functools.cached_property
    def ids(self) -> GPUArray:
        order, offsets = self.arrangement
        ids = unsorted(run_numbers(offsets, self.length), order, self.length, -1)
        return know_bounds(ids, 0, self.count - 1)

    @functools.cached_property
    def arrangement(self) -> tuple[GPUArray, GPUArray]:
        """The rows of each group in turn, and the groups' offsets among them."""
        if not self.length:
            return _numbered(0), full(self.count + 1, 0)
        ids = where(self.ids < 0, self.count, self.ids) if self.may_skip else self.ids
        ids, order = _sorted_with_order(know_bounds(ids, 0, self.count))
        offsets = _step("search_left", np.int64, ids, _numbered(self.count + 1))
        evaluate(offsets)
        return order[: int(offsets[-1])] if self.may_skip else order, offsets

    @functools.cached_property
    def places(self) -> GPUArray:
        """Where each row is in that order, or -1."""
        order = self.arrangement[0]
        return unsorted(positions(order.size), order, self.length, -1)

    @functools.cached_property
    def counts(self) -> GPUArray:
        if not self.found_ids:
            offsets = self.arrangement[1]
            return offsets[1:] - offsets[:-1]
        _scatter("add", counts := full(self.count, 0), self.ids, full((), True))
        return counts

    @functools.cached_property
    def first_empty(self) -> int:
        """The first group that has no rows, or -1."""
        return _first_true(self.counts == 0)

    @property
    def knows_first_empty(self) -> bool:
        return "first_empty" in vars(self)

    @functools.cached_property
    def first_skipped(self) -> int:
        """The first row that is in no group, or -1."""
        return _first_true(self.ids < 0) if self.may_skip else -1


def _first_true(mask: GPUArray) -> int:
    return int(where(mask.any(), mask.argmax(), -1)) if mask.size else -1


def _sorted_with_order(keys: GPUArray) -> tuple[GPUArray, GPUArray]:
    keys, order = sort_pairs(keys, positions(keys.size))
    return keys, know_bounds(order, 0, keys.size - 1)


def _from_codes(codes: GPUArray, size: int) -> Groups:
    if size < 0:
        raise ValueError(f"`size` is the number of groups, so it cannot be {size}")
    if codes.size and codes.dtype.kind not in "biu":
        raise TypeError(
            f"with `size`, the keys are the groups' numbers, and cannot be {codes.dtype}"
        )
    codes = codes if codes.dtype.kind in "iu" else codes.astype(np.int8)
    low, high = bounds(codes, 0, size - 1) if codes.size else (0, -1)
    if high >= size and (high := int(codes.max())) >= size:
        raise IndexError(f"the code {high} is out of bounds for {size} groups")
    ids = (maximum(codes, -1) if low < 0 else codes).astype(index_dtype(size + 1))
    return Groups(ids, size, may_skip=low < 0)


def _by_sort(values: GPUArray) -> tuple[Groups, GPUArray]:
    """Many keys are measured from the least, since a short range takes fewer passes."""
    keys, least = sort_keys(values), 0
    dtype = keys.dtype
    if values.size >= MANY:
        least, greatest = map(int, extremes(keys))
        span = greatest - least
        keys = know_bounds(
            (sort_keys(values) - least).astype("u4" if span < 2**32 else "u8"), 0, span
        )
    keys, order = _sorted_with_order(keys)
    offsets = run_offsets(keys)
    groups = Groups((order, offsets), offsets.size - 1)
    return groups, gather(keys, offsets[:-1]).astype(dtype) + least


def _from_values(values: GPUArray) -> tuple[Groups, GPUArray]:
    """The groups, and the key of each."""
    if not values.size:
        return _from_codes(_numbered(0), 0), values.copy()
    if values.size >= _HASHED_FROM and (found := number_distinct(values)):
        groups, keys = Groups(found[0], found[1].size), found[1]
    else:
        groups, keys = _by_sort(values)
    groups.first_empty = -1
    evaluate(keys := from_sort_keys(keys, values.dtype))
    return groups, keys


def _from_several(columns: list[GPUArray]) -> tuple[Groups, list[GPUArray]]:
    """Each further column makes pairs with the groups so far, and each pair has a number."""
    groups, first = _from_values(columns[0])
    keys = [first]
    for column in columns[1:]:
        inner, own = _from_values(column)
        groups, pairs = _from_values(groups.ids.astype("u8") * inner.count + inner.ids.astype("u8"))
        outer, last = divmod(pairs, max(inner.count, 1))
        keys = [*(gather(each, outer) for each in keys), gather(own, last)]
    return groups, keys


def _read_only(a: GPUArray) -> GPUArray:
    return _broadcast_to(a, a.shape)


class groupby:
    """The rows that have equal keys, for the `groups=` of any reduction or scan.

    The keys are one or more vectors, and the groups are in their sorted order. With `size`, the
    keys are the groups' numbers, from 0; a row with a negative one is in no group.

    >>> g = pg.groupby([7, 3, 7])
    >>> g.keys, pg.sum([1, 2, 4], groups=g)
    (GPUArray([3, 7]), GPUArray([2, 5]))
    """

    def __init__(self, keys: Data, /, *more_keys: Data, size: int | None = None) -> None:
        columns = [read_real(each, "groupby") for each in (keys, *more_keys)]
        if columns[0].ndim != 1 or any(each.shape != columns[0].shape for each in columns):
            shapes = ", ".join(str(each.shape) for each in columns)
            raise ValueError(
                f"groupby(keys, ...) takes vectors of one length, each as an argument of its own, "
                f"but got shapes {shapes}"
            )
        if size is None:
            self._groups, self._keys = _from_several(columns)
        elif more_keys:
            raise TypeError("`size` goes with one vector of codes")
        else:
            self._groups = _from_codes(columns[0], operator.index(size))
            self._keys = [_numbered(size)]

    def __len__(self) -> int:
        return self._groups.count

    def __repr__(self) -> str:
        return f"<groupby: {self._groups.length} rows in {len(self)} groups>"

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            functools.partial(groupby, size=len(self)),
            (self._groups.ids,),
            {"_keys": self._keys},
        )

    @property
    def keys(self) -> Any:
        """Each group's key. For several keys, it is a tuple of arrays."""
        keys = tuple(map(_read_only, self._keys))
        return keys if len(keys) > 1 else keys[0]

    @property
    def counts(self) -> GPUArray:
        """The number of rows in each group."""
        return _read_only(self._groups.counts)

    @functools.cached_property
    def ids(self) -> GPUArray:
        """Each row's group, or -1."""
        return _read_only(self._groups.ids.astype(np.int64, copy=False))

    @functools.cached_property
    def order(self) -> GPUArray:
        """The rows of each group in turn, in their own order."""
        return _read_only(self._groups.arrangement[0].astype(np.int64, copy=False))

    @property
    def offsets(self) -> GPUArray:
        """Where each group starts in `order`, and then where the last ends."""
        return _read_only(self._groups.arrangement[1])


groupby.__module__ = "pygpured"  # by which pickles name it
