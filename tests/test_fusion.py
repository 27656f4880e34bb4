"""Folds join the graph: whole programs take few launches, and fusion changes no bit."""

import numpy as np
import pytest

import pygpured as pg
from tests import fused_programs
from tests.helpers import assert_close, assert_same, counting, finish, pair, start_python


@pytest.mark.family
@pytest.mark.parametrize("seed", range(6))
def test_random_programs_give_the_same_bits_however_they_run(seed):
    fused_programs.check_program(np.random.default_rng([0, seed]))


def test_the_memory_limit_changes_no_bit():
    command = "-m", "tests.fused_programs", "0", "6"
    outputs = {
        finish(start_python(*command, PYGPURED_MEMORY_LIMIT=limit)) for limit in (None, 16_000_000)
    }
    assert len(outputs) == 1


def softmax(m, x, axis=1):
    e = m.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def layer_norm(m, x):
    return (x - x.mean(1, keepdims=True)) / m.sqrt(x.var(1, keepdims=True) + 1e-5) * x[0] + x[1]


def logsumexp(m, x):
    top = x.max(1, keepdims=True)
    return m.log(m.exp(x - top).sum(1)) + top[:, 0]


def run_counted(program, *hosts):
    """Checks a program against NumPy in float64, and gives its launches."""
    arrays = [pg.to_gpu(host) for host in hosts]
    with counting() as growth:
        results = program(pg, *arrays)
        results = results if isinstance(results, tuple) else (results,)
        pg.evaluate(*results)
    wanted = program(np, *(host.astype("f8") for host in hosts))
    for got, exact in zip(results, wanted if isinstance(wanted, tuple) else [wanted], strict=True):
        np.testing.assert_allclose(got.get(), exact, 2e-5, 2e-5)
    return growth["launches"]


def uniform(*shape):
    return np.random.default_rng(shape).random(shape, dtype="f4")


@pytest.mark.family
@pytest.mark.parametrize("shape", [(30_000, 3), (200, 617), (5, 16_384)], ids=str)
@pytest.mark.parametrize("program", [softmax, layer_norm, logsumexp])
def test_rows_on_chip_take_one_launch(program, shape):
    assert run_counted(program, uniform(*shape)) == 1


PROGRAMS = {
    "an epilogue": (1, lambda m, x: m.sqrt(x.var(0)) / x[0] + 1),
    "siblings in one expression": (1, lambda m, x: (x * x).sum(0) / x.sum(0)),
    "siblings evaluated together": (1, lambda m, x: (x.min(), x.max(), x.mean(), x.std())),
    "long columns": (2, lambda m, x: (x - x.mean(0)) / x.std(0)),
    "softmax of long columns": (3, lambda m, x: softmax(m, x, 0)),
    "a scan and a fold": (1, lambda m, x: (m.maximum.accumulate(x, 1) - x).max(1)),
    "work after a long scan": (1, lambda m, x: m.sqrt(x.cumsum(0) + x)),
    "a fold of short folds": (1, lambda m, x: m.sqrt((x * x).sum(1)).mean()),
    "rows and their totals": (1, lambda m, x: (x / x.sum(1, keepdims=True), x.argmax(1))),
    "folds along two axes": (2, lambda m, x: x - x.mean(0) - x.mean(1, keepdims=True)),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_launches(name):
    launches, program = PROGRAMS[name]
    assert run_counted(program, uniform(70_000, 8) + 1) == launches


def test_masked_lanes_leave_a_large_mean_alone():
    x = pg.to_gpu(uniform(50, 617) + 1000)
    mean, variance = x.mean(1, keepdims=True), x.var(1, keepdims=True)
    pg.evaluate(mean)
    pg.evaluate(variance)
    assert_same(layer_norm(pg, x), ((x - mean) / pg.sqrt(variance + 1e-5) * x[0] + x[1]).get())


def test_a_total_that_is_held_is_stored_on_the_way():
    a, x = pair((300, 100))
    totals = x.sum(1, keepdims=True)
    with counting() as growth:
        x -= totals
        assert_same(totals, a.sum(1, keepdims=True))
    assert growth["launches"] == 1
    assert_same(x, a - a.sum(1, keepdims=True))


def test_reading_one_fold_of_a_large_input_computes_its_siblings():
    a, x = pair(1_200_000)
    low, high = x.min(), (x * 2).max()
    with counting() as growth:
        assert (float(low), float(high)) == (a.min(), 2 * a.max())
    assert growth["launches"] == 1


def test_a_fold_dropped_unread_is_never_computed():
    x = pair((50, 50))[1]
    pg.synchronize()
    with counting() as growth:
        x.sum(), x.cumsum(0), x.argmax(1), x.std()
        pg.synchronize()
    assert growth["launches"] == 0


def test_pairs_are_not_stored_while_their_distances_are_held():
    points, centres, weights = uniform(3000, 3), uniform(2000, 3), uniform(2000)
    p, c, w = map(pg.to_gpu, (points, centres, weights))
    exact = ((points[:, None] - centres) ** 2).sum(2)
    distances = ((p[:, None] - c) ** 2).sum(2)
    pg.stats(reset_peak=True)
    with counting() as growth:
        for _ in range(4):
            assert_same(distances.min(1), exact.min(1))
            assert_same(distances.argmin(0), exact.argmin(0))
            assert_close((pg.exp(-distances) * w).sum(1), (np.exp(-exact) * weights).sum(1))
    assert growth["launches"] == 12
    assert growth["peak_bytes_in_use"] < 100_000


def n_body(m, p):
    d = p[:, None] - p
    return (d / ((d * d).sum(2, keepdims=True) + 1) ** 1.5).sum(1)


def mean_shift(m, p):
    weights = m.exp(-((p[:, None] - p) ** 2).sum(2))
    return (weights[:, :, None] * p).sum(1) / 500


@pytest.mark.parametrize(
    ("program", "shape"),
    [
        (n_body, (500, 3)),
        (mean_shift, (500, 8)),
        (lambda m, p: ((p[:, None] - p[:90]) ** 2).sum((2, 3)).max(1), (500, 2, 2)),
        (lambda m, p: m.sin(p[:, None] - p[:90]).sum(2).max(1), (500, 64)),
    ],
)
def test_other_sums_over_pairs_take_one_launch(program, shape):
    assert run_counted(program, uniform(*shape)) == 1


def test_a_loop_of_folds_needs_few_kernels():
    a = uniform(40, 100)
    x = pg.to_gpu(a)
    with counting() as growth:
        for _ in range(60):
            x, a = softmax(pg, x * 50), softmax(np, a * 50)
        np.testing.assert_allclose(x.get(), a, 1e-3, 1e-6)
    assert growth["kernels_loaded"] <= 3
    assert growth["launches"] <= 30


def test_several_results_are_deferred_and_computed_together():
    a, x = pair(500)
    with counting() as growth:
        low, high = pg.elementwise("s = x * x\nreturn s - 1, s + 1", x=x)
        launches = pg.stats()["launches"]
        assert_same(low, a * a - 1)
        assert_same(high, a * a + 1)
    assert growth["launches"] == pg.stats()["launches"] - launches == 1


def test_a_write_to_offsets_does_not_reach_earlier_readers():
    x, offsets = pg.to_gpu(np.arange(6)), pg.to_gpu([0, 2, 6])
    sums, running = x.segmented_sum(offsets), x.segmented_cumsum(offsets)
    offsets[1] = 99
    assert_same(sums, [1, 14])
    assert_same(running, [0, 1, 2, 5, 9, 14])


def test_explain_shows_every_kernel_and_runs_none():
    x = pg.to_gpu(uniform(70_000, 8))
    result = softmax(pg, x, 0)
    with counting() as growth:
        text = pg.explain(result)
    assert growth["launches"] == growth["compiles"] == 0
    assert "// Kernel 3 of 3" in text
    assert "const f32 t0 = x0[at] - x1[at];" in text
    assert_close(result.sum(0), np.ones(8, "f4"))


@pytest.mark.parametrize("length", [32_768, 32_769, 65_536])
def test_the_longest_rows_that_one_thread_holds(length):
    run_counted(softmax, uniform(1, length))
