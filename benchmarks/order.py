"""Cases that sort, or that select by rank."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.cases import Case, Job
from benchmarks.inputs import Offsets, Patterned, Values

Data = Values | Patterned
MEDIAN_TOLERANCE = 1e-6  # only the mean of the two middle values is rounded


def _low_halves_in_order(high: NDArray[Any], low: NDArray[Any]) -> NDArray[np.uint32]:
    """Sorts pairs of uint32 as words of 64 bits, many times faster than a stable sort would."""
    words = high.astype("u8") << 32 | low
    words.sort()
    return words.astype("u4")


def _bits(x: NDArray[Any]) -> NDArray[np.uint32]:
    """Of float32 values that are not negative, so that the bits have the same order."""
    return x.astype("f4", copy=False).view("u4")


def _argsort_by_words(m: Any, x: NDArray[Any]) -> NDArray[Any]:
    return _low_halves_in_order(_bits(x), np.arange(len(x), dtype="u4"))


def _sort_segments_by_words(m: Any, x: NDArray[Any], offsets: NDArray[Any]) -> NDArray[Any]:
    ids = np.arange(len(offsets) - 1, dtype="u4").repeat(np.diff(offsets))
    return _low_halves_in_order(ids, _bits(x)).view("f4")


def sort_case(job: Job, name: str, values: Data, **options: Any) -> Case:
    return job(name, lambda m, x: m.sort(x), (values,), has_limit=False, tolerance=0, **options)


def argsort_case(job: Job, name: str, vector: Data, **options: Any) -> Case:
    return job(
        name,
        lambda m, x: m.argsort(x),
        (vector,),
        has_limit=False,
        tolerance=0,
        reference=_argsort_by_words if vector.dtype == "float32" else None,
        **options,
    )


def segment_sort_case(job: Job, name: str, floats: Values, offsets: Offsets) -> Case:
    return job(
        name,
        lambda m, x, offsets: m.sort_segments(x, offsets),
        (floats, offsets),
        cub="sort_segments",
        peers=("numpy",),
        has_limit=False,
        tolerance=0,
        reference=_sort_segments_by_words,
    )


def median_case(job: Job, name: str, values: Data, axis: int, **options: Any) -> Case:
    """PyTorch's own median is right where the length is odd."""
    is_odd = values.shape[axis] % 2
    return job(
        name,
        lambda m, x: m.median(x, axis),
        (values,),
        other_spellings={"torch": lambda m, x: x.median(axis)[0]} if is_odd else {},
        tolerance=MEDIAN_TOLERANCE,
        **options,
    )


def top_case(job: Job, name: str, values: Data, count: int) -> Case:
    return job(name, lambda m, x: m.largest(x, count), (values,), tolerance=0)
