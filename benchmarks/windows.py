"""Cases that fold sliding windows, and a suite of them over every length and layout."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.cases import Case, Formula, Job, M, across
from benchmarks.inputs import Patterned, Values
from benchmarks.libraries import deviation_by_means

KINDS = "mean", "max", "std"
WINDOWS = {"up to 4096": (8, 33, 128, 617, 2000, 4096), "longer": (10_000, 50_000)}


def _mean_by_running_sums(m: Any, x: Any, window: int, axis: int) -> Any:
    sums = x.cumsum(axis, dtype=m.module.float64).swapaxes(0, axis)
    differences = sums[window - 1 : window], sums[window:] - sums[:-window]
    totals = m.module.concatenate([m.cast(each, x.dtype) for each in differences])
    return (totals / window).swapaxes(0, axis)


def _max_by_doubling(x: NDArray[Any], window: int, axis: int) -> NDArray[Any]:
    """Each pass joins two windows, which may overlap, into a longer one."""
    x, covered = x.swapaxes(0, axis), 1
    while covered < window:
        step = min(covered, window - covered)
        x, covered = np.maximum(x[:-step], x[step:]), covered + step
    return x.swapaxes(0, axis)


def _shortcut(kind: str, window: int, axis: int) -> Formula:
    """A formula that does not read each window in full."""

    def formula(m: Any, x: Any) -> Any:
        if kind == "max":
            return _max_by_doubling(x, window, axis)
        if kind == "mean":
            return _mean_by_running_sums(m, x, window, axis)
        return deviation_by_means(m, x, lambda y: _mean_by_running_sums(m, y, window, axis))

    return formula


def rolling_case(
    job: Job,
    name: str,
    kind: str,
    values: Values | Patterned,
    window: int,
    axis: int,
    **options: Any,
) -> Case:
    """Besides their own windows, the peers try running sums, or PyTorch two poolings for "std"."""

    def pooled(m: Any, x: Any) -> Any:
        return deviation_by_means(m, x, lambda y: m.rolling("mean", y, window, axis))

    shortcut = _shortcut(kind, window, axis)
    if kind == "max":
        options["tolerance"] = 0
    else:
        for_torch = pooled if kind == "std" else shortcut
        options["other_spellings"] = {"cupy": shortcut, "torch": for_torch, "jax": shortcut}
    return job(
        name,
        lambda m, x: m.rolling(kind, x, window, axis),
        (values,),
        across(values, axis) if isinstance(values, Values) else None,
        reference=shortcut,
        **options,
    )


def describe(kind: str, shape: tuple[int, ...], window: int, axis: int) -> str:
    return f"rolling {kind} {'x'.join(map(str, shape))} window={window} axis={axis}"


def window_cases(shrink: int = 1) -> Iterator[Case]:
    """The kinds take turns, so that each length meets all of them, as does each layout."""
    size, few = 64 * M // shrink, 256 // math.isqrt(shrink)
    layouts = ((size,), 0), ((few, size // few), 1), ((size // few, few), 0), ((size // 3, 3), 0)
    kinds = itertools.cycle(KINDS)
    for group, lengths in WINDOWS.items():
        for length, (shape, axis) in itertools.product(lengths, layouts):
            kind, window = next(kinds), min(length, shape[axis] // 2)
            name = describe(kind, shape, window, axis)
            job = partial(Case, group, peers=())
            yield rolling_case(job, name, kind, Values(shape), window, axis)
