"""Launches every family of kernels in each of its variants, and checks the results.

compute-sanitizer --tool racecheck python -m tests.families
"""

import sys

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import pygpured as pg
from tests.helpers import assert_same, pair, ragged_cumsum, segmented_reference

LOOP = """
    for k in range(2):
        j = -1 - j
    return j, t[-1 - j] + t[0]
"""
COUNT = """
    w, k = np.zeros(1200), 0
    while k < 3:
        k += rng.integers(1, 99)
    w[k] = x
    np.add.at(t, i % 7, w[k])
"""


def segments(v, offsets):
    return (pg.segmented_sum if isinstance(v, pg.GPUArray) else segmented_reference)(v, offsets)


def running(v, offsets):
    return (pg.segmented_cumsum if isinstance(v, pg.GPUArray) else ragged_cumsum)(v, offsets)


def centred(v, axis):
    return v - v.sum(axis, keepdims=True)


def less_segments(v, offsets):
    if isinstance(v, pg.GPUArray):
        return v - v.sum(offsets=offsets, keepdims=True)
    return v - segmented_reference(v, offsets).repeat(np.diff(offsets))


def assigned(target, indices, values):
    target[indices] = values
    return target


@pg.vectorize(associative=True, identity=0)
def latest(held, new):
    return new if new else held


def last_nonzero(rows):
    return rows[len(rows) - 1 - (rows[::-1] != 0).argmax(0), np.arange(rows.shape[1])]


def counted(v):
    """By way of a workspace, a loop that polls, draws, and a table that is added into."""
    if not isinstance(v, pg.GPUArray):
        return np.bincount(np.arange(len(v)) % 7, v)
    table = pg.zeros(7)
    pg.elementwise(COUNT, x=v, i=pg.arange(len(v)), t=table, rng=pg.random.default_rng(0))
    return table


CASES = {
    "map": lambda v: v[:-1] * 2 + 1,
    "broadcast": lambda v: v.reshape(-1, 3) - v[:3],
    "transpose": lambda v: v.reshape(300, -1) + v.reshape(-1, 300).T,
    "sum": lambda v: v[:-1].sum(),
    "short rows": lambda v: v.reshape(-1, 12).sum(1),
    "narrow columns": lambda v: v.reshape(-1, 3).sum(0),
    "wide columns": lambda v: v.reshape(-1, 300).sum(0),
    "rows on chip": lambda v: centred(v.reshape(-1, 1500), 1),
    "columns on chip": lambda v: centred(v.reshape(100, -1), 0).cumsum(0),
    "a row on several blocks": lambda v: centred(v, 0),
    "small rows": lambda v: centred(v[:2000].reshape(-1, 100), 1).cumsum(1),
    "a small row on several blocks": lambda v: centred(v[:20_000], 0) + v[:20_000].cumsum(),
    "pairs": lambda v: (v[:900].reshape(-1, 1, 3) * v[:600].reshape(-1, 3)).sum(2).sum(1),
    "scan": lambda v: v[:-1].cumsum(),
    "scan of rows": lambda v: v.reshape(-1, 75).cumsum(1),
    "scan of columns": lambda v: v.reshape(-1, 150).cumsum(0),
    "short scan": lambda v: v.reshape(4, -1).cumsum(0),
    "segments": lambda v: segments(v, np.r_[1:5000:3, 5000, 5000, len(v) - 1]),
    "segments on chip": lambda v: less_segments(v, np.r_[0 : len(v) : 50, len(v)]),
    "spread": lambda v: less_segments(v, [0, 7, 7, 30_000, len(v)]),
    "segments of rows": lambda v: segments(v.reshape(-1, 3), np.r_[1:900:3, len(v) // 3]),
    "extremes": lambda v: v.reshape(-1, 300).argmax(0) + v.argmin(),
    "running maximum": lambda v: np.maximum.accumulate(v[:-1]),
    "ragged scan": lambda v: running(v, np.r_[1:5000:3, 5000, 5000, len(v) - 1]),
    "select and gather": lambda v: v[v.real > 1],
    "search": lambda v: np.searchsorted(np.flatnonzero(v), v.real.astype(int)),
    "statements": lambda v: (
        pg.elementwise(LOOP, t=v, j=pg.arange(len(v)))[1]
        if isinstance(v, pg.GPUArray)
        else v[::-1] + v[0]
    ),
    "recurrence": lambda v: (
        pg.linear_recurrence(1, v[:-1])
        if isinstance(v, pg.GPUArray)
        else v[:-1].cumsum(dtype=v.dtype)
    ),
    "custom fold": lambda v: (
        latest.reduce(v.reshape(-1, 300))
        if isinstance(v, pg.GPUArray)
        else last_nonzero(v.reshape(-1, 300))
    ),
    "each": lambda v: counted(v[:3000].real),
    "sort on chip": lambda v: np.argsort(v.real.reshape(-1, 600), kind="stable"),
    "bitonic sort": lambda v: np.sort(v.real.reshape(-1, 30)),
    "bitonic teams": lambda v: np.sort(v.real.reshape(-1, 600)),
    "radix sort": lambda v: np.argsort(v.real[:20_000], kind="stable"),
    "ranks": lambda v: np.quantile(v.real.reshape(-1, 600), 0.3, 1, method="lower"),
    "long ranks": lambda v: np.quantile(v.real.reshape(-1, 20_000), 0.3, 1, method="lower"),
    "sieve": lambda v: np.quantile(v.real, 0.3, method="lower"),
    "windows": lambda v: sliding_window_view(v.reshape(-1, 30), 40, 0).sum(-1),
    "long windows": lambda v: sliding_window_view(v[:30_000], 9000).sum(-1),
    "scatter to few": lambda v: np.bincount(abs(v.real).astype(int), v.real),
    "sums by page": lambda v: np.bincount(abs(v.real).astype(int) ** 8, v.real.astype(float)),
    "skewed scatter": lambda v: np.bincount(abs(v.real).astype(int) ** 8),
    "scatter to many": lambda v: assigned(v.copy(), np.arange(len(v)) * 7 % 50_000, v),
}


def main(dtypes, check):
    for dtype in dtypes:
        a, x = pair(120_000, dtype)
        for compute in CASES.values():
            result = compute(x)
            pg.evaluate(result)
            if check:
                assert_same(result, compute(a))
    print(pg.stats()["compiles"], "kernels compiled")


if __name__ == "__main__":
    main(sys.argv[1:] or ["f4", "i1", "c16"], check=True)
