import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pygpured as pg
from tests.helpers import DTYPES, assert_same, exactly, pair, views

pytestmark = pytest.mark.family


def reference(a, axis, exclusive=False, reverse=False):
    if axis is None:
        a, axis = a.ravel(), 0
    if reverse:
        return np.flip(reference(np.flip(a, axis), axis, exclusive), axis)
    sums = exactly(np.cumsum, a, axis)
    if exclusive:
        sums = np.roll(sums, 1, axis)
        np.moveaxis(sums, axis, 0)[:1] = 0
    return sums


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    a, x = pair((750, 40), dtype)
    for axis in (None, 0):
        assert_same(x.cumsum(axis), reference(a, axis))


@pytest.mark.parametrize("exclusive", [False, True])
def test_lengths_around_every_boundary(exclusive):
    a, x = pair(2_600_000)
    runs = [19 * count for count in (1, 8, 64, 256, 512, 512 * 2, 512 * 16, 512 * 17)]
    lengths = [edge + step for edge in [*runs, 2, 32, 2048, 4096, 8192] for step in (-1, 0, 1)]
    for length in [*lengths, len(a)]:
        assert_same(x[:length].cumsum(exclusive=exclusive), reference(a[:length], 0, exclusive))


@pytest.mark.parametrize("columns", [2, 3, 4, 19, 31, 32, 63, 64, 65, 130, 617, 4096, 70_001])
@pytest.mark.parametrize("axis", [0, 1])
def test_rows_and_columns(columns, axis):
    for rows in (2, 33, 250_000 // columns):
        a, x = pair((min(rows, 600_000 // columns), columns))
        assert_same(x.cumsum(axis), a.cumsum(axis))


@settings(max_examples=60)
@given(views(), st.data())
def test_any_view_axis_and_direction(both, data):
    a, x = both
    axis = data.draw(st.sampled_from([*range(-1, a.ndim), None]))
    options = {name: data.draw(st.booleans()) for name in ("exclusive", "reverse")}
    assert_same(x.cumsum(axis, **options), reference(a, axis, **options))


def test_promotion_and_wrapping():
    a = np.array([200, 100, 250], "u1")
    assert_same(pg.cumsum(a), np.array([200, 300, 550], "u8"))
    assert_same(pg.cumsum(a, dtype="u1"), a.cumsum(dtype="u1"))


def test_empty_and_zero_dimensional():
    for shape, axis in [((0,), None), ((0, 4), 0), ((0, 4), None), ((), None), ((), 0)]:
        a, x = pair(shape)
        assert_same(x.cumsum(axis), a.cumsum(axis))


def test_negative_zero_survives():
    assert np.signbit(pg.full(30_000, -0.0, "f4").cumsum().get()).all()


def test_in_place_takes_no_memory():
    a, x = pair((3, 20_000))
    before = pg.stats()["bytes_in_use"]
    assert x.cumsum(1, out=x) is x
    assert pg.stats()["bytes_in_use"] == before
    assert_same(x, a.cumsum(1))


def test_out_may_overlap_or_differ():
    a, x = pair(20_000)
    x[:-1].cumsum(out=x[1:])
    a[1:] = a[:-1].cumsum()
    assert_same(x, a)
    b, y = pair((4, 5))
    assert_same(y.cumsum(out=pg.empty(20, "f8")), b.cumsum(dtype="f8"))
