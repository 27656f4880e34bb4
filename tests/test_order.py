"""Folds have one order, which a plain recursion gives, on every device and however they fuse."""

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting

pytestmark = pytest.mark.family


def tree(terms):
    """The aligned pairwise tree over the last axis."""
    while terms.shape[-1] > 1:
        paired = terms.shape[-1] // 2 * 2
        pairs = terms[..., 0:paired:2] + terms[..., 1:paired:2]
        terms = np.concatenate([pairs, terms[..., paired:]], axis=-1)
    return terms[..., 0]


def running_tree(terms):
    """Element i is the tree of terms 0 to i."""
    totals, width = terms.copy(), 1
    while width < terms.shape[-1]:
        for left in range(0, terms.shape[-1] - width, 2 * width):
            totals[..., left + width : left + 2 * width] += totals[..., left + width - 1, None]
        width *= 2
    return totals


def scattered(shape, dtype="f4"):
    """Values of both signs and many sizes, from integer arithmetic alone, so they never change."""
    k = np.arange(np.prod(shape), dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    k ^= k >> np.uint64(29)
    mantissa = (k >> np.uint64(40)).astype(np.int64) - 2**23
    return np.ldexp(mantissa / 3, (k % np.uint64(8)).astype(int) - 26).astype(dtype).reshape(shape)


def assert_same_bits(got, wanted):
    assert_same(got, wanted)
    assert got.get().tobytes() == np.asarray(wanted).tobytes()


@pytest.mark.parametrize(
    ("shape", "axis", "dtype", "bits"),
    [
        (7, 0, "f4", 0x3E7155F0),
        (617, 0, "f4", 0xC09BA61A),
        (1_000_003, 0, "f4", 0x41CF0942),
        (300_000, 0, "f8", 0x400A2F0CA3555608),
        (50_000, 0, "f2", 0xD109),
        ((20_011, 3), 0, "f4", 0x243560996),
        ((617, 64), 0, "f4", 0x1F1A6FB9FE),
        ((64, 617), 1, "f4", 0x1FB17FC22C),
    ],
)
def test_the_bits_of_some_sums(shape, axis, dtype, bits):
    total = pg.to_gpu(scattered(shape, dtype)).sum(axis).get()
    assert int(total.reshape(-1).view(f"u{total.itemsize}").sum(dtype="u8")) == bits


# Both sides of each change of team: lanes, one rank, one block, several blocks, and streaming.
SHAPES = [
    *((5, 1), (100_000, 3), (3000, 100), (1000, 617), (290, 1024), (150, 3001), (20, 16_384)),
    *((3, 100_004), (1, 300_001), (2, 200_000), (9, 40_000), (40, 8000), (33, 9001), (75_000, 4)),
]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("axis", [0, 1])
def test_a_sum_is_the_tree_alone_and_fused(shape, axis):
    a = scattered(shape)
    x, wanted = pg.to_gpu(a), np.expand_dims(tree(np.moveaxis(a, axis, -1)), axis)
    assert_same_bits(x.sum(axis, keepdims=True), wanted)
    assert_same_bits(x - x.sum(axis, keepdims=True), a - wanted)


@pytest.mark.parametrize("dtype", ["f2", "f8", "c8"])
@pytest.mark.parametrize("axis", [0, 1])
def test_other_dtypes(dtype, axis):
    a = scattered((250, 1200), dtype)
    wanted = tree(np.moveaxis(a.astype(np.result_type(dtype, "f4")), axis, -1)).astype(dtype)
    assert_same_bits(pg.to_gpu(a).sum(axis), wanted)


def test_several_axes_count_in_the_order_of_their_strides():
    a = scattered((30, 7, 50))
    x = pg.to_gpu(a)
    wanted = tree(a.transpose(1, 0, 2).reshape(7, -1))
    assert_same_bits(x.sum((0, 2)), wanted)
    assert_same_bits(x.T.sum((0, 2)), wanted)
    assert_same_bits(x[::-1, :, ::-1].sum(), tree(a[::-1, :, ::-1].reshape(-1)))


@pytest.mark.parametrize("length", [3, 20, 700])
def test_a_sum_over_pairs_is_the_tree(length):
    a, b = scattered((300, length)), scattered((70, length))[::-1]
    distances = ((pg.to_gpu(a)[:, None] - pg.to_gpu(b.copy())) ** 2).sum(2)
    wanted = tree((a[:, None] - b) ** 2)
    assert_same_bits(distances.sum(1), tree(wanted))
    assert_same_bits(distances, wanted)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((100_000, 3), 1),
        ((500, 617), 1),
        ((9, 5000), 1),
        ((2, 16_384), 1),
        ((27, 11_000), 0),
        ((300, 1000), 0),
        ((512, 17), 0),
    ],
    ids=str,
)
def test_a_short_scan_is_the_tree_of_the_terms_so_far(shape, axis):
    a = scattered(shape)
    x = pg.to_gpu(a)
    wanted = np.moveaxis(running_tree(np.moveaxis(a, axis, -1)), -1, axis)
    assert_same_bits(x.cumsum(axis), wanted)
    backwards = pg.cumsum(pg.to_gpu(np.flip(a, axis).copy()), axis, reverse=True, exclusive=True)
    shifted = np.insert(np.delete(wanted, -1, axis), 0, 0, axis)
    assert_same_bits(backwards, np.flip(shifted, axis))
    with counting() as growth:
        shares = (x.cumsum(axis) / x.sum(axis, keepdims=True)).get()
    assert growth["launches"] == 1
    assert shares.tobytes() == (wanted / wanted.take([-1], axis)).tobytes()


FOLDS = {
    "sum": lambda w: w.sum(),
    "var": lambda w: w.reshape(-1, 3).var(0),
    "prod": lambda w: (1 + w / 1000).prod(),
    "long scan": lambda w: w.cumsum(),
    "column scan": lambda w: w.reshape(-1, 6).cumsum(0),
    "wide scan": lambda w: w.reshape(-1, 600).cumsum(0),
    "long segments": lambda w: w.segmented_sum([5, 90_001, 90_001, 299_990]),
    "short segments": lambda w: w.segmented_sum(np.r_[1:300_000:71]),
    "ragged scan": lambda w: w.segmented_cumsum(np.r_[1:300_000:7001]),
}


@pytest.mark.parametrize("name", FOLDS)
def test_what_is_fused_or_aligned_changes_no_bit(name):
    a, b, c = scattered((3, 300_001))[:, 1:]
    wanted = FOLDS[name](pg.to_gpu(a * b + c)).get()
    x, y, z = pg.to_gpu(scattered((3, 300_001)))[:, 1:]
    w = x * y + z
    for _ in range(4):  # on the way, w comes to be stored
        assert_same_bits(FOLDS[name](w), wanted)


def test_a_product_of_factors_near_one():
    a = (1 + 1e-4 * np.random.default_rng(0).normal(size=10**6)).astype("f4")
    exact = np.exp(np.log(a.astype("f8")).cumsum())
    assert abs(pg.prod(a).get() / exact[-1] - 1) < 1e-6
    assert abs(pg.cumprod(a).get() / exact - 1).max() < 1e-6
    assert abs(pg.prod(a.astype("c8")).get() / exact[-1] - 1) < 1e-6
