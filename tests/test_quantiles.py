"""Medians and quantiles, in each way that their elements are selected."""

import itertools
import warnings

import numpy as np
import pytest

import pygpured as pg
from pygpured._order import selection
from tests.helpers import REAL_DTYPES, assert_close, assert_same, awkward, run_both, sample

METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]


def with_gaps(shape):
    """Some lines have NaN. The differences, which NumPy takes in float32, are exact."""
    a = np.random.default_rng(0).integers(-5000, 5000, shape).astype("f4") / 1024
    a.flat[:: a.size // 11] = np.nan
    return a


@pytest.fixture
def small_thresholds(monkeypatch):
    monkeypatch.setattr(selection, "_NETWORK_ROWS", 64)


@pytest.mark.parametrize(
    "code",
    [
        "m.median(a), m.median(a, 1), m.median(a[1:], (0, 2), keepdims=True)",
        "m.nanmedian(a), m.nanmedian(a, -1), m.nanmedian(k, 0), m.median(k > 0)",
        *(f"m.quantile(a, [0, 0.3, 0.5, 1], 1, method={each!r})" for each in METHODS),
        *(f"m.nanpercentile(a, 37.5, 2, method={each!r})" for each in METHODS),
        *(f"m.percentile(k, [[10], [85]], 0, keepdims=True, method={each!r})" for each in METHODS),
        "m.nanquantile(a, np.linspace(0, 1, 11), (1, 2))",
        "m.quantile(a, np.float32([0.25]), 0), m.quantile(a[1, 1, 1], 0.5), m.median(a[:0], 1)",
        "m.quantile(k, [0, 1], 1), m.quantile(m.arange(101), np.float32(0.01), method='lower')",
        "m.median(k, 1, out=m.zeros((4, 5)))",
    ],
)
def test_like_numpy(code):
    run_both(code, a=with_gaps((4, 9, 5)), k=sample((4, 6, 5), "i2"))


@pytest.mark.family
@pytest.mark.usefixtures("small_thresholds")
@pytest.mark.parametrize(
    "shape", [(100, 1), (100, 6), (70, 31), (70, 32), (600, 70), (3, 3001), (2, 33_000)]
)
def test_networks_and_narrowing(shape):
    a = with_gaps(shape)
    a[-1] = np.arange(shape[1]) % 7
    with warnings.catch_warnings(action="ignore"):
        run_both("m.median(a.T, 0), m.nanmedian(a, 1), m.quantile(a, [0.1, 0.7], 1)", a=a)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
@pytest.mark.parametrize("length", [2001, 40_001])
def test_narrowing_of_every_dtype(dtype, length):
    a = awkward(length, dtype)
    ordered, fractions = np.sort(a[a == a]), np.array([0, 0.25, 0.5, 1])
    wanted = ordered[((len(ordered) - 1) * fractions).astype(int)]
    assert_same(pg.nanquantile(a, fractions, method="lower"), wanted)


@pytest.mark.family
@pytest.mark.parametrize("length", [1, 600, 20_000, 2**16])
def test_each_rank_has_its_neighbour_whatever_a_sample_shows(length):
    random = np.random.default_rng(0).normal(size=length).astype("f4")
    halves = np.arange(length) % 2
    misleading = np.where(np.arange(length) % 8, random, 9)  # to a sample with an even step
    rows = np.float32([random, np.sort(random), halves, halves * 0, misleading, random + 1e4])
    x, ordered = pg.to_gpu(rows[:4]), np.sort(rows)
    for first in 0, 2:
        x[...] = rows[first : first + 4]
        for rank in {0, (length - 1) // 2, length // 2, max(length - 2, 0), length - 1}:
            found, wanted = selection.at_rank(x, rank), ordered[first : first + 4]
            assert_same(found.own, wanted[:, rank])
            assert_same(found.last, wanted[:, -1])
            if rank + 1 < length:
                assert_same(found.next, wanted[:, rank + 1])


@pytest.mark.parametrize("length", range(2, 13))
def test_a_network_sorts_every_row_of_zeros_and_ones(length):
    wires = list(np.indices([2] * length).reshape(length, -1))
    for i, j in selection._exchanges(length):
        wires[i], wires[j] = wires[i] & wires[j], wires[i] | wires[j]
    assert (np.diff(wires, axis=0) >= 0).all()


def test_infinities_and_large_values_are_right():
    assert pg.percentile([np.inf, 5, 4], [25, 50, 75]).tolist() == [4.5, 5, np.inf]
    assert pg.quantile(np.int16([32767, -1]), 0.5) == 16383
    assert pg.median([1.5e308, 1.7e308]) == 1.6e308
    assert pg.quantile([-1.6e308, 1.6e308], 0.75) == pytest.approx(0.8e308)
    assert pg.median(np.float16([60000, 64000])) == np.float16(62000)
    assert pg.isnan(pg.median(pg.zeros(0)))


@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
@pytest.mark.parametrize("q", [0.5, [0.2, 0.9]])
def test_segments_and_groups(name, q):
    a, offsets = with_gaps((2, 60)), [1, 4, 4, 30, 31, 58]
    with warnings.catch_warnings(action="ignore"):
        parts = [
            getattr(np, name)(a[:, begin:end] if begin < end else a * np.nan, q, 1)
            for begin, end in itertools.pairwise(offsets)
        ]
    wanted, function = np.stack(parts, -1), getattr(pg, name)
    assert_close(function(a, q, 1, offsets=offsets), wanted)

    codes = np.r_[-1, np.arange(5).repeat(np.diff(offsets)), -1, -1]
    spread = np.where(codes < 0, 7, wanted[..., codes])
    assert_close(function(a, q, 1, offsets=offsets, keepdims=True, fill_value=7), spread)
    mixed = np.random.default_rng(0).permutation(60)
    groups = pg.groupby(codes[mixed], size=5)
    assert_close(function(a[:, mixed], q, 1, groups=groups), wanted)
    got = function(a[:, mixed], q, 1, groups=groups, keepdims=True, fill_value=7)
    assert_close(got, spread[..., mixed])


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (ValueError, "pg.quantile(x, 1.5)"),
        (ValueError, "pg.percentile(x, [50, float('nan')])"),
        (ValueError, "pg.quantile(x, 0.5, method='hazen')"),
        (TypeError, "pg.median(x * 1j)"),
        (ValueError, "pg.quantile(x, 0.5, method='lower', offsets=[0, 0, 3])"),
        (TypeError, "pg.median(x, weights=x)"),
    ],
)
def test_mistakes_are_refused(error, code):
    with pytest.raises(error):
        eval(code, {"pg": pg, "x": pg.arange(3)})
