"""What is not a kernel: copies to and from the host, start-up, launches, and new offsets."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import pygpured as pg
from benchmarks import report, results
from benchmarks.cases import headline_cases
from benchmarks.libraries import Call, NumPy
from benchmarks.results import Row
from benchmarks.start_up import start_up
from benchmarks.timing import copy_case, seconds_per_call

PEERS = ("cupy", "torch", "cub")
TITLES = {
    "copies": "copy (µs)",
    "start-up": "new process (ms)",
    "search": "ever new programs (µs)",
    "products": "float32 matrix product (µs)",
    "offsets": "offsets (µs)",
    "sharing": "other libraries (µs)",
    "launch": "from C++ (µs)",
}


def copy_rate(ours: NumPy, shrink: int) -> float:
    case = copy_case(shrink)
    call = ours.prepare(case, case.formula)
    return 2 * call().nbytes / seconds_per_call(ours, call)


def _timed(group: str, name: str, calls: dict[NumPy, Call]) -> Row:
    for library, call in calls.items():
        library.wait(call())
    return Row(group, name, {each.name: seconds_per_call(each, calls[each]) for each in calls})


def host_copies(libraries: Sequence[NumPy], largest: int) -> Iterator[Row]:
    for size in (2**power for power in (10, 14, 18, 20, 22, 26, 30) if 2**power <= largest):
        host = np.ones(size // 4, "f4")
        ups = {each: partial(each.upload, host) for each in libraries}
        yield _timed("copies", f"{size // 1024:,} KiB up", ups)
        downs = {each: partial(each.download, each.upload(host)) for each in libraries}
        yield _timed("copies", f"{size // 1024:,} KiB down", downs)


def _random_expression(xp: Any, rng: random.Random, leaves: Sequence[Any], depth: int) -> Any:
    if not depth:
        return rng.choice(leaves)
    a, b = (_random_expression(xp, rng, leaves, rng.randrange(depth)) for _ in "ab")
    return rng.choice([xp.add, xp.subtract, xp.multiply, xp.maximum])(xp.sin(a), b)


def _try_expression(xp: Any, leaves: Sequence[Any], rng: random.Random) -> float:
    return float(((_random_expression(xp, rng, leaves, 4) - leaves[0]) ** 2).mean())


def search(libraries: Sequence[NumPy]) -> Iterator[Row]:
    """Each call scores a new expression, as a symbolic regression does."""
    for size in (1000, 50_000):
        calls = {}
        for each in libraries:
            leaves = [each.upload(row) for row in np.random.default_rng(0).random((3, size), "f4")]
            calls[each] = partial(_try_expression, each.module, leaves, random.Random(0))
            for _ in range(200):
                calls[each]()
        yield _timed("search", f"a new expression of {size:,} elements", calls)


def matrix_products(libraries: Sequence[NumPy], largest: int) -> Iterator[Row]:
    """Shows the size from which cuBLAS, which the peers call, is the better tool."""
    for side in (2**power for power in range(4, 12) if 8**power <= largest):
        host = np.random.default_rng(0).random((side, side), "f4")
        calls = {each: partial(_square, each, each.upload(host)) for each in libraries}
        yield _timed("products", f"{side:,} x {side:,}", calls)


def _square(library: NumPy, matrix: Any) -> Any:
    return library.evaluated(matrix @ matrix)


def bare_launch(cub: NumPy | None) -> Iterator[Row]:
    if cub:
        row = _timed("launch", "a bare launch", {cub: partial(cub.library.launch_nothing, 1000)})
        yield Row(row.group, row.name, {"C++": row.seconds[cub.name] / 1000})


def sharing(consumers: Sequence[NumPy], torch: NumPy | None) -> Iterator[Row]:
    for size in (2**8, 2**26) if torch else ():
        tensor = torch.upload(np.ones(size, "f4"))
        calls = {each: partial(each.module.from_dlpack, tensor) for each in consumers}
        yield _timed("sharing", f"`from_dlpack` of a {size // 256:,} KiB tensor", calls)
    if find_spec("dask") and pg.device() != "cpu":
        import dask.array as da

        host, calls = np.ones(2**22, "f4"), {}
        for each in consumers:
            chunks = [da.from_array(each.upload(host), -1, name=False) for _ in range(64)]
            calls[each] = partial(_compute, da.concatenate(chunks).sum())
            assert calls[each]() == 2**28
        yield _timed("sharing", "Dask sum of 64 chunks of 16 MiB", calls)


def _compute(total: Any) -> float:
    return float(total.compute())


def new_offsets(ours: NumPy, rate: float, shrink: int) -> Iterator[Row]:
    """Two views of one buffer are different offsets, and only a few are remembered."""
    for case in headline_cases(shrink):
        if case.group != "segmented":
            continue
        x, offsets = map(ours.make_input, case.inputs)
        copies = pg.empty((8, len(offsets)), offsets.dtype)
        copies[...] = offsets
        _sum_with_each(x, [offsets, *copies])  # compiles
        seen = seconds_per_call(ours, partial(_sum_with_each, x, [offsets]))
        new = seconds_per_call(ours, partial(_sum_with_each, x, copies)) / len(copies)
        times = {"seen before": seen, "new": new, "one read of them": offsets.nbytes / rate}
        yield Row("offsets", f"`{case.name}`", times)


def _sum_with_each(x: pg.GPUArray, many_offsets: Iterable[pg.GPUArray]) -> None:
    for offsets in many_offsets:
        pg.evaluate(x.segmented_sum(offsets))


def groups(
    libraries: Sequence[NumPy], rate: float, shrink: int, baseline: str | None
) -> dict[str, Iterator[Row]]:
    """Each group is measured as its rows are drawn. The first library is ours."""
    by_name = {library.name: library for library in libraries}
    eager = [by_name[name] for name in (results.OURS, "cupy", "torch") if name in by_name]
    like_numpy = [library for library in eager if library.name != "torch"]
    return {
        "copies": host_copies(eager, 2**30 // shrink),
        "start-up": start_up([library.name for library in like_numpy], baseline),
        "search": search(like_numpy),
        "products": matrix_products(eager, 2**33 // shrink**2),
        "offsets": new_offsets(libraries[0], rate, shrink),
        "sharing": sharing(like_numpy, by_name.get("torch")),
        "launch": bare_launch(by_name.get("cub")),
    }


def table(rows: Sequence[Row]) -> str:
    """The rows are those of one group."""
    title = TITLES[rows[0].group]
    columns = sorted(results.libraries(rows), key=lambda name: name != results.OURS)

    def cell(row: Row, column: str) -> str:
        if title.endswith("(ms)") and column in row.seconds:
            return f"{row.seconds[column] * 1e3:,.0f}"
        return report.cell(row, column)

    lines = [report.line([row.name, *(cell(row, column) for column in columns)]) for row in rows]
    return "\n".join([report.heading([title, *columns]), *lines])
