"""The headline cases. A formula takes a library's functions, `m`, and then its inputs."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from benchmarks.inputs import Offsets, Source, Values

M = 2**20
Formula = Callable[..., Any]
Axis = int | tuple[int, ...] | None


@dataclass(frozen=True)
class Independent:
    """An axis along which each slice of the results needs only that slice of the first inputs."""

    axis: int  # 0 or -1
    inputs: int = 1


ROWS, COLUMNS = Independent(0), Independent(-1)


@dataclass(frozen=True)
class Kernel:
    """A hand-written peer: `run_NAME` in a CUDA file of this folder, and the arrays it fills."""

    file: str
    name: str
    results: tuple[Values, ...]  # of which only the shapes and dtypes count


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    formula: Formula
    inputs: tuple[Source, ...]
    independent: Independent | None = None  # lets the reference compute only a sample
    cub: str | None = None  # CUB's function for this case
    kernel: Kernel | None = None
    peers: tuple[str, ...] | None = None  # those that can run it, if not all
    other_spellings: Mapping[str, Formula] = field(default_factory=dict)  # by library
    only_other_spellings: bool = False  # a library that has one skips the formula
    to_float: bool = False  # the result is brought to the host
    writes_input: bool = False

    # The limit is `turns * (reads * inputs + results)` bytes, over the copy rate.
    has_limit: bool = True
    reads: float = 1  # under 1 where only some of the inputs' 32-byte sectors are touched
    turns: int = 1

    reference: Formula | None = None  # for the check, where NumPy would be slow on the formula
    statistic: Callable[[Any], Any] | None = None  # is checked, in place of a random result
    tolerance: float = 1e-5  # 0 where nothing is rounded, so the reference needs no wider dtype
    magnitude: float | None = None  # errors are relative to this, if not to the mean result
    outliers: float = 0  # the share of results that may differ, where the problem is chaotic

    @property
    def key(self) -> tuple[str, str]:
        return self.group, self.name

    def spellings(self, library: str) -> list[Formula]:
        other = self.other_spellings.get(library)
        if other is None:
            return [self.formula]
        return [other] if self.only_other_spellings else [self.formula, other]


Job = Callable[..., Case]  # a Case that already has its group


def _label(values: Values) -> str:
    return f"{values.dtype} {'x'.join(map(str, values.shape))}"


def across(values: Values, axis: Axis) -> Independent | None:
    """An outer axis that a fold along `axis` leaves alone."""
    if axis is None:
        return None
    folded = axis if isinstance(axis, tuple) else (axis,)
    if 0 not in folded:
        return ROWS
    return None if len(values.shape) - 1 in folded else COLUMNS


def sum_case(values: Values, axis: Axis) -> Case:
    cub = "sum" if axis is None and values.dtype == "float32" else None
    name = f"sum {_label(values)} axis={axis}"
    return Case("sum", name, lambda m, x: x.sum(axis), (values,), across(values, axis), cub)


def cumsum_case(values: Values, axis: int) -> Case:
    cub = "cumsum" if len(values.shape) == 1 and values.dtype in ("float32", "float64") else None
    name = f"cumsum {_label(values)} axis={axis}"
    return Case("cumsum", name, lambda m, x: x.cumsum(axis), (values,), across(values, axis), cub)


def segmented_case(values: Values, lengths: str) -> Case:
    cub = "segments" if len(values.shape) == 1 and values.dtype in ("float32", "float64") else None
    name = f"segmented {_label(values)} {lengths}"
    inputs = values, Offsets(values.shape[0], lengths)
    return Case("segmented", name, lambda m, x, o: m.segmented_sum(x, o), inputs, cub=cub)


def floats(*shapes: int | tuple[int, ...]) -> tuple[Values, ...]:
    return tuple(
        Values(shape if isinstance(shape, tuple) else (shape,), seed=seed)
        for seed, shape in enumerate(shapes)
    )


def _haversine(m: Any, lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    across = m.cos(lat1) * m.cos(lat2) * m.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6371.0 * m.arcsin(m.sqrt(m.sin((lat2 - lat1) / 2) ** 2 + across))


def _repeated_sine(m: Any, x: Any) -> Any:
    for _ in range(200):
        x = m.sin(x)
    return x


def _outer(m: Any, x: Any, y: Any) -> Any:
    return x[:, None] * y[None, :]


def _softmax(m: Any, x: Any) -> Any:
    weights = m.exp(x - m.amax(x, 1)[:, None])
    return weights / weights.sum(1)[:, None]


def squared_distances(m: Any, points: Any, centres: Any) -> Any:
    return ((points[:, None, :] - centres[None, :, :]) ** 2).sum(2)


def _lengths_summed(m: Any, x: Any, y: Any, offsets: Any) -> Any:
    return m.segmented_sum(m.sqrt(x * x + y * y), offsets)


def headline_cases(shrink: int = 1) -> Iterator[Case]:
    """`shrink` divides the large cases' sizes, and is a square."""
    n, side = M // shrink, math.isqrt(shrink)

    def values(*shape: int, dtype: str = "float32") -> Values:
        return Values(shape, dtype)

    yield sum_case(values(256 * n), None)
    yield sum_case(values(128 * n, dtype="float64"), None)
    yield sum_case(values(512 * n, dtype="uint8"), None)
    for shape, axes in [
        ((16384 // side, 16384 // side), (0, 1)),
        ((32 * n, 3), (0, 1)),
        ((4, 32 * n), (1,)),
        ((200_000 // shrink, 617), (0, 1)),
    ]:
        yield from (sum_case(values(*shape), axis) for axis in axes)
    yield sum_case(values(max(64 // side, 1), max(256 // side, 1), 56, 56), (0, 2, 3))
    yield Case("sum", "argmax float32 256M", lambda m, x: x.argmax(), floats(256 * n))
    yield Case(
        "sum", "var float32 32Mx3 axis=0", lambda m, x: m.variance(x, 0), floats((32 * n, 3))
    )

    yield cumsum_case(values(256 * n), 0)
    yield cumsum_case(values(128 * n, dtype="float64"), 0)
    yield cumsum_case(values(128 * n, dtype="bool"), 0)
    for shape, axes in [
        ((8192 // side, 16384 // side), (0, 1)),
        ((16 * n, 3), (0,)),
        ((32 * n, 3), (1,)),
        ((4, 32 * n), (1,)),
        ((200_000 // shrink, 617), (0, 1)),
    ]:
        yield from (cumsum_case(values(*shape), axis) for axis in axes)
    yield cumsum_case(values(max(256 // side, 1), 1024 // side, 512), 1)

    for millions, lengths in [
        (128, "uniform:617"),
        (128, f"uniform:{32 * n}"),
        (64, "poisson:3"),
        (128, "poisson:40"),
        (16, "poisson:0.3"),
        (128, "zipf:1.8"),
        (128, "giant"),
    ]:
        yield segmented_case(values(millions * n), lengths)
    yield segmented_case(values(64 * n, dtype="float64"), "lognormal:3")
    yield segmented_case(values(32 * n, 3), "poisson:20")
    yield segmented_case(values(2 * n, 64), "zipf:1.8")

    two, square = floats(128 * n, 128 * n), (8192 // side,) * 2
    rows = floats((200_000 // shrink, 617), 617)
    ragged = (*floats(64 * n, 64 * n), Offsets(64 * n, "poisson:6"))
    table: list[tuple[Any, ...]] = [
        ("elementwise", "2.5*x + y, 128M", lambda m, x, y: 2.5 * x + y, two, Independent(0, 2)),
        ("elementwise", "haversine, 64M", _haversine, floats(*[64 * n] * 4), Independent(0, 4)),
        ("elementwise", "outer 8000x16500", _outer, floats(8000 // side, 16500 // side), ROWS),
        ("elementwise", "(32M,3) - (3,)", lambda m, x, y: x - y, floats((32 * n, 3), 3), ROWS),
        ("elementwise", "x + y.T, 8192x8192", lambda m, x, y: x + y.T, floats(square, square)),
        ("elementwise", "x[1:] - x[:-1], 128M", lambda m, x: x[1:] - x[:-1], two[:1]),
        ("fused", "((x-y)**2).sum(), 128M", lambda m, x, y: ((x - y) ** 2).sum(), two),
        ("fused", "(x*x+y*y<1).sum(), 128M", lambda m, x, y: (x * x + y * y < 1).sum(), two),
        ("fused", "(x*w).cumsum(1), 200000x617", lambda m, x, w: (x * w).cumsum(1), rows, ROWS),
        ("fused", "segsum(sqrt(x*x+y*y)), 64M poisson:6", _lengths_summed, ragged),
        ("fused", "softmax rows 32768x4096", _softmax, floats((32768 // shrink, 4096)), ROWS),
        ("fused", "squared distances 1Mx64x3", squared_distances, floats((n, 3), (64, 3)), ROWS),
        ("small", "x + y, 1000", lambda m, x, y: x + y, floats(1000, 1000)),
        (
            "small",
            "2.5*x + sin(y)*x, 1000",
            lambda m, x, y: 2.5 * x + m.sin(y) * x,
            floats(1000, 1000),
        ),
        ("small", "sum, 2468", lambda m, x: x.sum(), floats(2468)),
        ("small", "sum, 1M", lambda m, x: x.sum(), floats(M)),
        ("small", "cumsum, 100000", lambda m, x: x.cumsum(0), floats(100_000)),
        ("small", "cumsum 512x100 axis=1", lambda m, x: x.cumsum(1), floats((512, 100))),
        ("small", "outer 800x6500", _outer, floats(800, 6500)),
        ("small", "x = sin(x) 200 times, 8192", _repeated_sine, floats(8192)),
    ]
    yield from (Case(*row) for row in table)
    yield Case("small", "float(sum), 100000", lambda m, x: x.sum(), floats(100_000), to_float=True)
    parts = segmented_case(values(4 * 617), "uniform:617")
    yield Case("small", "segmented 4x617", parts.formula, parts.inputs)
