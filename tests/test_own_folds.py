"""`reduce` and `accumulate` of vectorized functions, beside the plain loop."""

import itertools

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting, pair


def product(a, b, c, d, e, f, g, h):
    """Of 2 x 2 matrices. It does not commute, and unsigned integers keep it exact."""
    return a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h


UNIT = (1, 0, 0, 1)
IN_ORDER = pg.vectorize(product)
AS_TREE = pg.vectorize(associative=True, identity=UNIT)(product)
both_ways = pytest.mark.parametrize("f", [IN_ORDER, AS_TREE], ids=["in order", "as a tree"])


def matrices(shape):
    """Their determinants are 1, so a product never decays to zero."""
    b, c = np.random.default_rng(0).integers(0, 2**32, (2, *shape), np.uint32)
    return np.ones_like(b), b, c, 1 + b * c


def running_products(fields, axis):
    """By doubling the reach of each step, which keeps NumPy quick."""
    fields = [np.moveaxis(each, axis, 0).copy() for each in fields]
    for power in range((len(fields[0]) - 1).bit_length()):
        reach = 2**power
        joined = product(*(each[:-reach] for each in fields), *(each[reach:] for each in fields))
        for each, values in zip(fields, joined, strict=True):
            each[reach:] = values
    return [np.moveaxis(each, 0, axis) for each in fields]


def assert_all_same(got, wanted):
    assert isinstance(got, tuple)
    for mine, theirs in zip(got, wanted, strict=True):
        assert_same(mine, theirs)


@pytest.mark.family
@both_ways
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((70_001,), 0),
        ((300, 7), 1),
        ((40, 617), 1),
        ((3, 20_000), 1),
        ((20_000, 3), 0),
        ((700, 130), 0),
        ((5, 3000), 0),
    ],
)
def test_a_fold_that_does_not_commute(f, shape, axis):
    fields = matrices(shape)
    wanted = running_products(fields, axis)
    assert_all_same(f.accumulate(fields, axis), wanted)
    assert_all_same(f.reduce(fields, axis), [each.take(-1, axis) for each in wanted])


@pytest.mark.family
@both_ways
@pytest.mark.parametrize("columns", [(), (3,)])
@pytest.mark.parametrize("offsets", [np.r_[2:9000:23, 9000, 9000], [1, 4, 4, 7000, 9001]])
def test_it_folds_each_segment(f, offsets, columns):
    fields = matrices((9003, *columns))
    running = np.zeros((4, 9003, *columns), np.uint32)
    totals = np.zeros((4, len(offsets) - 1, *columns), np.uint32)
    totals[[0, 3]] = 1
    for k, (begin, end) in enumerate(itertools.pairwise(offsets)):
        if begin < end:
            running[:, begin:end] = running_products([each[begin:end] for each in fields], 0)
            totals[:, k] = running[:, end - 1]
    assert_all_same(f.accumulate(fields, offsets=offsets), running)
    assert_all_same(f.reduce(fields, offsets=offsets, fill_value=UNIT), totals)
    spread = f.reduce(fields, offsets=offsets, fill_value=UNIT, keepdims=True)
    inside = [each[offsets[0] : offsets[-1]] for each in spread]
    assert_all_same(tuple(inside), totals.repeat(np.diff(offsets), 1))


@both_ways
def test_views_fold_in_the_order_of_their_indices(f):
    fields = matrices((50, 60))
    for view in (lambda a: a[::-1]), (lambda a: a.T), (lambda a: a[::-2, ::-1].T):
        on_device = tuple(view(pg.to_gpu(each)) for each in fields)
        wanted = running_products([view(each) for each in fields], 0)
        assert_all_same(f.accumulate(on_device), wanted)
        assert_all_same(f.reduce(on_device), [each[-1] for each in wanted])
        flat = running_products([view(each).ravel() for each in fields], 0)
        assert_all_same(f.reduce(on_device, None), [each[-1] for each in flat])


@both_ways
def test_initial_comes_first(f):
    fields, start = matrices((90, 2)), (1, 5, 0, 1)
    wanted = product(*start, *(each[-1:] for each in running_products(fields, 0)))
    start = tuple(map(np.uint32, start))
    assert_all_same(f.reduce(fields, keepdims=True, initial=start), wanted)


@pg.vectorize
def smooth(state, x):
    return 0.75 * state + 0.25 * x


@pg.vectorize(associative=True, identity=0)
def plus(a, b):
    return a + b


def test_a_state_is_promoted_as_a_loops_variable_is():
    host, x = pair((6, 4), "i2")
    wanted = list(itertools.accumulate(host.astype(float), smooth.__wrapped__))
    assert_same(smooth.accumulate(x), wanted)
    assert_same(plus.reduce(x), host.sum(0, "i2"))


def test_initial_is_typed_as_a_literal():
    @pg.vectorize
    def mix(h, word):
        return h * 31 + word

    assert_same(mix.reduce(np.uint32([2**31, 5]), initial=0), np.uint32(2**31 + 5))
    assert_same(plus.reduce(np.uint8([200, 200]), initial=0), np.int64(400))


def test_empty_folds():
    nothing = pg.zeros((0, 2))
    assert plus.reduce(nothing).tolist() == [0, 0]
    assert smooth.reduce(nothing, initial=3).tolist() == [3, 3]
    assert smooth.accumulate(nothing).shape == (0, 2)
    with pytest.raises(ValueError, match="initial"):
        smooth.reduce(nothing)
    with pytest.raises(ValueError, match="fill_value"):
        smooth.reduce([1.0], offsets=[0, 0, 1])


def test_an_associative_fold_is_deferred_and_fuses():
    host, x = pair((40, 100))
    with counting() as growth:
        y = x * 2 - plus.reduce(x * x, 1, keepdims=True)
        assert_same(y, host * 2 - (host * host).sum(1, keepdims=True))
    assert growth["launches"] == 1


def test_an_associative_function_with_a_while_is_still_right():
    @pg.vectorize(associative=True, identity=0)
    def divisor(a, b):
        while b:
            a, b = b, a % b
        return a

    host = np.arange(1, 301).reshape(-1, 3) * 12
    assert_same(divisor.reduce(host), np.gcd.reduce(host))


def test_mistakes_are_refused():
    with pytest.raises(TypeError, match="identity"):
        pg.vectorize(associative=True)(product)
    with pytest.raises(TypeError, match="tuple"):
        AS_TREE.reduce(pg.ones(3))
    with pytest.raises(np.exceptions.AxisError):
        plus.reduce(pg.ones(3), 1)
    with pytest.raises(ValueError, match="offsets"):
        smooth.reduce(pg.ones(3), offsets=[0, 9])
