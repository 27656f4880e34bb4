"""Statements in elementwise, and vectorize. The reference is Python, on NumPy's scalars."""

import linecache
import math
import pickle
import re
import textwrap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pygpured as pg
from tests.helpers import assert_close, assert_same, counting, pair, sample

GAIN = 2.0
X = sample(301) * np.float32(0.37)
K = sample(301, "i2", 1)
T = sample((5, 7), "f8", 2)


def by_python(text, dtypes):
    names = {**vars(np), "np": np, "math": math}
    names = {n: f for n, f in names.items() if n not in ("min", "max")}
    exec(f"def f(x, k, t, n):\n{textwrap.indent(textwrap.dedent(text), ' ')}", names)
    rows = [names["f"](x, k, T, 3) for x, k in zip(X, K, strict=True)]
    if isinstance(dtypes, str):
        return np.array(rows).astype(dtypes)
    return tuple(
        np.array(column).astype(d)
        for column, d in zip(zip(*rows, strict=True), dtypes, strict=True)
    )


PROGRAMS = [
    ("for _ in range(n):\n x = sin(x)\nreturn x", "f4"),
    ("total = 0\nfor j in range(k):\n total += x * j\nreturn total", "f4"),
    ("z = 0.0\nfor j in range(n):\n z = sqrt(z) + abs(x)\nreturn z", "f8"),
    ("for j in range(9):\n if j * x > 2:\n  return j\nreturn n", "i8"),
    ("s = 0\nfor j in range(k, -7, -n):\n s += j\nreturn s, k + n, x > 0", ["i8", "i2", "?"]),
    ("a, b = 0, 1\nfor _ in range(k + 9):\n a, b = b, a + b\nreturn a", "i8"),
    ("a = b = 1\nb, b = 1, 2\na *= x\nreturn a * t[b, 0]", "f8"),
    ("if k < 0:\n y = 1\nelif k < 2:\n y = x\nelse:\n pass\n y = k\nreturn y", "f4"),
    (
        "s = 0\nfor j in range(9):\n if j == k:\n  continue\n"
        " if j > k + 3:\n  break\n s += j\nreturn s",
        "i8",
    ),
    ("j = 50\nfor j in range(k):\n j += 1\nreturn j", "i8"),
    ("return t[k, -1] + t.shape[-1] * len(t)", "f8"),
    (
        "h, w = t.shape\ns = 0\nfor r in range(h):\n"
        " for c in range(w):\n  s += t[r, c] * x\nreturn s",
        "f8",
    ),
    ("return t[k * 9, 0] if k == 0 else k < 99 or t[99, 0]", "f8"),
    ("return 9 < k < t[99, 0] or 0 <= k + 3 < 5 and t[k + 3, 0] > 0", "?"),
    ("return clip(x, -0.5, 1), min(k, 2), max(x, k, 0), math.floor(x)", ["f4", "i2", "f4", "i8"]),
    ("q, r = divmod(k, n)\nreturn q * r + 2 ** abs(k), k < 70000, x ** 2", ["i2", "?", "f4"]),
    ("z = x + 1j\nreturn real(z * z) + imag(z) * math.sqrt(n) * pi", "f4"),
]


@pytest.mark.parametrize(("text", "dtypes"), PROGRAMS)
def test_programs(text, dtypes):
    tables = {"t": T} if "t[" in text else {}
    assert_close(pg.elementwise(text, x=X, k=K, n=3, **tables), by_python(text, dtypes))


def test_a_routine_broadcasts_and_fuses():
    (a, x), (b, y), ends = pair((40, 1)), pair(50, "i1"), pg.to_gpu([0, 7, 40])
    text, wanted = "if x > y:\n return x * n\nreturn y", np.where(a > b, a * 2, b)
    for consume in (lambda v: v.sum(0), lambda v: (v + 1).cumsum(1)):
        with counting() as growth:
            got = consume(x.elementwise(text, y=y, n=2))
            pg.evaluate(got)
        assert growth["launches"] == 1
        assert_same(got, consume(wanted))
    with counting() as growth:
        pg.evaluate(x.elementwise(text, y=y, n=5).sum(0))
    assert growth["compiles"] == 0
    assert (
        x.elementwise(text, y=y, n=2).segmented_sum(ends).tolist()[0] == wanted[:7].sum(0).tolist()
    )


def test_several_results_take_one_launch_and_may_overwrite_the_operands():
    (a, x), (b, y) = pair((30, 40)), pair((30, 40), seed=1)
    with counting() as growth:
        results = x.elementwise("return x + y, x - y", y=y, out=(y, x))
    assert growth["launches"] == 1
    assert results[0] is y
    assert_close((y, x), (a + b, a - b))
    first, _ = pg.elementwise("v, 1", v=y.T, out=(None, x.T[::-1]))
    assert_close((first, x), ((a + b).T, np.ones_like(a)))


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("while x:\n pass", SyntaxError, r"(?s)no result.*line 1"),
        ("if x:\n y = 1\nreturn y", SyntaxError, r"(?s)'y' may be unset.*line 3.*\n +\^"),
        ("for j in range(2):\n pass\nreturn j", SyntaxError, "may be unset"),
        ("if x:\n return 1", SyntaxError, "add a `return`"),
        ("return", SyntaxError, "with a value"),
        ("return x\nx = 1", SyntaxError, "never run"),
        ("break", SyntaxError, "outside"),
        ("if x:\n return 1, 2\nreturn 1", SyntaxError, "as many"),
        ("a, b = 1, 2, 3\nreturn a", SyntaxError, "2 names"),
        ("a = 1, 2\nreturn a", SyntaxError, "several values"),
        ("t[0, 0] = 1\nreturn 1", SyntaxError, "np.add.at"),
        ("for j in t:\n pass\nreturn 1", SyntaxError, "range"),
        ("import os\nreturn 1", SyntaxError, "Import"),
        ("t[0, 0] + t", SyntaxError, "twice"),
        ("(x + 1)[0]", SyntaxError, "only an operand"),
        ("t[..., 0]", SyntaxError, "not a number"),
        (
            "".join(f"{' ' * k}if x:\n" for k in range(99)) + " " * 99 + "return -(-x)",
            SyntaxError,
            "nested",
        ),
        ("t[0, 0, 0]", IndexError, "2 subscript"),
        ("t.shape[2]", IndexError, "2 axes"),
        ("t[x, 0]", TypeError, "integer"),
        ("n[0]", TypeError, "scalar"),
        ("for j in range(x):\n pass\nreturn 1", TypeError, "integer"),
        ("y = x\nreturn y & 1", TypeError, "(?s)bitwise_and.*line 2"),
        ("return y", NameError, "unknown name"),
        ("return k + 70000", OverflowError, "70000"),
        ("return k + n", OverflowError, "100000"),
        ("t[0, k + 3]", IndexError, r"(?s)index 7 is out of bounds for axis 1 with size 7.*\^"),
        ("t[k - 2, 0]", IndexError, "index -6"),
        ("t[uint64(k), 0]", IndexError, "index is out of bounds"),
        ("return 2 ** k", ValueError, "negative integer powers"),
        ("for j in range(0, 5, k):\n pass\nreturn 1", ValueError, "zero"),
    ],
    ids=lambda value: repr(value[:25]) if isinstance(value, str) else "",
)
def test_refusals_and_failures_change_nothing(text, error, message):
    out, tables = pg.zeros(X.shape), {"t": T} if "t[" in text or "t." in text else {}
    with pytest.raises(error, match=message):
        pg.elementwise(text, x=X, k=K, n=100_000, out=out, **tables)
    assert not out.any()


def test_tables_may_be_strided_deferred_empty_or_the_output():
    a, x = pair(50, "i8")
    j = pg.arange(25)
    assert_same(pg.elementwise("t[j]", t=(x * 2)[::-2], j=j), (a * 2)[::-2])
    assert_same(pg.elementwise("t[j] if j < len(t) else 7", t=x[:0], j=j), np.full(25, 7))
    pg.elementwise("t[-1 - j]", t=x, j=pg.arange(50), out=x)
    assert_same(x, a[::-1])


def test_a_branch_that_is_not_taken_cannot_fail():
    assert pg.elementwise("2 ** k if k >= 0 else math.log(8, 2)", k=[3, -1]).tolist() == [8, 3]


def test_many_operands():
    operands = {f"a{k}": pg.to_gpu([k]) for k in range(40)}
    few = dict(list(operands.items())[:25])
    branching = "if a0:\n return a1\nreturn {}".format
    assert pg.elementwise(branching("+".join(few)), **few).tolist() == [300]
    assert pg.elementwise(f"return {'+'.join(operands)}", **operands).tolist() == [780]
    with pytest.raises(ValueError, match="at most"):
        pg.elementwise(branching("+".join(operands)), **operands)
    multiples = "+".join(f"a1 * (n + {k})" for k in range(70))
    assert pg.elementwise(branching(multiples), n=1, **few).tolist() == [sum(range(71))]


@pg.vectorize
def weigh(table, j, scale=1):
    """Docstrings are skipped."""
    return table[j] * scale, j


def test_vectorize_calls_others_and_reads_outer_values_at_the_call(monkeypatch):
    offset, weights = 1, np.arange(5, dtype="f4")

    @pg.vectorize
    def f(x, k, *, power=2):
        value, j = weigh(weights, abs(k), scale=GAIN)
        return np.maximum(value, x) + math.cos(x) ** power + offset * j * math.pi

    def wanted():
        return np.maximum(abs(K) * np.float32(GAIN), X) + np.cos(X) ** 2 + offset * abs(K) * np.pi

    assert_close(f(X, K).astype("f4"), wanted().astype("f4"))
    offset = 5
    monkeypatch.setitem(globals(), "GAIN", 0.5)
    with counting() as growth:
        assert_close(f(X, k=K).astype("f4"), wanted().astype("f4"))
    assert growth["compiles"] == 0
    assert pickle.loads(pickle.dumps(weigh)) is weigh


def test_functions_from_notebook_cells_follow_redefinitions():
    names = {"pg": pg}
    for number, (cell, wanted) in enumerate(
        [
            ("@pg.vectorize\ndef g(x): return x + 1\n@pg.vectorize\ndef f(x): return g(g(x))\n", 3),
            ("@pg.vectorize\ndef g(x): return x * 10\n", 100),
        ]
    ):
        name = f"<cell-{number}>"
        linecache.cache[name] = len(cell), None, cell.splitlines(True), name
        exec(compile(cell, name, "exec"), names)
        assert names["f"]([1]).tolist() == [wanted]


def test_what_vectorize_refuses():
    def plain(x):
        return x

    @pg.vectorize
    def recursive(x):
        return recursive(x - 1)

    @pg.vectorize
    def calls_python(x):
        return plain(x)

    @pg.vectorize
    def attribute(x):
        return x.real

    for function, message in (
        (recursive, "itself"),
        (calls_python, "decorate"),
        (attribute, "attrib"),
    ):
        with pytest.raises(SyntaxError, match=message) as caught:
            function(X)
        assert linecache.getline(__file__, caught.value.lineno).rstrip() == caught.value.text
    with pytest.raises(TypeError, match="def"):
        pg.vectorize(lambda x: x)


def test_explain_shows_no_text_of_the_users():
    with counting() as growth:
        text = "secret = 0\nfor turn in range(3):\n secret += tanh(hidden) * 0.1\nreturn secret"
        source = pg.explain(pg.elementwise(text, hidden=X))
    assert growth["launches"] == 0
    assert re.search(r"const f32 (t\d+) = op::tanh\(in\d\);\s+const f32 t\d+ = \1 \* 0.1f;", source)
    assert "secret" not in source
    assert "hidden" not in source


def _expressions():
    leaves = st.sampled_from(
        [
            "x",
            "k",
            "n",
            "z",
            "a",
            "b",
            "j",
            "0",
            "1",
            "-3",
            "0.5",
            "2j",
            "True",
            "pi",
            "len(t)",
            "t[k,1]",
            "t.shape[1]",
        ]
    )
    forms = [
        "({}+{})",
        "({}*{})",
        "({}//{})",
        "({}**{})",
        "({}>>{})",
        "({}&{})",
        "({}<{}<=2)",
        "({}and{})",
        "(-{}/{})",
    ]
    forms += [
        "({}if{}else(a))",
        "hypot({},{})",
        "min({},{})",
        "float16({}-{})",
        "t[int({}),int({})]",
    ]
    return st.recursive(
        leaves,
        lambda e: st.builds(
            lambda f, *s: f.format(*(f"({v})" for v in s)), st.sampled_from(forms), e, e
        ),
        max_leaves=4,
    )


def _blocks():
    def nest(head, value, body, after):
        return f"{head.format(value)}\n{textwrap.indent(body, ' ')}\n{after}"

    simple = st.sampled_from(["a = {}", "b += {}", "a, b = b, {}", "if {}: return a", "j = {}"])
    heads = st.sampled_from(
        ["if {}:", "for j in range(int({}) % 3):", "for _ in range(2):\n if {}: break"]
    )
    lines = st.builds(str.format, simple, _expressions())
    return st.recursive(lines, lambda b: st.builds(nest, heads, _expressions(), b, b), max_leaves=4)


def _try_text(text):
    """A failing compiler would be a RuntimeError."""
    try:
        pg.elementwise(text, x=X, k=K, n=3, z=X * 1j, t=T).get()
    except (SyntaxError, NameError, TypeError, ValueError, IndexError, ArithmeticError) as error:
        return str(error)
    return "accepted"


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@settings(max_examples=40)
@given(_blocks())
def test_no_accepted_text_fails_to_compile(body):
    assert _try_text(f"a = b = j = t.shape[0]\n{body}\nreturn a + b")


@pytest.mark.once
@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@settings(max_examples=1500)
@given(
    st.sampled_from(PROGRAMS),
    st.integers(0, 120),
    st.integers(0, 6),
    st.text("xkt01 \n()[],:=*.'é\0\\", max_size=3),
)
def test_no_damaged_text_crashes_the_lowering(program, at, cut, insert):
    text = program[0][:at] + insert + program[0][at + cut :]
    try:
        pg.elementwise(text, x=X[:0], k=K[:0], n=3, **({"t": T} if "t[" in text else {}))
    except (SyntaxError, NameError, TypeError, ValueError, IndexError, ArithmeticError) as error:
        assert str(error)  # noqa: PT017
