"""Reducers other than addition, through every family of kernels."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pygpured as pg
from tests.helpers import DTYPES, assert_close, assert_same, pair, ragged_cumsum, views

pytestmark = pytest.mark.family


def draw_offsets(length, mean, seed=0):
    """They start above 0 and stop short of the length."""
    ends = np.cumsum(np.random.default_rng(seed).poisson(mean, int(length / mean) + 2)) + 1
    return np.r_[min(1, length), ends[ends < length]]


@settings(max_examples=25)
@given(views(), st.sampled_from(["min", "max", "argmin", "argmax"]), st.data())
def test_extremes_of_any_view(both, name, data):
    a, x = both
    axis = data.draw(st.none() | st.integers(0, a.ndim - 1))
    assert_same(getattr(x, name)(axis), getattr(a, name)(axis))


@settings(max_examples=10)
@given(views([np.dtype(code) for code in "bdD"]), st.sampled_from(["mean", "var"]), st.data())
def test_moments_of_any_view(both, name, data):
    a, x = both
    axis = data.draw(st.none() | st.integers(0, a.ndim - 1))
    np.testing.assert_allclose(getattr(x, name)(axis), getattr(a, name)(axis), 1e-12, 1e-14)


@pytest.mark.once
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_the_ends_of_each_range(dtype):
    limits = [False, True] if dtype.kind == "b" else [-np.inf, np.inf]
    limits = [np.iinfo(dtype).min, np.iinfo(dtype).max] if dtype.kind in "iu" else limits
    a = np.array([[limits[0]] * 3, [limits[1]] * 3, [*limits, limits[0]]], dtype)
    for name in ("min", "max", "argmin", "argmax"):
        assert_same(getattr(pg, name)(a, 1), getattr(np, name)(a, 1))


def test_the_first_of_equals_and_the_first_nan_win():
    a = np.zeros(100_000, "f4")
    a[[70, 99_000]], a[3] = 5, -0.0
    assert (pg.argmax(a), pg.argmin(a), pg.argmax(a[::-1])) == (70, 0, 999)
    a[[80_000, 90_000]] = np.nan
    assert (pg.argmax(a), pg.argmin(a)) == (80_000, 80_000)
    assert np.isnan(pg.min(a))


@pytest.mark.parametrize(("dtype", "centre"), [("f4", 1e6), ("f8", 1e14)])
def test_variance_is_stable(dtype, centre):
    a = (centre + np.random.default_rng(0).normal(size=(60_000, 3))).astype(dtype)
    a[0, 0] += 1000
    wanted = (a - a[1]).var(0, np.longdouble).astype(dtype)
    np.testing.assert_allclose(pg.var(a, 0).get(), wanted, 16 * np.finfo(dtype).eps)
    gappy = np.r_[np.full((1, 3), np.nan, dtype), a]
    np.testing.assert_allclose(pg.nanvar(gappy, 0).get(), wanted, 16 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8"])
def test_a_zero_among_finite_factors_gives_zero(dtype):
    a = np.full(30_000, -1e30, dtype)
    assert not np.isfinite(pg.prod(a))
    a[20_000] = 0
    running = pg.cumprod(a).get()
    assert pg.prod(a) == 0
    assert not running[20_000:].any()
    if a.dtype.kind == "f":
        assert running[100:102].tolist() == [-np.inf, np.inf]
    a[5] = np.inf
    assert np.isnan(pg.prod(a))


@pytest.mark.parametrize("shape", [(30_000,), (5_000, 3), (700, 70), (3, 5_000)])
def test_running_extremes_and_products(shape):
    a, x = pair(shape)
    walk, signs = a.cumsum(0), np.where(a < 0, -1, 1).astype("f4")
    assert_same(pg.minimum.accumulate(walk), np.minimum.accumulate(walk))
    assert_same(pg.where(x < 0, -1, 1, dtype="f4").cumprod(0), signs.cumprod(0))


@pytest.mark.parametrize("mean", [0.3, 5, 12_000])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((40_000,), 0), ((3_001, 3), 0), ((3, 13_001), 1), ((300, 70), 0), ((90, 50), 1)],
)
def test_segments(shape, axis, mean):
    a, x = pair(shape)
    offsets = draw_offsets(shape[axis], min(mean, shape[axis] / 3))
    assert_same(x.segmented_cumsum(offsets, axis), ragged_cumsum(a, offsets, axis))
    offsets = offsets[:3000]
    rows = np.moveaxis(a, axis, 0)

    def each(function, empty):
        parts = [
            function(rows[first:end], first) if end > first else np.full(rows.shape[1:], empty)
            for first, end in itertools.pairwise(offsets)
        ]
        return np.moveaxis(np.array(parts), 0, axis)

    means = each(lambda part, _: part.mean(0, "f8"), np.nan).astype("f4")
    assert_close(x.segmented_mean(offsets, axis), means)
    highs = each(lambda part, _: part.max(0, initial=-2), np.float32(-2))
    assert_same(x.segmented_max(offsets, axis, initial=-2), highs)
    assert_same(
        x.segmented_argmin(offsets, axis, fill_value=-1),
        each(lambda part, at: part.argmin(0) + at, -1),
    )


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "c16"])
def test_segments_of_other_dtypes(dtype):
    a, x = pair(6_000, dtype)
    offsets = np.unique(draw_offsets(6_000, 40)).astype("u2")
    parts = np.split(a, offsets)[1:-1]
    assert_same(x.segmented_min(offsets), [part.min() for part in parts])
    assert_same(
        x.segmented_argmax(offsets), np.array([part.argmax() for part in parts]) + offsets[:-1]
    )
    assert_same(x.segmented_cumsum(offsets), ragged_cumsum(a, offsets))


def test_segments_of_nothing():
    x = pg.zeros(0, "i4")
    assert np.isnan(x.segmented_mean([0, 0])).tolist() == [True]
    assert x.segmented_argmax([0, 0], fill_value=-1).tolist() == [-1]
    assert x.segmented_min([0, 0], initial=7).tolist() == [7]
    assert x.segmented_cumsum([0]).shape == (0,)
    assert pg.segmented_cumsum([1, 2], [1]).tolist() == [0, 0]
