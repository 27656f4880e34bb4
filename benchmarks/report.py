"""Markdown tables of measured rows."""

import re
from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from benchmarks.results import BASELINE, OURS, Row

LARGE_BYTES = 64 * 2**20
CASE_TITLE = "case (µs a call; ! is wrong)"
RATIOS = ("limit", "of limit", "vs best")


def line(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(cells: Sequence[str]) -> str:
    return f"{line(cells)}\n{line(['---'] + ['--:'] * (len(cells) - 1))}"


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.{1 if seconds < 1e-4 else 0}f}"


def share(row: Row, name: str = OURS) -> float | None:
    return row.limit / row.seconds[name] if row.limit and name in row.seconds else None


def speedup(row: Row, rival: str) -> float | None:
    """Our speed over that of a library, or of the "best" peer."""
    peers = [name for name in row.seconds if name not in (OURS, BASELINE)]
    rivals = peers if rival == "best" else [rival]
    times = [row.seconds[name] for name in rivals if name in row.seconds]
    return min(times) / row.seconds[OURS] if times and OURS in row.seconds else None


def mean_cell(rows: Iterable[Row], column: str) -> str:
    """The geometric mean of "of limit" or "vs <library>", over the rows that have it."""
    is_share = column == "of limit"
    ratios = [share(row) if is_share else speedup(row, column.removeprefix("vs ")) for row in rows]
    known = [ratio for ratio in ratios if ratio]
    if not known:
        return "-"
    return f"{geometric_mean(known):.0%}" if is_share else f"{geometric_mean(known):.2f}x"


def cell(row: Row, column: str) -> str:
    """A column is a library's name, one of RATIOS, "vs <library>" or "launches"."""
    if column in row.printed:
        return row.printed[column]
    if column in row.seconds:
        return microseconds(row.seconds[column]) + "!" * (column in row.wrong)
    if column == "limit" and row.limit:
        return microseconds(row.limit)
    if column == "launches" and row.launches is not None:
        return str(row.launches)
    return mean_cell([row], column) if column.startswith(("vs ", "of ")) else "-"


def case_line(row: Row, columns: Sequence[str]) -> str:
    return line([f"`{row.name}`", *(cell(row, column) for column in columns)])


def case_table(rows: Sequence[Row], columns: Sequence[str]) -> str:
    """Columns with nothing in them are left out."""
    columns = [column for column in columns if any(cell(row, column) != "-" for row in rows)]
    return "\n".join([heading([CASE_TITLE, *columns]), *(case_line(row, columns) for row in rows)])


Summary = dict[str, dict[str, str]]  # cells by the label of a line, and then by column


def summary_line(group: str, rows: Sequence[Row], peers: Sequence[str]) -> Summary:
    columns = [*(f"vs {peer}" for peer in peers), *["vs best"] * (len(peers) > 1), "of limit"]
    return {f"{group} ({len(rows)})": {column: mean_cell(rows, column) for column in columns}}


def summarise(rows: Sequence[Row], peers: Sequence[str]) -> Summary:
    summary: Summary = {}
    for group in dict.fromkeys(row.group for row in rows):
        summary |= summary_line(group, [row for row in rows if row.group == group], peers)
    return summary | summary_line("all", rows, peers)


def summary_table(summary: Summary) -> str:
    filled = (column for cells in summary.values() for column in cells if cells[column] != "-")
    known = set(filled)
    columns = [
        c for c in dict.fromkeys(c for cells in summary.values() for c in cells) if c in known
    ]
    columns.sort(key=lambda column: (column == "of limit", column == "vs best"))
    lines = [
        line([label, *(cells.get(column, "-") for column in columns)])
        for label, cells in summary.items()
    ]
    return "\n".join([heading(["group", *columns]), *lines])


def beside_baseline(rows: Sequence[Row]) -> str:
    """A sentence on our time over the baseline's, or nothing if no case has both."""
    ratios = {row.name: 1 / ratio for row in rows if (ratio := speedup(row, BASELINE))}
    if not ratios:
        return ""
    worst = max(ratios, key=ratios.__getitem__)
    return (
        f"On the {len(ratios)} cases timed beside the baseline in one run, pygpured takes "
        f"{geometric_mean(ratios.values()):.3f} of the baseline's time on average, and at worst "
        f"{ratios[worst]:.3f} (`{worst}`)."
    )


def losses(rows: Sequence[Row]) -> str:
    """A sentence on the cases where a peer is clearly faster, worst first."""
    ratios = {row.name: ratio for row in rows if (ratio := speedup(row, "best"))}
    if not ratios:
        return ""
    lost = sorted((name for name in ratios if ratios[name] < 1 / 1.05), key=ratios.__getitem__)
    if not lost:
        return "No peer is over 5% faster on any case."
    return f"A peer is over 5% faster on {', '.join(f'`{name}`' for name in lost)}."


def _keeps_up_with_float32(row: Row, rows: Sequence[Row]) -> bool:
    """Items under four bytes may instead match float32's elements per second."""
    twin = re.sub(r"\b(bool|u?int8|u?int16|float16)\b", "float32", row.name)
    times = [other.seconds.get(OURS, 0) for other in rows if other.name == twin != row.name]
    return bool(times) and row.seconds[OURS] <= min(times)


def low_rows(rows: Sequence[Row], low_share: float) -> list[Row]:
    """The large cases under a share of the limit, slowest first."""
    low = [row for row in rows if row.bytes > LARGE_BYTES and (share(row) or 1) < low_share]
    return sorted((row for row in low if not _keeps_up_with_float32(row, rows)), key=share)


def low_count(rows: Sequence[Row], low_share: float) -> str:
    count = len(low_rows(rows, low_share))
    return f"Cases over 64 MiB and under {low_share:.0%} of the limit: {count} of {len(rows)}."


def low_table(rows: Sequence[Row], low_share: float, columns: Sequence[str]) -> str:
    low = low_rows(rows, low_share)
    return case_table(low, columns) if low else ""
