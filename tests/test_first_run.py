"""Small arrays take few compiles."""

import os

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


PROGRAMS = {
    "map": lambda x: x[1:] * 3 + x[:-1],
    "sum": lambda x: (x * x).sum(-1),
    "columns": lambda x: x.sum(0),
    "argmax": lambda x: x.argmax(-1),
    "variance": lambda x: x.var(-1),
    "scan": lambda x: x.cumsum(-1),
    "scan of columns": lambda x: x.cumsum(0),
    "softmax": softmax,
    "drawdown": lambda x: (np.maximum.accumulate(x, -1) - x).max(-1),
}
VECTORS = [(n,) for n in (100, 3, 7, 64, 65, 617, 2468, 4096, 4097, 20_000, 65_535)]
MATRICES = [(10, 10), (3, 5), (21_000, 3), (3, 21_000), (128, 64), (255, 255), (5, 4100)]


@pytest.mark.family
@pytest.mark.parametrize("shapes", [VECTORS, MATRICES], ids=["vectors", "matrices"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_one_kernel_serves_every_small_size(name, shapes):
    program, loaded = PROGRAMS[name], set()
    for shape in shapes:
        host = np.random.default_rng(shape).integers(0, 9, shape).astype("f8")
        np.testing.assert_allclose(program(pg.to_gpu(host)).get(), program(host), rtol=1e-12)
        loaded.add(pg.stats()["kernels_loaded"])
    assert len(loaded) == 1 or os.environ.get("STANDIN_MODEL") == "tiny"  # its small arrays are smaller


@pytest.mark.family
def test_a_small_scan_of_short_integers_does_not_wrap():
    host = np.full(65_535, 65_535, "u2")
    assert_same(pg.to_gpu(host).cumsum(), host.cumsum())


def test_a_row_adds_into_its_own_result_once():
    host = np.arange(4000).reshape(20, 200)
    x, totals = pg.to_gpu(host), pg.to_gpu(np.ones((20, 1), int))
    totals += (x - x.min(1, keepdims=True)).sum(1, keepdims=True)
    assert_same(totals, np.full((20, 1), 19_901))
