"""Each kind of function beyond the sums, small and large, beside CuPy and PyTorch."""

import functools
import math
from collections.abc import Iterator
from typing import Any

from benchmarks.cases import Case, Formula
from benchmarks.inputs import Indices, Offsets, Source, Values

# Each row is a call in NumPy's spelling, its inputs and, where it differs, PyTorch's spelling.
# x and y are vectors, a is a square, r has rows of 3, w is a row of `a`, and t a short vector.
# k has indices into x, few is under 256, c is under 4, and o has offsets of segments of about 20.
ROWS = {
    "reductions": """
        x.max() | x
        a.min(0) | a | a.amin(0)
        r.max(1) | r | r.amax(1)
        a.argmin(0) | a
        a.argmax(1) | a
        r.argmax(1) | r
        m.sign(x + 1).prod() | x
        (x > 2).any() | x
        m.count_nonzero(x) | x
        a.mean(0) | a
        x.var() | x | x.var(correction=0)
        a.std(1) | a | a.std(1, correction=0)
        m.nanmean(x) | x
        x @ y | x y
        a @ w | a w
        w @ a | w a
    """,
    "scans": """
        m.nancumsum(x) | x | x.nan_to_num().cumsum(0)
        r.cumprod(1) | r
        lib.running_max(a, axis=1) | a | a.cummax(1)[0]
    """,
    "segments": """
        lib.segmented("mean", x, o) | x o
        lib.segmented("max", x, o) | x o
        lib.segmented("argmax", x, o) | x o | None
        lib.segmented("cumsum", x, o) | x o | None
    """,
    "element-wise": """
        m.clip(x, 0.2, 0.8) | x
        m.round(x * 0 + 1.234, 2) | x | m.round(x * 0 + 1.234, decimals=2)
        m.nan_to_num(x) | x
        m.isclose(x, y * 2 + 1) | x y
        m.logaddexp(x, y) | x y
        m.diff(x) | x
    """,
    "indexing": """
        x[k] | x k
        t[few] | t few
        a[few[: len(a)]] | a few
        x[x > 0.5] | x
        m.flatnonzero(x > 0.5) | x | m.nonzero(x > 0.5)
        m.searchsorted(c.cumsum(0), k) | c k
        m.repeat(x, c) | x c | m.repeat_interleave(x, c)
        assign(x, k, 1.0) | x k
        assign(x, k, k * 1.0) | x k | assign(x, k, k.float())
        assign(x, x > 0.5, 1.0) | x
        m.bincount(few) | few
        m.bincount(k) | k
        m.histogram(x, 128, (0, 1))[0] | x | m.histc(x, 128, 0, 1)
        at(m.add, m.zeros_like(c), k, c) | c k | m.zeros_like(c).index_add_(0, k, c)
        at(m.maximum, y, k, x) | x y k | y.scatter_reduce_(0, k, x, "amax")
    """,
    "float scatter sums": """
        m.bincount(few, x) | few x
        at(m.add, m.zeros_like(x), k, x) | x k | m.zeros_like(x).index_add_(0, k, x)
    """,
    "shapes": """
        m.arange(len(c)) + c | c | m.arange(len(c), device="cuda") + c
        m.linspace(0, 1, len(x)) * x | x | m.linspace(0, 1, len(x), dtype=float, device="cuda") * x
        m.concatenate([x, y]) | x y
        m.stack([x, y], 1) | x y
        m.roll(a, 5, 1) | a
    """,
}


def _assign(target: Any, subscript: Any, values: Any) -> Any:
    target[subscript] = values
    return target


def _at(operation: Any, target: Any, indices: Any, values: Any) -> Any:
    operation.at(target, indices, values)
    return target


def _formula(code: str, names: list[str], library: Any) -> Formula:
    scope = {"m": library.module, "lib": library, "assign": _assign, "at": _at}
    return eval(f"lambda {', '.join(names)}: {code}", scope)


def _inputs(size: int) -> dict[str, Source]:
    side = math.isqrt(size)
    return {
        **{"x": Values((size,)), "y": Values((size,), seed=1), "a": Values((side, side))},
        **{"r": Values((size // 4, 3)), "w": Values((side,), seed=1), "t": Values((256,))},
        **{"k": Indices((size,), size), "few": Indices((size,), min(256, side))},
        **{"c": Indices((size,), 4), "o": Offsets(size, "poisson:20")},
    }


def function_cases(shrink: int = 1) -> Iterator[Case]:
    for label, size in ("large", 2**26 // shrink), ("small", 2**12):
        inputs = _inputs(size)
        for group, rows in ROWS.items():
            for row in rows.strip().splitlines():
                code, names, torch_code = (*map(str.strip, row.split(" | ")), "")[:3]

                @functools.cache
                def made(
                    library: Any, spellings: Any = (code, torch_code or code), names: str = names
                ) -> Formula:
                    return _formula(spellings[library.name == "torch"], names.split(), library)

                yield Case(
                    f"{group}, {label}",
                    f"{code}, {label}",
                    lambda m, *arrays, made=made: made(m)(*arrays),
                    tuple(inputs[name] for name in names.split()),
                    writes_input=code.startswith(("assign(", "at(")),
                    peers=("numpy", "cupy", *["torch"] * (torch_code != "None")),
                )
