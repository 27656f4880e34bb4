import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pygpured as pg
from tests.helpers import assert_same, counting, pair, sample, views

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BITWISE = ["and", "or", "xor", "lshift", "rshift"]
COMPARISONS = ["lt", "le", "eq", "ne", "gt", "ge"]


@pytest.mark.once
@pytest.mark.parametrize("name", ARITHMETIC + BITWISE + COMPARISONS)
def test_binary_reflected_and_in_place(name):
    a, b = np.arange(1, 7), np.array([3, 2, 3, 1, 4, 5])
    if name == "truediv":
        a = a.astype(float)
    x, apply = pg.to_gpu(a), getattr(operator, f"__{name}__")
    assert_same(apply(x, pg.to_gpu(b)), apply(a, b))
    assert_same(apply(b, x), apply(b, a))
    assert_same(apply(3, x), apply(3, a))
    if name not in COMPARISONS:
        assert getattr(operator, f"__i{name}__")(x, b) is x
        assert_same(x, apply(a, b))


def test_unary_and_divmod():
    a, x = pair(9, "i4")
    assert_same(abs(-x) + ~(+x), abs(-a) + ~(+a))
    for got, wanted in zip(divmod(x, 3), divmod(a, 3), strict=True):
        assert_same(got, wanted)


def test_sizes_around_every_boundary():
    a, x = pair(70_000)
    for size in {2**power + step for power in range(17) for step in (-1, 0, 1)}:
        assert_same(x[:size] * 2, a[:size] * 2)


@settings(max_examples=50)
@given(views(), st.data())
def test_any_layouts_broadcast(both, data):
    a, x = both
    shape = [data.draw(st.sampled_from([extent, extent, 1])) for extent in a.shape]
    b = sample(shape[data.draw(st.integers(0, 1)) :], data.draw(st.sampled_from("bfd")), seed=1)
    assert_same(x + b, a + b)


@pytest.mark.parametrize("shape", [(300, 300), (3, 5000), (5000, 3), (65, 129), (12, 20, 33)])
def test_operands_that_disagree_on_the_fast_axis(shape):
    (a, x), (b, y) = pair(shape), pair(shape[::-1], "i2", seed=1)
    assert_same(x - y.T, a - b.T)


@pytest.mark.parametrize("exponent", [2, 2.0, 1, 0.5, 0, -1, np.float32(2)])
def test_special_exponents(exponent):
    a = np.array([0.0, -0.0, 0.1, 3, -2, np.inf, np.nan], "f4")
    with np.errstate(all="ignore"):
        assert_same(pg.to_gpu(a) ** exponent, a**exponent)


def test_integer_arithmetic_is_numpys_and_not_cs():
    x = pg.to_gpu([-7, 7])
    assert [(x % 3).tolist(), (x // 3).tolist(), (x // 0).tolist()] == [[2, 1], [-3, 2], [0, 0]]
    assert (pg.to_gpu([3]) ** 39).tolist() == [4052555153018976267]
    assert (pg.to_gpu([True]) ** 2).dtype == (np.array([True]) ** 2).dtype


def test_no_flush_to_zero_and_no_contraction():
    assert (pg.to_gpu(np.float32([2**-126])) / 4).item() == 2**-128
    assert (pg.to_gpu([1 + 2**-27]) * (1 - 2**-27) - 1).item() == 0


def test_each_step_rounds_to_its_dtype():
    a = np.array([100, 120, 7], "i1")
    assert_same((pg.to_gpu(a) + 100) // 2, (a + 100) // 2)
    h = np.array([0.1, 2048, 3.3], "f2")
    assert_same((pg.to_gpu(h) + 0.7) * 3 - 1, (h + 0.7) * 3 - 1)


def test_comparisons_are_exact_beyond_the_dtype():
    a = np.array([0, 255], "u1")
    x = pg.to_gpu(a)
    for number in (-1, 256, 2**70, -(2**70)):
        assert_same(x < number, a < number)
        assert_same(x == number, a == number)
    signed, unsigned = np.array([-1, 2**63 - 1]), np.array([2**64 - 1, 2**63], "u8")
    assert_same(pg.less(signed, unsigned), signed < unsigned)
    assert operator.eq(x, None) is False


def test_functions_take_out_and_dtype():
    a, x = pair((2, 3), "i2")
    out = pg.zeros((4, 2, 3), "f4")
    assert np.multiply(x, 2, out=out) is out
    assert_same(out, np.broadcast_to(a * np.float32(2), out.shape))
    assert_same(pg.add(x, x, dtype="f8"), np.add(a, a, dtype="f8"))


def test_new_scalars_compile_nothing():
    x = pg.to_gpu(sample(100))
    pg.evaluate(x * 1.5 + 3)
    with counting() as growth:
        for k in range(20):
            pg.evaluate(x * (k + 0.25) + k)
    assert (growth["compiles"], growth["kernels_loaded"], growth["launches"]) == (0, 0, 20)


def test_other_arrays_decide_for_themselves():
    class Lazy:
        __array_ufunc__ = None

        def __radd__(self, other):
            return "mine"

    assert pg.ones(2) + Lazy() == "mine"
