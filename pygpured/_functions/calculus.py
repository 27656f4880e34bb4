"""Slopes and integrals of sampled functions."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from pygpured._core import GPUArray, _numbered, _pick, _read, maximum, minimum, multiply, where
from pygpured._functions.arguments import Axes, Data, along, operand, promoted
from pygpured._functions.flat_indices import gather

__all__ = ["gradient", "trapezoid"]


def _distance(start: GPUArray, end: GPUArray) -> GPUArray:
    """`end - start`, in a dtype that holds it. Integers stay exact, as timestamps need."""
    wide = np.int64 if start.dtype.kind in "biu" else np.promote_types(start.dtype, "f4")
    return _read(end, wide) - _read(start, wide)


def trapezoid(y: Data, x: Data | None = None, dx: Any = 1.0, axis: int = -1) -> GPUArray:
    """The integral along an axis by the trapezoidal rule, for samples at `x` or `dx` apart.

    >>> pg.trapezoid([1, 3, 3], x=[0, 1, 3])
    GPUArray(8.)
    """
    y = _read(y)
    from_end = normalize_axis_index(axis, y.ndim) - y.ndim  # which holds where x has more axes

    def neighbours(a: GPUArray) -> tuple[GPUArray, GPUArray]:
        own = normalize_axis_index(from_end, a.ndim)
        return a[along(own, slice(-1))], a[along(own, slice(1, None))]

    if x is None:
        widths = operand(dx)
        dtype = promoted(y, widths, 1.0)
    else:
        x = _read(x)
        dtype = promoted(y, x, 1.0)
        x = x[(..., *[None] * (-1 - from_end))] if x.ndim == 1 else x
        widths = _distance(*neighbours(x))
    starts, ends = neighbours(_read(y, np.promote_types(dtype, "f4")))
    return _read(((starts + ends) * widths * 0.5).sum(from_end), dtype)


def _at(a: GPUArray, axis: int, index: GPUArray) -> GPUArray:
    return gather(*_pick(a, {axis: index}, -1))


def _slopes(f: GPUArray, axis: int, spacing: Any, edge_order: int) -> GPUArray:
    """Along one axis, in one kernel.

    Between even neighbours, and at an edge of order 1, the slope is that of a chord. Elsewhere it
    is that of the parabola through three samples, from their divided differences.
    """
    length, column = f.shape[axis], (1,) * (f.ndim - 1 - axis)
    if length <= edge_order:
        raise ValueError(
            f"a gradient needs {edge_order + 1} elements, but axis {axis} has {length}"
        )
    has_coordinates = bool(getattr(spacing, "ndim", 0))
    if has_coordinates and spacing.shape != (length,):
        raise ValueError(f"coordinates of shape {spacing.shape} do not match an axis of {length}")

    def run(start: GPUArray, end: GPUArray) -> GPUArray:
        if has_coordinates:
            return _distance(_at(spacing, 0, start), _at(spacing, 0, end))
        return multiply((end - start).astype(f.dtype), spacing)

    def chord(start: GPUArray, end: GPUArray) -> GPUArray:
        return (_at(f, axis, end) - _at(f, axis, start)) / run(start, end)

    own = _numbered((length, *column))
    before, after = maximum(own - 1, 0), minimum(own + 1, length - 1)
    if edge_order == 1 and (length == 2 or not has_coordinates):
        return chord(before, after)
    first = minimum(before, length - 3)
    middle, last = first + 1, first + 2
    slope = chord(first, middle)
    bend = (chord(middle, last) - slope) / run(first, last)
    parabola = slope + bend * (run(first, own) + run(middle, own))
    is_even: Any = True
    if has_coordinates:
        is_even = (_distance(spacing[:-1], spacing[1:]) == _distance(*spacing[:2])).all()
    return where(where(own == middle, is_even, edge_order == 1), chord(before, after), parabola)


def gradient(f: Data, *varargs: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    """The slope at each sample along each axis: one array for one axis, and else a tuple.

    After `f` comes one spacing for all the axes, or for each a spacing or a vector of coordinates.

    >>> pg.gradient([0, 1, 4, 9])
    GPUArray([1., 2., 4., 5.])
    """
    f = _read(f)
    axes = range(f.ndim) if axis is None else normalize_axis_tuple(axis, f.ndim)
    spacings = [*map(operand, varargs)] or [1.0]
    if len(spacings) == 1 and not getattr(spacings[0], "ndim", 0):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient got {len(spacings)} spacing(s) for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, not {edge_order}")
    dtype = promoted(f, 1.0)
    f = _read(f, np.promote_types(dtype, "f4"))
    slopes = [
        _read(_slopes(f, k, spacing, edge_order), dtype)
        for k, spacing in zip(axes, spacings, strict=True)
    ]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)
