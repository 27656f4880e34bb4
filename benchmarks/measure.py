"""The method: check a first call against float64, then take the median of five timed loops."""

import ctypes
import os
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pygpured as pg
from benchmarks.cases import Case
from benchmarks.inputs import Values
from benchmarks.libraries import Call, NumPy

WEIGHED_GROUPS = ("sum", "cumsum", "segmented", "elementwise", "fused")
LOOPS = 5
LOOP_SECONDS = 0.01
LONGEST_LOOP = 2.0  # seconds; a slower call is timed once
CHECKED_ENTRIES = 100_003  # evenly spaced, of each result
SHORTEST_LIMIT = 3e-6


@dataclass
class Row:
    group: str
    name: str
    bytes: int
    limit: float
    seconds: dict[str, float] = field(default_factory=dict)
    wrong: list[str] = field(default_factory=list)
    extra_bytes: int = 0  # of the GPU's memory that our first call took beyond its result


def seconds_per_call(library: NumPy, call: Call) -> float:
    def loop(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count - 1):
            call()
        library.wait(call())
        return (time.perf_counter() - start) / count

    if (once := loop(1)) > LONGEST_LOOP:
        return once
    count = int(LOOP_SECONDS / once) + 1
    count = int(LOOP_SECONDS / loop(count)) + 1 if count > 1 else 1
    return statistics.median(loop(count) for _ in range(LOOPS))


def _parts(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)


def _sample(library: NumPy, result: Any) -> NDArray[Any]:
    if isinstance(result, bool):
        return np.array([result])
    flats = [part.reshape(-1) for part in _parts(result)]
    return np.concatenate(
        [library.download(flat[:: len(flat) // CHECKED_ENTRIES + 1]) for flat in flats]
    )


def _reference(case: Case) -> NDArray[Any]:
    wide = [s.make(wide=True) if isinstance(s, Values) else s.make() for s in case.inputs]
    if case.writes_input:
        wide = [host.copy() for host in wide]
    return _sample(NumPy(), case.formula(NumPy(), *wide))


def _is_right(case: Case, got: NDArray[Any], wanted: NDArray[Any]) -> bool:
    tolerance = 2e-3 if got.dtype == np.float16 else case.tolerance
    return got.shape == wanted.shape and bool(
        np.isclose(got, wanted, tolerance, tolerance * abs(wanted).mean()).mean()
        >= 1 - case.outliers
    )


def _free_bytes(trim: bool = True) -> int:
    if trim:
        pg.release_memory()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    ctypes.CDLL("libcuda.so.1").cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    return free.value


def _time_one(library: NumPy, case: Case, hosts: list[Any], wanted: NDArray[Any], row: Row) -> int:
    """Fills in the library's part of the row, and returns the bytes in its result."""
    call = library.prepare(case, hosts)
    if call is None:
        return 0
    weighs = library.name == "pygpured" and case.group in WEIGHED_GROUPS and pg.device() != "cpu"
    free = _free_bytes() if weighs else 0
    result = call()
    size = sum(int(getattr(part, "nbytes", 1)) for part in _parts(result))
    if weighs:
        row.extra_bytes = free - _free_bytes(trim=False) - size
    if not _is_right(case, _sample(library, result), wanted):
        row.wrong.append(library.name)
    row.seconds[library.name] = seconds_per_call(
        library, (lambda: float(call())) if case.to_float else call
    )
    return size


def measure(
    cases: Sequence[Case], ours: NumPy, peers: Sequence[NumPy], rate: float, peers_every: int = 1
) -> Iterator[Row]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        references = list(pool.map(_reference, cases))
    for number, (case, wanted) in enumerate(zip(cases, references, strict=True)):
        hosts = [source.make() for source in case.inputs]
        row = Row(case.group, case.name, int(sum(h.nbytes for h in hosts) * case.read_share), 0)
        row.bytes += _time_one(ours, case, hosts, wanted, row)
        row.limit = max(row.bytes / rate, SHORTEST_LIMIT)
        for peer in peers if number % peers_every == 0 else ():
            if case.peers and peer.name not in case.peers:
                continue
            try:
                _time_one(peer, case, hosts, wanted, row)
            except Exception as error:
                print(f"{peer.name} cannot do {case.name}: {error!r:.120}", file=sys.stderr)
            peer.release()
        yield row


def copy_rate(libraries: Sequence[NumPy], size: int) -> float:
    """Bytes read and written in a second, by the library that copies an array fastest."""
    host = np.ones(size // 4, "f4")
    case = Case("", "", lambda m, x: x.clone() if hasattr(x, "clone") else x.copy(), ())
    eager = [
        library for library in libraries if library.name in ("pygpured", "numpy", "cupy", "torch")
    ]
    calls = [(library, library.prepare(case, [host])) for library in eager]
    return 2 * size / min(seconds_per_call(library, call) for library, call in calls if call)
