"""Subscripts with integer arrays and masks. A read is deferred, and a write runs at the call."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

from pygpured._core import (
    GPUArray,
    _facts,
    _numbered,
    _pick,
    _read,
    _scatter,
    _select,
    full,
    where,
)
from pygpured._functions.arguments import Data, Out, along_or_flat, as_result, into
from pygpured._functions.flat_indices import (
    MANY,
    bounds,
    gather,
    is_dense,
    know_bounds,
    last_at,
    last_equal,
)
from pygpured._functions.pointwise import clip
from pygpured._functions.shapes import shape

__all__ = [
    "flatnonzero",
    "nonzero",
    "ravel_multi_index",
    "take",
    "take_along_axis",
    "unravel_index",
]

_FEW = 64  # indices, which Python reads as fast as NumPy does


def flatnonzero(a: Data) -> GPUArray:
    """The indices of the true elements in the flattened array. It waits for their count.

    >>> pg.flatnonzero([0, 7, 7])
    GPUArray([1, 2])
    """
    mask = _read(a).astype(bool, copy=False)
    facts = _facts(mask)
    if "true" not in facts:
        facts["true"] = int(mask.sum())
    result = know_bounds(_select(mask, facts["true"]), 0, mask.size - 1)
    _facts(result)["distinct"] = 0
    return result


def nonzero(a: Data) -> tuple[GPUArray, ...]:
    """The indices of the true elements, along each axis.

    >>> pg.nonzero([[0, 7], [7, 0]])
    (GPUArray([0, 1]), GPUArray([1, 0]))
    """
    a = _read(a)
    if not a.ndim:
        raise ValueError("Calling nonzero on 0d arrays is not allowed")
    return _unravel(flatnonzero(a), a.shape)


def _unravel(rest: GPUArray, shape: Sequence[int]) -> tuple[GPUArray, ...]:
    indices = []
    for extent in shape[:0:-1]:
        rest, index = divmod(rest, extent)
        indices.append(know_bounds(index, 0, extent - 1))
    return know_bounds(rest, 0, shape[0] - 1), *reversed(indices)


def _within(index: Data, extent: int) -> GPUArray:
    given = _read(index)  # its bounds are remembered, and a copy's would not be
    index = given.astype(np.int64, casting="same_kind")
    low, high = bounds(given, 0, extent - 1)
    if low < 0 or high >= extent:
        raise ValueError(f"index {low if low < 0 else high} is out of bounds for size {extent}")
    return index


def _brought_in(index: GPUArray, extent: int, mode: str) -> GPUArray:
    """Wrapped or clipped into the range, if `mode` says so. Checks are left to the caller."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode == "raise" or not extent:
        return index
    wide = index if index.dtype == np.uint64 else index.astype(int, casting="same_kind")
    index = wide % extent if mode == "wrap" else clip(wide, 0, extent - 1)
    return know_bounds(index, 0, extent - 1)


def _extents(shape: Sequence[int]) -> list[int]:
    """As Python's integers, whose product cannot wrap."""
    extents = list(map(operator.index, shape))
    if math.prod(extents) >= 2**63:
        raise ValueError(f"the shape {tuple(extents)} has too many elements to index")
    return extents


def unravel_index(indices: Data, shape: Sequence[int]) -> tuple[GPUArray, ...]:
    """Indices into the flattened array, as indices along each axis.

    >>> pg.unravel_index(5, (2, 3))
    (GPUArray(1), GPUArray(2))
    """
    shape = _extents(shape)
    return tuple(map(as_result, _unravel(_within(indices, math.prod(shape)), shape)))


def ravel_multi_index(
    multi_index: Sequence[Data], dims: Sequence[int], mode: str | Sequence[str] = "raise"
) -> GPUArray:
    """Indices along each axis, as indices into the flattened array.

    `mode` is that of `take`, for all axes or for each.

    >>> pg.ravel_multi_index((1, 2), (2, 3))
    GPUArray(5)
    """
    total, extents = full((), 0), _extents(dims)
    modes = [mode] * len(extents) if isinstance(mode, str) else mode
    for index, extent, its_mode in zip(multi_index, extents, modes, strict=True):
        total = total * extent + _within(_brought_in(_read(index), extent, its_mode), extent)
    return total


def _as_item(item: Any) -> Any:
    """An integer or boolean array on the device, or else an item of a plain subscript."""
    if not isinstance(item, GPUArray):
        if not isinstance(item, bool | np.bool_) and not hasattr(item, "__len__"):
            return item
        host = item if hasattr(item, "dtype") else np.asarray(item)
        if isinstance(host, np.ndarray) and host.dtype.kind not in "biu":
            if host.size or host is item:
                raise IndexError(f"an index array must be of integers or bool, not {host.dtype}")
            host = host.astype(int)
        item = _read(host)
        if isinstance(host, np.ndarray) and host.size and host.dtype != bool:
            _learn_from_host(item, host)
    if item.dtype.kind not in "biu":
        raise IndexError(f"an index array must be of integers or bool, not {item.dtype}")
    return item


def _learn_from_host(index: GPUArray, host: NDArray[Any]) -> None:
    """Record what spares a check on the device: the bounds, and that few indices are distinct."""
    if host.size > _FEW:
        know_bounds(index, int(host.min()), int(host.max()))
        return
    values = host.ravel().tolist()
    know_bounds(index, low := min(values), max(values))
    if low >= 0 and len(set(values)) == len(values):
        _facts(index)["distinct"] = 0


def _is_mask(item: Any) -> bool:
    return isinstance(item, GPUArray) and item.dtype == bool


def _checked(index: GPUArray, axis: int, extent: int) -> GPUArray:
    """As int64, with negative indices counted from the end."""
    low, high = bounds(index, -extent, extent - 1)
    if low < -extent or high >= extent:
        bad = high if high >= extent else low
        raise IndexError(f"index {bad} is out of bounds for axis {axis} with size {extent}")
    index = _read(index, np.int64)
    return where(index < 0, index + extent, index) if low < 0 else index


class Selection:
    """The plain part of a subscript as a view, and index arrays for some of that view's axes."""

    def __init__(self, x: GPUArray, subscript: Any) -> None:
        items = list(map(_as_item, subscript if isinstance(subscript, tuple) else [subscript]))
        self.given: dict[int, GPUArray] = {}
        self.distinct = False
        self.view, self.position = x, 0
        if len(items) == 1 and isinstance(items[0], GPUArray) and items[0].dtype != bool and x.ndim:
            self.given[0], self.indices = items[0], {0: _checked(items[0], 0, len(x))}
            return
        self._parse(x, items)
        picks_any = all(index.size for index in self.given.values())
        self.indices = {
            axis: _checked(index, axis, self.view.shape[axis]) if picks_any else index
            for axis, index in self.given.items()
        }

    def _parse(self, x: GPUArray, items: list[Any]) -> None:
        def width(item: Any) -> int:
            return item.ndim if _is_mask(item) else int(item is not None and item is not ...)

        plain: list[Any] = []
        masks: dict[int, GPUArray] = {}
        starts: dict[int, int] = {}  # for each item that picks, the view's axis at which it is
        axis = 0
        for k, item in enumerate(items):
            if item is None or item is ... or isinstance(item, slice):
                plain.append(item)
                axis += x.ndim - sum(map(width, items)) if item is ... else 1
                continue
            starts[k] = axis
            if not isinstance(item, GPUArray):
                plain.append(item)
                continue
            (masks if item.dtype == bool else self.given)[axis] = item
            plain += [slice(None)] * width(item) or [None]
            axis += width(item) or 1
        self.view = x[(*plain, ...) if ... not in plain else tuple(plain)]
        for axis, mask in masks.items():
            covered = self.view.shape[axis : axis + mask.ndim]
            if covered != mask.shape:
                raise IndexError(
                    f"a mask of shape {mask.shape} does not match axes of shape {covered}"
                )
            self.given.update(enumerate(nonzero(mask if mask.ndim else mask[None]), axis))
            self.distinct = len(masks) == 1 and len(self.given) == max(mask.ndim, 1)
        together = starts and max(starts) - min(starts) + 1 == len(starts)
        self.position = min(starts.values()) if together else 0

    def in_memory(self) -> tuple[GPUArray, GPUArray]:
        """The view's memory as a table, and the flat indices of the selection in it."""
        return _pick(self.view, self.indices, self.position)

    def assign(self, table: GPUArray, flat: GPUArray, values: GPUArray) -> None:
        """Of the values for one element, the last wins."""
        view, axes = self.view, sorted(self.indices)
        extents = [view.shape[axis] for axis in axes]
        facts = _facts(*self.given.values()) if len(axes) == 1 else {}
        if self.distinct or facts.get("distinct") in (0, extents[0]):
            _scatter("overwrite", table, flat, values)
            return
        picks = flat_keys(extents, {k: self.indices[axis] for k, axis in enumerate(axes)}, 0)
        size = math.prod(extents)
        facts["assigned"] = facts.get("assigned", 0) + 1
        is_reused = facts["assigned"] == 2  # which makes it pay to wait, and learn of no repeats
        if len(axes) == view.ndim and picks.size >= MANY and is_dense(picks, size):
            last = last_at(picks, size).reshape(extents)
            if is_reused and (last >= 0).sum() == picks.size:
                facts["distinct"] = extents[0]
            view[...] = where(last < 0, view, gather(values.ravel(), last))
            return
        wins = last_equal(picks, size) == _numbered(picks.shape)
        if is_reused and wins.all():
            facts["distinct"] = extents[0]
        wins = wins[(..., *[None] * (view.ndim - len(axes) - self.position))]
        _scatter("overwrite", table, where(wins, flat, -1), values)


def flat_keys(shape: Sequence[int], indices: dict[int, GPUArray], position: int) -> GPUArray:
    """The indices in C order of the elements that these select from an array of this shape."""
    return _pick(_numbered(shape), indices, position)[1]


def get_advanced(self: GPUArray, subscript: Any) -> GPUArray:
    return gather(*Selection(self, subscript).in_memory())


def set_advanced(self: GPUArray, subscript: Any, value: Data) -> None:
    is_scalar = isinstance(value, int | float) or math.prod(shape(value)) == 1
    subscript = subscript if isinstance(subscript, tuple) else _as_item(subscript)
    if is_scalar and _is_mask(subscript) and subscript.shape == self.shape:
        self[...] = where(subscript, full((), value, self.dtype), self)
        return
    selection = Selection(self, subscript)
    table, flat = selection.in_memory()
    values = full(flat.shape, value, self.dtype)
    if is_scalar or not values.size:
        _scatter("overwrite", table, flat, values)
    else:
        selection.assign(table, flat, values)


def take(
    a: Data, indices: Data, axis: int | None = None, out: Out = None, mode: str = "raise"
) -> GPUArray:
    """The elements at these indices along an axis, or of the flattened array.

    `mode` says what an index out of range does: "raise", "wrap" or "clip".

    >>> pg.take([5, 6, 7], [2, 9], mode="clip")
    GPUArray([7, 7])
    """
    a = _read(a)
    along = None if axis is None else normalize_axis_index(axis, a.ndim or 1)
    extent = a.size if along is None or not a.ndim else a.shape[along]
    is_scalar = not isinstance(indices, GPUArray) and np.isscalar(indices)
    index = _as_item([indices] if is_scalar else indices)
    index = index.astype(int) if index.dtype == bool else index
    index = _checked(_brought_in(index, extent, mode), along or 0, extent)
    index = index.reshape(()) if is_scalar else index
    if along is None or not a.ndim:
        return into(out, _take_flat(a, index))
    return into(out, gather(*_pick(a, {along: index}, along)))


def _take_flat(a: GPUArray, index: GPUArray) -> GPUArray:
    """For checked indices. A few do not flatten the array, since that may copy all of it."""
    if a.ndim > 1 and a.size and not is_dense(index, a.size) and not a.flags.c_contiguous:
        return gather(*_pick(a, dict(enumerate(_unravel(index, a.shape))), 0))
    return gather(*_pick(a if a.ndim == 1 else a.reshape(-1), {0: index}, 0))


def take_along_axis(arr: Data, indices: Data, axis: int | None = -1) -> GPUArray:
    """For each line along an axis, the elements at that line's own indices.

    >>> pg.take_along_axis([[5, 6], [7, 8]], [[1], [0]], 1).ravel()
    GPUArray([6, 7])
    """
    a, index = _read(arr), _read(indices)
    if index.ndim != (1 if axis is None else a.ndim or 1):
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    if index.dtype.kind not in "iu":
        raise IndexError("`indices` must be an integer array")
    if axis is None:
        return take(a, index)
    a, axis = along_or_flat(a, axis)
    try:
        return gather(*_pick(a, {axis: _checked(index, axis, a.shape[axis])}, -1))
    except ValueError:
        raise IndexError(f"indices of shape {index.shape} do not match {a.shape}") from None
