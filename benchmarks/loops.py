"""The examples that loop, branch and read tables, beside the kernels of by_hand.cu."""

import math
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from benchmarks.cases import Case, M, floats
from benchmarks.inputs import Knots, Values
from examples import convolution, interpolation, mandelbrot, n_body, optimiser_step, sine_loop


def _case(example: ModuleType, size: str, inputs: tuple[Any, ...], **options: Any) -> Case:
    def formula(m: Any, *arrays: Any) -> Any:
        return (example.with_numpy if m.name == "numpy" else example.on_device)(*arrays)

    name = example.__name__.removeprefix("examples.")
    return Case(
        "loops",
        f"{name}, {size}",
        formula,
        inputs,
        peers=("hand", "hand+fma"),
        kernel=name,
        **options,
    )


def loop_cases(shrink: int = 1) -> Iterator[Case]:
    n = M // shrink
    yield _case(sine_loop, "512K, 1000 turns", floats(n // 2), tolerance=1e-4)
    yield _case(mandelbrot, "1M, limit 200", (Values((n,), "complex64"),), outliers=0.01)
    yield _case(
        interpolation,
        "16M in 4096 knots",
        (Values((16 * n,)), Knots(4096), Values((4096,), seed=1)),
    )
    yield _case(convolution, "16M by 33 taps", floats(16 * n, 33))
    yield _case(n_body, "16K bodies", floats((16384 // math.isqrt(shrink), 4)), tolerance=1e-3)
    yield _case(optimiser_step, "32M", floats(*[32 * n] * 4))
