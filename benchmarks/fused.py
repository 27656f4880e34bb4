"""Programs drawn from a seed, to find fusions that nobody has tuned.

A program is one to three stages along one axis of a matrix. A stage folds a term of `x`, and then
combines the result `r` with `x` to give the next `x`. The last stage may give `r` itself. Every
piece takes values from 0 to 1 to values from 0 to 1 and magnifies errors little, so that any
program can be repeated, in any dtype, and still be checked against float64.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.cases import Case, Formula, M, across
from benchmarks.inputs import Values

PROGRAMS = 60
INPUT_BYTES = 256 * M
TURNS = 4  # of `x = f(x)`
ROW_BYTES_ON_CHIP = 64 * 1024
COLUMN_LENGTH_ON_CHIP = 32
LONGEST_FLOAT16_SUM = 2**15  # a longer one could overflow
TOLERANCES = {"float16": 1e-2, "float32": 2e-5, "float64": 1e-10}

TERMS: dict[str, Callable[..., Any]] = {
    "x": lambda m, x: x,
    "x*x": lambda m, x: x * x,
    "abs(x-.5)": lambda m, x: abs(x - 0.5),
    "exp(-x)": lambda m, x: m.exp(-x),
    "1/(1+x)": lambda m, x: 1 / (1 + x),
}
REDUCTIONS: dict[str, Callable[..., Any]] = {
    "max({})": lambda m, x, axis: m.amax(x, axis, keepdims=True),
    "min({})": lambda m, x, axis: m.amin(x, axis, keepdims=True),
    "sum({})/n": lambda m, x, axis: x.sum(axis, keepdims=True) / x.shape[axis],
    "mean({})": lambda m, x, axis: x.mean(axis, keepdims=True),
    "var({})": lambda m, x, axis: m.variance(x, axis, True),
    "std({})": lambda m, x, axis: m.deviation(x, axis, True),
}
SCANS: dict[str, Callable[..., Any]] = {
    "cumsum({})/n": lambda m, x, axis: x.cumsum(axis) / x.shape[axis],
    "cummax({})": lambda m, x, axis: m.running_max(x, axis),
}
FOLDS = REDUCTIONS | SCANS
COMBINATIONS: dict[str, Callable[..., Any]] = {
    "abs(x-{})": lambda m, x, r: abs(x - r),
    "(x+{})*.5": lambda m, x, r: (x + r) * 0.5,
    "x/(1+{})": lambda m, x, r: x / (1 + r),
    "exp(-x*{})": lambda m, x, r: m.exp(-x * r),
    "1-x*{}": lambda m, x, r: 1 - x * r,
}
ALONE = "{}"


@dataclass(frozen=True)
class Stage:
    term: str
    fold: str
    combination: str  # or ALONE

    def __str__(self) -> str:
        return self.combination.format(self.fold.format(self.term))


def _formula(stages: Sequence[Stage], axis: int, turns: int) -> Formula:
    pieces = [(TERMS[s.term], FOLDS[s.fold], COMBINATIONS.get(s.combination)) for s in stages]

    def formula(m: Any, x: Any) -> Any:
        for term, fold, combine in pieces * turns:
            r = fold(m, term(m, x), axis)
            x = combine(m, x, r) if combine else r
        return x

    return formula


def count_reads(stages: Sequence[Stage], values: Values, axis: int) -> int:
    """One, and one more for each fold that a later stage needs and that cannot stay on chip."""
    length = values.shape[axis]
    if axis == 0 and length <= COLUMN_LENGTH_ON_CHIP:
        return 1
    if axis == 1 and length * np.dtype(values.dtype).itemsize <= ROW_BYTES_ON_CHIP:
        return 1
    last = stages[-1]
    ends_in_one_pass = last.fold in SCANS or last.combination == ALONE
    return len(stages) + (0 if ends_in_one_pass else 1)


def _draw_stage(rng: np.random.Generator, may_sum: bool, may_stand_alone: bool) -> Stage:
    folds = SCANS if rng.random() < 0.3 else REDUCTIONS
    fold = rng.choice([name for name in folds if may_sum or "sum" not in name])
    stands_alone = may_stand_alone and rng.random() < 0.4
    combination = ALONE if stands_alone else rng.choice(list(COMBINATIONS))
    return Stage(str(rng.choice(list(TERMS))), str(fold), str(combination))


def _draw_lengths(rng: np.random.Generator) -> list[int]:
    """Even steps of the exponent from 2 to 2^20: powers of two, odd lengths and others in turn."""
    powers = np.linspace(1, 20, PROGRAMS)
    kinds = itertools.cycle([lambda p: 2 ** round(p), lambda p: int(2**p) | 1, lambda p: int(2**p)])
    lengths = [kind(power) for kind, power in zip(kinds, powers, strict=False)]
    return [int(length) for length in rng.permutation(lengths)]


def fused_cases(shrink: int = 1, seed: int = 0) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    layouts = itertools.cycle(itertools.product((1, 0), TOLERANCES))
    cases = []
    for number, (length, (axis, dtype)) in enumerate(
        zip(_draw_lengths(rng), layouts, strict=False)
    ):
        turns = TURNS if number % 5 == 4 else 1
        count = int(rng.integers(1, 4))
        may_sum = dtype != "float16" or length <= LONGEST_FLOAT16_SUM
        stages = [_draw_stage(rng, may_sum, turns == 1 and k == count - 1) for k in range(count)]

        size = INPUT_BYTES // shrink // np.dtype(dtype).itemsize
        length = min(length, size // 2)
        shape = (size // length, length) if axis else (length, size // length)
        values = Values(shape, dtype, summable=False)
        program = "; ".join(map(str, stages))
        cases.append(
            Case(
                "loops" if turns > 1 else "rows" if axis else "columns",
                f"{program}, {dtype} {shape[0]}x{shape[1]} axis={axis}",
                _formula(stages, axis, turns),
                (values,),
                across(values, axis),
                reads=count_reads(stages, values, axis),
                turns=turns,
                tolerance=TOLERANCES[dtype],
                magnitude=1,
            )
        )
    yield from sorted(cases, key=lambda case: ("rows", "columns", "loops").index(case.group))
