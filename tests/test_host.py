import copy
import pickle

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import DTYPES, assert_same, counting, pair, sample


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_round_trip_in_any_order_strides_and_byte_order(dtype):
    a = sample((4, 5, 6), dtype)
    unaligned = np.zeros(a.shape, [("pad", "u1"), ("value", dtype)])["value"]
    unaligned[...] = a
    for held in (
        a,
        np.asfortranarray(a),
        a.transpose(1, 0, 2),
        a[::-1, ::2],
        unaligned,
        a[0, 0, 0],
    ):
        assert_same(pg.to_gpu(held), held)
    assert_same(pg.to_gpu(a.astype(dtype.newbyteorder())), a)
    assert_same(pg.to_gpu(np.broadcast_to(a[0], a.shape)), np.broadcast_to(a[0], a.shape))


@pytest.mark.parametrize("size", [2**18 - 1, 2**18 + 1, 2**21 + 3, 40_000_001])
def test_large_copies(size):
    a = np.frombuffer(np.random.default_rng(0).bytes(size), "u1")
    assert_same(pg.to_gpu(a), a)


def test_containers():
    for held in ([[1, 2], [3, 4]], (1.5, 2), range(3), 7, True, 1j, memoryview(b"ab"), []):
        assert_same(pg.asarray(held), np.asarray(held))


def test_any_byte_of_a_bool_is_true():
    x = pg.to_gpu(np.array([0, 1, 2, 255], "u1").view(bool))
    assert x.sum() == 3


def test_host_operands_are_copied_at_the_call():
    a, scalar = np.ones(4), np.array(2.0)
    kept, result = pg.asarray(a), pg.zeros(4) + a * 1 + a + scalar
    a[:], scalar[...] = 9, 9
    assert (kept.tolist(), result.tolist()) == ([1] * 4, [4] * 4)


def test_set_takes_no_memory_and_no_launch():
    x, b = pg.empty((3, 4), "f4"), sample((3, 4), "f8")
    with counting() as growth:
        x.set(b)
    assert growth["launches"] == 0
    assert_same(x, b.astype("f4"))


def test_a_sum_acts_as_its_value():
    total = pg.to_gpu([1.25, 2.0]).sum()
    assert (float(total), int(total), complex(total), total.item()) == (3.25, 3, 3.25, 3.25)
    assert (f"{total:.1f}", f"{total}", str(total), round(total, 1)) == ("3.2", "3.25", "3.25", 3.2)
    assert total == 3.25
    assert not total < 3
    assert type(total.get()) is np.ndarray
    assert "abc"[pg.to_gpu([1, 1]).sum()] == "c"


def test_numpy_reads_an_array():
    a, x = pair((2, 3))
    np.testing.assert_array_equal(np.asarray(x.T, dtype="f8"), a.T.astype("f8"), strict=True)
    assert (x.item(4), x.item(1, 2), a[0, 0] in x, 99 in x) == (
        a.item(4),
        a.item(1, 2),
        True,
        False,
    )


@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 3), (5000,), (300, 4, 9)])
def test_printing(shape):
    a, x = pair(shape)
    assert str(x) == str(a)
    assert repr(x).startswith("GPUArray(")
    assert repr(x).endswith("dtype=float32)")


def test_printing_computes_only_what_it_shows():
    assert repr(pg.ones((10**7, 10**7), int)).count("1") == 36 + 2


def test_pickle_and_copy():
    a, x = pair((3, 4), "c8")
    for clone in (pickle.loads(pickle.dumps(x.T)), copy.copy(x.T), copy.deepcopy(x.T)):
        assert_same(clone, a.T)
    assert pickle.loads(pickle.dumps(pg.sin)) is pg.sin
