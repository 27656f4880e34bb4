"""Times pygpured beside its peers, checks every result, and prints Markdown tables."""

import argparse
import datetime
import re
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import pygpured as pg
from benchmarks import overheads, report, results
from benchmarks.measure import Bench, Settings
from benchmarks.results import BASELINE, OURS, Row
from benchmarks.suites import SUITES
from benchmarks.timing import LIBRARIES, copy_case


def installed_peers() -> list[str]:
    if pg.device() == "cpu":
        return ["built-in", "numpy"]
    names = ["built-in", "cupy", "torch", "compile", "jax"]
    if shutil.which("nvcc"):
        names += ["hand", "hand+fma", *["cub"] * bool(find_spec("cuda.cccl"))]
    return [name for name in names if find_spec(LIBRARIES[name].module_name.partition(".")[0])]


def package_folder(text: str) -> str:
    folder = Path(text).resolve()
    if not any(folder.glob("pygpured/_core*.so")):
        raise argparse.ArgumentTypeError(f"{folder} holds no built pygpured")
    return str(folder)


def matches(text: str, name: str) -> bool:
    """Names such as `2.5*x + y` are full of operators, so the text itself is tried first."""
    try:
        return text in name or bool(re.search(text, name))
    except re.error:
        return False


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suite", nargs="?", default="cases", choices=[*SUITES, "overheads"])
    add("--peers", nargs="*", choices=installed_peers(), help="default: all that suit")
    add("--baseline", type=package_folder, help="also time the build of pygpured in this folder")
    add("--groups", nargs="+", help="run only these groups of the suite")
    add(
        "--match",
        nargs="+",
        default=[""],
        help="run only cases whose name has one of these texts or regular expressions",
    )
    add("--tune", action="store_true", help="no peers, and give up on a hang sooner")
    add("--no-check", dest="checks", action="store_false", help="do not check the results")
    add("--seed", type=int, default=0, help="of the suites sweep, fused and patterns")
    add(
        "--shrink",
        type=int,
        choices=[1, 4, 16, 64, 256, 1024],
        default=64 if pg.device() == "cpu" else 1,
        help="divide large sizes by this (default: 1 on a GPU, 64 on the CPU)",
    )
    add("--patience", type=float, help="give up a call after this many seconds (60; 20 to tune)")
    add("--save", type=Path, help="add the results to this folder, for benchmarks.publish")
    add("--commit", help="to save with them (default: ask git)")
    add("--plot", help="draw the rows in this image file; needs matplotlib")
    options = parser.parse_args()
    options.patience = options.patience or (20 if options.tune else 60)
    if options.tune:
        options.peers = []
    elif options.peers is None:
        suited = SUITES[options.suite].peers if options.suite in SUITES else overheads.PEERS
        options.peers = [name for name in installed_peers() if name in (*suited, "numpy")]
    return options


def show(text: str) -> None:
    if text:
        print(f"\n{text}", flush=True)


def current_commit() -> str | None:
    command = ["git", "-C", str(Path(__file__).parent), "describe", "--always", "--dirty"]
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def start_saving(options: argparse.Namespace, rate: float) -> results.Recorder:
    device, _, compiler = pg._core._describe()
    show(f"{pg.device()} ({device}) copies at {rate / 1e9:,.0f} GB/s.")
    on_cpu = pg.device() == "cpu"
    run = results.Run(
        f"the CPU device ({device})" if on_cpu else device,
        {"numpy": np.__version__, "compiler": compiler},
        options.commit or current_commit(),
        datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds"),
        round(rate),
        options.seed if options.suite in SUITES and SUITES[options.suite].is_seeded else None,
        options.shrink,
        options.checks,
    )
    return results.Recorder(options.save, "cpu-" * on_cpu + options.suite, run)


def run_overheads(options: argparse.Namespace) -> int:
    libraries = [LIBRARIES[name]() for name in (OURS, *options.peers)]
    rate = overheads.copy_rate(libraries[0], options.shrink)
    recorder = start_saving(options, rate)
    recorder.add_versions({library.name: library.version() for library in libraries})
    for group, rows in overheads.groups(libraries, rate, options.shrink, options.baseline).items():
        if group in (options.groups or [group]) and (measured := list(rows)):
            for row in measured:
                recorder.add(row)
            show(overheads.table(measured))
    return 0


def list_columns(baseline: list[str], peers: list[str]) -> list[str]:
    ratios = [f"vs {rival}" for rival in ["best"] * bool(peers) + baseline]
    return [OURS, "launches", *baseline, *peers, "limit", "of limit", *ratios]


def run_suite(options: argparse.Namespace, bench: Bench) -> int:
    suite, started = SUITES[options.suite], time.perf_counter()
    cases = [
        case
        for case in suite.cases(options.shrink, options.seed)
        if case.group in (options.groups or [case.group])
        and any(matches(text, case.name) for text in options.match)
    ]
    if not cases:
        raise SystemExit("no case is in those groups and has a matching name")

    copy, baseline = copy_case(options.shrink), [BASELINE] * bool(options.baseline)
    work = dict.fromkeys([OURS, *baseline], (*cases, copy))
    if not suite.peers_on_low_only:
        work |= dict.fromkeys(options.peers, (*cases[:: suite.peers_every], copy))
    teams = bench.warm_up(work)
    show(f"Inputs, references and compiles took {time.perf_counter() - started:.0f} s.")
    rate = bench.copy_rate(teams)
    recorder = start_saving(options, rate)
    recorder.add_versions({team.name: team.version() for team in teams})

    columns = list_columns(baseline, [] if suite.peers_on_low_only else options.peers)
    show(report.heading([report.CASE_TITLE, *columns]))
    rows: list[Row] = []
    for row in bench.measure(cases, teams, rate):
        rows.append(row)
        recorder.add(row)
        print(report.case_line(row, columns), flush=True)

    if suite.peers_on_low_only and options.peers:
        names = [row.name for row in report.low_rows(rows, suite.low_share)]
        low = [case for case in cases if case.name in names]
        show(f"Timing the peers on the {len(low)} slow cases.")
        teams = bench.warm_up(dict.fromkeys(options.peers, low))
        recorder.add_versions({team.name: team.version() for team in teams})
        for row in bench.measure(low, teams, rate):
            rows.append(row)
            recorder.add(row)
        rows = results.overlay(rows)

    show_findings(rows, options, list_columns(baseline, options.peers))
    show(f"The run took {time.perf_counter() - started:.0f} s.")
    return int(any(OURS in row.wrong or OURS not in row.seconds for row in rows))


def show_findings(rows: list[Row], options: argparse.Namespace, columns: list[str]) -> None:
    low_share = SUITES[options.suite].low_share
    show(report.summary_table(report.summarise(rows, options.peers)))
    if low_share:
        show(report.low_count(rows, low_share))
        show(report.low_table(rows, low_share, columns))
    show(report.beside_baseline(rows))
    heavy = [row for row in rows if row.extra_bytes > 0.02 * row.bytes + 2**25]
    show("\n".join(f"`{r.name}` takes {r.extra_bytes >> 20} MiB beyond its result." for r in heavy))
    show("\n".join(f"`{row.name}` is WRONG." for row in rows if OURS in row.wrong))
    show("\n".join(f"`{row.name}` FAILED." for row in rows if OURS not in row.seconds))
    if options.plot:
        from benchmarks.plot import plot

        plot(rows, options.peers, low_share, options.plot)


def main() -> int:
    options = read_options()
    if options.suite == "overheads":
        return run_overheads(options)
    names = "suite", "shrink", "seed", "checks", "patience", "baseline"
    with Bench(Settings(**{name: getattr(options, name) for name in names})) as bench:
        return run_suite(options, bench)


if __name__ == "__main__":
    sys.exit(main())
