"""Times pygpured beside its peers, checks every result, and prints Markdown tables."""

import argparse
import dataclasses
import json
import shutil
import sys
from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pygpured as pg
from benchmarks import overheads, report
from benchmarks.cases import headline_cases
from benchmarks.functions import function_cases, ufunc_cases
from benchmarks.libraries import CuPy, Jax, NumPy, Pygpured, Torch, TorchCompile
from benchmarks.loops import loop_cases
from benchmarks.measure import copy_rate, measure
from benchmarks.native import ByHand, ByHandWithFma, Cub
from benchmarks.programs import program_cases
from benchmarks.sweep import sweep_cases

SUITES = {
    "cases": headline_cases,
    "functions": function_cases,
    "ufuncs": ufunc_cases,
    "programs": program_cases,
    "loops": loop_cases,
}
SUITED_PEERS = {
    "functions": ("cupy", "torch"),
    "ufuncs": ("cupy", "torch"),
    "programs": ("cupy",),
    "loops": ("hand", "hand+fma"),
    "overheads": ("cupy", "torch", "cub"),
}
SWEEP_PEERS_EVERY = 19


def installed_peers() -> dict[str, type[NumPy]]:
    if pg.device() == "cpu":
        return {"numpy": NumPy}
    peers: list[type[NumPy]] = [CuPy, Torch, TorchCompile, Jax]
    peers += [Cub, ByHand, ByHandWithFma] if shutil.which("nvcc") else []
    return {peer.name: peer for peer in peers if find_spec(peer.module_name.partition(".")[0])}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "suite", nargs="?", default="cases", choices=[*SUITES, "sweep", "overheads"]
    )
    parser.add_argument(
        "--peers", nargs="*", choices=list(installed_peers()), help="default: all that suit"
    )
    parser.add_argument("--match", default="", help="run only cases whose name has this text")
    parser.add_argument("--seed", type=int, default=0, help="of the sweep")
    parser.add_argument(
        "--shrink",
        type=int,
        choices=[1, 4, 16, 64, 256, 1024],
        default=64 if pg.device() == "cpu" else 1,
        help="divide large sizes by this (default: 1 on a GPU, 64 on the CPU)",
    )
    parser.add_argument("--json", type=Path, help="also write the rows here")
    parser.add_argument("--plot", help="draw the rows in this image file; needs matplotlib")
    return parser.parse_args()


def show(lines: Iterable[str]) -> None:
    for text in lines:
        print(text, flush=True)
    print()


def show_overheads(ours: NumPy, peers: list[NumPy], rate: float, shrink: int) -> None:
    eager = [ours, *(peer for peer in peers if peer.name in ("cupy", "torch"))]
    show(overheads.host_copies(eager, 2**30 // shrink))
    show(overheads.start_up([each.name for each in eager if each.name != "torch"]))
    ragged = [case for case in headline_cases(shrink) if case.group == "segmented"]
    show(overheads.new_offsets(ours, ragged, rate))
    for peer in peers:
        if isinstance(peer, Cub):
            show(overheads.bare_launch(peer))
    if len(eager) == 3:
        show(overheads.sharing(*eager, has_dask=bool(find_spec("dask"))))


def main() -> int:
    options = read_options()
    names = options.peers
    if names is None:
        suited = SUITED_PEERS.get(options.suite, ("cupy", "torch", "compile", "jax", "cub"))
        names = [name for name in installed_peers() if name in (*suited, "numpy")]
    ours, peers = Pygpured(), [installed_peers()[name]() for name in names]
    rate = copy_rate([ours, *peers], 2**30 // options.shrink)
    show([f"{pg.device()} ({pg._core._describe()[0]}) copies at {rate / 1e9:,.0f} GB/s."])
    if options.suite == "overheads":
        show_overheads(ours, peers, rate, options.shrink)
        return 0

    sweeps = options.suite == "sweep"
    drawn = SUITES.get(options.suite, partial(sweep_cases, options.seed))(options.shrink)
    cases, rows = [case for case in drawn if options.match in case.name], []
    if not cases:
        raise SystemExit(f"no case has {options.match!r} in its name")
    print(report.case_heading(names))
    for row in measure(cases, ours, peers, rate, SWEEP_PEERS_EVERY if sweeps else 1):
        rows.append(row)
        print(report.case_line(row, names), flush=True)
    show(["", report.summary(rows, names)])
    if heavy := [row for row in rows if row.extra_bytes > 0.02 * row.bytes + 2**25]:
        show(f"`{row.name}` takes {row.extra_bytes >> 20} MiB beyond its result." for row in heavy)
    if sweeps:
        slow = [report.case_line(row, names) for row in report.slow_rows(rows)]
        show(
            [
                f"Over 64 MiB and under 60% of the limit: {len(slow)}\n",
                report.case_heading(names),
                *slow,
            ]
        )
    if options.json:
        options.json.write_text(json.dumps([dataclasses.asdict(row) for row in rows], indent=1))
    if options.plot:
        from benchmarks.plot import plot

        plot(rows, names, options.plot)
    return int(any(ours.name in row.wrong for row in rows))


if __name__ == "__main__":
    sys.exit(main())
