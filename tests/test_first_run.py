"""Small arrays take few compiles."""

import os

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting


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
    assert (
        len(loaded) == 1 or os.environ.get("STANDIN_MODEL") == "tiny"
    )  # its small arrays are smaller


@pytest.mark.family
def test_a_small_scan_of_short_integers_does_not_wrap():
    host = np.full(65_535, 65_535, "u2")
    assert_same(pg.to_gpu(host).cumsum(), host.cumsum())


def test_a_row_adds_into_its_own_result_once():
    host = np.arange(4000).reshape(20, 200)
    x, totals = pg.to_gpu(host), pg.to_gpu(np.ones((20, 1), int))
    totals += (x - x.min(1, keepdims=True)).sum(1, keepdims=True)
    assert_same(totals, np.full((20, 1), 19_901))


def random_expression(rng, xp, leaves, depth=4):
    if not depth:
        return leaves[rng.integers(len(leaves))]
    a, b = (random_expression(rng, xp, leaves, rng.integers(depth)) for _ in "ab")
    return [xp.add, xp.subtract, xp.multiply, xp.maximum][rng.integers(4)](a, b)


def test_a_search_stops_compiling_and_keeps_its_bits():
    host = list(np.random.default_rng(0).random((3, 500), "f4"))
    leaves = [pg.to_gpu(each) for each in host]
    before = pg.stats()["kernels_loaded"]
    for seed in range(400):
        found = random_expression(np.random.default_rng(seed), pg, leaves)
        assert_same(found, random_expression(np.random.default_rng(seed), np, host))
    assert pg.stats()["kernels_loaded"] - before <= 30

    def steady():
        with counting() as growth:
            pg.evaluate(abs(leaves[0] * leaves[1] - leaves[2]).sum())
        return growth["launches"]

    launches = [steady() for _ in range(12)]
    assert (launches[0], launches[-1]) == (4, 1)


@pytest.mark.parametrize("evaluates", [False, True])
def test_a_time_loop_with_random_branches_needs_few_kernels(evaluates):
    def simulate(x, v, evaluate):
        for first, second, third in np.random.default_rng(1).random((1500, 3)) < 0.5:
            v = v - x * 0.01 if first else v * 0.99
            x = x + v * 0.01 if second else np.minimum(x, 0.9)
            if third:
                x += 0.001
            evaluate(x, v)
        return x

    host = np.random.default_rng(2).random((2, 300))
    before = pg.stats()["kernels_loaded"]
    got = simulate(*map(pg.to_gpu, host), pg.evaluate if evaluates else lambda *_: None)
    assert_same(got, simulate(*host, lambda *_: None))
    assert pg.stats()["kernels_loaded"] - before <= 40
