"""What is not a kernel: copies to and from the host, start-up, launches, and new offsets."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

import pygpured as pg
from benchmarks.cases import Case
from benchmarks.libraries import NumPy
from benchmarks.measure import seconds_per_call
from benchmarks.native import Cub
from benchmarks.report import heading, line, microseconds

FIRST_RESULTS = """
import numpy, {0} as library
x = library.asarray(numpy.ones((4, 617), "f4"))
x.sum().get(), x.cumsum(1).get(), (2 * x + x * x).sum(1).get()
"""
IMPORT = "import numpy, time; t = time.perf_counter(); import {0}; print(time.perf_counter() - t)"


def host_copies(libraries: Sequence[NumPy], largest: int) -> Iterator[str]:
    yield heading(["copy (µs)", *(library.name for library in libraries)])
    for size in (2**power for power in (10, 14, 18, 20, 22, 26, 30) if 2**power <= largest):
        host = np.ones(size // 4, "f4")
        calls = {
            "up": [partial(each.upload, host) for each in libraries],
            "down": [partial(each.download, each.upload(host)) for each in libraries],
        }
        for way, chosen in calls.items():
            times = map(seconds_per_call, libraries, chosen)
            yield line([f"{size // 1024:,} KiB {way}", *map(microseconds, times)])


def _start_up(module: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        folders = dict.fromkeys(("PYGPURED_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH"), cache)

        def run(code: str) -> tuple[bytes, float]:
            start, command = time.perf_counter(), [sys.executable, "-c", code.format(module)]
            return subprocess.check_output(
                command, env=os.environ | folders
            ), time.perf_counter() - start

        cold, *warm = (run(FIRST_RESULTS)[1] for _ in range(4))
        return [
            statistics.median(float(run(IMPORT)[0]) for _ in range(3)),
            cold,
            statistics.median(warm),
        ]


def start_up(modules: Sequence[str]) -> Iterator[str]:
    compileall.compile_dir(pg.__path__[0], quiet=2)  # as pip does, which a checkout may not
    yield heading(["new process (ms)", *modules])
    steps = ["import, beyond NumPy's", "first results, empty cache", "first results, warm cache"]
    for step, *times in zip(steps, *map(_start_up, modules), strict=True):
        yield line([step, *(f"{seconds * 1e3:,.0f}" for seconds in times)])


def bare_launch(cub: Cub) -> Iterator[str]:
    seconds = seconds_per_call(cub, partial(cub.library.launch_nothing, 1000)) / 1000
    yield f"A bare launch from C++ takes {microseconds(seconds)} µs."


def sharing(ours: NumPy, cupy: NumPy, torch: NumPy, has_dask: bool) -> Iterator[str]:
    yield heading(["other libraries (µs)", ours.name, cupy.name])
    for size in 2**8, 2**26:
        tensor = torch.upload(np.ones(size, "f4"))
        times = [
            seconds_per_call(each, partial(each.module.from_dlpack, tensor))
            for each in (ours, cupy)
        ]
        yield line([f"`from_dlpack` of a {size // 256:,} KiB tensor", *map(microseconds, times)])
    if has_dask:
        import dask.array as da

        host, times = np.ones(2**22, "f4"), []
        for each in ours, cupy:
            chunks = [da.from_array(each.upload(host), -1, name=False) for _ in range(64)]
            total = da.concatenate(chunks).sum()
            assert float(total.compute()) == 2**28
            times.append(seconds_per_call(each, total.compute))
        yield line(["Dask sum of 64 chunks of 16 MiB", *map(microseconds, times)])


def new_offsets(ours: NumPy, cases: Sequence[Case], rate: float) -> Iterator[str]:
    """Two views of one buffer are different offsets, and only a few are remembered."""
    yield heading(["offsets (µs)", "seen before", "new", "one read of them"])
    for case in cases:
        x, offsets = (pg.to_gpu(source.make()) for source in case.inputs)
        copies = pg.empty((8, len(offsets)), offsets.dtype)
        copies[...] = offsets
        seen = seconds_per_call(ours, partial(x.segmented_sum, offsets))
        new = seconds_per_call(ours, partial(_sum_with_each, x, copies)) / len(copies)
        yield line([f"`{case.name}`", *map(microseconds, (seen, new, offsets.nbytes / rate))])


def _sum_with_each(x: pg.GPUArray, many_offsets: pg.GPUArray) -> None:
    for offsets in many_offsets:
        x.segmented_sum(offsets)
