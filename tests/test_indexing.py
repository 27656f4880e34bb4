"""Integer arrays and masks as subscripts, and writes through them."""

import math

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting, pair, run_both, sample

ARRAYS = {"x": sample((5, 6, 7)), "k": sample((3, 4), "i1", 1), "u": np.array([4, 0, 4], "u8")}
SUBSCRIPTS = [
    *(
        "k",
        "u",
        "[]",
        "[[1], [-2]]",
        "range(2)",
        ":, k",
        "..., k",
        "::-2, u, 1:",
        "k, k",
        "k, :, k",
    ),
    *("1, :, k", ":, 1, k", "None, k, None, 2", "k, ..., k", ":, k, ..., 0", "u[:, None], k, k[0]"),
    *(
        "x > 0",
        "x[..., 0] > 0",
        ":, x[0] > 0",
        "x[:, 0, 0] > 9",
        "u, [True, False] * 3",
        "True",
        "False, 1",
    ),
    *("u[0], k", "(1, 2), 3"),
]


@pytest.mark.once
@pytest.mark.parametrize("subscript", SUBSCRIPTS)
def test_reads_and_writes(subscript):
    new = f"m.arange(x[{subscript}].size, dtype='f4').reshape(x[{subscript}].shape)"
    run_both(f"old = x[{subscript}]; x[{subscript}] = {new}; old, x", **ARRAYS)


@pytest.mark.once
@pytest.mark.parametrize(
    "code",
    [
        *("x[k] = 9", "x[x > 1] = 9", "x[u] = x[0]", "x[[1, 0, 2]] = x[:3]", "x[u] += 1"),
        *(
            "x.T[::-1][k, 1:] = [1, 2, 3, 4, 5]",
            "u[u % 3] = u[::-1]; x = u",
            "x = (x * 2)[k][u % 3]",
        ),
        *("np.add.at(x, (k, k), 2)", "np.subtract.at(x, u, x[0])", "np.add.at(x, 1, x[2])"),
        *("np.minimum.at(x, (slice(None), k), 1)", "np.multiply.at(k, (u % 3, 0), 3); x = k"),
        "k = abs(k).astype('u1'); np.add.at(k, [0, 0], m.asarray([1, 2, 3, 4])); x = k",
        "np.maximum.at(k, (0, [1, 1]), m.asarray([-256, 2])); x = k",
    ],
)
def test_statements(code):
    run_both(f"{code}; x", **ARRAYS)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("size", [7, 3_000, 100_000])
def test_repeated_indices(dtype, size):
    (a, x), terms = pair(size, dtype), sample(12_000, dtype, 1)
    indices = np.random.default_rng(2).integers(-size, size, len(terms)) // 2
    for operation in (np.add, np.minimum)[: 1 + (dtype != "c8")]:
        operation.at(a, indices, terms)
        operation.at(x, indices, terms)
        assert_same(x, a)
    a[indices] = x[indices] = terms
    assert_same(x, a)


@pytest.mark.once
@pytest.mark.parametrize("subscript", ["k % 500, k // 500", "k % 500, 3", ":2, k % 500"])
def test_the_last_of_many_assignments_wins(subscript):
    k = np.random.default_rng(0).integers(0, 250_000, 2**18)
    run_both(f"x.T[::-1][{subscript}] = m.arange(len(k)); x", x=sample((500, 500)), k=k)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_float_sums_are_accurate_in_each_bin_and_in_any_order(dtype):
    rng = np.random.default_rng(0)
    keys, info = rng.integers(0, 9, 30_000), np.finfo(dtype)
    scales = np.geomspace(info.smallest_subnormal * 64, info.max / 2**20, 9)
    terms = (
        rng.normal(size=len(keys)) * 10.0 ** rng.integers(-9, 1, len(keys)) * scales[keys]
    ).astype(dtype)
    totals = pg.zeros(9, dtype)
    pg.add.at(totals, keys, terms)
    np.testing.assert_allclose(
        totals, [math.fsum(terms[keys == k]) for k in range(9)], 2 * info.eps
    )
    order = rng.permutation(len(keys))
    assert_same(pg.bincount(keys[order], terms[order]), pg.bincount(keys, terms).get())


def test_float_sums_of_special_values():
    keys, terms = (
        [0, 0, 1, 1, 2, 2, 3, 3, 5],
        [1, np.inf, -np.inf, 2, np.inf, -np.inf, np.nan, 1, 0],
    )
    got = pg.bincount(keys, terms).get()
    np.testing.assert_array_equal(got, [np.inf, -np.inf, np.nan, np.nan, 0, 0])
    assert not np.signbit(got[4:]).any()


@pytest.mark.once
@pytest.mark.parametrize("size", [4097, 100_003])
@pytest.mark.parametrize("side", ["left", "right"])
def test_many_searches_of_a_large_table(size, side):
    rng = np.random.default_rng(0)
    table = np.sort(np.r_[rng.integers(0, size // 5, size - 3), [np.nan] * 3])
    values = np.r_[rng.integers(-2, size // 5 + 2, 2**18), np.nan]
    assert_same(pg.searchsorted(table, values, side), np.searchsorted(table, values, side))


@pytest.mark.once
@pytest.mark.parametrize("size", [1000, 2**18])
def test_histogram_at_its_edges(size):
    values = np.r_[np.arange(size) % 130 / 100 - 0.1, np.nan, np.inf].astype("f4")
    run_both("np.histogram(x, 10, (0, 1)), np.histogram(x, 7, (0.0, 0.7))", x=values)


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_masks_across_tiles(share):
    mask = np.random.default_rng(0).random(200_001) < share
    assert_same(pg.flatnonzero(mask), np.flatnonzero(mask))


def test_indices_are_checked_once_until_they_are_written():
    x, k = pg.to_gpu(np.arange(5.0)), pg.to_gpu([4, 0, 2])
    pg.evaluate(x[k])
    with counting() as growth:
        assert (x[k] * 2).segmented_sum([0, 3]).tolist() == [12]
    assert growth["launches"] == 3  # two check and cut the new offsets
    k[1] = 5
    with pytest.raises(IndexError, match="index 5"):
        x[k]


def test_indices_known_to_be_distinct_can_stop_being_so():
    x, k = pg.zeros(3), pg.to_gpu([2, 0, -2])
    for _ in range(4):
        x[k] = [1, 2, 3]
    assert x.tolist() == [2, 3, 1]
    longer = pg.zeros(4)
    longer[k] = [1, 2, 3]
    assert longer.tolist() == [2, 0, 3, 0]


def test_a_deferred_read_keeps_the_values_of_its_time():
    x, k = pg.to_gpu([1, 2, 3]), pg.to_gpu([2, 1, 0])
    picked = x[k]
    x[1:], k[0] = 0, 1
    assert picked.tolist() == [3, 2, 1]
    y = pg.to_gpu(np.arange(50_000))
    pg.positive(y[49_999 - pg.arange(50_000)], out=y)
    assert_same(y, np.arange(50_000)[::-1])
