"""Each function beyond the sums, small and large, beside CuPy and PyTorch."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import pygpured as pg
from benchmarks.calls import ROWS, TORCH_UFUNCS, UFUNC_INPUTS
from benchmarks.cases import Case, Formula
from benchmarks.inputs import Derived, Indices, Offsets, Source, Values

SMALL = 2**12


def _assign(target: Any, subscript: Any, values: Any) -> Any:
    target[subscript] = values
    return target


def _at(operation: Any, target: Any, indices: Any, values: Any) -> Any:
    operation.at(target, indices, values)
    return target


def _inputs(size: int) -> dict[str, Source]:
    side = math.isqrt(size)
    return {
        "x": Values((size,)),
        "y": Values((size,), seed=1),
        "z": Values((size,), "complex64"),
        "e": Derived(np.exp, Values((size,))),  # at least 1
        "a": Values((side, side)),
        "r": Values((size // 4, 3)),
        "w": Values((side,), seed=1),
        "t": Values((256,)),
        "q": Derived(np.sort, Values((256,), seed=1)),
        "p": Derived(np.argsort, Values((side,))),  # a shuffle of a's rows
        "k": Indices((size,), size),
        "few": Indices((size,), min(256, side)),
        "c": Indices((size,), 4),
        "o": Offsets(size, "poisson:20"),
    }


def _case(group: str, size: int, row: str) -> Case:
    ours, inputs, *others = map(str.strip, row.split(" | "))
    in_torch, in_numpy, *_ = *others, ours, ours
    codes = {"pygpured": ours, "torch": in_torch, "numpy": in_numpy, "cupy": in_numpy}
    names, label = inputs.split(), "small" if size == SMALL else "large"

    @functools.cache
    def formula(library: Any) -> Formula:
        scope = {"m": library.module, "lib": library, "assign": _assign, "at": _at}
        return eval(f"lambda {', '.join(names)}: {codes[library.name]}", scope)

    return Case(
        f"{group}, {label}",
        f"{ours}, {label}",
        lambda m, *arrays: formula(m)(*arrays),
        tuple(map(_inputs(size).__getitem__, names)),
        reads=0 if group == "fills" else 1,
        writes_input=ours.startswith(("assign(", "at(")),
        peers=tuple(name for name, code in codes.items() if code != "None"),
    )


def _cases(groups: dict[str, list[str]], shrink: int) -> Iterator[Case]:
    for size in 2**26 // shrink, SMALL:
        for group, rows in groups.items():
            if size == SMALL or group != "views":  # a view moves no data
                yield from (_case(group, size, row) for row in rows)


def function_cases(shrink: int = 1) -> Iterator[Case]:
    return _cases({group: rows.strip().splitlines() for group, rows in ROWS.items()}, shrink)


def _ufunc_row(name: str) -> str:
    inputs = UFUNC_INPUTS.get(name, "x" if getattr(pg, name).nin == 1 else "x y")
    call, in_torch = f"({', '.join(inputs.split())})", TORCH_UFUNCS.get(name, name)
    owner = "m" if hasattr(np, name) else "lib.special"
    spellings = f"{in_torch and f'm.{in_torch}{call}'} | {owner}.{name}{call}"
    return f"m.{name}{call} | {inputs} | {spellings}"


def ufunc_cases(shrink: int = 1) -> Iterator[Case]:
    names = {each.__name__ for each in vars(pg).values() if isinstance(each, pg.ufunc)}
    return _cases({"ufuncs": [_ufunc_row(name) for name in sorted(names - {"where"})]}, shrink)
