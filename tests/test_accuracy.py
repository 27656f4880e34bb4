"""Float sums are accurate, repeatable and monotone."""

import hashlib

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import run_python, segmented_reference

SIZE = 1_200_000
OFFSETS = [0, 5, 70_001, 70_001, SIZE // 3]
SUMS = {
    "all": lambda v: v.sum(),
    "rows": lambda v: v.reshape(3, -1).sum(1),
    "columns": lambda v: v.reshape(-1, 3).sum(0),
    "wide columns": lambda v: v.reshape(-1, 600).sum(0),
    "running": lambda v: v.cumsum(),
    "running columns": lambda v: v.reshape(-1, 3).cumsum(0),
    "running wide columns": lambda v: v.reshape(-1, 600).cumsum(0),
    "segments": lambda v: (pg.segmented_sum if isinstance(v, pg.GPUArray) else segmented_reference)(
        v.reshape(-1, 3), OFFSETS
    ),
}


def random(size=SIZE):
    return np.random.default_rng(0).random(size, dtype="f4")


def error_in_eps(compute, a):
    exact = compute(a.astype("f8"))
    return np.max(abs(compute(pg.to_gpu(a)).get() - exact) / (exact + 1e-30)) / np.finfo("f4").eps


@pytest.mark.parametrize("name", SUMS)
def test_accurate(name):
    assert error_in_eps(SUMS[name], random()) <= 8
    assert error_in_eps(SUMS[name], np.full(SIZE, 0.1, "f4")) <= 64
    swamped = np.full(SIZE, 2.0**-24, "f4")  # each is lost if it is added to 1 alone
    swamped[:600] = 1
    assert error_in_eps(SUMS[name], swamped) <= 64


@pytest.mark.parametrize("name", SUMS)
def test_repeatable(name):
    x = pg.to_gpu(random())
    assert len({SUMS[name](x).get().tobytes() for _ in range(4)}) == 1


def test_the_count_of_threads_does_not_matter():
    x = pg.to_gpu(random())
    wanted = hashlib.sha256(x.cumsum().get().tobytes() + x.sum().get().tobytes()).hexdigest()
    output = run_python(f"""
        import hashlib, os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        x = pg.to_gpu(np.random.default_rng(0).random({SIZE}, dtype="f4"))
        print(hashlib.sha256(x.cumsum().get().tobytes() + x.sum().get().tobytes()).hexdigest())
    """)
    assert output.strip() == wanted


@pytest.mark.parametrize("shape", [(3_000_000,), (300_000, 3), (5000, 200)])
@pytest.mark.parametrize("exclusive", [False, True])
def test_monotone(shape, exclusive):
    a = random(shape) ** 8
    a[::3] = 0
    a[len(a) // 2 : len(a) * 5 // 8] = 0
    steps = np.diff(pg.cumsum(a, 0, exclusive=exclusive).get(), axis=0)
    assert (steps >= 0).all()
    assert (steps[(a[:-1] if exclusive else a[1:]) == 0] == 0).all()


@pytest.mark.once
def test_no_stall_at_the_end_of_the_mantissa():
    assert pg.ones(2**25, "f4").cumsum()[-1] == 2**25
    assert pg.ones((2**25, 2), "f4").sum(0).tolist() == [2**25] * 2
    assert pg.ones(5000, "f2").cumsum()[-1] == 5000
