"""Folds of sliding windows, and padding."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view as windows

import pygpured as pg
from tests.helpers import DTYPES, assert_close, assert_same, counting, exactly, pair, run_both


def rolling_sums(a, window, axis):
    running = np.cumsum(np.insert(np.moveaxis(a, axis, 0), 0, 0, 0), 0, float)
    return np.moveaxis(running[window:] - running[:-window], 0, axis).astype(a.dtype)


@pytest.mark.family
@pytest.mark.parametrize(
    ("shape", "axis", "lengths"),
    [
        ((30_000,), 0, [2, 3, 6, 7, 14, 15, 29, 30, 1000, 3840, 5000, 7700, 29_999, 30_000]),
        ((40, 617), 1, [20, 600]),
        ((9000, 3), 0, [50, 2000]),
        ((1500, 70), 0, [20, 100, 400, 1000]),
        ((3, 500, 20), 1, [16, 490]),
        ((20_000, 16), 0, [19_000]),
    ],
)
def test_any_window_along_any_axis(shape, axis, lengths):
    a, x = pair(shape)
    for window in lengths:
        assert_same(windows(x, window, axis).sum(-1), rolling_sums(a, window, axis))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(dtype):
    a, x = pair(300, dtype)
    assert_same(windows(x, 17).sum(-1), exactly(np.sum, windows(a, 17), -1))
    if dtype.char in "?bef":
        assert_same(windows(x, 17).max(-1), windows(a, 17).max(-1))
        assert_close(windows(x, 17).mean(-1), exactly(np.mean, windows(a, 17), -1))


@pytest.mark.parametrize(
    "name",
    [
        "mean",
        "var",
        "std",
        "min",
        "any",
        "all",
        "count_nonzero",
        "nansum",
        "nanmean",
        "nanvar",
        "nanstd",
        "nanmin",
        "nanmax",
    ],
)
def test_each_reduction_slides(name):
    a = np.random.default_rng(0).normal(100, 1, (400, 2)).astype("f4")
    a[[5, 200, 201], 0], a[300:330, 1], a[100:150] = np.nan, np.nan, 0
    result = getattr(pg, name)(pg.sliding_window_view(a, 25, 0), -1)
    assert "families/windows" in pg.explain(result)
    with warnings.catch_warnings(action="ignore"):
        wanted = getattr(np, name)(windows(a.astype(float), 25, 0), -1)
    np.testing.assert_allclose(result.get(), wanted, 2e-6)


@pytest.mark.parametrize(
    "code",
    [
        "W(a, (3, 4)).sum((-2, -1)), W(a, (5, 4)).max((2, 3)), W(a, (3, 4)).mean((2, 3))",
        "W(a, (3, 4)).std((2, 3)), W(a, (3, 4)).sum(2), W(a, 5, 0).sum((1, 2), keepdims=True)",
        "W(a, 5, 1)[::-1, ::-1].min(-1), W(a.T, 5, 0)[::3].sum(-1), W(a, 5, 1).sum(1)",
        "W(a, 5, 1).sum(), W(a, 0, 1).sum(-1), W(a, (3, 3), (0, 0)).sum((2, 3))",
        "W(a, 5, 1).var(-1, ddof=1), W(a, 5, 1).argmax(-1), m.median(W(a, 5, 1), -1)",
        "(W(a, 5, 0) * np.arange(5)).sum(-1), W(a, 5, 0).sum(-1, initial=3)",
        "a[4:] = W(a, 5, 0).sum(-1); a",
    ],
)
def test_like_numpy(code):
    run_both(f"W = np.lib.stride_tricks.sliding_window_view; {code}", a=pair((20, 30))[0])


def test_work_before_and_after_fuses():
    a, x = pair(20_000)
    with counting() as growth:
        got = x[99:] - windows(x * x, 100).sum(-1) / 4
        assert_same(got, a[99:] - rolling_sums(a * a, 100, 0) / 4)
    assert growth["launches"] == 1


def test_fusion_changes_no_bit():
    x = pg.to_gpu(np.random.default_rng(0).random(20_000, "f4"))
    pg.evaluate(stored := pg.exp(x))
    assert_same(windows(pg.exp(x), 700).std(-1), windows(stored, 700).std(-1).get())


def test_a_value_outside_a_window_never_affects_it():
    spreads = pg.sliding_window_view([1200, 1.3e17, 1.5e17, 1995, 1990], 2).std(-1, ddof=1)
    assert spreads[-1] == pytest.approx(3.5355339)
    sums = pg.sliding_window_view([1, 2, np.inf, 4, 5, 6], 2).sum(-1)
    assert sums.tolist() == [3, np.inf, np.inf, 9, 11]
    assert_same(pg.nanmin(pg.sliding_window_view([np.nan, np.nan, 3], 2), -1), [np.nan, 3])
    a = np.ones(30_000)
    a[15_000] = np.nan
    for window in 40, 9000:
        wanted = pd.Series(a).rolling(window).sum().to_numpy()[window - 1 :]
        assert_same(pg.sliding_window_view(a, window).sum(-1), wanted)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
def test_pad(mode):
    a, x = pair((4, 5), "i4")
    for widths in 0, 2, (3, 0), ((1, 4), (0, 17)):
        assert_same(np.pad(x, widths, mode), np.pad(a, widths, mode))
    assert_same(pg.pad(x[:1, ::-2], 3, mode), np.pad(a[:1, ::-2], 3, mode))


def test_pad_with_constants():
    assert pg.pad([[1]], {-1: (0, 2)}).tolist() == [[1, 0, 0]]
    assert pg.pad(np.uint64([1]), 1, constant_values=(0, 2**64 - 1)).tolist() == [0, 1, 2**64 - 1]
    run_both(
        "m.pad(a, 1, constant_values=((1, 2), (3, np.nan))), m.pad(a[:0], 1, constant_values=5)",
        a=pair((2, 3))[0],
    )


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (ValueError, "pg.sliding_window_view(x, 4)"),
        (ValueError, "pg.sliding_window_view(x, -1)"),
        (ValueError, "pg.sliding_window_view(x, (2, 2))"),
        (ValueError, "pg.sliding_window_view(x, 2).fill(0)"),
        (ValueError, "pg.pad(x, -1)"),
        (TypeError, "pg.pad(x, 1.5)"),
        (ValueError, "pg.pad(x, 1, 'mean')"),
        (ValueError, "pg.pad(x[:0], 1, 'edge')"),
    ],
)
def test_mistakes_are_refused(error, code):
    with pytest.raises(error):
        eval(code, {"pg": pg, "x": pg.ones(3)})
