"""What a vectorized function and a generator cost, beside what they stand in for."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import pygpured as pg
from benchmarks.cases import Case, Formula, M, across, floats
from benchmarks.check import CHECKED_ENTRIES, deciles, noise
from benchmarks.inputs import Derived, Generator, Offsets, Source, Values
from benchmarks.ports import port_cases
from benchmarks.results import OURS


def _draw_case(distribution: str, count: int) -> Case:
    def draw(m: Any, rng: Any, count: int = count) -> Any:
        return getattr(m, distribution)(rng, (count,))

    return Case(
        "draws",
        f"{distribution} float32, 256M",
        draw,
        (Generator(),),
        peers=("numpy", "cupy", "torch"),
        other_spellings={"cupy": lambda m, rng: draw(m, m.module.random)},
        reference=lambda m, rng: draw(m, rng, CHECKED_ENTRIES),
        statistic=deciles,
        tolerance=10 * noise(count),
        magnitude=1,
    )


def _beside_built_in(
    group: str,
    name: str,
    own: Formula,
    built_in: Formula,
    inputs: tuple[Source, ...],
    with_numpy: Formula | None = None,
    **options: Any,
) -> Case:
    """The formulas take only the inputs, and give the same result."""
    by_library = {OURS: own, "built-in": built_in, "numpy": with_numpy or built_in}

    def formula(m: Any, *arrays: Any) -> Any:
        return by_library[m.name](*arrays)

    return Case(group, name, formula, inputs, peers=("built-in",), **options)


@pg.vectorize(associative=True, identity=0)
def plus(a, b):
    return a + b


# A user's function rounds to float32 at every step, where a built-in sum may carry more.
_fold_case = partial(_beside_built_in, "folds", tolerance=1e-4)


def _axis_cases(size: str, values: Values, axis: int) -> Iterator[Case]:
    for name, own, built_in in [
        ("reduce", lambda x: plus.reduce(x, axis), lambda x: x.sum(axis)),
        ("accumulate", lambda x: plus.accumulate(x, axis), lambda x: x.cumsum(axis)),
    ]:
        label, independent = f"{name} {size} axis={axis}", across(values, axis)
        yield _fold_case(label, own, built_in, (values,), independent=independent)


def _segment_sums(x: Any, offsets: Any) -> Any:
    return np.diff(np.cumulative_sum(x, include_initial=True)[offsets])


def _running_segment_sums(x: Any, offsets: Any) -> Any:
    running = np.cumulative_sum(x, include_initial=True)
    return running[1:] - running[offsets[:-1]].repeat(np.diff(offsets))


def _segment_cases(size: str, count: int, lengths: str) -> Iterator[Case]:
    inputs = *floats(count), Offsets(count, lengths)
    yield _fold_case(
        f"reduce {size} {lengths}",
        lambda x, offsets: plus.reduce(x, offsets=offsets),
        lambda x, offsets: x.sum(offsets=offsets),
        inputs,
        with_numpy=_segment_sums,
    )
    yield _fold_case(
        f"accumulate {size} {lengths}",
        lambda x, offsets: plus.accumulate(x, offsets=offsets),
        lambda x, offsets: x.cumsum(offsets=offsets),
        inputs,
        with_numpy=_running_segment_sums,
    )


def _fold_cases(shrink: int) -> Iterator[Case]:
    n, side = M // shrink, math.isqrt(shrink)
    yield from _axis_cases("128M", Values((128 * n,)), 0)
    for axis in 1, 0:
        yield from _axis_cases("8192x16384", Values((8192 // side, 16384 // side)), axis)
        yield from _axis_cases("200000x617", Values((200_000 // shrink, 617)), axis)
    for lengths in "poisson:6", "poisson:20000":
        yield from _segment_cases("64M", 64 * n, lengths)


@pg.vectorize
def add_entry(x, y, k):
    return x + y[k]


@pg.vectorize
def add_wrapped_entry(x, y, k):
    return x + y[k % len(y)]


@pg.vectorize
def add_clamped_entry(x, y, k):
    return x + y[min(max(k, 0), len(y) - 1)]


def _table_cases() -> Iterator[Case]:
    """`k` counts up, so each call gives `x + y`. It is uploaded, so its range is not known."""
    inputs = *floats(1000, 1000), Derived(lambda x: np.arange(len(x)), Values((1000,)))
    for name, own in [
        ("x + y[k % len(y)]", add_wrapped_entry),
        ("x + y[min(max(k, 0), len(y) - 1)]", add_clamped_entry),
        ("x + y[i], i = arange(len(y))", lambda x, y, k: add_entry(x, y, pg.arange(len(y)))),
        ("x + y[k], checked", add_entry),
    ]:
        yield _beside_built_in("tables", f"{name}, 1000", own, lambda x, y, k: x + y, inputs)


def language_cases(shrink: int = 1) -> Iterator[Case]:
    yield from port_cases(shrink)
    yield from (_draw_case(name, 256 * M // shrink) for name in ("uniform", "normal"))
    yield from _fold_cases(shrink)
    yield from _table_cases()
