"""What a new process waits for, with an empty cache of kernels and with a warm one."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import pygpured as pg
from benchmarks.results import BASELINE, OURS, Row

GROUP = "start-up"
IMPORT = "import numpy, time; t = time.perf_counter(); import {0}; print(time.perf_counter() - t)"
STAGES = {
    "Python and NumPy alone": "import numpy",
    "an upload, which starts the driver": "import numpy, {0}; {0}.asarray(numpy.ones(4))",
}
FIRST_RESULTS = """
import numpy, {0} as library
x = library.asarray(numpy.ones((4, 617), "f4"))
x.sum().get(), x.cumsum(1).get(), (2 * x + x * x).sum(1).get()
"""
EXAMPLES = """
import contextlib, io, runpy, sys, time, pygpured
pygpured.device()
start = time.perf_counter()
with contextlib.redirect_stdout(io.StringIO()):
    for path in sys.argv[1:]:
        runpy.run_path(path, run_name="__main__")
print(time.perf_counter() - start)
"""


def _run(code: str, cache: str, *arguments: str, folder: str | None = None) -> tuple[bytes, float]:
    """The output of a new process, and its time. It imports first from its working folder."""
    caches = dict.fromkeys(("PYGPURED_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH"), cache)
    command, start = [sys.executable, "-c", code, *arguments], time.perf_counter()
    output = subprocess.check_output(command, env=os.environ | caches, cwd=folder)
    return output, time.perf_counter() - start


def _first_results(module: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        times = {name: _run(code.format(module), cache)[1] for name, code in STAGES.items()}
        cold, *warm = (_run(FIRST_RESULTS.format(module), cache)[1] for _ in range(4))
        imports = [float(_run(IMPORT.format(module), cache)[0]) for _ in range(3)]
    return times | {
        "import, beyond NumPy's": statistics.median(imports),
        "first results, empty cache": cold,
        "first results, warm cache": statistics.median(warm),
    }


def _examples(folder: str, paths: Sequence[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        return {
            f"the baseline's examples, {state} cache": float(
                _run(EXAMPLES, cache, *paths, folder=folder)[0]
            )
            for state in ("empty", "warm")
        }


def _rows(times: dict[str, dict[str, float]]) -> Iterator[Row]:
    for name in times[OURS]:
        yield Row(GROUP, name, {library: own[name] for library, own in times.items()})


def start_up(modules: Sequence[str], baseline: str | None) -> Iterator[Row]:
    compileall.compile_dir(pg.__path__[0], quiet=2)  # as pip does, which a checkout may not
    yield from _rows({module: _first_results(module) for module in modules})
    if baseline:
        found = sorted(Path(baseline, "examples").glob("*.py"))
        paths = [str(path) for path in found if path.stem != "larger_than_memory"]
        folders = {OURS: str(Path(pg.__path__[0]).parent), BASELINE: baseline}
        yield from _rows({name: _examples(folder, paths) for name, folder in folders.items()})
