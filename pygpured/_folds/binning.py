"""Counting values into bins, finding their bins, and spreading bins back into values."""

import functools
import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pygpured._core import (
    _SEARCH_NODE,
    GPUArray,
    _facts,
    _numbered,
    _read,
    _scan,
    _scatter,
    _step,
    elementwise,
    full,
    minimum,
    where,
)
from pygpured._folds.scans import cumsum
from pygpured._functions.arguments import Data, along, along_or_flat, as_result, on_host
from pygpured._functions.flat_indices import (
    MANY,
    bounds,
    extremes,
    gather,
    index_dtype,
    know_bounds,
)
from pygpured._functions.float_sums import sums
from pygpured._functions.indexing import take
from pygpured._functions.pointwise import from_parts
from pygpured._functions.shapes import broadcast_to, ndim, size

__all__ = ["bincount", "histogram", "repeat", "searchsorted"]

_CACHED_BYTES = 2**15  # a search of a larger table is bound by the cache lines that it touches


def _search(table: GPUArray, values: GPUArray, side: str) -> GPUArray:
    """Many values go through a tree of tables, each with the last item of each node below."""
    table = table if table.strides == (table.itemsize,) else table.copy()
    if table.nbytes <= _CACHED_BYTES or values.size < max(MANY, table.size // _SEARCH_NODE):
        return _step(f"search_{side}", np.int64, table, values)
    first = minimum(
        _search(table[_SEARCH_NODE - 1 :: _SEARCH_NODE], values, side) * _SEARCH_NODE,
        table.size - _SEARCH_NODE + 1,
    )
    return _step(f"search_node_{side}", np.int64, table, first, values)


def _search_any(table: GPUArray, values: GPUArray, side: str) -> GPUArray:
    """For values of any dtype. uint64 and signed integers promote to float64, which is inexact."""
    common = np.promote_types(table.dtype, values.dtype)
    if common.kind != "f" or {table.dtype.kind, values.dtype.kind} != {"i", "u"}:
        return _search(table, _read(values, common), side)
    if table.dtype.kind == "u":
        return where(values < 0, 0, _search(table, values.astype("u8"), side))
    return where(values >= 2**63, table.size, _search(table, values.astype("i8"), side))


def searchsorted(a: Data, v: Data, side: str = "left", sorter: Data | None = None) -> GPUArray:
    """Where each value would go in a sorted vector: before its equals, or to their "right".

    >>> pg.searchsorted([10, 20, 30], [20, 25])
    GPUArray([1, 2])
    """
    table, v = _read(a), _read(v)
    if table.ndim != 1 or side not in ("left", "right"):
        raise ValueError(
            f"searchsorted takes a vector, and 'left' or 'right'; got {table.shape} and {side!r}"
        )
    if sorter is not None:
        table = table[_read(sorter)]
    if not table.size:
        return as_result(full(v.shape, 0))
    return know_bounds(as_result(_search_any(table, v, side)), 0, table.size)


def _counts(array: Data, name: str) -> GPUArray:
    counts = _read(array)
    if counts.size and counts.dtype.kind not in "biu":
        raise TypeError(f"{name} takes integers, not {counts.dtype}")
    if bounds(counts, 0, 2**63 - 1)[0] < 0:
        raise ValueError(f"{name} takes no negative integers, but got {counts.min()}")
    return counts


def _total(counts: GPUArray) -> int:
    """The sum of counts that are not negative. Where it could wrap, floats check it first."""
    if bounds(counts, 0, 2**63 - 1)[1] * counts.size >= 2**63 and counts.sum(dtype=float) > 2.0**62:
        raise ValueError("the repeated array would be too large")
    return int(counts.sum())


def repeat(a: Data, repeats: Data, axis: int | None = None) -> GPUArray:
    """Repeat each element along an axis, or of the flattened array, its own number of times.

    >>> pg.repeat([5, 6, 7], [2, 0, 1])
    GPUArray([5, 5, 7])
    """
    a, axis = along_or_flat(a, axis)
    before, extent, after = a.shape[:axis], a.shape[axis], a.shape[axis + 1 :]
    if size(repeats) == 1:
        times = operator.index(np.asarray(on_host(repeats)).item())
        copies = broadcast_to(a[along(axis + 1, None)], (*before, extent, times, *after)).copy()
        return copies.reshape(*before, extent * times, *after)
    counts = _counts(repeats, "repeat")
    if counts.shape != (extent,):
        raise ValueError(f"counts of shape {counts.shape} do not match an axis of {extent}")
    facts = _facts(counts)
    if "sum" not in facts:
        facts["sum"] = _total(counts)
    starts = where(counts, cumsum(counts, dtype=np.int64, exclusive=True), -1)
    marks = full(facts["sum"], 0, index_dtype(extent))
    _scatter("overwrite", marks, starts, _numbered(extent))
    owners = _scan("maximum", marks, 0, None, None)
    return take(a, know_bounds(owners, 0, extent - 1), axis)


def add_up(bin_of: GPUArray, weights: GPUArray | None, count: int) -> GPUArray:
    """Bins out of range are skipped."""
    if weights is None or weights.dtype.kind in "biu":
        totals = full(count, 0, np.int64)
        _scatter("add", totals, bin_of, full((), True, bool) if weights is None else weights)
        return totals
    if weights.dtype.kind == "c":
        return from_parts(add_up(bin_of, weights.real, count), add_up(bin_of, weights.imag, count))
    return sums(bin_of, weights, count, np.dtype(float)) + 0.0


def matching_weights(weights: Data | None, like: GPUArray) -> GPUArray | None:
    terms = None if weights is None else _read(weights)
    if terms is not None and terms.shape != like.shape:
        raise ValueError(
            f"weights of shape {terms.shape} do not match values of shape {like.shape}"
        )
    return terms


def bincount(x: Data, /, weights: Data | None = None, minlength: int = 0) -> GPUArray:
    """How often each integer from 0 up appears, or the sum of its weights.

    >>> pg.bincount([0, 2, 2], weights=[0.5, 1, 2])
    GPUArray([0.5, 0. , 3. ])
    """
    x, minlength = _counts(x, "bincount"), operator.index(minlength)
    if x.ndim != 1 or minlength < 0:
        raise ValueError(
            f"bincount takes a vector and minlength >= 0; got shape {x.shape} and {minlength}"
        )
    count = max(bounds(x, 0, minlength - 1)[1] + 1, minlength)
    terms = matching_weights(weights, x)
    if terms is not None and terms.dtype.kind != "f":
        terms = terms.astype(float, casting="safe")
    return add_up(x.astype(np.int64, copy=False), terms, count)


@functools.lru_cache(8, typed=True)
def _edges_between(dtype: np.dtype[Any], count: int, low: Any, high: Any) -> NDArray[Any]:
    """NumPy's edges, unless the dtypes in which it finds them are too narrow for this range."""
    if count > 0 and low <= high and math.isfinite(low) and math.isfinite(high):
        span = float(high) - float(low)
        if math.isinf(span):
            return 2 * np.linspace(float(low) / 2, float(high) / 2, count + 1)
        if dtype.kind == "f" and max(-float(low), float(high)) > float(np.finfo(dtype).max):
            dtype = np.dtype(float)
        spaced_in = np.result_type(low, high, 1.0)
        if spaced_in.itemsize < 8:
            limits = np.finfo(spaced_in)
            if span > float(limits.max) / 2 or count > 2**limits.nmant:
                dtype, low, high = np.result_type(dtype, low, high), float(low), float(high)
    return np.histogram_bin_edges(np.empty(0, dtype), count, (low, high))


def _even_edges(a: GPUArray, count: int, limits: Any) -> NDArray[Any]:
    if limits is None:
        limits = extremes(a) if a.size else (0, 1)
    low, high = map(on_host, limits)
    remembers = count < MANY and isinstance(low, int | float) and isinstance(high, int | float)
    return (_edges_between if remembers else _edges_between.__wrapped__)(a.dtype, count, low, high)


def _can_guess(edges: NDArray[Any]) -> bool:
    """Whether arithmetic in the edges' dtype finds each value's bin, or one next to it.

    The roundings of the guess and of an edge add up to a few units in the last place of the larger
    end, so a bin must be wider than that, and nothing may overflow or underflow.
    """
    low, high, limits = float(edges[0]), float(edges[-1]), np.finfo(edges.dtype)
    width = (high - low) / (edges.size - 1)
    rounding = float(limits.eps) * max(-low, high)
    return high - low < float(limits.max) and width > max(16 * rounding, float(limits.tiny))


def _guess_bins(a: GPUArray, edges: GPUArray, low: Any, high: Any) -> GPUArray:
    """Each value's bin among even ones, or -1. Next to an edge, the edge itself decides."""
    count = edges.size - 1
    guess = elementwise(
        "minimum(int32((a - low) / (high - low) * n), n - 1)", a=a, low=low, high=high, n=count
    )
    return _read(
        elementwise(
            "(guess - (a < below) + (a >= above and guess < n - 1)) if low <= a <= high else -1",
            guess=guess,
            a=a,
            below=gather(edges, guess),
            above=gather(edges[1:], guess),
            low=low,
            high=high,
            n=count,
        )
    )


def _search_bins(a: GPUArray, edges: GPUArray, high: Any) -> GPUArray:
    """Each value's bin, or -1."""
    return where(a <= high, _search_any(edges[:-1], a, "right") - 1, -1)


def bin_widths(edges: GPUArray) -> GPUArray:
    """In a dtype that holds them. Those of integers are right though the casts wrap."""
    wide = edges.astype(float if edges.dtype.kind == "f" else np.uint64)
    return (wide[1:] - wide[:-1]).astype(float)


def never_falls(edges: GPUArray, given: Any = None) -> bool:
    """Whether it is a vector that never falls. `given` is what it was read from.

    That waits for the device once, until the edges are written, unless they came from the host.
    """
    if edges.ndim != 1:
        return False
    facts = _facts(edges)
    if "never falls" not in facts:
        items = np.asarray(given) if isinstance(given, list | tuple | np.ndarray) else edges
        facts["never falls"] = not (items[:-1] > items[1:]).any()
    return bool(facts["never falls"])


def find_bins(a: GPUArray, bins: Any, limits: Any) -> tuple[GPUArray, GPUArray]:
    """Each value's bin or -1, and the edges. `bins` is their number or their edges."""
    a = a.astype("u1") if a.dtype == bool else a
    if isinstance(bins, str) or a.dtype.kind == "c":
        raise TypeError("a histogram takes real values, and the number of bins or their edges")
    if isinstance(bins, int) or ndim(bins) == 0:
        host = _even_edges(a, operator.index(bins), limits)
        edges, a = _read(host), _read(a, host.dtype)
        if a.size >= MANY and _can_guess(host):
            return _guess_bins(a, edges, host[0], host[-1]), edges
        return _search_bins(a, edges, host[-1]), edges
    edges = _read(bins)
    if not never_falls(edges, bins):
        raise ValueError("`bins` must be a vector that never falls")
    return _search_bins(a, edges, edges[-1]) if edges.size > 1 else full(a.shape, -1), edges


def histogram(
    a: Data,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Data | None = None,
) -> tuple[GPUArray, GPUArray]:
    """The count or weight in each bin, and the bins' edges. `bins` is their number or their edges.

    >>> pg.histogram([1, 2, 4], bins=[0, 2, 4])[0]
    GPUArray([1, 2])
    """
    a = _read(a)
    terms = matching_weights(weights, a)
    bin_of, edges = find_bins(a, bins, range)
    totals = add_up(bin_of, terms, edges.size - 1)
    if density:
        return totals / bin_widths(edges) / totals.sum(), edges
    return totals if terms is None else totals.astype(terms.dtype, copy=False), edges
