"""Subscripts with integer arrays and masks. A read is deferred, and a write runs at the call."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pygpured._arguments import Data, Out, along, along_or_flat, into, operand
from pygpured._core import (
    GPUArray,
    _count,
    _facts,
    _flatten,
    _scatter,
    _select,
    asarray,
    full,
    ufunc,
    where,
)
from pygpured._places import bounds, gather, know_bounds, last_of_equal, numbered, strides_of, sums
from pygpured._pointwise import clip

__all__ = [
    "flatnonzero",
    "nonzero",
    "ravel_multi_index",
    "take",
    "take_along_axis",
    "unravel_index",
]

_SPARSE = (
    4  # a float sum into this many times more elements than terms touches only the terms' places
)
_INTEGER_REDUCERS = ("add", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor")


def flatnonzero(a: Data) -> GPUArray:
    """The indices of the true elements in the flattened array. It waits for their count.

    >>> pg.flatnonzero([0, 7, 7])
    GPUArray([1, 2])
    """
    mask = asarray(a).astype(bool, copy=False)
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
    a = asarray(a)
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
    index = asarray(index).astype(np.int64, casting="same_kind")
    low, high = bounds(index, 0, extent - 1)
    if low < 0 or high >= extent:
        raise ValueError(f"index {low if low < 0 else high} is out of bounds for size {extent}")
    return index


def unravel_index(indices: Data, shape: Sequence[int]) -> tuple[GPUArray, ...]:
    """Indices into the flattened array, as indices along each axis.

    >>> pg.unravel_index(5, (2, 3))
    (GPUArray(1), GPUArray(2))
    """
    return _unravel(_within(indices, math.prod(shape)), shape)


def ravel_multi_index(multi_index: Sequence[Data], dims: Sequence[int]) -> GPUArray:
    """Indices along each axis, as indices into the flattened array.

    >>> pg.ravel_multi_index((1, 2), (2, 3))
    GPUArray(5)
    """
    axes = zip(multi_index, dims, strides_of(dims), strict=True)
    return sum((_within(index, extent) * stride for index, extent, stride in axes), full((), 0))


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
        item = asarray(host)
        if isinstance(host, np.ndarray) and host.size and host.dtype != bool:
            know_bounds(item, int(host.min()), int(host.max()))
    if item.dtype.kind not in "biu":
        raise IndexError(f"an index array must be of integers or bool, not {item.dtype}")
    return item


def _is_mask(item: Any) -> bool:
    return isinstance(item, GPUArray) and item.dtype == bool


def _checked(index: GPUArray, axis: int, extent: int) -> GPUArray:
    """As int64, with negative indices counted from the end."""
    low, high = bounds(index, -extent, extent - 1)
    if low < -extent or high >= extent:
        bad = high if high >= extent else low
        raise IndexError(f"index {bad} is out of bounds for axis {axis} with size {extent}")
    index = index.astype(np.int64, copy=False)
    return where(index < 0, index + extent, index) if low < 0 else index


class _Selection:
    """The plain part of a subscript as a view, and index arrays for some of that view's axes."""

    def __init__(self, x: GPUArray, subscript: Any) -> None:
        items = [
            _as_item(item) for item in (subscript if isinstance(subscript, tuple) else [subscript])
        ]
        self.given: dict[int, GPUArray] = {}
        self.distinct = False
        if len(items) == 1 and isinstance(items[0], GPUArray) and items[0].dtype != bool and x.ndim:
            self.view, self.given[0], self.position = x, items[0], 0
        else:
            self._read(x, items)
        shapes = {index.shape for index in self.given.values()}
        try:
            self.picked = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        except ValueError:
            raise IndexError(
                f"index arrays of shapes {shapes} cannot be broadcast together"
            ) from None
        extents = self.view.shape
        self.indices = {
            axis: index if 0 in self.picked else _checked(index, axis, extents[axis])
            for axis, index in self.given.items()
        }
        self.others = [axis for axis in range(len(extents)) if axis not in self.given]
        self.shape = self._around([extents[axis] for axis in self.others], self.picked)

    def _read(self, x: GPUArray, items: list[Any]) -> None:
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

    def _around(self, others: Sequence[int], picked: Sequence[int]) -> tuple[int, ...]:
        return (*others[: self.position], *picked, *others[self.position :])

    def _picks(self, strides: Any) -> GPUArray:
        terms = [
            index if strides[axis] == 1 else index * strides[axis]
            for axis, index in self.indices.items()
        ]
        return sum(terms[1:], terms[0])

    def _spread(self, picks: GPUArray) -> GPUArray:
        return picks[(..., *[None] * (len(self.others) - self.position))] if self.others else picks

    def places(self, strides: Sequence[int], offset: int = 0) -> GPUArray:
        """Where the selected elements are, if the view has these strides and this offset."""
        picks = self._spread(self._picks(strides))
        if not self.others:
            return picks + offset if offset else picks
        extents = self._around(
            [self.view.shape[axis] for axis in self.others], [1] * len(self.picked)
        )
        steps = self._around([strides[axis] for axis in self.others], [0] * len(self.picked))
        return picks + _count(extents, steps, offset)

    def in_memory(self) -> tuple[GPUArray, GPUArray]:
        """The view's memory as a table, and the selected places in it."""
        table, offset = _flatten(self.view)
        return table, self.places(
            [stride // table.itemsize for stride in self.view.strides], offset
        )

    def is_last(self) -> GPUArray | None:
        """Which picks are the last of their element, or None if no element is picked twice."""
        extents = [self.view.shape[axis] for axis in self.indices]
        facts = _facts(*self.given.values()) if len(self.given) == 1 else {}
        if self.distinct or facts.get("distinct") in (0, extents[0]):
            return None
        picks = self._picks(dict(zip(self.indices, strides_of(extents), strict=True)))
        last = last_of_equal(picks, math.prod(extents)) == numbered(self.picked)
        if facts.get("assigned") == 1 and last.all():  # worth a wait once indices are used again
            facts["distinct"] = extents[0]
        facts["assigned"] = facts.get("assigned", 0) + 1
        return self._spread(last)


def get_advanced(self: GPUArray, subscript: Any) -> GPUArray:
    return gather(*_Selection(self, subscript).in_memory())


def set_advanced(self: GPUArray, subscript: Any, value: Data) -> None:
    is_scalar = math.prod(np.shape(value)) == 1
    subscript = subscript if isinstance(subscript, tuple) else _as_item(subscript)
    if is_scalar and _is_mask(subscript) and subscript.shape == self.shape:
        self[...] = where(subscript, full((), value, self.dtype), self)
        return
    selection = _Selection(self, subscript)
    values = full(selection.shape, value, self.dtype)
    table, places = selection.in_memory()
    last = None if is_scalar or not values.size else selection.is_last()
    _scatter("overwrite", table, places if last is None else where(last, places, -1), values)


def _add_floats(selection: _Selection, terms: GPUArray) -> None:
    view = selection.view
    keys = selection.places(strides_of(view.shape))
    if keys.size * _SPARSE > view.size:
        view += sums(keys, terms, view.size, terms.dtype).reshape(view.shape)
        return
    keys, (table, places) = last_of_equal(keys, view.size), selection.in_memory()
    totals = gather(sums(keys, terms, keys.size, terms.dtype), keys)
    _scatter("overwrite", table, places, gather(table, places) + totals)


def at(self: ufunc, a: GPUArray, indices: Any, b: Data, /) -> None:
    """Combine `b` into `a[indices]` in place, once for each time that an index appears.

    >>> x = pg.zeros(2); pg.add.at(x, [1, 1], 2.5); x
    GPUArray([0., 5.])
    """
    if not isinstance(a, GPUArray):
        raise TypeError(f"the array to update must be a GPUArray, not {type(a).__name__}")
    name, kind, b = self.__name__, a.dtype.kind, operand(b)
    working = self(full((), 0, a.dtype), b).dtype
    if not np.can_cast(working, a.dtype, "same_kind") and not {working.kind, kind} <= {"i", "u"}:
        raise TypeError(
            f"{name}.at cannot cast its result to {a.dtype} with casting rule 'same_kind'"
        )
    selection = _Selection(a, indices)
    if not selection.given:
        self(selection.view, b, out=selection.view)
        return
    is_extreme = name in ("minimum", "maximum", "fmin", "fmax")
    if is_extreme and kind in "iu" and isinstance(b, GPUArray) and b.itemsize > a.itemsize:
        b = clip(b, int(np.iinfo(a.dtype).min), int(np.iinfo(a.dtype).max))
    terms = full(selection.shape, b, working if kind in "fc" and not is_extreme else a.dtype)
    if name == "subtract":
        name, terms = "add", -terms
    if name == "add" and kind in "fc":
        for part in ("real", "imag")[: 1 + (kind == "c")]:
            _add_floats(
                _Selection(getattr(a, part), indices) if kind == "c" else selection,
                getattr(terms, part),
            )
    elif (is_extreme and kind != "c") or (name in _INTEGER_REDUCERS and kind in "biu"):
        _scatter(
            "bitwise_or" if (name, kind) == ("add", "b") else name, *selection.in_memory(), terms
        )
    else:
        raise TypeError(f"{name}.at is not supported on a GPUArray of {a.dtype}")


def take(
    a: Data, indices: Data, axis: int | None = None, out: Out = None, mode: str = "raise"
) -> GPUArray:
    """The elements at these indices along an axis, or of the flattened array.

    `mode` says what an index out of range does: "raise", "wrap" or "clip".

    >>> pg.take([5, 6, 7], [2, 9], mode="clip")
    GPUArray([7, 7])
    """
    a, axis = along_or_flat(a, axis)
    index, extent = _as_item([indices] if np.isscalar(indices) else indices), a.shape[axis]
    index = index.astype(int) if index.dtype == bool else index
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode != "raise" and extent:
        index = index.astype(int) % extent if mode == "wrap" else clip(index, 0, extent - 1)
        know_bounds(index, 0, extent - 1)
    index = index.reshape(()) if np.isscalar(indices) else index
    return into(out, get_advanced(a, along(axis, index)))


def take_along_axis(arr: Data, indices: Data, axis: int | None = -1) -> GPUArray:
    """For each line along an axis, the elements at that line's own indices.

    >>> pg.take_along_axis([[5, 6], [7, 8]], [[1], [0]], 1).ravel()
    GPUArray([6, 7])
    """
    (a, axis), index = along_or_flat(arr, axis), asarray(indices)
    if index.ndim != a.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    if index.dtype.kind not in "iu":
        raise IndexError("`indices` must be an integer array")
    lines = [
        know_bounds(numbered([extent] + [1] * (a.ndim - k - 1)), 0, extent - 1)
        for k, extent in enumerate(a.shape)
    ]
    return a[(*lines[:axis], index, *lines[axis + 1 :])]
