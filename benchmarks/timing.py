"""Times one library's calls, in the process that has loaded it."""

import ctypes
import os
import statistics
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

import pygpured as pg
from benchmarks import check
from benchmarks.cases import Case, floats
from benchmarks.libraries import BuiltIn, Call, CuPy, Jax, NumPy, Pygpured, Torch, TorchCompile
from benchmarks.native import NATIVE_PEERS
from benchmarks.suites import SUITES

LIBRARIES: dict[str, type[NumPy]] = {
    library.name: library
    for library in (Pygpured, BuiltIn, NumPy, CuPy, Torch, TorchCompile, Jax, *NATIVE_PEERS)
}
LOOPS = 5
LOOP_SECONDS = 0.01
LONGEST_LOOPED = 0.02  # seconds; a slower call gets the better of two timings
LONGEST_REPEATED = 0.5  # and one slower than this is timed once

Task = tuple[tuple[str, str], int]  # a case's key, and the number of a spelling


def seconds_per_call(library: NumPy, call: Call) -> float:
    """The median of several loops, each of which ends with one wait for the device."""

    def loop(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count - 1):
            call()
        library.wait(call())
        return (time.perf_counter() - start) / count

    once = loop(1)
    if once < LONGEST_REPEATED:
        once = min(once, loop(1))
    if once > LONGEST_LOOPED:
        return once
    count = int(LOOP_SECONDS / once) + 1
    count = int(LOOP_SECONDS / loop(count)) + 1 if count > 1 else 1
    return statistics.median(loop(count) for _ in range(LOOPS))


def copy_case(shrink: int) -> Case:
    """It measures the copy rate, on which every limit rests."""

    def copy(m: Any, x: Any) -> Any:
        return x.clone() if isinstance(m, Torch) else x.copy()

    return Case("copy", "copy", copy, floats(2**28 // shrink), peers=("numpy", "cupy", "torch"))


def _free_bytes() -> int:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    ctypes.CDLL("libcuda.so.1").cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    return free.value


def _count_bytes(arrays: Any) -> int:
    return sum(int(getattr(array, "nbytes", 1)) for array in arrays)


@dataclass
class FirstCall:
    sample: check.Sample | None
    result_bytes: int
    extra_bytes: int = 0  # of the GPU's memory that pygpured took beyond its result
    launches: int | None = None  # of pygpured's second call


class Timer:
    """A worker's side of the run. It holds the inputs of one task at a time."""

    def __init__(self, library: str, suite: str, shrink: int, seed: int, checks: bool) -> None:
        self.library = LIBRARIES[library]()
        self.cases = {c.key: c for c in [*SUITES[suite].cases(shrink, seed), copy_case(shrink)]}
        self.checks = checks
        self.call: Call | None = None

    def version(self) -> str:
        return self.library.version()

    def _prepare(self, task: Task) -> tuple[Case, Call]:
        case = self.cases[task[0]]
        return case, self.library.prepare(case, case.spellings(self.library.name)[task[1]])

    def _sample(self, case: Case, result: Any) -> check.Sample | None:
        self.library.wait(result)
        return check.sample(case, self.library, result) if self.checks else None

    def warm_up(self, task: Task) -> None:
        """Makes the inputs and compiles, while other processes do the same."""
        case, call = self._prepare(task)
        if self.library.compiles:
            self._sample(case, call())

    def begin(self, task: Task) -> FirstCall:
        case, call = self._prepare(task)
        self.call = (lambda: float(call())) if case.to_float else call
        is_ours = isinstance(self.library, Pygpured)
        weighs = is_ours and pg.device() != "cpu"
        if weighs:
            self.library.wait(None)
            self.library.release()
        free = _free_bytes() if weighs else 0
        result = call()
        size = _count_bytes(check.parts(result))
        extra = free - _free_bytes() - size if weighs else 0
        first = FirstCall(self._sample(case, result), size, max(extra, 0))
        if is_ours:
            before = pg.stats()["launches"]
            self.library.wait(self.call())
            first.launches = pg.stats()["launches"] - before
        return first

    def time(self, core: int | None) -> float:
        """Given a core, the calls are made from that one."""
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, cores if core is None else {core})
        try:
            return seconds_per_call(self.library, self.call)
        finally:
            os.sched_setaffinity(0, cores)

    def end(self) -> None:
        self.call = None
        self.library.release()

    def probe(self) -> None:
        """Raises if a failure has left the device unusable in this process."""
        self.library.download(self.library.upload(np.ones(1, "f4")))
