"""Deferred work gives the values of eager work, in few launches and bounded memory."""

import numpy as np
import pytest

import pygpured as pg
from tests import random_programs
from tests.helpers import assert_same, counting, pair, run_python


@pytest.mark.parametrize("seed", range(4))
def test_random_programs(seed):
    random_programs.main(seed, 150)


@pytest.mark.parametrize(
    "consume",
    [
        lambda v, _: v,
        lambda v, _: v.sum(),
        lambda v, _: v.T[::2].sum(1),
        lambda v, _: v.cumsum(1),
        lambda v, offsets: v.segmented_sum(offsets, axis=1),
    ],
)
def test_an_expression_fuses_into_its_consumer(consume):
    x, w, offsets = pair((40, 617))[1], pair(617)[1], pg.to_gpu([0, 9, 617])
    wanted = consume(pg.to_gpu(((x - 1) ** 2 * w).get()), offsets).get()
    with counting() as growth:
        result = consume((x - 1) ** 2 * w, offsets)
        pg.evaluate(result)
    assert (growth["launches"], growth["bytes_in_use"]) == (1, result.nbytes)
    assert_same(result, wanted)


def test_views_of_deferred_arrays():
    (a, x), (b, y) = pair((6, 1)), pair(8)
    for view in (
        lambda v: v.ravel()[3:20],
        lambda v: v.reshape(8, 6)[1:, ::2],
        lambda v: v.reshape(2, 3, 2, 4)[::-1, 1:, :, ::-2],
        lambda v: v.ravel()[::7],
    ):
        assert_same(view(x * y + 1) * 2, view(a * b + 1) * 2)


def test_a_result_dropped_unread_is_never_computed():
    x = pair(100)[1]
    pg.synchronize()
    with counting() as growth:
        pg.sin(x)
        kept = pg.cos(x)
        pg.synchronize()
    assert (growth["launches"], growth["bytes_in_use"]) == (1, kept.nbytes)


def test_a_write_does_not_reach_earlier_readers():
    for write in (lambda v: v.fill(9), lambda v: v[2:].fill(9), lambda v: v.set(np.ones(8))):
        a, x = pair(8)
        reader = (x + 1) * 2
        write(x)
        assert_same(reader, (a + 1) * 2)


def test_an_output_may_overlap_an_input():
    a = np.arange(90_000).reshape(300, 300)
    x = pg.to_gpu(a)
    for array in (a, x):
        array += array.T
        array[1:] -= array[:-1]
        array[::-1] = array
    assert_same(x, a)


@pytest.mark.parametrize("update", [lambda x, y: x.__iadd__(y), lambda x, y: x.__isub__(x * y)])
def test_an_update_in_place_is_one_launch(update):
    (a, x), (b, y) = pair(1000), pair(1000, seed=1)
    with counting() as growth:
        update(x, y)
    assert (growth["launches"], growth["bytes_in_use"]) == (1, 0)
    assert_same(x, update(a, b))


@pytest.mark.parametrize("sums", [False, True])
def test_a_loop_costs_the_same_on_every_turn(sums):
    a, x = pair(64, "i4")
    with counting() as growth:
        for turn in range(3000):
            x, a = ((v * 3 + turn) % 1001 - v // 2 + 1 for v in (x, a))
            if sums:
                pg.evaluate(x.sum())
        assert_same(x, a)
    assert growth["kernels_loaded"] <= 20
    assert growth["launches"] <= (6000 if sums else 600)
    assert growth["bytes_in_use"] <= 2 * a.nbytes


@pytest.mark.once
def test_a_million_deferred_additions():
    x = pg.zeros(2, "i8")
    for _ in range(1_000_000):
        x = x + 1
    assert x.tolist() == [1_000_000] * 2


def test_more_inputs_than_a_kernel_takes():
    hosts, arrays = zip(*(pair(50, seed=seed) for seed in range(40)), strict=True)
    assert_same(sum(arrays), sum(hosts))


def test_costly_work_under_a_broadcast_is_done_once():
    x = pair(512)[1]
    with counting() as growth:
        pg.evaluate((pg.sin(x)[:, None] * x).sum())
    assert growth["launches"] == 2


def test_memory_stays_within_the_limit():
    run_python(
        """
        ones = pg.to_gpu(np.ones(600_000, bool))
        assert ones.sum() == 600_000
        del ones
        pg.empty(500_000, "u1"), None
        pg.empty(750_000, "u1"), None

        total = pg.zeros(25_000)
        for _ in range(30):
            total = total + pg.to_gpu(np.ones(25_000))
        assert total.sum() == 750_000

        big = total[:, None] + total[:6]
        with pytest.raises(MemoryError, match="1200000 bytes.*limit is 1000000"):
            big.get()
        assert big.sum() == 150_000 * 60
        assert pg.stats()["peak_bytes_in_use"] <= 1_000_000
        """,
        PYGPURED_MEMORY_LIMIT=1_000_000,
    )


def test_fresh_inputs_do_not_pile_up():
    chunk, total = np.ones(2**20, "f4"), 0
    before = pg.stats()["bytes_in_use"]
    for _ in range(14):
        total = total + pg.to_gpu(chunk)
        assert pg.stats()["bytes_in_use"] - before <= 5 * chunk.nbytes
    assert_same(total, chunk * 14)


@pytest.mark.parametrize(
    "code", ["x[:, None] * x + 1", "abs(m.T + m) * 2 + m", "(m[1:, 1:] * 2 + 1).T - 3", "m[k] * 2"]
)
def test_work_on_top_of_broadcasts_and_views_is_one_launch(code):
    hosts = {"x": np.arange(90.0), "m": np.arange(8100.0).reshape(90, 90), "k": np.array([3, 1])}
    arrays = {name: pg.to_gpu(host) for name, host in hosts.items()}
    eval(code, arrays)
    with counting() as growth:
        assert_same(eval(code, arrays), eval(code, hosts))
    assert growth["launches"] == 1
