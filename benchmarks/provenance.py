"""The sentences that say which of a table's figures come from one run."""

from collections.abc import Sequence

from benchmarks import results
from benchmarks.results import OURS, Run


def _conditions(parts: Sequence[Run]) -> str:
    """The parts are one run's, from the files of several groups."""
    first = parts[0]
    versions = {name: text for part in parts for name, text in part.versions.items() if text}
    text = f"at pygpured {versions.pop(OURS)}"
    text += f" (commit {first.commit})" if first.commit else ""
    text += f" on {first.device}"
    text += f" with seed {first.seed}" if first.seed is not None else ""
    text += f", at a copy rate of {first.copy_rate / 1e9:,.0f} GB/s" if first.copy_rate else ""
    others = ", ".join(f"{name} {version}" for name, version in versions.items())
    return f"{text} ({others})" if others else text


def _extent(group: str, timed: set[str], names: Sequence[str]) -> str:
    """The group, or those of its cases that were timed, whichever is shorter to say."""
    inside = [f"`{name.strip('`')}`" for name in names if name in timed]
    outside = [f"`{name.strip('`')}`" for name in names if name not in timed]
    if not outside:
        return group
    if len(inside) <= len(outside):
        return f"{group} (only {', '.join(inside)})"
    return f"{group} (but for {', '.join(outside)})"


def _figures(parts: Sequence[Run], runs: Sequence[Run]) -> str:
    """Which libraries' times, of which cases, are still those of one run."""
    extents: dict[str, list[str]] = {}
    for group in dict.fromkeys(part.group for part in parts):
        own = [row for part in parts if part.group == group for row in part.rows]
        every = [row for run in runs if run.group == group for row in run.rows]
        if not own:
            extents.setdefault("the means", []).append(group)
        for library in results.libraries(own):
            timed = {row.name for row in own if library in row.seconds}
            names = [row.name for row in every if library in row.seconds]
            extents.setdefault(library, []).append(_extent(group, timed, names))
    all_groups = list(dict.fromkeys(run.group for run in runs))
    libraries: dict[str, list[str]] = {}
    for library, groups in extents.items():
        where = "every group" if groups == all_groups else "; ".join(groups)
        libraries.setdefault(where, []).append(library)
    return ". Also ".join(f"{', '.join(names)} in {where}" for where, names in libraries.items())


def describe(runs: Sequence[Run]) -> str:
    parts_by_run: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        parts_by_run.setdefault((run.started or "", run.device), []).append(run)
    whole_runs = [parts_by_run[key] for key in sorted(parts_by_run, reverse=True)]
    if len(whole_runs) == 1:
        return f"These figures were measured in one run, {_conditions(whole_runs[0])}."
    items = [f"- One run, {_conditions(parts)}: {_figures(parts, runs)}." for parts in whole_runs]
    opening = "These figures come from several runs, and a ratio across two runs is less certain."
    return "\n".join([opening, "", *items])
