"""Saved results: a file of JSON lines for each group of each suite.

A line with the key "run" says where the rows after it were measured. Lines are only appended
while a run lasts, so one that is cut short keeps what it had. For each case and library the last
time in the file counts, so one library or one case can be rerun without losing the rest.
"""

import dataclasses
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

OURS = "pygpured"
BASELINE = "baseline"  # another build of it


@dataclass
class Row:
    group: str
    name: str
    seconds: dict[str, float] = field(default_factory=dict)  # by library
    wrong: list[str] = field(default_factory=list)
    limit: float | None = None
    bytes: int = 0
    launches: int | None = None
    extra_bytes: int = 0  # of the GPU's memory that our first call took beyond its result
    printed: dict[str, str] = field(default_factory=dict)  # see Run.printed


@dataclass
class Run:
    device: str
    versions: dict[str, str]
    commit: str | None = None
    started: str | None = None
    copy_rate: float | None = None
    seed: int | None = None
    shrink: int = 1
    checked: bool = True
    # Of 0.1.0's runs only the tables remain. Their means and ratios came from unrounded times, so
    # they are kept as printed: here the summary's lines, and in a row its own ratios.
    printed: dict[str, dict[str, str]] = field(default_factory=dict)
    group: str = ""
    rows: list[Row] = field(default_factory=list)


def _fields(record: Run | Row, *left_out: str) -> dict[str, Any]:
    """Those that differ from their defaults."""
    blank = Run("", {}) if isinstance(record, Run) else Row("", "")
    names = [each.name for each in dataclasses.fields(record) if each.name not in left_out]
    return {n: getattr(record, n) for n in names if getattr(record, n) != getattr(blank, n)}


def _rounded(seconds: float) -> float:
    return float(f"{seconds:.7g}")


def _line(record: Run | Row) -> str:
    if isinstance(record, Run):
        fields = {"run": _fields(record, "rows")}
    else:
        fields = _fields(record, "group")
        fields["seconds"] = {name: _rounded(time) for name, time in record.seconds.items()}
        if record.limit:
            fields["limit"] = _rounded(record.limit)
    return json.dumps(fields, separators=(",", ":")) + "\n"


def path_of(folder: Path, suite: str, group: str) -> Path:
    return folder / suite / f"{'-'.join(re.findall('[a-z0-9]+', group.lower()))}.jsonl"


class Recorder:
    """Appends one run's rows to the files in a folder, if there is one, each as it comes."""

    def __init__(self, folder: Path | None, suite: str, run: Run) -> None:
        self.folder, self.suite, self.run = folder, suite, run
        self.groups: set[str] = set()  # whose files have the run's line

    def add_versions(self, versions: dict[str, str]) -> None:
        self.run.versions |= versions
        self.groups.clear()

    def add(self, row: Row) -> None:
        if self.folder is None:
            return
        path = path_of(self.folder, self.suite, row.group)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            if row.group not in self.groups:
                file.write(_line(dataclasses.replace(self.run, group=row.group)))
            file.write(_line(row))
        self.groups.add(row.group)


def read(path: Path) -> list[Run]:
    runs: list[Run] = []
    for fields in map(json.loads, path.read_text().splitlines()):
        if "run" in fields:
            runs.append(Run(**fields["run"]))
        else:
            runs[-1].rows.append(Row(runs[-1].group, **fields))
    return runs


def write(path: Path, runs: Iterable[Run]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(_line(record) for run in runs for record in (run, *run.rows)))


def libraries(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.seconds))


def peers(rows: Iterable[Row]) -> list[str]:
    return [name for name in libraries(rows) if name not in (OURS, BASELINE)]


def without_superseded(runs: Sequence[Run]) -> list[Run]:
    """Drops each time that a later line replaces, and each run that is then left with nothing."""
    kept: list[Run] = []
    replaced: set[tuple[str, str]] = set()
    for run in reversed(runs):
        rows = []
        for row in reversed(run.rows):
            seconds = {n: t for n, t in row.seconds.items() if (row.name, n) not in replaced}
            replaced.update((row.name, name) for name in seconds)
            if OURS in seconds:  # a baseline's time means something only beside ours of its run
                replaced.add((row.name, BASELINE))
            if seconds == row.seconds:
                rows.append(row)
            elif OURS in seconds:
                rows.append(dataclasses.replace(row, seconds=seconds, printed={}))
            else:
                rows.append(Row(row.group, row.name, seconds, row.wrong))
        rows = [row for row in reversed(rows) if row.seconds]
        is_only_a_summary = run.printed and not run.rows
        if rows or (is_only_a_summary and not any(peers(later.rows) for later in kept)):
            printed = run.printed if rows == run.rows else {}
            kept.insert(0, dataclasses.replace(run, rows=rows, printed=printed))
    return kept


def overlay(rows: Iterable[Row]) -> list[Row]:
    """One row for each case, with the last time of each library."""
    merged: dict[tuple[str, str], Row] = {}
    for row in rows:
        old = merged.setdefault((row.group, row.name), row)
        if old is not row:
            wrong = [name for name in old.wrong if name not in row.seconds]
            wrong += [name for name in row.wrong if name in row.seconds]
            merged[row.group, row.name] = dataclasses.replace(
                row if OURS in row.seconds else old,
                seconds=old.seconds | row.seconds,
                wrong=wrong,
                printed={},
            )
    return list(merged.values())
