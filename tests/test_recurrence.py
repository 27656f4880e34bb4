"""linear_recurrence, beside the plain loop."""

import itertools

import numpy as np
import pytest
import scipy.signal

import pygpured as pg
from tests.helpers import assert_same, counting


def plain_loop(a, b, axis=-1, initial=0, reverse=False, offsets=None, dtype=None):
    a, b = (np.moveaxis(x, axis, 0) for x in np.broadcast_arrays(a, b))
    y = np.zeros(b.shape, dtype or np.result_type(a, b))
    offsets = [0, len(b)] if offsets is None else offsets
    with np.errstate(all="ignore"):
        for begin, end in itertools.pairwise(offsets):
            state = y.dtype.type(initial)
            for i in range(begin, end)[:: -1 if reverse else 1]:
                state = y[i] = a[i] * state + b[i]
    return np.moveaxis(y, 0, axis)


def terms(shape, dtype):
    rng = np.random.default_rng(shape)
    a, b = rng.uniform(-1, 1, shape), rng.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        a, b = np.exp(1j * a) * (1 - 1e-3), b + 1j * a
    return a.astype(dtype), b.astype(dtype)


def check(a, b, axis=-1, **options):
    """By the contract's bound."""
    got = pg.linear_recurrence(a, b, axis, **options).get()
    looped = plain_loop(a, b, axis, **options)
    wide = np.clongdouble if got.dtype.kind == "c" else np.longdouble
    exact = plain_loop(a, b, axis, dtype=wide, **options)
    assert got.dtype == looped.dtype
    bound = max(64 * np.finfo(got.dtype).eps * abs(exact).max(), 4 * abs(looped - exact).max())
    assert abs(got - exact).max() <= bound


@pytest.mark.family
@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
@pytest.mark.parametrize(("shape", "axis"), [((90_001,), 0), ((40, 617), 1), ((2000, 70), 0)])
def test_each_dtype_along_each_axis(dtype, shape, axis):
    check(*terms(shape, dtype), axis)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("offsets", [None, [0, 1, 1, 700, 9000], [5, 20, 8000]], ids=str)
def test_initial_comes_before_each_segment(reverse, offsets):
    check(*terms((9000, 3), "f4"), 0, initial=2.5, reverse=reverse, offsets=offsets)


@pytest.mark.parametrize("reverse", [False, True])
def test_operands_broadcast(reverse):
    a, b = terms((30, 50), "f4")
    check(a[0], b, 0, reverse=reverse)
    check(a, b[:, :1], 1, reverse=reverse, initial=1)
    assert pg.linear_recurrence(0.5, b).dtype == "f4"
    assert pg.linear_recurrence(a.astype("f2"), 1).dtype == "f2"
    assert pg.linear_recurrence(a[:0], b[:0]).shape == (0, 50)


def test_integers_wrap_as_the_loop_does():
    a, b = np.random.default_rng(0).integers(-99, 99, (2, 5000), dtype="i2") | 1
    assert_same(pg.linear_recurrence(a, b, initial=3), plain_loop(a, b, initial=3))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_factor_near_one_leaves_no_bias(dtype):
    a, b = np.dtype(dtype).type(1 - 1e-6), np.zeros(1_000_000, dtype)
    b[0] = 1
    exact = np.longdouble(a) ** np.arange(b.size)
    assert abs(pg.linear_recurrence(a, b).get() - exact).max() < 64 * np.finfo(dtype).eps


def test_a_state_of_zero_stays_zero():
    b = np.zeros(50_000, "f4")
    b[-1] = 1
    assert_same(pg.linear_recurrence(np.float32(1e30), b), b)


def test_a_zero_factor_outweighs_large_ones():
    a, b = np.full(50_000, 1e30, "f4"), np.zeros(50_000, "f4")
    a[:200], b[:100] = 1, 1
    a[199] = 0
    assert_same(pg.linear_recurrence(a, b), plain_loop(a, b))


@pytest.mark.family
@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize(("shape", "axis"), [((90_001,), 0), ((2000, 70), 0)])
def test_one_factor_for_all_terms(dtype, shape, axis):
    check(np.dtype(dtype).type(0.999), terms(shape, dtype)[1], axis)


def test_factors_may_leave_the_range_where_the_state_does_not():
    a = np.tile(np.repeat(np.float32([2**-20, 2**20]), 10), 1000)
    b = np.zeros_like(a)
    assert_same(pg.linear_recurrence(a, b, initial=2.0**100), plain_loop(a, b, initial=2.0**100))


@pytest.mark.parametrize(("factor", "term"), [(np.nan, 1), (0.5, np.inf), (0.5, np.nan)])
def test_what_is_not_finite_stays(factor, term):
    a, b = np.full(30_000, 0.5, "f4"), np.zeros(30_000, "f4")
    a[170], b[170] = factor, term
    np.testing.assert_array_equal(pg.linear_recurrence(a, b).get(), plain_loop(a, b))


def test_a_filter_is_one_launch():
    host = np.random.default_rng(1).random(100_000)
    x = pg.to_gpu(host)
    with counting() as growth:
        y = (x - pg.linear_recurrence(0.9, 0.1 * x)).get()
    np.testing.assert_allclose(y, host - scipy.signal.lfilter([0.1], [1, -0.9], host), atol=1e-14)
    assert growth["launches"] == 1


def test_bad_input():
    with pytest.raises(ValueError, match="broadcast"):
        pg.linear_recurrence([1, 2], [1, 2, 3])
    with pytest.raises(np.exceptions.AxisError):
        pg.linear_recurrence(1, 2)
    with pytest.raises(ValueError, match="one number"):
        pg.linear_recurrence([1, 2], 1, initial=[1, 2])
    with pytest.raises(ValueError, match="never fall"):
        pg.linear_recurrence([1, 2], 1, offsets=[0, 3])
    with pytest.raises(TypeError, match="bools"):
        pg.linear_recurrence([True], [True])


def test_initial_is_not_truncated_and_no_axis_flattens():
    with pytest.raises(TypeError, match="initial"):
        pg.linear_recurrence(2, [1, 2], initial=0.5)
    assert pg.linear_recurrence([2, 1], [[1, 1], [0, 0]], None).tolist() == [1, 2, 4, 4]
