"""Cases that fold the rows with equal keys. Finding the groups is part of each call."""

from typing import Any

import numpy as np

from benchmarks.cases import Case, Job
from benchmarks.inputs import Keys, Patterned, Values


def sum_case(job: Job, name: str, values: Values, bins: Keys, **options: Any) -> Case:
    count = bins.count
    return job(name, lambda m, x, keys: m.bin_sums(x, keys, count), (values, bins), **options)


def max_case(job: Job, name: str, values: Values, bins: Keys) -> Case:
    """An empty bin gives -inf, so the mean result cannot be the magnitude."""
    count, inputs = bins.count, (values, bins)
    return job(
        name, lambda m, x, keys: m.bin_maxima(x, keys, count), inputs, tolerance=0, magnitude=1
    )


def mean_case(job: Job, name: str, values: Values, ids: Keys, **options: Any) -> Case:
    def without_sorting(m: Any, x: Any, keys: Any) -> Any:
        numbers = keys // ids.spacing
        sums, counts = np.bincount(numbers, x), np.bincount(numbers)
        return sums[counts > 0] / counts[counts > 0]

    return job(
        name,
        lambda m, x, keys: m.mean_by_id(x, keys),
        (values, ids),
        reference=without_sorting,
        **options,
    )


def unique_case(job: Job, name: str, values: Patterned) -> Case:
    return job(
        name, lambda m, x: tuple(m.module.unique(x, return_counts=True)), (values,), tolerance=0
    )
