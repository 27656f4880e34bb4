import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import pygpured as pg
from tests.helpers import assert_same, pair, views

SHAPES = npst.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5)


def numbered(shape):
    a = np.arange(np.prod(shape, dtype=int), dtype="f4").reshape(shape)
    return a, pg.to_gpu(a)


@settings(max_examples=150)
@given(SHAPES, st.data())
def test_reading_and_writing_through_subscripts(shape, data):
    a, x = numbered(shape)
    index = data.draw(npst.basic_indices(shape, allow_newaxis=True))
    assert_same(x[index], a[index])
    x[index] = a[index] = -a[index]
    assert_same(x, a)


@settings(max_examples=80)
@given(views(dtypes=["f4"], size=200), st.sampled_from("CFA"), st.data())
def test_reshape_shares_memory_where_numpy_does(both, order, data):
    a, x = both
    first = data.draw(st.sampled_from([n for n in range(1, a.size + 1) if a.size % n == 0]))
    shape = data.draw(st.permutations([first, -1, 1]))
    for change in (lambda v: v.reshape(shape, order=order), lambda v: v.ravel(order)):
        assert_same(change(x), change(a))
        for array in both:
            change(array)[...] += 1
        assert_same(x, a)


def test_attributes():
    a, x = numbered((2, 3, 4))
    for view in (lambda v: v, lambda v: v.T, lambda v: v[:, ::-2], lambda v: v.transpose(1, -1, 0)):
        for name in ("shape", "strides", "dtype", "ndim", "size", "itemsize", "nbytes"):
            assert getattr(view(x), name) == getattr(view(a), name)
        assert len(view(x)) == len(view(a))
    assert [row.tolist() for row in x] == a.tolist()


def test_real_and_imaginary_parts():
    a, x = pair((3, 4), "c8")
    assert_same((x * 2).T.imag, (a * 2).T.imag)
    for array in (a, x):
        array.real[1] = 9
        array.imag = array.real * 2
    assert_same(x, a)
    assert_same(x.real.imag, a.real.imag)


def test_an_element_is_a_copy_and_a_slice_is_not():
    x = pg.to_gpu([1, 2])
    element, piece = x[0], x[:1]
    x[0], x[1] = x[1], x[0]
    assert (element.item(), piece.item(), x.tolist()) == (1, 2, [2, 1])


def test_copies_do_not_alias():
    a, x = pair((3, 4))
    copies = [x.copy(), x.T.copy().T, x.astype("f4"), pg.to_gpu(x), +x, x.elementwise("x")]
    x.fill(9)
    for copy in copies:
        assert_same(copy, a)
    assert x.astype("f4", copy=False) is x
    assert pg.asarray(x) is x
    assert x.T.copy().strides == a.T.copy().strides


def test_assignment_broadcasts_and_casts():
    a, x = pair((3, 4), "i4")
    for value in (2.9, [1, 2, 3, 4], np.ones((1, 3, 1)), np.float64(5), True):
        x[:] = a[:] = value
        assert_same(x, a)
    x[::2] = pg.full(4, 7.5)
    a[::2] = 7.5
    assert_same(x, a)


@pytest.mark.parametrize("make", ["zeros", "ones"])
def test_creation(make):
    for arguments in [(3,), ((2, 3), "i1"), ((), complex), ((0, 2), bool), ((2, 3), "f2", "F")]:
        assert_same(getattr(pg, make)(*arguments), getattr(np, make)(*arguments))


def test_full():
    for value in (7, 2.5, np.uint8(3), [1, 2, 3]):
        assert_same(pg.full((2, 3), value), np.full((2, 3), value))


def test_many_axes():
    a, x = numbered((2, 1) * 12)
    assert_same((x + x.T.reshape(a.shape)).sum((0, 4)), (a + a.T.reshape(a.shape)).sum((0, 4)))
