"""Linear interpolation in a sorted table."""

from typing import Any

import numpy as np

from pygpured._core import GPUArray, _read, elementwise, maximum, minimum
from pygpured._folds.binning import searchsorted
from pygpured._functions.arguments import Data, as_result, operand
from pygpured._functions.flat_indices import gather
from pygpured._functions.shapes import concatenate
from pygpured._order.sorts import argsort

__all__ = ["interp"]

# Beyond the table, both knots are its nearest one. Next to an infinite value, the line is NaN when
# it is drawn from that end, so the other end is tried.
_BETWEEN_KNOTS = """
slope = (y1 - y0) / (x1 - x0)
line = slope * (x - x0) + y0
line = slope * (x - x1) + y1 if isnan(line) else line
line = y0 if isnan(line) and y0 == y1 and not isnan(x) else line
return y0 if x == x0 else left if x < x0 else right if x > x1 else line
"""


def _unrolled(knots: GPUArray, values: GPUArray, period: Any) -> tuple[GPUArray, GPUArray]:
    """The table sorted within one period, with a knot from the next period at each end."""
    knots = knots % period
    order = argsort(knots)
    knots, values = knots[order], values[order]
    return (
        concatenate([knots[-1:] - period, knots, knots[:1] + period]),
        concatenate([values[-1:], values, values[:1]]),
    )


def interp(
    x: Data, xp: Data, fp: Data, left: Any = None, right: Any = None, period: Any = None
) -> GPUArray:
    """The values at `x` of the lines that join the points `(xp, fp)`. `xp` must rise.

    Beyond the ends they are `left` and `right`, which default to the end values.

    >>> pg.interp([0.5, 9], [0, 1], [10, 20])
    GPUArray([15., 20.])
    """
    x, knots = (_read(a).astype(float, casting="safe", copy=False) for a in (x, xp))
    values = _read(fp)
    values = _read(values, np.promote_types(values.dtype, float))
    if knots.ndim != 1 or knots.shape != values.shape or not knots.size:
        raise ValueError(
            f"xp and fp must be vectors of one length, and not empty; got shapes {knots.shape} and "
            f"{values.shape}"
        )
    if period is not None:
        if period == 0:
            raise ValueError("period must not be zero")
        x, left, right = x % abs(period), None, None
        knots, values = _unrolled(knots, values, abs(period))
    knots, values = knots.ravel(), values.ravel()  # a table is contiguous
    place = searchsorted(knots, x, "right")
    below, above = maximum(place - 1, 0), minimum(place, len(knots) - 1)
    y0 = gather(values, below)
    result = elementwise(
        _BETWEEN_KNOTS,
        x=x,
        x0=gather(knots, below),
        x1=gather(knots, above),
        y0=y0,
        y1=gather(values, above),
        left=y0 if left is None else operand(left),
        right=y0 if right is None else operand(right),
    )
    return as_result(result)
