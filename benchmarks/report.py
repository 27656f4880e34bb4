"""Markdown tables of measured rows."""

import re
from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from benchmarks.measure import Row

OURS = "pygpured"
LARGE_BYTES = 64 * 2**20
LOW_SHARE = 0.6


def line(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(cells: Sequence[str]) -> str:
    return f"{line(cells)}\n{line(['---'] + ['--:'] * (len(cells) - 1))}"


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.{1 if seconds < 1e-4 else 0}f}"


def share(row: Row, name: str = OURS) -> float:
    return row.limit / row.seconds[name]


def speedup(row: Row, peers: Sequence[str]) -> float | None:
    times = [row.seconds[peer] for peer in peers if peer in row.seconds]
    return min(times) / row.seconds[OURS] if times else None


def _ratio(ratios: Iterable[float | None]) -> str:
    known = [ratio for ratio in ratios if ratio]
    return f"{geometric_mean(known):.2f}x" if known else "-"


def case_heading(peers: Sequence[str]) -> str:
    return heading(["case (µs a call; ! is wrong)", OURS, *peers, "limit", "of limit", "vs best"])


def case_line(row: Row, peers: Sequence[str]) -> str:
    times = [
        microseconds(row.seconds[name]) + "!" * (name in row.wrong) if name in row.seconds else "-"
        for name in (OURS, *peers)
    ]
    name = f"`{row.name}`"
    return line(
        [name, *times, microseconds(row.limit), f"{share(row):.0%}", _ratio([speedup(row, peers)])]
    )


def summary(rows: Sequence[Row], peers: Sequence[str]) -> str:
    """Geometric means of our speed over each peer's, on the cases that the peer ran."""
    groups = {row.group: [other for other in rows if other.group == row.group] for row in rows}
    lines = [heading(["group", *(f"vs {peer}" for peer in peers), "vs best", "of limit"])]
    for group, members in {**groups, "all": rows}.items():
        rivals = [*([peer] for peer in peers), peers]
        ratios = [_ratio(speedup(row, some) for row in members) for some in rivals]
        lines.append(
            line(
                [f"{group} ({len(members)})", *ratios, f"{geometric_mean(map(share, members)):.0%}"]
            )
        )
    return "\n".join(lines)


def _keeps_up_with_float32(row: Row, rows: Sequence[Row]) -> bool:
    """Items under four bytes may instead match float32's elements per second."""
    twin = re.sub(r"\b(bool|u?int8|u?int16|float16)\b", "float32", row.name)
    times = [other.seconds[OURS] for other in rows if other.name == twin != row.name]
    return bool(times) and row.seconds[OURS] <= min(times)


def slow_rows(rows: Sequence[Row]) -> list[Row]:
    slow = [row for row in rows if row.bytes > LARGE_BYTES and share(row) < LOW_SHARE]
    return sorted((row for row in slow if not _keeps_up_with_float32(row, rows)), key=share)
