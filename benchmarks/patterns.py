"""Groups, sorts and windows drawn from a seed, to find sizes and data that nobody has tuned.

Each operation runs once in each band of sizes. The suite's groups are the kinds of work that
differ in what the peers can do: they add floats with atomics, and sort a vector with CUB.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks import groups, order, windows
from benchmarks.cases import Case, Job
from benchmarks.inputs import Keys, Patterned, Values

SIZE_BANDS = (8, 12), (14, 18), (19, 22), (24, 25)  # of the exponent of two
KEY_BANDS = (0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1)  # n rows have n ** this many keys
FEWEST = 2**8
LONGEST_WINDOW = 4096
FLOATS = "float32", "float64"
DTYPES = "uint8", "int16", "int32", "int64", "float16", *FLOATS  # which every peer sorts
FILTERED_DTYPES = "uint8", "int32", *FLOATS  # which CuPy's filters keep exact
KEY_PATTERNS = "uniform", "skewed", "sorted"


class Draws:
    """Choices are dealt like cards, so that all come up before any comes up again."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.decks: dict[Sequence[Any], list[Any]] = {}

    def deal(self, choices: Sequence[Any]) -> Any:
        deck = self.decks.setdefault(choices, [])
        if not deck:
            deck += [choices[index] for index in self.rng.permutation(len(choices))]
        return deck.pop()

    def number(self, low: int, high: int) -> int:
        """Its logarithm is uniform."""
        return round(math.exp(self.rng.uniform(math.log(low), math.log(high))))

    def shape(self, size: int, axis: int, shortest: int) -> tuple[int, int]:
        length = self.number(shortest, size // 2)
        return (size // length, length) if axis else (length, size // length)

    def layout(self, size: int, shortest: int) -> tuple[tuple[int, ...], int]:
        """A vector, rows or columns, and the axis to work along."""
        axis = self.deal((None, 0, 1))
        return ((size,), 0) if axis is None else (self.shape(size, axis, shortest), axis)

    def data(self, shape: tuple[int, ...], dtypes: Sequence[str], axis: int = -1) -> Patterned:
        return Patterned(shape, self.deal(dtypes), self.deal(Patterned.PATTERNS), axis)

    def keyed(self, size: int, sparse: bool = False) -> tuple[str, Values, Keys]:
        """A label, values and their keys."""
        values, pattern = Values((size,), self.deal(FLOATS)), self.deal(KEY_PATTERNS)
        count = round(size ** self.rng.uniform(*self.deal(KEY_BANDS)))
        keys = Keys(size, count, pattern == "skewed", sparse, pattern == "sorted")
        return f"{values.dtype} {size}, {keys.count} {pattern} keys", values, keys


def _label(data: Patterned) -> str:
    return f"{data.pattern} {data.dtype} {'x'.join(map(str, data.shape))}"


def _sum_by_bin(job: Job, draws: Draws, size: int) -> Case:
    label, values, keys = draws.keyed(size)
    spellings = {"torch": lambda m, x, bins: m.module.bincount(bins, x, keys.count)}
    return groups.sum_case(job, f"add.at {label}", values, keys, other_spellings=spellings)


def _mean_by_id(job: Job, draws: Draws, size: int) -> Case:
    label, values, keys = draws.keyed(size, sparse=True)
    return groups.mean_case(job, f"mean by id {label}", values, keys)


def _max_by_bin(job: Job, draws: Draws, size: int) -> Case:
    label, values, keys = draws.keyed(size)
    return groups.max_case(job, f"max by bin {label}", values, keys)


def _unique(job: Job, draws: Draws, size: int) -> Case:
    data = draws.data((size,), DTYPES)
    return groups.unique_case(job, f"unique and counts {_label(data)}", data)


def _sort(job: Job, draws: Draws, size: int) -> Case:
    data = draws.data((size,), DTYPES)
    return order.sort_case(job, f"sort {_label(data)}", data)


def _argsort(job: Job, draws: Draws, size: int) -> Case:
    data = draws.data((size,), DTYPES)
    return order.argsort_case(job, f"argsort {_label(data)}", data)


def _sort_rows(job: Job, draws: Draws, size: int) -> Case:
    data = draws.data(draws.shape(size, 1, 2), DTYPES)
    return order.sort_case(job, f"sort {_label(data)}", data)


def _median(job: Job, draws: Draws, size: int) -> Case:
    shape, axis = draws.layout(size, 3)
    data = draws.data(shape, FLOATS, axis)
    return order.median_case(job, f"median {_label(data)} axis={axis}", data, axis)


def _top(job: Job, draws: Draws, size: int) -> Case:
    data = draws.data(draws.shape(size, 1, 16) if draws.deal((0, 1)) else (size,), DTYPES)
    count = draws.number(1, min(data.shape[-1] // 4, 10_000))
    return order.top_case(job, f"top {count} of {_label(data)}", data, count)


def _rolling(job: Job, draws: Draws, size: int, kinds: Sequence[str]) -> Case:
    """Only the work of a maximum could depend on the data."""
    kind, (shape, axis) = draws.deal(kinds), draws.layout(size, 32)
    window = draws.number(8, min(shape[axis] // 2, LONGEST_WINDOW))
    if kind == "max":
        values = draws.data(shape, FILTERED_DTYPES, axis)
        label = f"{values.pattern} {values.dtype}"
    else:
        values = Values(shape, draws.deal(FLOATS))
        label = values.dtype
    name = f"{windows.describe(kind, shape, window, axis)}, {label}"
    return windows.rolling_case(job, name, kind, values, window, axis)


OPERATIONS: dict[str, list[Callable[[Job, Draws, int], Case]]] = {
    "float sums": [_sum_by_bin, _mean_by_id],
    "other groups": [_max_by_bin, _unique],
    "whole sorts": [_sort, _argsort],
    "ranks": [_sort_rows, _median, _top],
    "windows": [partial(_rolling, kinds=("mean", "std")), partial(_rolling, kinds=("max",))],
}


def pattern_cases(shrink: int = 1, seed: int = 0) -> Iterator[Case]:
    draws = Draws(seed)
    for group, operations in OPERATIONS.items():
        for operation in operations:
            for low, high in SIZE_BANDS:
                size = max(draws.number(2**low, 2**high) // shrink, FEWEST)
                yield operation(partial(Case, group), draws, size)
