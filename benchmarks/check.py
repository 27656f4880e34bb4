"""Compares evenly spaced entries of each result with NumPy's, computed in float64.

Each library draws random numbers of its own, so there a statistic of the entries is compared.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.cases import Case
from benchmarks.inputs import Values
from benchmarks.libraries import NumPy

CHECKED_ENTRIES = 100_003
LONGEST_STEP = 61  # between sampled slices; odd, so that they fall on every place in a tile
FEWEST_SLICES = 8
FLOAT16_TOLERANCE = 2e-3

Sample = list[NDArray[Any]]


def parts(result: Any) -> tuple[Any, ...]:
    return tuple(result) if isinstance(result, tuple | list) else (result,)


def _step(case: Case) -> int:
    if case.independent is None:
        return 1
    extent = case.inputs[0].shape[case.independent.axis]
    return min(extent // FEWEST_SLICES | 1, LONGEST_STEP)


def _entries(library: NumPy, array: Any) -> NDArray[Any]:
    if isinstance(array, bool):
        return np.array([array])
    flat = array.reshape(-1)
    return np.array(library.download(flat[:: len(flat) // CHECKED_ENTRIES + 1]))


def _compared(case: Case, library: NumPy, arrays: tuple[Any, ...]) -> Sample:
    entries = [_entries(library, array) for array in arrays]
    return [np.atleast_1d(case.statistic(each)) for each in entries] if case.statistic else entries


def deciles(entries: NDArray[Any]) -> NDArray[Any]:
    return np.quantile(entries, np.arange(1, 10) / 10)


def noise(count: int) -> float:
    """The scale of a statistic's error, where a result has `count` independent entries."""
    return min(count, CHECKED_ENTRIES) ** -0.5


def sample(case: Case, library: NumPy, result: Any) -> Sample:
    arrays, step = parts(result), _step(case)
    if step > 1:
        slices = np.s_[::step] if case.independent.axis == 0 else np.s_[..., ::step]
        arrays = tuple(array[slices] for array in arrays)
    return _compared(case, library, arrays)


def reference(case: Case) -> Sample:
    numpy, step, inputs = NumPy(), _step(case), []
    for number, source in enumerate(case.inputs):
        if step > 1 and number < case.independent.inputs:
            inputs.append(source.make_every(step, case.independent.axis))
        elif isinstance(source, Values):
            shared = source.make(wide=case.tolerance > 0)
            inputs.append(shared.copy() if case.writes_input else shared)
        else:
            inputs.append(numpy.make_input(source))
    return _compared(case, numpy, parts((case.reference or case.formula)(numpy, *inputs)))


def _difference(case: Case, got: NDArray[Any], wanted: NDArray[Any]) -> str | None:
    if got.shape != wanted.shape:
        return f"its sample has {got.size} entries, not {wanted.size}"
    tolerance = max(case.tolerance, FLOAT16_TOLERANCE if got.dtype == np.float16 else 0)
    magnitude = case.magnitude or abs(wanted).mean()
    close = np.isclose(got, wanted, tolerance, tolerance * magnitude)
    if close.mean() >= 1 - case.outliers:
        return None
    wrong = np.flatnonzero(~close)
    first = wrong[0]
    return f"{wrong.size} of {got.size} differ, first {got[first]} for {wanted[first]} at {first}"


def find_error(case: Case, got: Sample, wanted: Sample | None) -> str | None:
    """Says what is wrong with the results, if anything is."""
    if wanted is None:
        return "it has no reference"
    if len(got) != len(wanted):
        return f"it has {len(got)} results, not {len(wanted)}"
    differences = (_difference(case, *pair) for pair in zip(got, wanted, strict=True))
    return next(filter(None, differences), None)
