"""Cases drawn from a seed, to find layouts that nobody has tuned."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.cases import Case, cumsum_case, segmented_case, sum_case
from benchmarks.inputs import Values

DTYPES = [np.dtype(code).name for code in "?bhilBHILefdFD"]

# Each view of a matrix, and the share of its 32-byte sectors that the view touches.
VIEWS: dict[str, tuple[Callable[[Any], Any], float]] = {
    "x.T": (lambda x: x.T, 1),
    "x[::-1]": (lambda x: x[::-1], 1),
    "x[:, ::-1]": (lambda x: x[:, ::-1], 1),
    "x[:, 1:]": (lambda x: x[:, 1:], 1),
    "x[::2]": (lambda x: x[::2], 0.5),
    "x[:, ::2]": (lambda x: x[:, ::2], 1),
    "x.ravel()[1:]": (lambda x: x.ravel()[1:], 1),
}


def _along_each_axis(values: Values) -> Iterator[Case]:
    for axis in range(len(values.shape)):
        yield sum_case(values, axis)
        yield cumsum_case(values, axis)


def _doubled(values: Values) -> Case:
    return Case(
        "elementwise", f"x + x {values.dtype} {values.shape}", lambda m, x: x + x, (values,)
    )


def _turned(shape: tuple[int, ...], axes: tuple[int, ...]) -> Case:
    inputs = Values(tuple(shape[axis] for axis in axes)), Values(shape, seed=1)
    name = f"x + y.transpose{axes}, y {shape}"
    return Case("elementwise", name, lambda m, x, y: x + m.transpose(y, axes), inputs)


def _through(name: str, case: Case) -> Case:
    view, share = VIEWS[name]
    return dataclasses.replace(
        case,
        name=f"{case.name} of {name}",
        formula=lambda m, x, *others: case.formula(m, view(x), *others),
        independent=None,
        cub=None,
        reads=share,
    )


def _odd_shape(size: int, ndim: int, rng: np.random.Generator) -> tuple[int, ...]:
    *extents, _ = (max(int(size**power) | 1, 3) for power in rng.dirichlet([1] * ndim))
    return tuple(map(int, rng.permutation([*extents, int(size // np.prod(extents)) | 1])))


def _kinds(bits: int, rng: np.random.Generator) -> Iterator[tuple[str, list[Case]]]:
    size = 2**bits
    for i in range(bits + 1):
        shape = 2**i, 2 ** (bits - i)
        yield "matrices", [*_along_each_axis(Values(shape)), _turned(shape, (1, 0))]
    for _ in range(12):
        odd = _odd_shape(size, 3, rng)
        axes = tuple(map(int, rng.permutation(3)))
        yield "odd shapes", [*_along_each_axis(Values(odd)), _turned(odd, axes)]
    matrix = 2 ** (bits // 2), 2 ** (bits - bits // 2)
    for dtype in DTYPES:
        flat = Values((size,), dtype)
        whole = [*_along_each_axis(flat), _doubled(flat), segmented_case(flat, "poisson:30")]
        yield "dtypes", [*whole, *_along_each_axis(Values(matrix, dtype))]
    for name in VIEWS:
        for values in Values(matrix), Values(_odd_shape(size, 2, rng)):
            cases = list(_along_each_axis(values))[: 2 if "ravel" in name else 4]
            yield "views", [_through(name, case) for case in [*cases, _doubled(values)]]
    for mean in 10.0 ** np.arange(-1, 7.1, 0.5):
        rows = int(size * min(mean, 1))
        yield "segments", [segmented_case(Values((rows,)), f"poisson:{mean:.2g}")]
    for width in (2, 3, 7, 16, 33, 64, 100, 617, 4096, 100_003):
        values = Values((max(size // width, 1), width))
        yield "segments", [segmented_case(values, f"poisson:{mean}") for mean in (2, 200)]
    for power in range(0, bits + 5, 2):
        flat = Values((2**power,))
        yield "sizes", [*_along_each_axis(flat), _doubled(flat), segmented_case(flat, "poisson:30")]


def sweep_cases(shrink: int = 1, seed: int = 0) -> Iterator[Case]:
    for kind, cases in _kinds(26 - (shrink.bit_length() - 1), np.random.default_rng(seed)):
        yield from (dataclasses.replace(case, group=kind) for case in cases)
