"""Draws the sweep: every case's share of the limit, with the peers where they ran."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from benchmarks.measure import Row
from benchmarks.report import LOW_SHARE, OURS, share


def plot(rows: Sequence[Row], peers: Sequence[str], path: str) -> None:
    groups = list(dict.fromkeys(row.group for row in rows))
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    panels = figure.subplots(2, (len(groups) + 1) // 2, sharey=True, squeeze=False).ravel()
    for group, panel in zip(groups, panels, strict=False):
        members = [row for row in rows if row.group == group]
        if group != "sizes":
            members.sort(key=share)
        for name, marker in zip((OURS, *peers), ".x+12_", strict=False):
            places = [k for k, row in enumerate(members) if name in row.seconds]
            panel.plot(places, [100 * share(members[k], name) for k in places], marker, label=name)
        panel.axhline(100 * LOW_SHARE, color="grey", linewidth=0.5)
        order = "1 to 2^30 elements" if group == "sizes" else "slowest first"
        panel.set(title=group, xlabel=f"{len(members)} cases, {order}", xticks=[], ylim=(0, 120))
    figure.supylabel("speed, in % of the limit")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=6)
    figure.savefig(path, dpi=90)
