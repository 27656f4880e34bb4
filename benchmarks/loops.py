"""The examples that loop, branch and read tables, beside the kernels of by_hand.cu."""

import math
from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import Any

from benchmarks.cases import Case, Kernel, M, floats
from benchmarks.inputs import Knots, Source, Values
from examples import convolution, interpolation, mandelbrot, n_body, optimiser_step, sine_loop


def example_case(
    group: str,
    file: str,
    example: ModuleType,
    size: str,
    inputs: tuple[Source, ...],
    results: tuple[Values, ...],
    constants: tuple[Any, ...] = (),
    **options: Any,
) -> Case:
    """An example beside the kernel of its name in a CUDA file. `constants` follow the inputs."""

    def formula(m: Any, *arrays: Any) -> Any:
        return (example.with_numpy if m.name == "numpy" else example.on_device)(*arrays, *constants)

    name = example.__name__.removeprefix("examples.")
    kernel, peers = Kernel(file, name, results), ("hand", "hand+fma")
    return Case(group, f"{name}, {size}", formula, inputs, peers=peers, kernel=kernel, **options)


def loop_cases(shrink: int = 1) -> Iterator[Case]:
    case = partial(example_case, "loops", "by_hand.cu")
    n, bodies = M // shrink, 16384 // math.isqrt(shrink)
    yield case(sine_loop, "512K, 1000 turns", floats(n // 2), floats(n // 2), tolerance=1e-4)
    points, times = Values((n,), "complex64"), Values((n,), "int64")
    yield case(mandelbrot, "1M, limit 200", (points,), (times,), outliers=0.01)
    inputs = Values((16 * n,)), Knots(4096), Values((4096,), seed=1)
    yield case(interpolation, "16M in 4096 knots", inputs, floats(16 * n))
    yield case(convolution, "16M by 33 taps", floats(16 * n, 33), floats(16 * n - 32))
    yield case(n_body, "16K bodies", floats((bodies, 4)), floats(*[bodies] * 3), tolerance=1e-3)
    yield case(optimiser_step, "32M", floats(*[32 * n] * 4), floats(*[32 * n] * 3))
