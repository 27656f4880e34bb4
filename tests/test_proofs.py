"""Where intervals prove that code cannot fail, it is deferred. Where they do not, it is checked."""

import textwrap

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting

T = np.arange(10, 19)
J = np.int32([-(2**31), -10, -9, -1, 0, 3, 8, 9, 2**31 - 1])


def call(text, t=T, **operands):
    return pg.elementwise(text, t=pg.asarray(t), i=pg.arange(len(J)), j=J, **operands)


def by_python(text, **operands):
    names = {"t": T, "clip": np.clip, **operands}
    body = text if "return" in text else f"return {text}"
    exec(f"def f(i, j):\n{textwrap.indent(body, ' ')}", names)
    with np.errstate(over="ignore"):
        return np.array([names["f"](np.int64(i), j) for i, j in enumerate(J)])


# Each is safe with n = 0, and reads beyond the table with n = 1.
PROGRAMS = [
    "t[i + n]",
    "t[-1 - i - n]",
    "t[j % (len(t) + n)]",
    "t[min(max(j, 0), len(t) - 1 + n)]",
    "t[clip(j, -len(t) - n, 3)]",
    "t[j] if 0 <= j < len(t) + n else 0",
    "0 if j < 0 or not j < len(t) + n else t[j]",
    "t[i + 1] if i + 1 < len(t) + n else 0",
    "if i == n:\n return 0\nreturn t[i - 10]",
    "s = 0\nfor k in range(len(t) + n):\n s += t[k]\nreturn s",
    "s = 0\nfor k in range(len(t) - 1 + n, -1, -2):\n s += t[k]\nreturn s",
    "s = 0\nfor k in range(max(i - 1, 0), min(i + 2, len(t) + n)):\n s += t[k]\nreturn s",
    "c = s = 0\nfor k in range(9 + n):\n if j < 5:\n  s += t[c]\n  c += 1\nreturn s",
    "c = 0\nfor a in range(2):\n for b in range(4 + n):\n  c += 1\nreturn t[c]",
    "c = 0\nfor k in range(99):\n c = (c + 1) % (len(t) + n)\n j = t[c]\nreturn j",
    "low, high = 0, len(t) - 1 + n\nfor _ in range(9):\n middle = (low + high + 1) >> 1\n"
    " if t[middle] <= j:\n  low = middle\n else:\n  high = middle\nreturn low",
]


@pytest.mark.parametrize("text", PROGRAMS, ids=lambda text: repr(text[:50]))
def test_only_what_is_proved_goes_unchecked(text):
    with counting() as growth:
        result = call(text, n=0)
    assert growth["launches"] == 0
    assert "report" not in pg.explain(result)
    assert_same(result, by_python(text, n=0))
    with pytest.raises(IndexError):
        by_python(text, n=1)
    with pytest.raises(IndexError):
        call(text, n=1)


def test_a_counter_needs_no_check():
    text = "count = 0\nfor k in range(n):\n if k & 1:\n  count += 1\nreturn count"
    with counting() as growth:
        counts = pg.elementwise(text, n=np.int16([5, 0, 8]))
    assert growth["launches"] == 0
    assert_same(counts, [2, 0, 4])


def test_a_sum_that_wraps_proves_nothing():
    with pytest.raises(IndexError):
        pg.elementwise("t[j + 100] if j + 100 < 9 and j >= 0 else 0", t=T, j=np.int8([100]))
    text = "c = int8(0)\nfor k in range(200):\n c += 1\nreturn t[min(c, 0)]"
    with pytest.raises(IndexError):
        pg.elementwise(text, t=T)


def test_a_proved_result_fuses_and_passes_its_bounds_on():
    t, j = pg.to_gpu(T), pg.to_gpu(J)
    with counting() as growth:
        index = pg.elementwise("if j < 0:\n return 0\nreturn j % len(t)", t=t, j=j)
        total = (pg.elementwise("t[k]", t=t, k=index) * 2).sum().get()
    assert growth["launches"] == 1
    assert total == 2 * T[np.maximum(J, 0) % len(T)].sum()


@pytest.mark.parametrize(
    "write",
    [
        lambda i: i.__setitem__(2, 99),
        lambda i: i.__iadd__(1),
        lambda i: i.set(np.arange(9) + 1),
        lambda i: i.view("i4").__setitem__(0, 99),
        lambda i: pg.add.at(i, [8], 1),
    ],
)
def test_a_write_ends_what_was_known(write):
    i = pg.arange(len(T))
    before = pg.elementwise("t[i]", t=T, i=i)
    write(i)
    with pytest.raises(IndexError):
        pg.elementwise("t[i]", t=T, i=i)
    assert_same(before, T)


def test_a_deferred_read_sees_the_table_as_it_was():
    t = pg.to_gpu(T)
    result = pg.elementwise("t[i]", t=t, i=pg.arange(len(T)))
    t[3] = 0
    assert_same(result, T)


def test_a_reversed_table_may_overlap_the_output():
    host = np.arange(5000)
    t = pg.to_gpu(host)
    pg.elementwise("t[i]", t=t[::-1], i=pg.arange(4999), out=t[:-1])
    assert_same(t[:-1], host[:0:-1])


def test_deeply_nested_loops_are_still_checked():
    loops = "".join(f"{' ' * k}for k{k} in range(2):\n" for k in range(12))
    text = f"c = 0\n{loops}{' ' * 12}c = (c + 1) * 1\nreturn t[c]"
    assert_same(pg.elementwise(text, t=pg.arange(4097)), 4096)
    with pytest.raises(IndexError, match="4096"):
        pg.elementwise(text, t=pg.arange(4096))
