"""Sorts, top_k, unique and isin, beside NumPy's stable sort."""

import itertools

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import (
    REAL_DTYPES,
    assert_close,
    assert_same,
    awkward,
    counting,
    run_both,
    sample,
)


def stable_order(a, axis=-1, descending=False):
    if descending:  # which keeps NaN last, and equal elements in their order
        a = -a if a.dtype.kind == "f" else ~a
    return np.argsort(a, axis, kind="stable")


def assert_same_values(got, wanted):
    """Zeros also keep their signs."""
    assert_same(got, wanted)
    is_zero = wanted == 0
    assert (np.signbit(got.get()[is_zero]) == np.signbit(wanted[is_zero])).all()


def check_sort(a, axis=-1, descending=False):
    order = stable_order(a, axis, descending)
    assert_same(pg.argsort(a, axis, descending=descending), order)
    assert_same_values(pg.sort(a, axis, descending=descending), np.take_along_axis(a, order, axis))


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_every_dtype_on_chip_and_by_radix(dtype):
    for length in 700, 13_000:
        check_sort(awkward(length, dtype), descending=dtype.char in "bHeL")


@pytest.mark.family
@pytest.mark.parametrize(
    "shape",
    [(1,), (900, 2), (70, 11), (9, 617), (2, 2816), (2, 2817), (7680,), (7681,), (3, 12_289)],
)
def test_lengths_on_both_sides_of_each_threshold(shape):
    check_sort(awkward(shape, "f4"))


@pytest.mark.family
@pytest.mark.parametrize("length", [2, 7, 20, 32, 33, 100, 200, 617, 860, 1024])
def test_many_short_rows_of_keys_alone(length):
    a, descending = awkward((17_000 // length, length), "f4"), length % 3 == 1
    wanted = np.take_along_axis(a, stable_order(a, -1, descending), -1)
    assert_same_values(pg.sort(a, descending=descending), wanted)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "f2", "i4", "u4"])
@pytest.mark.parametrize("descending", [False, True])
def test_many_short_rows_of_each_narrow_dtype(dtype, descending):
    a = awkward((1500, 11), dtype)
    wanted = np.take_along_axis(a, stable_order(a, -1, descending), -1)
    assert_same_values(pg.sort(a, descending=descending), wanted)


@pytest.mark.family
@pytest.mark.parametrize(("mean", "longest"), [(0.9, 30), (6, 32), (20, 90), (9, 1024), (150, 700)])
def test_many_segments_of_which_some_are_longer(mean, longest):
    lengths = np.random.default_rng(0).exponential(mean, int(10_000 / mean)).round().astype(int)
    lengths[3:6] = longest
    offsets = np.r_[2, 2 + np.minimum(lengths, longest).cumsum()]
    a = awkward((2, offsets[-1] + 3), "f4")
    wanted = a.copy()
    for begin, end in itertools.pairwise(offsets):
        wanted[:, begin:end].sort(kind="stable")
    assert_same_values(pg.sort(a, offsets=offsets), wanted)


@pytest.mark.parametrize("length", [6, 9000])
def test_signed_nans_and_zeros_keep_their_order(length):
    a = np.resize([-np.nan, np.nan, -np.inf, np.inf, 0.0, -0.0], length)
    check_sort(a)
    check_sort(a, descending=True)
    assert pg.argsort(a[:6]).tolist() == [2, 4, 5, 3, 0, 1]


def test_any_axis_of_any_view():
    a = awkward((7, 30, 12), "f4")
    x = pg.to_gpu(a).transpose(1, 0, 2)[::-2, :, 1:]
    for axis in 0, 1, -1, None:
        assert_same(np.sort(x, axis), np.sort(a.transpose(1, 0, 2)[::-2, :, 1:], axis))
    check_sort(sample((600, 500)), 0)


def test_sorted_and_constant_rows():
    for a in np.arange(20_000, dtype="f4"), np.ones(20_000, "f4"):
        check_sort(a)
        check_sort(a[::-1])


def test_work_fuses_into_a_sort():
    x = pg.to_gpu(a := sample((20, 100)))
    with counting() as growth:
        assert_same(pg.sort(abs(x - 1)), np.sort(abs(a - 1)))
    assert growth["launches"] == 1


def test_integers_that_are_known_to_be_small_take_one_pass():
    pg.evaluate(x := pg.arange(20_000) % 200)
    with counting() as growth:
        assert_same(pg.sort(x), np.sort(np.arange(20_000) % 200))
    assert growth["launches"] == 2


def test_scratch_is_within_its_bound():
    x = pg.to_gpu(awkward(50_000, "f4"))
    before = pg.stats(reset_peak=True)["bytes_in_use"]
    order = pg.argsort(x)
    assert pg.stats()["peak_bytes_in_use"] - before - order.nbytes <= 2 * x.nbytes + 16 * x.size


@pytest.mark.parametrize("step", [3, 9000])
def test_long_segments_of_bytes_keep_the_bound_too(step):
    a, offsets = awkward(220_000, "u1"), np.r_[0, 9000:220_000:step, 220_000]
    x, on_device = pg.to_gpu(a), pg.to_gpu(offsets)
    before = pg.stats(reset_peak=True)["bytes_in_use"]
    pg.evaluate(got := pg.sort(x, offsets=on_device))
    scratch = pg.stats()["peak_bytes_in_use"] - before - got.nbytes
    assert scratch <= 2 * (x.nbytes + offsets.nbytes) + 16 * x.size
    assert_same(got, a[np.lexsort((a, offsets.searchsorted(np.arange(a.size), "right")))])


@pytest.mark.family
@pytest.mark.parametrize(
    "offsets",
    [
        np.r_[0, np.random.default_rng(0).poisson(20, 440).cumsum()],
        np.r_[3, 3, 4:50, [50] * 3000, 2000, 2001, 4500, 8999],
        [2, 8000, 8000, 8990],
        [7],
    ],
    ids=["short", "mixed", "long", "none"],
)
def test_segments_sort_apart_and_the_rest_stays(offsets):
    a = awkward((2, 9000), "f4")
    order = np.tile(np.arange(9000), (2, 1))
    for begin, end in itertools.pairwise(offsets):
        order[:, begin:end] = begin + stable_order(a[:, begin:end])
    assert_same(pg.argsort(a, offsets=offsets), order)
    assert_same_values(pg.sort(a.T, None, offsets=offsets).T, np.take_along_axis(a, order, 1))


@pytest.mark.parametrize("mode", ["largest", "smallest"])
@pytest.mark.parametrize(
    ("shape", "k"), [((5, 40), 0), ((5, 40), 7), ((9000,), 5000), ((2, 30_011), 3), ((8192,), 32)]
)
def test_top_k(shape, k, mode):
    a = awkward(shape, "f4")
    a[..., :4000] = np.where(shape[-1] > 4000, np.nan, a[..., :4000])
    order = stable_order(a, descending=mode == "largest")[..., :k]
    values, indices = pg.top_k(a.T, k, axis=0, mode=mode)
    assert_same(indices.T, order)
    assert_same_values(values.T, np.take_along_axis(a, order, -1))


@pytest.mark.parametrize(
    "code",
    [
        "m.lexsort((a[0], a[1] > 0, a[2] // 2))",
        "m.lexsort(a.reshape(3, 10, 20), axis=0)",
        "m.partition(a, [5, -1], axis=1)[:, 5]",
        "m.take_along_axis(a, a.argpartition(1, 0), 0)[1]",
        "a.sort(0); a",
        "a[1, ::-1].sort(); a",
        "m.sort(a[:, :0]), m.argsort(a[:0]), m.argsort(a[0, 0])",
        "m.unique(a, True, True, True)",
        "m.unique(a[:0], True, True, True)",
        "m.unique(a[0, :1], True, True, True, axis=0)",
        "m.unique(f, True, True, True)",
        "m.unique(f, equal_nan=False), m.unique_counts(f).counts",
        "m.isin(f, f[:9]), m.isin(f, f[:50], invert=True), m.isin(a, []), m.isin(a[0, 0], a)",
        "m.isin(a.astype('u8') + 2**63, np.arange(-9, 20))",
    ],
)
def test_like_numpy(code):
    run_both(code, a=sample((3, 200)) + np.float32(4), f=awkward(200, "f4"))


def test_the_array_apis_forms_of_unique():
    a = sample(50, "i8")
    assert_close(pg.unique_all(a), np.unique(a, True, True, True))
    assert_close(pg.unique_inverse(a), np.unique(a, return_inverse=True))
    assert_same(pg.unique_values(a), np.unique(a))


def test_a_permutation_is_fair():
    rng = pg.random.default_rng(0)
    draws = [tuple(rng.permutation(3).tolist()) for _ in range(240)]
    assert all(20 < draws.count(each) < 60 for each in itertools.permutations(range(3)))
    a = np.arange(12).reshape(2, 6)
    shuffled = rng.permutation(a, axis=1).get()
    assert (shuffled != a).any()
    assert (shuffled[:, shuffled[0].argsort()] == a).all()


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (TypeError, "pg.sort(x * 1j)"),
        (np.exceptions.AxisError, "pg.sort(x, 1)"),
        (np.exceptions.AxisError, "pg.sort(x[0])"),
        (ValueError, "pg.sort(x, kind='bubble')"),
        (ValueError, "pg.sort(x, offsets=[0, 9])"),
        (ValueError, "pg.partition(x, 3)"),
        (TypeError, "pg.partition(x, 1.0)"),
        (ValueError, "pg.top_k(x, 4)"),
        (ValueError, "pg.top_k(x, 1, mode='best')"),
        (ValueError, "pg.lexsort((x, x[1:]))"),
        (ValueError, "pg.unique(x[None], axis=0)"),
        (ValueError, "pg.broadcast_to(x, 3).sort()"),
    ],
)
def test_mistakes_are_refused(error, code):
    with pytest.raises(error):
        eval(code, {"pg": pg, "x": pg.ones(3)})
