"""The faster code that a routine gets where the ranges of its values allow. Python is the judge."""

import textwrap

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, run_python


def by_python(text, k, **operands):
    names = {"np": np, **operands}
    exec(f"def f(k):\n{textwrap.indent(text, ' ')}", names)
    with np.errstate(all="ignore"):
        return np.array([names["f"](each) for each in k])


def check(text, k, **operands):
    assert_same(pg.elementwise(text, k=k, **operands), by_python(text, k.get(), **operands))


def once(expression):
    """As a routine, where straight code would become steps of the graph."""
    return f"for _ in range(1):\n k = {expression}\nreturn k"


@pytest.mark.parametrize(
    ("first", "last", "wraps"), [(-7, 13, True), (-8, 13, False), (-7, 14, False)]
)
def test_a_remainder_near_its_range_needs_no_division(first, last, wraps):
    text, k = once("k % n"), pg.arange(first, last + 1)
    assert ("wrap_once" in pg.explain(pg.elementwise(text, k=k, n=7))) == wraps
    check(text, k, n=7)


@pytest.mark.parametrize("dtype", ["i4", "i8"])
@pytest.mark.parametrize("operator", ["%", "//"])
def test_division_at_the_limits(dtype, operator):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    k = pg.to_gpu(np.array([least, least + 1, -8, -7, -1, 0, 1, 6, 7, most - 1, most], dtype))
    for n in 1, 7, most // 2 + 2, most, 0, -7:
        check(once(f"k {operator} n"), k, n=n)
        check(once(f"np.maximum(k, -m) {operator} n"), k, n=n, m=abs(n))


@pytest.mark.parametrize(
    "bounds",
    [
        "k",
        "k, 100, 3",
        "100, k - 9, -2",
        "2**63 - 1 - k, 2**63 - 1",
        "-(2**63), 2**63 - 1, 2**57 + k",
    ],
)
def test_a_range_that_polls_makes_the_same_turns(bounds):
    text = (
        f"total = 0\nwhile total >= 0:\n for j in range({bounds}):\n  if j % 5 == 1:\n   continue\n"
        "  if j == 64:\n   break\n  total += j % 1000\n total = -total - 1\nreturn total"
    )
    check(text, pg.to_gpu([0, 1, 31, 32, 33, 63, 64, 65, 200]))


def test_a_break_leaves_all_stretches():
    table = pg.zeros(3, int)
    text = "for j in range(2**40):\n if j == stop:\n  break\n np.add.at(t, k, 1)"
    pg.elementwise(text, t=table, k=pg.arange(3), stop=[0, 32, 70])
    assert table.tolist() == [0, 32, 70]


@pytest.mark.once
@pytest.mark.parametrize(
    ("inner", "polls"),
    [
        ("j = 7\n while j > 0 and x > j:\n  j -= 1", 1),
        ("j = 7\n while j > 0:\n  if x > j:\n   j -= 1", 2),
        ("j = 7\n while j != 0:\n  j -= 2", 2),
        ("j = np.uint8(7)\n while j < 255:\n  j += 2", 2),
    ],
)
def test_only_a_while_that_must_end_soon_has_no_poll(inner, polls, tmp_path):
    text = f"for _ in range(k):\n {inner}\nreturn x"
    run_python(
        f"""
        from pygpured import _host_compiler as host
        sources, compile_for_host = [], host.compile_for_host
        host.compile_for_host = lambda text: sources.append(text) or compile_for_host(text)
        pg.elementwise({text!r}, k=pg.to_gpu([0]), x=pg.ones(1))
        assert max(each.count(b"watch.stops") for each in sources) == {polls}
    """,
        PYGPURED_DEVICE="cpu",
        PYGPURED_CACHE_DIR=str(tmp_path),
    )


@pytest.mark.parametrize(
    ("length", "last", "is_unrolled"), [(100, "-1", True), (100, "k", False), (300, "-1", False)]
)
def test_loops_are_unrolled_if_their_array_then_fits_registers(length, last, is_unrolled):
    text = (
        f"w = np.ones({length}, np.float32)\nfor _ in range(k):\n for j in range({length} - 1):\n"
        f"  w[j + 1] += w[j]\nreturn w[{last}]"
    )
    k = pg.arange(4)
    assert ("FOR_UNROLLED" in pg.explain(pg.elementwise(text, k=k))) == is_unrolled
    check(text, k)
