"""Sliding windows, and padding for their ends. csrc/engine/windows.c folds them."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from pygpured._core import (
    GPUArray,
    _numbered,
    _pick,
    _read,
    _restride,
    full,
    maximum,
    minimum,
    where,
)
from pygpured._functions.arguments import Axes, Data, Shape, assigned
from pygpured._functions.flat_indices import gather

__all__ = ["pad", "sliding_window_view"]

_PAD_MODES = "constant", "edge", "reflect", "symmetric", "wrap"


def sliding_window_view(
    x: Data, window_shape: Shape, axis: Axes = None, *, subok: bool = False, writeable: bool = False
) -> GPUArray:
    """A read-only view with each window along `axis`, whose elements lie along a new last axis.

    A sum, mean, spread or extreme of that last axis costs about the same for any window.

    >>> pg.sliding_window_view([1, 5, 2, 0], 3).max(-1)
    GPUArray([5, 5])
    """
    x = _read(x)
    if writeable:
        raise ValueError("the windows overlap, so the view cannot be writeable")
    if type(window_shape) is int and axis is None and x.ndim == 1 and 0 <= window_shape <= len(x):
        return _restride(x, (len(x) - window_shape + 1, window_shape), x.strides * 2)
    lengths = [*map(operator.index, window_shape if np.iterable(window_shape) else [window_shape])]
    axes = (
        range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)
    )
    if len(lengths) != len(axes):
        raise ValueError(f"`window_shape` has {len(lengths)} lengths, for {len(axes)} axes")
    shape = [*x.shape]
    for along, length in zip(axes, lengths, strict=True):
        if not 0 <= length <= shape[along]:
            raise ValueError(f"a window of {length} does not fit an axis of {shape[along]}")
        shape[along] -= length - 1
    return _restride(x, (*shape, *lengths), (*x.strides, *(x.strides[each] for each in axes)))


def _window_axes(a: GPUArray) -> dict[int, int]:
    """For each axis of windows, the one along which they slide."""
    tracks: dict[int, int] = {}
    unpaired: dict[int, int] = {}
    for axis, (extent, stride) in enumerate(zip(a.shape, a.strides, strict=True)):
        if extent > 1 and stride in unpaired:
            tracks[axis] = unpaired.pop(stride)
        elif extent > 1 and stride:
            unpaired[stride] = axis
    return tracks


def under_windows(function: Callable[..., GPUArray], a: GPUArray, *others: Any) -> GPUArray:
    """`function(a, *others)`, which works element by element.

    Where the arrays are all sliding windows, it works on what lies beneath them, and gives windows
    of the result. So a reduction that first casts or masks its terms still finds windows.
    """
    if a.ndim < 2 or len({*a.strides}) == a.ndim or not a.size:
        return function(a, *others)
    tracks, arrays = _window_axes(a), [each for each in others if isinstance(each, GPUArray)]
    if not tracks or any((each.shape, _window_axes(each)) != (a.shape, tracks) for each in arrays):
        return function(a, *others)
    shape = [*a.shape]
    for axis, track in tracks.items():
        shape[axis], shape[track] = 1, shape[track] + shape[axis] - 1
    result = function(
        *(
            _restride(each, shape, each.strides) if isinstance(each, GPUArray) else each
            for each in (a, *others)
        )
    )
    return _restride(result, a.shape, (*(result.strides[tracks.get(k, k)] for k in range(a.ndim)),))


def _pairs(values: Any, ndim: int) -> list[list[Any]]:
    """A value for before each axis and one for after it."""
    pairs: list[list[Any]] = np.broadcast_to(np.asarray(values, object), (ndim, 2)).tolist()
    return pairs


def _source_index(index: GPUArray, extent: int, widest: int, mode: str) -> GPUArray:
    """Where each element of a padded axis comes from. `index` is 0 at the first real one."""
    if mode in ("constant", "edge") or extent == 1:
        return minimum(maximum(index, 0), extent - 1)
    period = {"wrap": extent, "reflect": 2 * extent - 2, "symmetric": 2 * extent}[mode]
    if widest < extent:  # which spares a division
        index = where(index < 0, index + period, where(index >= period, index - period, index))
    else:
        index = index % period
    return index if mode == "wrap" else minimum(index, period - (mode == "symmetric") - index)


def pad(
    array: Data,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: Any = None,
    reflect_type: str = "even",
) -> GPUArray:
    """The array with more elements before and after each axis, as `mode` says.

    The modes are "constant", "edge", "reflect", "symmetric" and "wrap".

    >>> pg.pad([1, 2, 3], (1, 2), "reflect")
    GPUArray([2, 1, 2, 3, 2, 1])
    """
    a = _read(array)
    if mode not in _PAD_MODES or reflect_type != "even":
        raise ValueError(f"pad has the modes {_PAD_MODES}, with reflect_type='even'")
    if mode != "constant" and constant_values is not None:
        raise ValueError(f"`constant_values` does not go with mode={mode!r}")
    if isinstance(pad_width, dict):
        given = dict(
            zip(normalize_axis_tuple((*pad_width,), a.ndim), pad_width.values(), strict=True)
        )
        pad_width = [np.broadcast_to(given.get(axis, 0), 2) for axis in range(a.ndim)]
    if np.asarray(pad_width).dtype.kind not in "iu":
        raise TypeError("`pad_width` must be of integral type")
    widths = _pairs(np.asarray(pad_width), a.ndim)
    if any(min(pair) < 0 for pair in widths):
        raise ValueError("`pad_width` cannot be negative")
    shape = [extent + sum(pair) for extent, pair in zip(a.shape, widths, strict=True)]
    indices = {
        axis: _numbered(shape[axis]).reshape(-1, *[1] * (a.ndim - 1 - axis)) - pair[0]
        for axis, pair in enumerate(widths)
        if any(pair)
    }
    if mode != "constant" and any(not a.shape[axis] for axis in indices):
        raise ValueError("an empty axis can be padded only with a constant")
    if not indices:
        return a.copy()
    if a.size:
        sources = {
            axis: _source_index(index, a.shape[axis], max(widths[axis]), mode)
            for axis, index in indices.items()
        }
        result = gather(*_pick(a, sources, -1))
    else:
        result = full(shape, 0, a.dtype)
    fillers = _pairs(0 if constant_values is None else constant_values, a.ndim)
    for axis, index in indices.items() if mode == "constant" else ():
        before, after = (assigned(each, a.dtype) for each in fillers[axis])
        result = where(index < 0, before, where(index >= a.shape[axis], after, result))
    return result
