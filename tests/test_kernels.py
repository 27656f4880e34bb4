"""Local arrays, rows of tables, `while` and `np.add.at`. The reference is Python."""

import math
import textwrap

import numpy as np
import pytest

import pygpured as pg
from tests import kernel_programs
from tests.helpers import assert_close, assert_same, counting, run_python, sample

T = sample((6, 4), "f8")


@pytest.mark.parametrize("first", [0, 5, 10, 15])
def test_random_programs_agree_with_python(first):
    assert "values" in [kernel_programs.check_program(seed) for seed in range(first, first + 5)]


@pytest.mark.parametrize(
    "text",
    [
        "n = k + 1\nsteps = 0\nwhile n != 1:\n n = 3 * n + 1 if n % 2 else n // 2\n steps += 1\n"
        "return steps",
        "w = np.empty(3, t.dtype)\nw[:] = 0\nw[k % 3] = t[k, 0]\nreturn w",
        "w = np.array([k, 2, t[k, 1]])\na, b, c = w * w\nreturn a + b - c",
        "m = np.ones((2, 4))\nm[1] = t[k]\nreturn m @ t[0] + len(m) * m.shape[1]",
        "return (t[k] - t[:, 0][:4]).argmax() + t[k, :3].min() + np.abs(t[:]).sum()",
        "w = t[k].copy()\nv = w\nv[0] = 9\nreturn w.astype(np.int8)",
        "w = np.full((2, 3), k)\nw += np.array([1, 2, 3])\nreturn np.zeros_like(w) + w",
        "w = np.zeros(60_000)\nfor j in range(0, len(w), 7):\n w[j] = j + k\nreturn w[7 * k]",
        "return math.isqrt(k * 2**60 + 5)",
    ],
)
def test_statements_give_what_python_gives(text):
    names = {"np": np, "math": math}
    exec(f"def f(k, t):\n{textwrap.indent(text, ' ')}", names)
    wanted = np.array([names["f"](k, T) for k in np.arange(6)[: 6 if "t[" in text else 5]])
    tables = {"t": T} if "t[" in text else {}
    assert_close(pg.elementwise(text, k=np.arange(len(wanted)), **tables), wanted)


def test_functions_take_and_return_arrays():
    @pg.vectorize
    def unit(v):
        return v / np.sqrt((v * v).sum() + 1)

    @pg.vectorize
    def both(k, t):
        return unit(t[k]), unit(t[:, 0])[k]

    norms = np.sqrt((T * T).sum(1, keepdims=True) + 1), np.sqrt(T[:, 0] @ T[:, 0] + 1)
    assert_close(both(pg.arange(6), T), (T / norms[0], T[:, 0] / norms[1]))


@pytest.mark.parametrize(
    ("error", "message", "text"),
    [
        (IndexError, "", "w = np.zeros(3)\nreturn w[k]"),
        (IndexError, "", "w = np.zeros(3)\nw[k] = 1\nreturn w"),
        (SyntaxError, "known", "return np.zeros(k).sum()"),
        (ValueError, "512 KiB", "w = np.zeros(70_000)\nw[k] = 1\nreturn w[2 * k]"),
        (ValueError, "broadcast", "return np.zeros(3) + np.ones(2)"),
        (SyntaxError, "add.at", "t[k, 0] = 1\nreturn k"),
        (SyntaxError, "two names", "w = np.zeros(2)\nnp.real(w)[0] = k\nreturn w"),
        (SyntaxError, "two names", "w = np.zeros(2)\nv = np.float64(w)\nv[0] = k\nreturn w"),
        (SyntaxError, "read", "np.add.at(t, (k, 0), t[0, 0])"),
    ],
)
def test_mistakes_are_refused(error, message, text):
    with pytest.raises(error, match=message or None):
        pg.elementwise(text, k=[1, 3], t=pg.to_gpu(T) if "t[" in text else 0)


def test_a_global_array_is_not_spread_over_the_elements_beside_local_ones():
    weights = np.arange(3)

    @pg.vectorize
    def weighed(k):
        return (k * weights * np.ones(3)).sum()

    with pytest.raises(TypeError, match=r"t\[:\]"):
        weighed(pg.arange(3))


@pytest.mark.family
@pytest.mark.parametrize(
    ("ufunc", "dtype"),
    [
        *(("add", dtype) for dtype in ("?", "i1", "u8", "f2", "f4", "f8", "c8")),
        *(("minimum", dtype) for dtype in ("?", "i2", "f4")),
        *(("maximum", dtype) for dtype in ("u1", "i8", "f2", "f8")),
    ],
)
def test_updates_match_numpys(ufunc, dtype):
    host, values = sample((5, 3), dtype), sample(3000, dtype, 1)
    table, rows = pg.to_gpu(host.T.copy()).T, sample(3000, "i8", 2)
    code = f"for j in range(2):\n np.{ufunc}.at(t, (row, j), x)"
    assert pg.elementwise(code, t=table, row=rows, x=values) is None
    getattr(np, ufunc).at(host, (rows[:, None], [0, 1]), values[:, None])
    assert_same(table, host)


def test_sums_of_floats_are_accurate_and_have_no_order():
    values = np.random.default_rng(0).lognormal(0, 4, 50_000).astype("f4")
    tables = pg.zeros(3, "f4"), pg.zeros(3, "f4")
    for table, terms in zip(tables, (values, values[::-1]), strict=True):
        pg.elementwise("np.add.at(t, 0, x)\nnp.add.at(t, 1, x * inf)", t=table, x=terms)
    assert tables[0].tolist() == tables[1].tolist()
    np.testing.assert_allclose(tables[0].get(), [values.sum(dtype=float), np.inf, 0], 2e-7)


def test_an_update_runs_once_however_its_result_is_used():
    table = pg.zeros(1, int)
    before = table + 0
    result = pg.elementwise("np.add.at(t, 0, 1)\nreturn x", t=table, x=pg.arange(100))
    assert (result.sum(), (result[:, None] + result).max()) == (4950, 198)
    pg.elementwise("np.add.at(t, 0, 1)\nreturn x", t=table, x=pg.arange(100))
    assert (before[0], table[0]) == (0, 200)


@pytest.mark.parametrize("dtype", ["i4", "f4"])
def test_a_call_that_raises_leaves_the_table_unchanged(dtype):
    table = pg.ones(4, dtype)
    with pytest.raises(IndexError):
        pg.elementwise("np.add.at(t, k, 1)", t=table, k=[0, 1, 4, 2])
    assert table.tolist() == [1] * 4


def test_an_updated_table_may_adjoin_an_input_but_not_overlap_it():
    a = pg.arange(6)
    with pytest.raises(ValueError, match="shares memory"):
        pg.elementwise("np.add.at(t, 0, x)", t=a[:3], x=a[2:])
    pg.elementwise("np.add.at(t, 0, x)", t=a[:3], x=a[3:])
    assert a.tolist() == [12, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(("turns", "waits"), [(2**24 - 1, False), (2**24, True)])
def test_only_a_long_loop_runs_at_the_call(turns, waits):
    x = pg.to_gpu([1.0])
    with counting() as growth:
        y = x.elementwise("for _ in range(n):\n if x > 0:\n  break\n x += 1\nreturn x", n=turns)
    assert (growth["launches"] > 0, y.tolist()) == (waits, [1])


@pytest.mark.once
@pytest.mark.parametrize(
    ("size", "loop"),
    [(1, "while x > 0:"), (3_000_000, "while x > 0:"), (50, "for _ in range(2**60):")],
)
def test_ctrl_c_ends_an_endless_loop(size, loop):
    run_python(f"""
        import os, signal, threading
        code = "{loop}\\n x = sin(x) + 1\\n np.add.at(t, 0, 1)\\nreturn x"
        x, table, out = pg.ones({size}, "f4"), pg.zeros(1, int), pg.zeros({size}, "f4")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pg.evaluate(x, table, out)
        for _ in range(2):
            threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
            with pytest.raises(KeyboardInterrupt):
                pg.elementwise(code, x=x, t=table, out=out)
        assert not table.any() and not out.any()
        assert x.elementwise("while x < 5:\\n x += 1\\nreturn x").min() == 5
    """)
