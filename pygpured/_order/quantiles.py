"""Medians, quantiles and percentiles. Each lies between the elements at two neighbouring ranks."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from pygpured._core import (
    GPUArray,
    _broadcast_to,
    _moveaxis,
    _read,
    elementwise,
    full,
    isnan,
    maximum,
    minimum,
    where,
)
from pygpured._folds.by_segments import BySegments
from pygpured._folds.grouping import ReductionKeywords, reduction_grouping
from pygpured._functions.arguments import Axes, Data, Out, into, on_host
from pygpured._functions.sorted_rows import pick_in_rows, read_real, sort_rows
from pygpured._order.selection import Ranked, at_rank

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

# Each with the rounding of a position that gives its first rank.
_METHODS: dict[str, Any] = {
    "linear": np.floor,
    "lower": np.floor,
    "higher": np.ceil,
    "nearest": np.rint,
    "midpoint": np.floor,
}
_ON_NUMBERS: dict[Any, Any] = {np.floor: math.floor, np.ceil: math.ceil, np.rint: round}

# NumPy's formulas, and others for where those would overflow or subtract infinities.
_MIDDLE = "a if t == 0 else (a + b) / 2 if isfinite(a + b) else a / 2 + b / 2"
_BETWEEN = """(
    a if t == 0 or a == b
    else a * (1 - t) + b * t if not isfinite(b - a)
    else a + (b - a) * t if t < 0.5
    else b - (b - a) * (1 - t)
)"""


class _Request(NamedTuple):
    fractions: Any  # a float, or an array with a first axis for them and room for the others
    shape: tuple[int, ...]  # of `q`
    method: str
    dtype: np.dtype[Any]
    skips_nan: bool

    @property
    def leading(self) -> tuple[int, ...]:
        """The axis that the results have for the fractions, if any, until they get `shape`."""
        return (math.prod(self.shape),) if self.shape else ()


def _read_request(
    q: Any, whole: int, method: str, dtype: np.dtype[Any], skips_nan: bool
) -> _Request:
    """`q` is a part of `whole`, and `dtype` is the input's."""
    if method not in _METHODS:
        raise ValueError(f"`method` must be one of {', '.join(_METHODS)}, not {method!r}")
    given = np.asarray(q)
    if given.dtype.kind not in "biuf" or not ((given >= 0) & (given <= whole)).all():
        raise ValueError(f"`q` must be in the range [0, {whole}]")
    if given.dtype.kind != "f" and whole == 1 and method == "linear":
        method = "lower"  # 0 and 1 need no interpolation, so NumPy keeps the dtype
    skips_nan &= dtype.kind == "f"
    if method in ("linear", "midpoint"):
        dtype = np.result_type(dtype, 1.0, q if type(q) in (int, float) else given)
    # A float32 of 0.01 means one hundredth, and not the float64 just below that.
    wide = (given.astype(str) if given.dtype.char in "ef" else given).astype(float)
    fractions = wide.ravel() / whole if given.ndim else float(wide) / whole
    return _Request(fractions, given.shape, method, dtype, skips_nan)


_recall_request = functools.lru_cache(64, typed=True)(_read_request)


def _interpolate(request: _Request, count: Any, look_up: Callable[[Any], Ranked]) -> GPUArray:
    """`count` has the elements that count in each fold."""
    last = maximum(count - 1, 0) if isinstance(count, GPUArray) else count - 1
    position, rounding = request.fractions * last, _METHODS[request.method]
    is_one = isinstance(position, float)
    found = look_up(_ON_NUMBERS[rounding](position) if is_one else rounding(position).astype("i8"))
    result, part = found.own, position % 1
    if request.method in ("linear", "midpoint") and not (is_one and part == 0):
        is_linear = request.method == "linear"
        dtype = float if is_linear else np.promote_types(request.dtype, np.float32)
        a, b = _read(found.own, dtype), _read(found.next, dtype)
        t = full((), part) if is_one else part
        result = _read(elementwise(_BETWEEN if is_linear else _MIDDLE, a=a, b=b, t=t))
    result = result.astype(request.dtype)
    checks_nan = not request.skips_nan and found.last.dtype.kind == "f"
    return where(isnan(found.last), np.nan, result) if checks_nan else result


def _along_axes(a: GPUArray, request: _Request, axis: Axes, keepdims: bool) -> GPUArray:
    axes = range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim)
    kept = [k for k in range(a.ndim) if k not in axes]
    shape = [a.shape[k] if k in kept else 1 for k in (range(a.ndim) if keepdims else kept)]
    leading, length = request.leading, math.prod(a.shape[k] for k in axes)
    if not length and request.dtype.kind != "f":
        raise ValueError(f"there are no elements, and {request.dtype} has no NaN for the result")
    if not a.size or 0 in leading:
        return full((*leading, *shape), 0 if length else np.nan, request.dtype)
    rows = a.transpose(*kept, *sorted(axes, key=lambda k: -abs(a.strides[k]))).reshape(-1, length)
    count = (~isnan(rows)).sum(1) if request.skips_nan else length
    if leading:
        request = request._replace(fractions=request.fractions[:, None])
    result = _interpolate(request, count, functools.partial(at_rank, rows))
    return result.reshape((*leading, *shape))


def _in_segments(a: GPUArray, request: _Request, segments: BySegments) -> GPUArray:
    """The grouping is of the array with a first axis for the fractions, if they have one."""
    leading = request.leading
    axis = segments.axis - len(leading)
    when_empty = np.nan if request.dtype.kind == "f" else 0
    if request.dtype.kind != "f":
        segments.refuse_empty("quantile", "`fill_value`")
    offsets = segments.checked_offsets().astype(np.int64, copy=False)
    rows = _moveaxis(segments.arranged(segments.like)[(0,) * len(leading)], axis, -1)
    shape = (*leading, *rows.shape[:-1], offsets.size - 1)
    if rows.size and math.prod(shape):
        ordered = sort_rows(rows, values=True, offsets=offsets).values[(None,) * len(leading)]
        count = offsets[1:] - offsets[:-1]
        if request.skips_nan:
            count = (~isnan(ordered)).sum(-1, offsets=offsets)
        if leading:
            request = request._replace(fractions=request.fractions.reshape(-1, *[1] * a.ndim))

        def look_up(rank: GPUArray) -> Ranked:
            own, last = offsets[:-1] + rank, offsets[1:] - 1
            places = own, minimum(own + 1, last), last
            return Ranked(*(pick_in_rows(ordered, _broadcast_to(each, shape)) for each in places))

        totals = _interpolate(request, count, look_up)
    else:
        totals = full(shape, when_empty, request.dtype)
    return segments.complete(_moveaxis(totals, -1, segments.axis), when_empty)


def _quantiles(
    a: Data,
    q: Any,
    axis: Axes,
    out: Out,
    method: str,
    keepdims: bool,
    skips_nan: bool,
    by: ReductionKeywords,
    whole: int = 1,
) -> GPUArray:
    a, q = read_real(a, "a quantile"), q.get() if isinstance(q, GPUArray) else on_host(q)
    read = _recall_request if type(q) in (int, float) else _read_request
    request = read(q, whole, method, a.dtype, skips_nan)
    segments = reduction_grouping(a, axis, keepdims, by)
    if isinstance(segments, BySegments):
        if request.shape:
            like = _broadcast_to(a, (*request.leading, *a.shape))
            segments = segments.like_this(like, segments.axis + 1, keepdims, segments.fill_value)
        result = segments.finish(_in_segments(a, request, segments), None)
    else:
        result = _along_axes(a, request, axis, keepdims)
    return into(out, result.reshape(request.shape + result.shape[1:]) if request.shape else result)


def median(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The middle element, or the mean of the two in the middle, over some axes or all.

    >>> pg.median([1, 9, 2, 4])
    GPUArray(3.)
    """
    return _quantiles(a, 0.5, axis, out, "midpoint", keepdims, False, by)


def nanmedian(
    a: Data,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`median`, leaving out NaN.

    >>> pg.nanmedian([1, np.nan, 2])
    GPUArray(1.5)
    """
    return _quantiles(a, 0.5, axis, out, "midpoint", keepdims, True, by)


def quantile(
    a: Data,
    q: Data,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """The value below which the fraction `q` of the elements lie. The axes of `q` come first.

    Between two elements, `method` is "linear", "lower", "higher", "nearest" or "midpoint".

    >>> pg.quantile([1, 2, 4], [0.25, 1])
    GPUArray([1.5, 4. ])
    """
    return _quantiles(a, q, axis, out, method, keepdims, False, by)


def nanquantile(
    a: Data,
    q: Data,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`quantile`, leaving out NaN.

    >>> pg.nanquantile([1, np.nan, 2], 0.25)
    GPUArray(1.25)
    """
    return _quantiles(a, q, axis, out, method, keepdims, True, by)


def percentile(
    a: Data,
    q: Data,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`quantile`, with `q` from 0 to 100.

    >>> pg.percentile([1, 2, 4], 75)
    GPUArray(3.)
    """
    return _quantiles(a, q, axis, out, method, keepdims, False, by, 100)


def nanpercentile(
    a: Data,
    q: Data,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    **by: Unpack[ReductionKeywords],
) -> GPUArray:
    """`percentile`, leaving out NaN.

    >>> pg.nanpercentile([1, np.nan, 2], 75)
    GPUArray(1.75)
    """
    return _quantiles(a, q, axis, out, method, keepdims, True, by, 100)
