"""Bins by number, and histograms of several variables."""

import math
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from pygpured._core import GPUArray, _read, where
from pygpured._folds.binning import (
    add_up,
    bin_widths,
    find_bins,
    matching_weights,
    never_falls,
    searchsorted,
)
from pygpured._functions.arguments import Data, on_host, promoted
from pygpured._functions.flat_indices import index_dtype, know_bounds
from pygpured._functions.shapes import at_least

__all__ = ["digitize", "histogram2d", "histogramdd"]


def digitize(x: Data, bins: Data, right: bool = False) -> GPUArray:
    """The number of each value's bin, for edges that rise or fall. Before the first edge it is 0.

    A bin includes its lower edge, or with `right` its upper one.

    >>> pg.digitize([0.5, 1, 7], [1, 2])
    GPUArray([0, 1, 2])
    """
    x, edges, side = _read(x), _read(bins), "left" if right else "right"
    if x.dtype.kind == "c" or edges.dtype.kind == "c":
        raise TypeError("digitize takes real values and edges")
    if never_falls(edges, bins):
        return searchsorted(edges, x, side)
    if edges.ndim != 1 or not never_falls(edges[::-1]):
        raise ValueError("`bins` must be a vector that never falls, or never rises")
    return know_bounds(edges.size - searchsorted(edges[::-1], x, side), 0, edges.size)


def _variables(sample: Any) -> list[GPUArray]:
    """The columns of a matrix, or the items of a sequence of vectors."""
    if isinstance(sample, list | tuple) and sample and np.ndim(sample[0]):
        columns = [*map(_read, sample)]
    else:
        columns = [*at_least(2, _read(sample).T)]
    shapes = [column.shape for column in columns]
    if len({*shapes}) != 1 or len(shapes[0]) != 1:
        raise ValueError(f"the variables must be vectors of one length, not of shapes {shapes}")
    return columns


def _bins_of_variable(column: GPUArray, bins: Any, limits: Any) -> tuple[GPUArray, GPUArray]:
    if limits is not None and not np.ndim(bins):  # Python's floats then give edges of float64
        limits = [*map(on_host, limits)]
        column = _read(column, promoted(column, np.result_type(*limits, 1.0)))
    return find_bins(column, bins, limits)


def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Data | None = None,
) -> tuple[GPUArray, list[GPUArray]]:
    """The count or weight in each cell of a grid, as float64, and the edges along each axis.

    `sample` is a matrix with a row for each point, or a list with a vector for each variable.
    `bins` is a number, or for each variable a number or its edges.

    >>> pg.histogramdd(np.array([[0, 0], [1, 1], [1, 1]]), 2)[0].tolist()
    [[1.0, 0.0], [0.0, 2.0]]
    """
    columns = _variables(sample)
    bins = bins if np.iterable(bins) else [bins] * len(columns)
    limits = [None] * len(columns) if range is None else range
    if not len(bins) == len(limits) == len(columns):
        raise ValueError(f"`bins` and `range` need an item for each of {len(columns)} variables")
    terms = matching_weights(weights, columns[0])
    found, edges = zip(*map(_bins_of_variable, columns, bins, limits), strict=True)
    shape = [each.size - 1 for each in edges]
    if terms is not None and terms.dtype.kind != "f":
        terms = terms.astype(float, casting="safe")
    totals = add_up(_cells(found, shape), terms, math.prod(shape)).astype(float, copy=False)
    result = totals.reshape(shape)
    if density:
        for axis, each in enumerate(edges):
            result = result / bin_widths(each)[(..., *[None] * (len(shape) - 1 - axis))]
        result = result / totals.sum()
    return result, [*edges]


def _cells(bins: Sequence[GPUArray], shape: Sequence[int]) -> GPUArray:
    """Each point's flat index in the grid, which is negative if it misses any variable's bins."""
    cell = _read(bins[0], index_dtype(math.prod(shape)))
    for own, extent in zip(bins[1:], shape[1:], strict=True):
        cell = where(own < 0, -1, cell * extent + own)
    return cell


def histogram2d(
    x: Data,
    y: Data,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Data | None = None,
) -> tuple[GPUArray, GPUArray, GPUArray]:
    """`histogramdd` of two variables, and the edges of each. One vector of edges can serve both.

    >>> pg.histogram2d([0, 1, 1], [0, 1, 1], 2)[0].tolist()
    [[1.0, 0.0], [0.0, 2.0]]
    """
    if isinstance(bins, Sized) and len(bins) > 2:
        bins = [bins, bins]
    counts, (x_edges, y_edges) = histogramdd([_read(x), y], bins, range, density, weights)
    return counts, x_edges, y_edges
