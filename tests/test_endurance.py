"""Long runs: resources stay flat, and bits stay the same."""

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import run_python, script, start_python

pytestmark = [pytest.mark.once, pytest.mark.long]

FLOAT_FAMILIES = {
    "map": lambda x, k, ends: pg.sin(x) * x,
    "transpose": lambda x, k, ends: x.reshape(1000, -1) + x.reshape(-1, 1000).T,
    "sum": lambda x, k, ends: x.sum(),
    "column variance": lambda x, k, ends: x.reshape(-1, 5).var(0),
    "scan": lambda x, k, ends: x.cumsum(),
    "column scan": lambda x, k, ends: x.reshape(-1, 125).cumsum(0),
    "short scan": lambda x, k, ends: x.reshape(4, -1).cumsum(0),
    "segments": lambda x, k, ends: x.segmented_sum(ends),
    "ragged scan": lambda x, k, ends: x.segmented_cumsum(ends),
    "scatter to few": lambda x, k, ends: pg.bincount(k % 16, x, 16),
    "scatter to many": lambda x, k, ends: pg.bincount(k, x),
}


def test_a_million_mixed_operations_leave_everything_flat():
    run_python("""
        import os
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        data, marks = pg.to_gpu(np.arange(999.0)), []
        for turn in range(100_000):  # ten operations each
            x = data[: 3 + turn % 997] * turn
            x += 1
            running = x.elementwise("return x * s", s=turn).cumsum()
            x[1:] = running[:-1]
            pg.evaluate(x[[0, 2]].segmented_sum([0, turn % 3]), x.sum())
            if turn in (19_999, 99_999):
                del x, running
                pg.synchronize()
                marks.append({**pg.stats(), "resident": resident()})
        early, late = marks
        assert late["resident"] - early["resident"] < 2**21, marks
        assert late["bytes_in_use"] == early["bytes_in_use"], marks
        assert late["kernels_loaded"] == early["kernels_loaded"] <= 40, marks
        assert late["launches"] <= 5.001 * early["launches"], marks
    """)


@pytest.fixture(scope="module")
def _load():
    """Another process keeps the GPU busy."""
    code = "x = pg.ones(10**7) * 2\nprint(x.sum(), flush=True)\nwhile True: x.cumsum().sum().get()"
    process = start_python(*script(code))
    assert process.stdout.readline() == "20000000.0\n"
    yield
    assert process.poll() is None
    process.kill()
    process.communicate()


def count_differences(name):
    rng = np.random.default_rng(0)
    x, k = (
        pg.to_gpu(rng.normal(size=2_000_000).astype("f4")),
        pg.to_gpu(rng.integers(0, 9999, 2_000_000)),
    )
    ends = pg.to_gpu(np.r_[0:500_000:7, 2_000_000])
    first, differences = FLOAT_FAMILIES[name](x, k, ends).ravel().view("u4"), pg.zeros((), int)
    for _ in range(1000):
        differences += (FLOAT_FAMILIES[name](x, k, ends).ravel().view("u4") != first).sum()
    return differences


@pytest.mark.gpu
@pytest.mark.parametrize("name", FLOAT_FAMILIES)
def test_a_thousand_runs_give_the_same_bits(name):
    assert count_differences(name) == 0


@pytest.mark.gpu
@pytest.mark.usefixtures("_load")
def test_the_same_bits_under_load():
    assert [count_differences(name) for name in FLOAT_FAMILIES] == [0] * len(FLOAT_FAMILIES)
