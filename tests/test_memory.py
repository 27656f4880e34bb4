"""Deferred work keeps no more alive than it must, and small calls take little memory."""

import contextlib

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting, pair, run_python

MIB = 2**20


@contextlib.contextmanager
def peak_below(limit):
    """The block may take this many bytes beyond what arrays hold before it."""
    pg.synchronize()
    pg.stats(reset_peak=True)
    with counting() as growth:
        yield
    assert growth["peak_bytes_in_use"] < limit


def _add_in_place(u, v):
    u += 0.5 * v
    return u


@pytest.mark.parametrize("update", [_add_in_place, lambda u, v: u + 0.5 * v])
@pytest.mark.parametrize("keep", [lambda u: u[5], lambda u: u.max()])
def test_a_time_loop_that_keeps_small_results(update, keep):
    (a, u), (b, v), trace, wanted = pair(MIB // 4), pair(MIB // 4, seed=1), [], []
    with peak_below(6 * MIB):
        for _ in range(40):
            u, a = update(u, v), update(a, b)
            trace.append(keep(u))
            wanted.append(keep(a))
        assert [float(kept) for kept in trace] == wanted


@pytest.mark.parametrize("finish", [id, lambda _: pg.synchronize()])
def test_the_last_elements_of_many_scans(finish):
    a, u = pair(8000, "i8")
    with peak_below(3 * MIB):
        lasts = [u.cumsum()[-1] for _ in range(300)]
        finish(lasts)
        assert {int(last) for last in lasts} == {a.sum()}


def test_a_small_result_lets_go_of_a_dead_input():
    chunk = np.ones(MIB // 2, "f4")
    with peak_below(3 * chunk.nbytes):
        totals = [pg.to_gpu(chunk).sum() for _ in range(20)]
        assert sum(totals) == 10 * MIB


def test_an_update_in_place_takes_no_memory():
    a, x = pair(MIB // 4)
    with peak_below(1000):
        total = x.sum()
        x += 1
        x -= x.max()
    assert total == a.sum()
    assert_same(x, a - a.max())


@pytest.mark.parametrize("touch", [repr, lambda d: [d[k, k].get() for k in range(5)]])
def test_a_large_broadcast_is_not_stored_for_a_write_or_a_glance(touch):
    a = np.linspace(0, 1, 2000, dtype="f4")
    x = pg.to_gpu(a)
    with peak_below(MIB):
        d = pg.sin(x[:, None] - x)
        touch(d)
        x[0] = 1
        np.testing.assert_allclose(d[:, 0].get(), np.sin(a), 1e-6)


def test_a_long_loop_is_not_run_again_and_again():
    steps = "n = 0\nfor k in range(1000):\n    if x * k < 500:\n        n += 1\nreturn n"
    a = np.linspace(0, 1, 60)
    grid = pg.to_gpu(a)[:, None] * pg.to_gpu(a)
    inside = pg.elementwise(steps, x=grid) == 1000
    for _ in range(3):
        assert inside.sum() == (np.outer(a, a) * 999 < 500).sum()
    assert "not deferred" in pg.explain(inside)


def test_what_fits_twice_over_line_by_line_fits_deferred():
    run_python(
        """
        x = pg.to_gpu(np.ones(100_000, "f4"))
        total = x * 0
        for k in range(20):  # line by line, five arrays are alive at most
            total = total + (x * k).cumsum()[::-1]
        assert total[-1] == 190
        del total
        lasts = [pg.to_gpu(np.full(100_000, k, "f4")).cumsum()[-1] for k in range(30)]
        assert [float(last) for last in lasts] == [100_000 * k for k in range(30)]
        """,
        PYGPURED_MEMORY_LIMIT=4_000_000,
    )


@pytest.mark.parametrize(
    ("dtype", "code"),
    [
        ("u1", "x[[1, 5]] = [7, 8]"),
        ("u1", "x[[1, 5, 1]] = [7, 8, 9]"),
        ("u1", "x[::-3][i] += m.asarray([1, 2, 3], 'u1')"),
        ("u1", "x.reshape(-1, 2)[i] = [[1], [2], [3]]"),
        ("f4", "x.reshape(-1, 1000).T[i, i] = [1, 2, 3]"),
        ("f2", "np.add.at(x, i, np.array([1, 2, 3], 'f2'))"),
        ("c8", "np.subtract.at(x, i, 1j)"),
        ("u1", "np.maximum.at(x, i, [200, -1, 9])"),
        ("f4", "x[:3] = np.take(x.reshape(-1, 1000).T, i * 1001)"),
        ("f4", "x[:3] = np.take_along_axis(x.reshape(-1, 1000)[:, 1:], -i, None)"),
    ],
)
def test_a_call_that_touches_a_few_elements_takes_little_memory(dtype, code):
    a, x = pair(2_000_000, dtype)
    exec(code, {"np": np, "m": np, "x": a, "i": np.array([1, 5, 1])})
    with peak_below(50_000):
        exec(code, {"np": np, "m": pg, "x": x, "i": pg.to_gpu([1, 5, 1])})
    assert_same(x, a)


@pytest.mark.parametrize("count", [700, 5000])
def test_scattered_writes_take_memory_in_proportion_to_their_indices(count):
    """The indices repeat, and many that differ have the same low bits."""
    rng = np.random.default_rng(count)
    a, x = pair(2**22, "f4")
    host = rng.integers(0, 32, count) << 17 | rng.integers(0, 30, count)
    values, index = np.arange(count, dtype="f4"), pg.to_gpu(host)
    with peak_below(150 * count):
        x[index] = values
        pg.add.at(x, index + 1, values)
    a[host] = values
    np.add.at(a, host + 1, values)
    assert_same(x, a)
