"""Draws the sweep: every case's share of the limit, with the peers where they ran."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from benchmarks.report import share
from benchmarks.results import OURS, Row


def plot(rows: Sequence[Row], peers: Sequence[str], low_share: float | None, path: str) -> None:
    rows = [row for row in rows if share(row)]
    groups = list(dict.fromkeys(row.group for row in rows))
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    panels = figure.subplots(2, (len(groups) + 1) // 2, sharey=True, squeeze=False).ravel()
    for group, panel in zip(groups, panels, strict=False):
        members = [row for row in rows if row.group == group]
        if group != "sizes":
            members.sort(key=share)
        for name, marker in zip((OURS, *peers), ".x+12_", strict=False):
            ran = [k for k, row in enumerate(members) if name in row.seconds]
            panel.plot(ran, [100 * share(members[k], name) for k in ran], marker, label=name)
        if low_share:
            panel.axhline(100 * low_share, color="grey", linewidth=0.5)
        order = "1 to 2^30 elements" if group == "sizes" else "slowest first"
        panel.set(title=group, xlabel=f"{len(members)} cases, {order}", xticks=[], ylim=(0, 120))
    figure.supylabel("speed, in % of the limit")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=6)
    figure.savefig(path, dpi=90)
