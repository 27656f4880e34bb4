"""Programs of a few lines of plain NumPy, in groups. To add a group, add its function to GROUPS."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks import groups, order, windows
from benchmarks.cases import (
    COLUMNS,
    ROWS,
    Case,
    Formula,
    Independent,
    Job,
    M,
    floats,
    squared_distances,
)
from benchmarks.check import CHECKED_ENTRIES, noise
from benchmarks.inputs import Generator, Keys, Offsets, Segments, Values

WITHOUT_CUPY = "numpy", "torch", "compile", "jax"
WITHOUT_COMPILE = "numpy", "cupy", "torch", "jax"
EAGER = "numpy", "cupy", "torch"


def _built_in(torch: Formula, jax: Formula | None = None) -> dict[str, Formula]:
    return {"torch": torch, "compile": torch} | ({"jax": jax} if jax else {})


def _softmax(m: Any, x: Any) -> Any:
    e = m.exp(x - m.amax(x, 1, keepdims=True))
    return e / e.sum(1, keepdims=True)


def _layer_norm(m: Any, x: Any, w: Any, b: Any) -> Any:
    return (x - x.mean(1, keepdims=True)) / m.sqrt(m.variance(x, 1, True) + 1e-5) * w + b


def _logsumexp(m: Any, x: Any) -> Any:
    largest = m.amax(x, 1, keepdims=True)
    return m.log(m.exp(x - largest).sum(1)) + largest[:, 0]


def _torch_summary(m: Any, x: Any) -> Any:
    low, high = m.module.aminmax(x)
    variance, mean = m.module.var_mean(x, correction=0)
    return low, high, mean, variance


def _torch_z_score(m: Any, x: Any) -> Any:
    deviation, mean = m.module.std_mean(x, 0, correction=0)
    return (x - mean) / deviation


def _rows(job: Job, shrink: int) -> Iterator[Case]:
    n, side = M // shrink, math.isqrt(shrink)
    softmaxes = _built_in(lambda m, x: x.softmax(1), lambda m, x: m.jax.nn.softmax(x, 1))
    for rows, length in (32768, 4096), (M, 100), (1024, 131072):
        inputs = floats((rows // side, length // side))
        yield job(f"softmax {rows}x{length}", _softmax, inputs, ROWS, other_spellings=softmaxes)
    yield job(
        "layer norm 65536x2048",
        _layer_norm,
        floats((65536 // shrink, 2048), 2048, 2048),
        ROWS,
        other_spellings=_built_in(lambda m, x, w, b: m.module.layer_norm(x, (2048,), w, b)),
    )
    matrix = floats((200_000 // shrink, 617))
    yield job(
        "logsumexp 200000x617",
        _logsumexp,
        matrix,
        ROWS,
        other_spellings=_built_in(
            lambda m, x: x.logsumexp(1), lambda m, x: m.jax.nn.logsumexp(x, 1)
        ),
    )
    yield job(
        "unit vectors 32Mx3",
        lambda m, x: x / m.sqrt((x * x).sum(1, keepdims=True)),
        floats((32 * n, 3)),
        ROWS,
        other_spellings=_built_in(lambda m, x: m.module.nn.functional.normalize(x)),
    )
    yield job(
        "cumsum / sum by row 200000x617",
        lambda m, x: x.cumsum(1) / x.sum(1, keepdims=True),
        matrix,
        ROWS,
    )
    yield job(
        "z-score by column 2Mx64",
        lambda m, x: (x - x.mean(0)) / m.deviation(x, 0),
        floats((2 * n, 64)),
        COLUMNS,
        peers=WITHOUT_CUPY,  # whose variance takes over 100 ms
        other_spellings=_built_in(_torch_z_score),
        reads=2,
    )
    yield job(
        "min, max, mean and var 256M",
        lambda m, x: (x.min(), x.max(), x.mean(), m.variance(x, None)),
        floats(256 * n),
        peers=WITHOUT_CUPY,  # likewise
        other_spellings=_built_in(_torch_summary),
    )
    yield job(
        "weighted mean by column 8192x16384",
        lambda m, x, w: (x * w).sum(0) / w.sum(0),
        floats(*[(8192 // side, 16384 // side)] * 2),
        Independent(-1, inputs=2),
    )
    yield job(
        "chi2 by row 30011x3001",
        lambda m, model, data, sigma: (((model - data) / (sigma + 1)) ** 2).sum(1),
        floats((30011 // shrink, 3001), 3001, 3001),
        ROWS,
    )
    yield job(
        "max drawdown 524288x252",
        lambda m, prices: m.amax(m.running_max(prices, 1) - prices, 1),
        floats((n // 2, 252)),
        ROWS,
        peers=WITHOUT_CUPY,  # which lacks maximum.accumulate
    )


def _segment_softmax(m: Any, x: Any, segments: Any) -> Any:
    e = m.exp(x - m.segment_max_of_each(x, segments))
    return e / m.segment_sum_of_each(e, segments)


def _sums_per_event(m: Any, w: Any, phi: Any, events: Any) -> Any:
    w = m.where(w > 0.25, w, 0.0)
    along_x = m.segment_sums(w * m.cos(phi), events)
    along_y = m.segment_sums(w * m.sin(phi), events)
    return m.segment_sums(w, events), m.hypot(along_x, along_y)


def _ragged(job: Job, shrink: int) -> Iterator[Case]:
    size = 64 * M // shrink
    for name, formula, count, lengths in [
        ("segment softmax", _segment_softmax, 1, "poisson:20"),
        ("subtract segment max", lambda m, x, s: x - m.segment_max_of_each(x, s), 1, "zipf:1.8"),
        ("three sums per event", _sums_per_event, 2, "poisson:6"),
    ]:
        inputs = *floats(*[size] * count), Segments(Offsets(size, lengths))
        yield job(f"{name} {64 * M} {lengths}", formula, inputs)


# Each of these two still holds the distances when its result is computed, as a user's script would.
def _nearest(m: Any, points: Any, centres: Any) -> Any:
    d = squared_distances(m, points, centres)
    return m.evaluated(m.amin(d, 1))


def _gaussian_sum(m: Any, points: Any, centres: Any, b: Any) -> Any:
    d = squared_distances(m, points, centres)
    return m.evaluated((m.exp(-d) * b).sum(1))


def _pairs(job: Job, shrink: int) -> Iterator[Case]:
    count = 32768 // math.isqrt(shrink)
    yield job(
        "distance to nearest of 64 centres, 4194304x3",
        _nearest,
        floats((4 * M // shrink, 3), (64, 3)),
        ROWS,
        has_limit=False,
    )
    yield job(
        "Gaussian kernel sum 32768x32768x3",
        _gaussian_sum,
        floats((count, 3), (count, 3), count),
        ROWS,
        has_limit=False,
        # JAX takes minutes to compile it, and the eager libraries store 28 GiB for it.
        peers=("numpy", "compile"),
    )


def _groups(job: Job, shrink: int) -> Iterator[Case]:
    values = Values((64 * M // shrink,))
    for count, skewed in (100, False), (10_000, False), (M, True), (16 * M, False):
        name = f"add.at {64 * M} rows into {count} bins" + ", skewed" * skewed
        keys = Keys(values.size, count if count < M else count // shrink, skewed)
        yield groups.sum_case(job, name, values, keys, peers=WITHOUT_COMPILE)
    for count in 1000, M:
        keys = Keys(values.size, count if count < M else count // shrink, sparse=True)
        name = f"mean by id, {64 * M} rows, {count} ids"
        yield groups.mean_case(job, name, values, keys, peers=EAGER)  # the shape depends on the ids


def _windows(job: Job, shrink: int) -> Iterator[Case]:
    vector, side = Values((64 * M // shrink,)), math.isqrt(shrink)
    for kind, window, options in [
        ("mean", 20, {}),
        ("mean", 1000, {"peers": WITHOUT_COMPILE, "only_other_spellings": True}),
        ("max", 1000, {"peers": WITHOUT_COMPILE}),
    ]:
        name = f"rolling {kind} {64 * M} window={window} axis=0"
        yield windows.rolling_case(job, name, kind, vector, window, 0, **options)
    name, matrix = "rolling std 65536x1024 window=50 axis=0", Values((65536 // side, 1024 // side))
    yield windows.rolling_case(job, name, "std", matrix, 50, 0, peers=WITHOUT_COMPILE)


def _recurrences(job: Job, shrink: int) -> Iterator[Case]:
    """Only CuPy's filters and the compilers have them. torch.compile takes 90 ms on a vector."""
    length, side = 128 * M // shrink, math.isqrt(shrink)

    def ewm(m: Any, x: Any) -> Any:
        return m.moving_mean(x, 0.1, 0)

    yield job(f"ewm {128 * M} axis=0", ewm, floats(length), peers=("numpy", "cupy", "jax"))
    yield job(
        f"y = a*y + b {128 * M} axis=0",
        lambda m, a, b: m.recurrence(a, b, 0),
        floats(length, length),
        cub="recurrence",
        peers=("numpy", "jax"),
    )
    yield job(
        "y = a*y + b 65536x2048 axis=1",
        lambda m, a, b: m.recurrence(a, b, 1),
        floats(*[(65536 // shrink, 2048)] * 2),
        Independent(0, inputs=2),
        peers=("numpy", "compile", "jax"),
    )
    yield job(
        "ewm 8192x16384 axis=0",
        ewm,
        floats((8192 // side, 16384 // side)),
        COLUMNS,
        peers=("numpy", "cupy", "compile", "jax"),
    )


def _order(job: Job, shrink: int) -> Iterator[Case]:
    """JAX's argsort and PyTorch's sort of segments take over ten times the best peer's time."""
    n, job = M // shrink, partial(job, peers=WITHOUT_COMPILE)
    vector, half, rows = Values((128 * n,)), Values((64 * n,)), Values((200_000 // shrink, 617))
    yield order.sort_case(job, f"sort {128 * M}", vector, cub="sort")
    yield order.sort_case(job, "sort 200000x617", rows, independent=ROWS)
    yield order.argsort_case(job, "argsort 64M", half, peers=EAGER)
    name, offsets = f"segment sort {64 * M} poisson:20", Offsets(half.size, "poisson:20")
    yield order.segment_sort_case(job, name, half, offsets)
    yield order.median_case(job, f"median {128 * M} axis=0", vector, 0)
    yield order.median_case(job, "median 200000x617 axis=1", rows, 1, independent=ROWS)
    stack = Values((31, 4 * n))
    yield order.median_case(job, f"median 31x{4 * M} axis=0", stack, 0, independent=COLUMNS)
    yield order.top_case(job, "top 100 of 128M", vector, 100)


def _points_in_circle(m: Any, rng: Any, count: int) -> Any:
    for_u, for_v = m.split(rng)
    u, v = m.uniform(for_u, (count,)), m.uniform(for_v, (count,))
    return (u**2 + v**2 < 1).sum()


def _asian_option(m: Any, rng: Any, paths: int) -> Any:
    """A year of daily prices, at a rate of 5% and a volatility of 20%."""
    drift, spread = (0.05 - 0.2**2 / 2) / 252, 0.2 / 252**0.5
    prices = 100 * m.exp((drift + spread * m.normal(rng, (paths, 252))).cumsum(1))
    return m.positive_part(prices.mean(1) - 100).mean()


def _random(job: Job, shrink: int) -> Iterator[Case]:
    """Each tolerance is about six standard errors."""
    points, paths = 512 * M // shrink, M // shrink
    yield job(
        "fraction of 512M points in a circle",
        lambda m, rng: _points_in_circle(m, rng, points),
        (Generator(),),
        has_limit=False,
        reference=lambda m, rng: np.array(points * math.pi / 4),
        tolerance=1.6 / math.sqrt(points),
    )
    yield job(
        "Asian option, 1M paths of 252 steps",
        lambda m, rng: _asian_option(m, rng, paths),
        (Generator(),),
        has_limit=False,
        reference=lambda m, rng: _asian_option(m, rng, min(paths, CHECKED_ENTRIES)),
        tolerance=6 * noise(paths),
    )


def _conjugate_gradient_step(m: Any, x: Any, r: Any, p: Any, diagonal: Any) -> Any:
    """The matrix is diagonal, so that the time is that of the method's own vector work."""
    product = diagonal * p
    residual = (r * r).sum()
    alpha = residual / (p * product).sum()
    x = x + alpha * p
    r = r - alpha * product
    return x, r, r + (r * r).sum() / residual * p


def _logistic_step(m: Any, x: Any, y: Any, w: Any) -> Any:
    predicted = 1 / (1 + m.exp(-(x @ w)))
    return w - 0.1 / len(y) * ((predicted - y) @ x)


def _logistic_step_by_sums(m: Any, x: Any, y: Any, w: Any) -> Any:
    predicted = 1 / (1 + m.exp(-(x * w).sum(1)))
    return w - 0.1 / len(y) * (x * (predicted - y)[:, None]).sum(0)


def _steps(job: Job, shrink: int) -> Iterator[Case]:
    yield job(
        "conjugate-gradient step, 100000",
        _conjugate_gradient_step,
        floats(*[100_000] * 4),
        has_limit=False,
    )
    yield job(
        "logistic-regression step, 10000x20",
        _logistic_step,
        floats((10_000, 20), 10_000, 20),
        has_limit=False,
        other_spellings=dict.fromkeys(("cupy", "torch", "compile", "jax"), _logistic_step_by_sums),
    )


GROUPS = {
    "rows": _rows,
    "ragged": _ragged,
    "pairs": _pairs,
    "groups": _groups,
    "windows": _windows,
    "recurrences": _recurrences,
    "order": _order,
    "random": _random,
    "steps": _steps,
}


def job_cases(shrink: int = 1) -> Iterator[Case]:
    for group, jobs in GROUPS.items():
        yield from jobs(partial(Case, group), shrink)
