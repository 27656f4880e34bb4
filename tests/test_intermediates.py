"""Composed functions, on input that an intermediate in the input's dtype would spoil."""

from fractions import Fraction

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_close, assert_same

pytestmark = pytest.mark.once
nan, inf = np.nan, np.inf


def counts_between(values, edges):
    """In plain Python, for a few distinct values."""
    edges, counts = edges.tolist(), [0] * (len(edges) - 1)
    for value, times in zip(*np.unique(values, return_counts=True), strict=True):
        if edges[0] <= value.item() <= edges[-1]:
            counts[sum(edge <= value.item() for edge in edges[1:-1])] += int(times)
    return counts


@pytest.mark.parametrize("copies", [1, 2**17])
@pytest.mark.parametrize(
    ("values", "bins", "limits"),
    [
        (np.float16([-30000, 35504]), 4, (-40000, 40000)),
        (np.float16([-40000, 40000, 1]), 4, None),
        (np.float16([-30000, 35504]), 4, (0, 100_000)),
        (np.linspace(-1, 1, 999, dtype="f2"), 1500, (-1, 1)),
        (np.linspace(-1, 1, 99, dtype="f2"), 100, None),
        (np.float32([-2e38, 1e38, 2e38]), 5, (-3e38, 3e38)),
        (np.float32([-3e38, 1e38, 3e38]), 5, None),
        (np.float64([-1e308, 1e307, 1e308]), 4, None),
        (np.int8([-128, 5, 127]), 3, None),
    ],
)
def test_histogram_with_even_bins(values, bins, limits, copies):
    values = np.tile(values, min(copies, 2**18 // values.size + 1))
    counts, edges = pg.histogram(values, bins, limits)
    low, high = map(float, limits or (values.min(), values.max()))
    tolerance = 2 * float(np.finfo(edges.dtype).eps) * high
    even = 2 * np.linspace(low / 2, high / 2, bins + 1)
    np.testing.assert_allclose(edges.get(), even, atol=tolerance)
    assert counts.tolist() == counts_between(values, edges)


def test_histogram_with_edges():
    for edges in np.int8([-100, 100]), np.float16([-40000, 40000]):
        width = edges[1].item() - edges[0].item()
        assert_close(pg.histogram(edges, edges, density=True)[0], np.array([1 / width]))
    values, edges = np.uint64([2**62, 2**62 + 1, 2**63]), np.int64([-1, 2**62 + 1, 2**63 - 1])
    assert pg.histogram(values, edges)[0].tolist() == counts_between(values, edges)


def test_searchsorted_of_mixed_integers():
    signed, unsigned = np.int64([-1, 2**62, 2**62 + 2]), np.uint64([0, 2**62 + 1, 2**63 + 1])
    for table, values in (signed, unsigned), (unsigned, signed):
        wanted = [sum(item < value for item in table.tolist()) for value in values.tolist()]
        assert pg.searchsorted(table, values).tolist() == wanted


@pytest.mark.parametrize(
    ("code", "values"),
    [
        ("m.nanstd(x)", np.float16([0, 600, nan])),
        ("m.nanstd(x, ddof=1)", np.float16([0, 600, nan])),
        ("m.std(x)", np.float16([0, 600])),
        ("m.std(x, mean=x[:1] * 0)", np.float32([-1e30, 1e30])),
        ("m.nanstd(x)", np.float32([0, 1e30, nan])),
        ("m.nanstd(x)", np.float32([0, 1e-30])),
        ("m.nanmean(x)", np.float16([60000, 60000, nan])),
        ("m.sum(x, initial=-60000)", np.float16([60000, 60000])),
        ("m.diff(x, 2)", np.float16([-40000, 30000, 60000])),
        ("m.dot(x, abs(x))", np.float16([400, -399])),
        ("m.round(x, 2)", np.float16([1000.5, 60000, 0.126, inf, nan])),
        ("m.round(x, -5)", np.float16([1000.5, -0.0])),
        ("m.round(x, 3)", np.float32([3e38, 123456.7, 0.0006, -1e-9])),
        ("m.linspace(x[0], x[1], 5001)", np.float16([-40000, 40000])),
        ("m.linspace(x[0], x[1], 5)", np.float32([-3e38, 3e38])),
    ],
)
def test_as_numpy_gives_in_float64(code, values):
    wanted = np.asarray(eval(code, {"m": np, "x": values.astype("f8")})).astype(values.dtype)
    for x in values, pg.to_gpu(values):
        got = eval(code, {"m": pg, "x": x}).get()
        np.testing.assert_allclose(got, wanted, np.finfo(values.dtype).eps, strict=True)


def test_mul_add_and_isclose():
    x = pg.to_gpu(np.float16([40000]))
    assert_same(x.mul_add(3, x, -2), x.get())
    assert_same(pg.isclose(x, -x, rtol=1.75), [False])
    assert_same(pg.isclose(np.float16([0.1]), 0.1), [True])
    large = np.int64([2**62, 2**62, -(2**63)]), np.int64([2**62 + 1, 2**62 + 2, 2**63 - 1])
    assert_same(pg.isclose(*large, rtol=0, atol=1), [True, False, False])


@pytest.mark.parametrize("decimals", [-400, -309, -300, -2, 2, 17, 300, 310, 400])
def test_round_of_float64_at_its_limits(decimals):
    values = [0.0, 1234.5678, -1e308, 1.2345678e-308, 2.0**60 + 256]
    wanted = [round(value, decimals) for value in values]
    np.testing.assert_allclose(pg.round(values, decimals).get(), wanted, 1e-15)


@pytest.mark.parametrize("dtype", ["i1", "i8", "u8"])
def test_round_of_integers_is_exact(dtype):
    limits = np.iinfo(dtype)
    values = [0, 5, 15, 25, 26, limits.max // 3, limits.max // 3 + 4, limits.min // 3]
    values += [-15, -25, -26] if limits.min else []
    for decimals in -1, -2, -18, -19, -25:
        wanted = [int(round(Fraction(value), decimals)) for value in values]
        assert_same(pg.round(np.array(values, dtype), decimals), np.array(wanted, dtype))


def test_arange_has_numpys_length_and_values():
    kinds = float, np.float16, np.float32, np.float64, np.array, lambda n: np.array(n, "f4")
    for ends in (0, 1, 0.01), (0.1, 0.7, 0.1), (1, 0, -0.2), (1, 1.3, 0.1):
        for kind in kinds:
            for which in (0,), (1,), (2,), (0, 1, 2):
                given = [kind(n) if k in which else n for k, n in enumerate(ends)]
                assert_same(pg.arange(*given), np.arange(*given))
    assert_same(
        pg.arange(0, 1, pg.to_gpu(np.float32([0.01]))[0]), np.arange(0, 1, np.float32(0.01))
    )
    assert_same(
        pg.arange(np.int64(0), 1, np.float32(0.01)), np.arange(np.int64(0), 1, np.float32(0.01))
    )


def test_counts_in_narrow_scalars_do_not_wrap():
    assert_same(pg.arange(np.int8(-100), np.int8(100), np.int8(50)), np.arange(-100, 100, 50))
    assert_same(pg.arange(np.uint8(5), np.uint8(0), -1), np.arange(5, 0, -1))
    assert_same(
        pg.arange(-3e38, 3e38, 2e38, dtype="f4").round(-37), np.float32([-3e38, -1e38, 1e38])
    )
    assert_same(pg.linspace(0, 1, np.uint8(0)), np.linspace(0, 1, 0))
    assert_same(pg.linspace(-1e308, 1e308, 3), [-1e308, 0, 1e308])
    assert_same(pg.bincount([1], minlength=np.uint8(0)), [0, 1])
    assert_close(
        pg.unravel_index([9999], np.int8([100, 100])), np.unravel_index([9999], (100, 100))
    )
    assert_same(pg.take([5, 6, 7], np.uint64([2**63]), mode="wrap"), [[5, 6, 7][2**63 % 3]])
    with pytest.raises(ValueError, match="too many"):
        pg.ravel_multi_index((1, 1), (2**40, 2**40))
    with pytest.raises(ValueError, match=r"too (many|large|big)"):
        pg.repeat([1, 2, 3, 4], [2**62] * 4)
