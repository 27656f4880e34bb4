"""Adds saved runs to benchmarks/results, and rewrites the manual's tables of speed from there.

Only a page's marked regions change. One opens with `<!-- generated: SUITE PART [GROUP ...] -->`,
where PART is a key of PARTS, and it is empty while it has no results.
"""

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import overheads, provenance, report, results
from benchmarks.results import BASELINE, OURS, Row, Run
from benchmarks.suites import SUITES

RESULTS = Path(__file__).with_name("results")
PAGES = [Path(__file__).parents[1] / name for name in ("docs/performance.md", "README.md")]
REGION = re.compile(r"(<!-- generated: ([^>]*) -->\n).*?(<!-- end -->)", re.DOTALL)
TITLES = {"jobs": "Jobs", "fused": "Untuned programs"}
MEAN_TITLES = {
    "vs cupy": "CuPy",
    "vs torch": "PyTorch",
    "vs compile": "torch.compile",
    "vs jax": "JAX",
    "vs cub": "CUB, on its cases",
    "vs best": "the best of them on each case",
    "of limit": "share of the limit",
}
CPU_SHRINK = 64


@dataclass(frozen=True)
class Saved:
    """What is saved of a suite, in the order of its cases."""

    suite: str
    runs: list[Run]
    rows: list[Row]

    @property
    def peers(self) -> list[str]:
        order = SUITES[self.suite].peers
        return sorted(results.peers(self.rows), key=lambda n: order.index(n) if n in order else 0)


def load(folder: Path, name: str, groups: Sequence[str] = ()) -> Saved:
    suite = name.removeprefix("cpu-")
    keys = [case.key for case in SUITES[suite].cases()] if suite in SUITES else []
    order = list(dict.fromkeys(group for group, _ in keys)) + keys

    def position(key: object) -> int:
        return order.index(key) if key in order else len(order)

    runs = [run for path in sorted(folder.glob(f"{name}/*.jsonl")) for run in results.read(path)]
    runs = [run for run in runs if run.group in (groups or [run.group])]
    runs.sort(key=lambda run: position(run.group))
    rows = results.overlay(row for run in runs for row in run.rows)
    rows.sort(key=lambda row: (position(row.group), position((row.group, row.name))))
    return Saved(suite, runs, rows)


def _summary(saved: Saved) -> report.Summary:
    """Means that were kept as printed stand in for those of the rows that they came from."""
    groups = list(dict.fromkeys(run.group for run in saved.runs))
    printed = {run.group: run.printed for run in saved.runs if run.printed}
    newer = {run.group for run in saved.runs if not run.printed}
    summary: report.Summary = {}

    def add_printed(label: str, cells: dict[str, str], has_newer: bool) -> None:
        summary[label + ", at 0.1.0" * has_newer] = cells

    for group in groups:
        if group in newer:
            rows = [row for row in saved.rows if row.group == group]
            summary |= report.summary_line(group, rows, saved.peers)
        if group in printed:
            label = next(iter(printed[group]))
            add_printed(label, printed[group][label], group in newer)
    if newer and {row.group for row in saved.rows} == set(groups):
        summary |= report.summary_line("all", saved.rows, saved.peers)
    if len(printed) == len(groups):
        for label, cells in list(printed[groups[0]].items())[1:]:
            add_printed(label, cells, bool(newer))
    return summary


def _summary_part(saved: Saved) -> list[str]:
    low_share = SUITES[saved.suite].low_share
    return [
        provenance.describe(saved.runs),
        report.summary_table(_summary(saved)),
        report.beside_baseline(saved.rows),
        report.low_count(saved.rows, low_share) if low_share and saved.rows else "",
    ]


def _low_part(saved: Saved) -> list[str]:
    columns = [OURS, *saved.peers, *report.RATIOS]
    return [report.low_table(saved.rows, SUITES[saved.suite].low_share, columns)]


def _cases_part(saved: Saved) -> list[str]:
    columns = [OURS, BASELINE, *saved.peers, *report.RATIOS, "launches"]
    return [report.case_table(saved.rows, columns)]


def _means_part(saved: Saved) -> list[str]:
    """The summary's line for all the cases."""
    means = next(cells for label, cells in _summary(saved).items() if label.startswith("all"))
    versions = sorted({run.versions[OURS] for run in saved.runs})
    titles = ["measured at", *(MEAN_TITLES[column] for column in means)]
    return [f"{report.heading(titles)}\n{report.line([' and '.join(versions), *means.values()])}"]


def _losses_part(saved: Saved) -> list[str]:
    return [report.losses(saved.rows)]


def _section_part(saved: Saved) -> list[str]:
    opening = [f"## {TITLES[saved.suite]}", f"`python -m benchmarks {saved.suite}`"]
    return opening + _summary_part(saved) + _losses_part(saved) + _cases_part(saved)


def _times_part(saved: Saved) -> list[str]:
    """For work that memory does not bound. With one peer, the ratio is worth a column."""
    columns = [OURS, *saved.peers, *["vs best"] * (len(saved.peers) == 1)]
    return [provenance.describe(saved.runs), report.case_table(saved.rows, columns)]


def _sizes_part(saved: Saved) -> list[str]:
    """A line for each call, with its large case and then its small one."""
    rows = {row.name: row for row in saved.rows}
    columns = {"large": [OURS, *saved.peers, "of limit"], "small": [OURS, *saved.peers]}
    titles = [size if column == OURS else column for size in columns for column in columns[size]]
    lines = [report.heading(["call (µs; ! is wrong)", *titles])]
    for call in dict.fromkeys(name.rpartition(", ")[0] for name in rows):
        cells = [
            report.cell(rows.get(f"{call}, {size}", Row("", "")), column)
            for size in columns
            for column in columns[size]
        ]
        lines.append(report.line([f"`{call}`", *cells]))
    return [provenance.describe(saved.runs), "\n".join(lines)]


def _overheads_part(saved: Saved) -> list[str]:
    return [overheads.table(saved.rows)]


PARTS: dict[str, Callable[[Saved], list[str]]] = {
    "runs": lambda saved: [provenance.describe(saved.runs)],
    "summary": _summary_part,
    "means": _means_part,
    "low": _low_part,
    "losses": _losses_part,
    "cases": _cases_part,
    "section": _section_part,
    "times": _times_part,
    "sizes": _sizes_part,
    "table": _overheads_part,
}


def regenerate(page: str, folder: Path) -> str:
    def fill(region: re.Match[str]) -> str:
        suite, part, *groups = region[2].split()
        saved = load(folder, suite, groups)
        paragraphs = filter(None, PARTS[part](saved)) if saved.runs else ()
        text = "\n\n".join(paragraphs)
        return region[1] + (f"\n{text}\n\n" if text else "") + region[3]

    return REGION.sub(fill, page)


def _objection(suite: str, runs: Sequence[Run], page: str) -> str | None:
    if f"<!-- generated: {suite} " not in page:
        return f"the page has no place for the suite {suite}"
    if not all(run.checked for run in runs):
        return "it has a run with --no-check"
    if any(run.shrink != (CPU_SHRINK if suite.startswith("cpu-") else 1) for run in runs):
        return "it has a run with --shrink"
    return None


def publish(sources: Sequence[Path], folder: Path, pages: Sequence[Path]) -> None:
    """Nothing is written unless every file is fit to publish."""
    texts = {page: page.read_text() for page in pages}
    merged: dict[Path, list[Run]] = {}
    for source in sources:
        paths = [source] if source.is_file() else sorted(source.rglob("*.jsonl"))
        if not paths:
            raise SystemExit(f"{source} holds no saved results")
        for path in paths:
            suite, runs = path.resolve().parent.name, results.read(path)
            if objection := _objection(suite, runs, "".join(texts.values())):
                raise SystemExit(f"cannot publish {path}: {objection}")
            target = folder / suite / path.name
            merged.setdefault(target, results.read(target) if target.exists() else []).extend(runs)
    for target, runs in merged.items():
        runs.sort(key=lambda run: run.started or "")
        results.write(target, results.without_superseded(runs))
    for page, text in texts.items():
        page.write_text(regenerate(text, folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.publish", description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="folders or files made by --save")
    publish(parser.parse_args().sources, RESULTS, PAGES)
