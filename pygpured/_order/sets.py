"""The distinct values of an array, and membership among values."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pygpured._core import GPUArray, full
from pygpured._folds.binning import searchsorted
from pygpured._functions.arguments import Data
from pygpured._functions.flat_indices import gather, know_bounds
from pygpured._functions.sorted_rows import read_real, run_numbers, run_offsets, sort_rows, unsorted

__all__ = ["isin", "unique", "unique_all", "unique_counts", "unique_inverse", "unique_values"]

_COMPARED = 16  # so few values are each compared, with no sort


def unique(
    ar: Data,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct values, sorted. It waits for their count.

    It can also give where each first appears, each element's index among them, and their counts.

    >>> pg.unique([7, 3, 7], return_counts=True)
    (GPUArray([3, 7]), GPUArray([1, 2]))
    """
    a = read_real(ar, "unique")
    if axis is not None and (normalize_axis_index(axis, a.ndim) or a.ndim > 1):
        raise ValueError("unique takes `axis` only for a vector. For distinct rows, use pg.groupby")
    values, order = sort_rows(a.reshape(-1), values=True, indices=return_index or return_inverse)
    offsets = run_offsets(values, joins_nan=equal_nan)
    starts = offsets[:-1]
    results = [gather(values, starts)]
    if return_index:
        results.append(gather(order, starts))
    if return_inverse:
        inverse = unsorted(run_numbers(offsets, a.size).astype(np.int64), order, a.size, 0)
        results.append(know_bounds(inverse, 0, starts.size - 1).reshape(a.shape))
    if return_counts:
        results.append(offsets[1:] - starts)
    return (*results,) if len(results) > 1 else results[0]


class UniqueAllResult(NamedTuple):
    values: GPUArray
    indices: GPUArray
    inverse_indices: GPUArray
    counts: GPUArray


class UniqueCountsResult(NamedTuple):
    values: GPUArray
    counts: GPUArray


class UniqueInverseResult(NamedTuple):
    values: GPUArray
    inverse_indices: GPUArray


def unique_all(x: Data, /) -> UniqueAllResult:
    """All the results of `unique`. Like the other `unique_` forms, it keeps each NaN apart.

    >>> pg.unique_all([7, 3, 7]).indices
    GPUArray([1, 0])
    """
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: Data, /) -> UniqueCountsResult:
    """The distinct values and their counts.

    >>> pg.unique_counts([7, 3, 7]).counts
    GPUArray([1, 2])
    """
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: Data, /) -> UniqueInverseResult:
    """The distinct values, and each element's index among them.

    >>> pg.unique_inverse([7, 3, 7]).inverse_indices
    GPUArray([1, 0, 1])
    """
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: Data, /) -> GPUArray:
    """The distinct values.

    >>> pg.unique_values([7, 3, 7])
    GPUArray([3, 7])
    """
    values: GPUArray = unique(x, equal_nan=False)
    return values


def isin(
    element: Data,
    test_elements: Data,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> GPUArray:
    """Whether each element equals one of `test_elements`.

    >>> pg.isin([1, 2, 3], [3, 1])
    GPUArray([ True, False,  True])
    """
    a, tests = read_real(element, "isin"), read_real(test_elements, "isin").reshape(-1)
    if not tests.size:
        found = full(a.shape, False)
    elif tests.size <= _COMPARED:
        found = (a[..., None] == tests).any(-1)
    else:
        tests = sort_rows(tests, values=True).values
        found = gather(tests, searchsorted(tests, a)) == a  # beyond the end, it reads the first
    return (~found if invert else found).reshape(a.shape)
