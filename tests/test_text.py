import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting, pair

A, B = np.linspace(0.5, 3, 12, dtype="f4").reshape(3, 4), np.arange(4, dtype="i2")


def evaluate(text, **operands):
    return pg.to_gpu(A).elementwise(text, y=B, **operands)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("2 * pi * x + y", 2 * np.pi * A + B),
        ("-x ** 2 // 0.3 % (y + 1)", -(A**2) // 0.3 % (B + 1)),
        ("(y << 2 | 1) ^ ~y & 6", np.broadcast_to((B << 2 | 1) ^ ~B & 6, A.shape)),
        ("x if x > y else -1", np.where(A > B, A, -1)),
        ("1 < x <= y != 2", (A > 1) & (A <= B) & (B != 2)),
        ("x > 1 and not y or x == 0.5", (A > 1) & (B == 0) | (A == 0.5)),
        ("np.sqrt(abs(x)) + numpy.floor(x)", np.sqrt(A) + np.floor(A)),
        ("where(y, minimum(x, 2), inf)", np.where(B, np.minimum(A, 2), np.inf)),
        ("sqrt(2) * x", np.sqrt(2) * A),
        ("float32(sqrt(2)) * x + int8(x)", np.float32(np.sqrt(2)) * A + A.astype("i1")),
        ("x * 1j + True", A * 1j + True),
        ("\n    (x +\n     y)\n", A + B),
        ("np.e", np.full(A.shape, np.e)),
        ("x" + " + x" * 200, sum([A] * 200, A)),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_the_language(text, wanted):
    assert_same(evaluate(text), wanted)


def test_an_operand_hides_a_built_in_name():
    assert_same(evaluate("x * e + np.exp(0) * exp", e=2, exp=1), A * 2 + np.exp(0))


def test_python_numbers_stay_weak():
    assert_same(evaluate("a * b * x", a=2, b=0.1), 2 * 0.1 * A)


def test_text_fuses_like_operators():
    (a, x), (b, y) = pair(5000), pair(5000, seed=1)
    with counting() as growth:
        total = pg.elementwise("(p - q) ** 2", p=x, q=y).sum()
        pg.evaluate(total)
    assert growth["launches"] == 1
    assert_same(total, ((a - b) ** 2).sum())


def test_out_may_be_an_operand():
    a, x = pair((4, 4))
    assert x.elementwise("x + 2 * t", t=x.T, out=x) is x
    assert_same(x, a + 2 * a.T)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("x + ", SyntaxError, "invalid syntax"),
        ("", SyntaxError, "no expression"),
        ("x\0", SyntaxError, "null"),
        ("x; y", SyntaxError, "goes nowhere"),
        ("x + {y}", SyntaxError, "(?s)Set.*column 5"),
        ("x.real", SyntaxError, "attributes"),
        ("x + 'a'", SyntaxError, "'a' is not a number"),
        ("x @ y", ValueError, "local arrays and rows"),
        ("x is y", SyntaxError, "Is"),
        ("(lambda: x)()", SyntaxError, "only NumPy's functions"),
        ("sin(x, out=x)", SyntaxError, "keywords"),
        ("-" * 150 + "x", SyntaxError, "nested"),
        ("-" * 50_000 + "x", SyntaxError, "nested"),
        ("x" + " " * 70_000, SyntaxError, "long"),
        ("x + sinn(x)", NameError, r"(?s)Did you mean 'sin'.*column 5.*\n      \^\^\^\^$"),
        ("x + yy", NameError, "Did you mean 'y'"),
        ("x + sin", NameError, "is a function"),
        ("print(x)", NameError, "print"),
        ("hypot(x)", TypeError, "takes 2"),
        ("1 + (x & 1)", TypeError, r"(?s)bitwise_and.*column 6"),
        ("y + 70000", OverflowError, "70000"),
        ("9 ** 9 ** 9 ** 9", OverflowError, "too large"),
        ("x + z", ValueError, r"\(3, 4\) \(5,\)"),
    ],
    ids=lambda value: repr(value[:20]) if isinstance(value, str) else "",
)
def test_bad_text(text, error, message):
    with pytest.raises(error, match=message):
        evaluate(text, z=np.ones(5) if "z" in text else 0)


def test_bad_calls():
    x = pg.ones(2)
    for call in (lambda: x.elementwise("x", x=1), lambda: pg.elementwise(x), x.elementwise):
        with pytest.raises(TypeError):
            call()
