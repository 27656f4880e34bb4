"""A run has two phases, so that it is quick and its times are still undisturbed.

First every core works: each library's processes share out its cases, make the inputs and compile,
while threads here compute the references. Then one process at a time checks and times a case that
it compiled, and the others sleep.
"""

import os
import statistics
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

import pygpured as pg
from benchmarks import check
from benchmarks.cases import Case
from benchmarks.inputs import Generator, Source, Values
from benchmarks.results import BASELINE, OURS, Row
from benchmarks.timing import LIBRARIES, FirstCall, Task, copy_case
from benchmarks.worker import Worker, WorkerError, WorkerLost

SHORTEST_LIMIT = 3e-6
ROUNDS_BESIDE_BASELINE = 3
CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Settings:
    suite: str
    shrink: int
    seed: int
    checks: bool
    patience: float  # seconds for one step of one case
    baseline: str | None  # the folder that holds its package


def _warn(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Team:
    """One library's processes. A task stays with the process that compiled it."""

    def __init__(self, name: str, settings: Settings, cases: Sequence[Case], cores: int) -> None:
        self.name = name
        self.library = LIBRARIES[OURS if name == BASELINE else name]
        self.keys = {case.key for case in cases if self.library.can_run(case)}
        self.waiting = deque(task for case in cases for task in self.tasks(case))
        self.owners: dict[Task, Worker] = {}
        self.lost: dict[Task, str] = {}
        build = settings.baseline if name == BASELINE else None
        arguments = self.library.name, settings.suite, settings.shrink, settings.seed
        count = min(self.library.processes, cores, (len(self.waiting) + 1) // 2)
        self.workers = [
            Worker(build, (*arguments, settings.checks), settings.patience) for _ in range(count)
        ]

    def tasks(self, case: Case) -> list[Task]:
        count = len(case.spellings(self.library.name)) if case.key in self.keys else 0
        return [(case.key, spelling) for spelling in range(count)]

    def warm_up(self, worker: Worker) -> None:
        """A task that raises here is tried again later, when it has the device's memory alone."""
        while not worker.cannot_start:
            try:
                task = self.waiting.popleft()
            except IndexError:
                return
            self.owners[task] = worker
            try:
                worker.ask("warm_up", task)
            except WorkerLost as error:
                self.lost[task] = str(error)
                _warn(f"{self.name} lost a process in the first call of {task[0][1]}: {error}")
            except WorkerError:
                pass
            worker.end_task()

    def owner(self, task: Task) -> Worker:
        if task in self.lost or task not in self.owners:
            raise WorkerLost(self.lost.get(task, "its process did not start"))
        return self.owners[task]

    def version(self) -> str:
        return next((worker.version for worker in self.workers if worker.version), "")


def _input_bytes(source: Source) -> int:
    if isinstance(source, Values):
        return source.size * np.dtype(source.dtype).itemsize
    return 0 if isinstance(source, Generator) else source.make().nbytes


def _reference(case: Case) -> check.Sample | None:
    try:
        return check.reference(case)
    except Exception as error:  # every library then counts as wrong
        _warn(f"no reference for {case.name}: {error!r}")
        return None


class Bench:
    """Measures cases on some libraries. Leaving its `with` block ends their processes."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.teams: list[Team] = []
        self.references: dict[tuple[str, str], check.Sample | None] = {}
        self.input_bytes: dict[tuple[str, str], int] = {}

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *exception: object) -> None:
        workers = [worker for team in self.teams for worker in team.workers]
        with ThreadPoolExecutor(len(workers) + 1) as pool:
            list(pool.map(Worker.stop, workers))

    def _study(self, case: Case) -> None:
        if self.settings.checks:
            self.references[case.key] = _reference(case)
        self.input_bytes[case.key] = sum(map(_input_bytes, case.inputs))

    def warm_up(self, cases_by_library: dict[str, list[Case]]) -> list[Team]:
        cores = len(CORES) if len(cases_by_library) == 1 else (len(CORES) + 1) // 2
        teams = [Team(name, self.settings, some, cores) for name, some in cases_by_library.items()]
        self.teams += teams
        cases = {case.key: case for some in cases_by_library.values() for case in some}
        pairs = [(team, worker) for team in teams for worker in team.workers]
        new = [c for c in cases.values() if c.key not in self.input_bytes and c.group != "copy"]
        with ThreadPoolExecutor(len(pairs) + 1) as waits, ThreadPoolExecutor(len(CORES)) as pool:
            warming = [waits.submit(team.warm_up, worker) for team, worker in pairs]
            list(pool.map(self._study, new))
            for future in warming:
                future.result()
        return teams

    def copy_rate(self, teams: Sequence[Team]) -> float:
        """Bytes read and written in a second, by the library that copies an array fastest."""
        case = copy_case(self.settings.shrink)
        row = Row(case.group, case.name)
        self._time(case, teams, row)
        if not row.seconds:
            raise SystemExit("no library could copy an array, so there is no limit to compare with")
        return 2 * _input_bytes(case.inputs[0]) / min(row.seconds.values())

    def _record(self, case: Case, name: str, first: FirstCall, seconds: float, row: Row) -> None:
        """Keeps the library's fastest spelling, and a right one over any wrong one."""
        error = None
        if case.key in self.references:
            error = check.find_error(case, first.sample, self.references[case.key])
        if error and name == OURS:
            _warn(f"{name} is wrong on {case.name}: {error}")
        is_wrong = error is not None
        if name in row.seconds and (name in row.wrong, row.seconds[name]) <= (is_wrong, seconds):
            return
        row.seconds[name] = seconds
        row.wrong = [other for other in row.wrong if other != name] + [name] * is_wrong
        if name == OURS:
            moved = case.reads * self.input_bytes.get(case.key, 0) + first.result_bytes
            row.bytes = int(case.turns * moved)
            row.launches, row.extra_bytes = first.launches, first.extra_bytes

    def _time_together(self, case: Case, entries: list[tuple[Team, Task]], row: Row) -> None:
        """Two builds take turns on one core, so that drift and the core affect both alike."""
        rounds = ROUNDS_BESIDE_BASELINE if len(entries) > 1 else 1
        core = CORES[-1] if len(entries) > 1 and pg.device() != "cpu" else None
        firsts: dict[Team, FirstCall] = {}
        times: dict[Team, list[float]] = {team: [] for team, _ in entries}
        for team, task in entries * rounds:
            if team not in times:
                continue
            try:
                if team not in firsts:
                    firsts[team] = team.owner(task).ask("begin", task)
                times[team].append(team.owner(task).ask("time", core))
            except WorkerError as error:
                _warn(f"{team.name} cannot do {case.name}: {error}")
                del times[team]
        for team, task in entries:
            if task in team.owners:
                team.owners[task].end_task()
            if team in times:
                self._record(case, team.name, firsts[team], statistics.median(times[team]), row)

    def _time(self, case: Case, teams: Sequence[Team], row: Row) -> None:
        entries = [(team, task) for team in teams for task in team.tasks(case)]
        builds = [entry for entry in entries if entry[0].name in (OURS, BASELINE)]
        self._time_together(case, builds, row)
        for entry in entries:
            if entry not in builds:
                self._time_together(case, [entry], row)

    def measure(self, cases: Sequence[Case], teams: Sequence[Team], rate: float) -> Iterator[Row]:
        for case in cases:
            row = Row(case.group, case.name)
            self._time(case, teams, row)
            if case.has_limit and OURS in row.seconds:
                row.limit = max(row.bytes / rate, SHORTEST_LIMIT)
            yield row
