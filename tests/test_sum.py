import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pygpured as pg
from tests.helpers import DTYPES, assert_same, exactly, pair, views

pytestmark = pytest.mark.family


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    a, x = pair((300, 48), dtype)
    for axis in (None, 0):
        assert_same(x.sum(axis), exactly(np.sum, a, axis))


def test_lengths_around_every_boundary():
    a, x = pair(2**21 + 1)
    for length in {2**power + step for power in range(22) for step in (-1, 0, 1)}:
        assert_same(x[:length].sum(), a[:length].sum())


@pytest.mark.parametrize("columns", [1, 2, 3, 4, 7, 16, 33, 128, 129, 617, 4096, 70_001])
@pytest.mark.parametrize("axis", [0, 1])
def test_rows_and_columns(columns, axis):
    for rows in (2, 9, 300_000 // columns):
        a, x = pair((rows, columns))
        assert_same(x.sum(axis), a.sum(axis))


@settings(max_examples=60)
@given(views(), st.data())
def test_any_view_and_axes(both, data):
    a, x = both
    axes = tuple(data.draw(st.sets(st.integers(0, a.ndim - 1))))
    keepdims = data.draw(st.booleans())
    assert_same(x.sum(axes, keepdims=keepdims), exactly(np.sum, a, axes, keepdims=keepdims))


@pytest.mark.parametrize(
    ("source", "dtype"), [("i1", "i1"), ("f4", "i4"), ("i8", "f4"), ("i2", "?")]
)
def test_terms_are_cast_first(source, dtype):
    a = (np.arange(1000) * 0.37).astype(source)
    assert_same(pg.sum(a, dtype=dtype), a.sum(dtype=dtype))


def test_narrow_integers_do_not_overflow():
    assert_same(pg.to_gpu(np.full(100_000, 65535, "u2")).sum(), np.uint64(6_553_500_000))


def test_empty_and_zero_dimensional():
    for shape, axis in [((0,), None), ((0, 4), 0), ((0, 4), 1), ((), None), ((), 0), ((3, 0), ())]:
        a, x = pair(shape)
        assert_same(x.sum(axis), a.sum(axis))


def test_out():
    a, x = pair((5, 7))
    out = pg.zeros((2, 7), "f8")
    row = out[1]
    assert x.sum(0, out=row) is row
    assert_same(out, [np.zeros(7), a.sum(0)])
    x.sum(1, out=x[:, 0])
    assert_same(x[:, 0], a.sum(1))


def test_signed_zero_and_special_values():
    assert not np.signbit(pg.sum([-0.0, -0.0]).get())
    assert pg.sum([np.inf, 1.0]) == np.inf
    assert np.isnan(pg.sum([np.inf, -np.inf]).get())


def test_numpy_function_stays_on_the_device():
    a, x = pair((5, 7))
    assert_same(np.sum(x, axis=1), a.sum(1))
    assert_same(np.cumsum(x, axis=1), a.cumsum(1))
