"""Writes random programs with local arrays, `while`, draws and `np.add.at`, which Python runs too.

Each variable keeps its type, so Python needs none of the departures that language_oracle.py makes.
A program must give Python's values, or Python's error, or be refused for an array with two names.

For a long run: python -m tests.kernel_programs SEED PROGRAMS
"""

import collections
import random
import sys

import numpy as np

import pygpured as pg
from tests import philox
from tests.language_programs import Grammar, indent, vectorized

SIZE = 37
LENGTHS = [4, 4, 9, 70, 600]  # in registers, on the stack and in a workspace
HELPERS = """
def bump(w, j):
    w[j] += 3
    if j > 1:
        return w[0]
    return w[-1]

def either(p, q, first):
    if first:
        return p
    return q + 1
"""


class Writer(Grammar):
    """a, b and c are vectors of n items, m has two such rows, and s is a number."""

    def __init__(self, rng):
        super().__init__(rng)
        self.loops = 0

    def _w(self):
        return self.rng.choice("abc")

    def _j(self):
        if self.rng.random() < 0.02:
            return "(x - 9)"  # which may be out of range
        return self.pick(
            "0", "1", "-1", "x % n", "(s % n)", "i % 4", "rng.integers(0, n)", "-1 - x % 3"
        )

    def _s(self):
        leaves = ["x", "s", "{w}[{j}]", "m[x % 2, {j}]", "t[i % 5, {j}]", "m[-1][{j}]"]
        if self.depth > 2:
            return self.pick(*leaves)
        return self.pick(
            *leaves, "({s} + {s})", "({s} * {s} % 97)", "{v}.sum()", "{v}.max()", "np.min({v})",
            "{v}.argmax()", "({v} @ {v})", "bump({w}, x % 4)", "t[:, {j}].argmin()",
            "int(rng.random() * 9)", "int(rng.random(dtype=np.float32) * 8)", "(m @ {v})[1]",
            "{w}[x % 2 : x % 2 + 3].sum()", "(rng.integers(-2**62, 2**62) % 50)",
        )  # fmt: skip

    def _v(self):
        leaves = ["{w}", "{w}", "{w}[::-1]", "m[x % 2]", "t[x % 5].copy()", "(t[i % 5, :n] * 1)"]
        if self.depth > 2:
            return self.pick(*leaves)
        return self.pick(
            *leaves, "({v} + {v})", "({v} * {s} % 89)", "np.maximum({v}, {s})", "{v}.copy()",
            "np.where({v} > {s}, {v}, 2)", "np.full(n, {s})", "np.zeros_like({v})", "(m + {v})[1]",
            "({v} if {c} else {v})", "either({w}, {w}, {c})", "({v} / 3).astype(a.dtype)",
        )  # fmt: skip

    def _c(self):
        return self.pick("({s} & 1 == 0)", "({s} > {s})", "(x > 3)")

    def simple(self):
        return self.pick(
            "{w} = {v}", "{w} = {v} + 1", "{w}[{j}] = {s}", "{w}[{j}] += {s}", "{w} += {v}",
            "{w}[:] = {v}", "a, b = b, a", "a, b, c = b, c, a + 1", "m[x % 2] = {v}", "s = {s}",
            "{w}[1:] = {w}[:-1]", "m -= {v}", "a[0], b[1] = b[1], a[0]", "s, _ = {w}[1:3]",
            "np.add.at(counts, {j}, {s})", "np.add.at(sums, i % 3, {v} % 64 / 4)",
            "np.maximum.at(tops, (x % 2, {j}), {s})", "{w}[:2] = np.array([{s}, 5])",
        )  # fmt: skip

    def statement(self, nesting, in_loop):
        kind = self.rng.random() if nesting < 2 else 1
        if kind < 0.2:
            exits = ["\nbreak", "\ncontinue"] * in_loop + ["\nreturn s, a + b, m", "", "", ""]
            body = self.block(2, nesting + 1, in_loop) + self.rng.choice(exits)
            other = f"\nelse:\n{indent(self.block(2, nesting + 1, in_loop))}"
            return self.pick("if {c}:\n") + indent(body) + self.rng.choice(["", other])
        if kind < 0.4:
            self.loops += 1
            k = f"k{self.loops}"
            head = self.rng.choice(
                [f"for {k} in range(x % 4):\n", f"{k} = 0\nwhile {k} < x % 3:\n    {k} += 1\n",
                 f"{k} = 0\nwhile True:\n    {k} += 1\n    if {k} > i % 3:\n        break\n"]
            )  # fmt: skip
            return head + indent(self.block(3, nesting + 1, True))
        return self.simple()

    def block(self, most, nesting, in_loop):
        count = self.rng.randint(1, most)
        return "\n".join(self.statement(nesting, in_loop) for _ in range(count))

    def function(self):
        start = "a, b, s = t[i % 5].copy(), np.full(n, x), x\nc, m = a * 2 + b, t[1:3] + x"
        body = f"{start}\n{self.block(5, 0, False)}\nreturn s, a + 2 * b + 3 * c, m"
        return f"{HELPERS}\ndef f(i, x, rng):\n{indent(body)}\n"


def in_python(text, x, seed, outer):
    names = {"np": np, **outer}
    exec(text, names)
    streams = (philox.ElementStream(philox.Call(seed), i) for i in range(SIZE))
    with np.errstate(all="ignore"):
        rows = list(map(names["f"], np.arange(SIZE), x, streams))
    return [np.array(column) for column in zip(*rows, strict=True)]


def check_program(seed):
    """Says how the program came out."""
    rng, draw = random.Random(seed), np.random.default_rng(seed).integers
    text, n, x = Writer(rng).function(), rng.choice(LENGTHS), draw(0, 12, SIZE)
    host = {"t": draw(0, 20, (5, n)), "counts": draw(0, 9, n), "tops": draw(0, 9, (2, n))}
    host["sums"] = np.zeros((3, n))
    device = {name: pg.to_gpu(table) for name, table in host.items()}
    try:
        wanted = in_python(text, x, seed, host | {"n": n})
    except IndexError:
        wanted = None
    function = vectorized(text, {"np": np, "pg": pg, "n": n, **device})["f"]
    try:
        got = function(pg.arange(SIZE), x, pg.random.default_rng(seed))
        assert wanted, "it should raise"
        for mine, pythons in zip([*got, *device.values()], [*wanted, *host.values()], strict=True):
            np.testing.assert_array_equal(mine.get(), pythons, strict=True)
    except Exception as error:
        if isinstance(error, SyntaxError) and "two names" in error.msg:
            return "refused"
        if isinstance(error, IndexError) and not wanted:
            return "IndexError"
        error.add_note(f"seed {seed}, n = {n}:\n{text}")
        raise
    return "values"


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(dict(collections.Counter(map(check_program, range(first, first + count)))))
