"""Writes random programs in the language, and compares their results with Python's.

For a long run: python -m tests.language_programs --programs 5000 --jobs 16
"""

import argparse
import collections
import linecache
import math
import multiprocessing
import random
import sys
import textwrap

import numpy as np

import pygpured as pg
from pygpured._core import _bounds, _know_bounds
from tests import language_oracle

SIZE = 13
BATCH = 8  # programs that cannot fail share a kernel, which has room for two results of each
FAILING = 3  # programs of each round may fail, and run by themselves
ROUND = 2 * BATCH + FAILING + 1  # the last is an expression, which becomes steps of the graph
PARAMETERS = "i, x, y, w, f, n, m, r"
INTEGERS = [np.dtype(code) for code in "bBhHiIlL"]
NEAR_LIMITS = [
    sign * 2**bits + step
    for bits in (7, 8, 15, 16, 31, 32, 62, 63)
    for sign in (1, -1)
    for step in (-1, 0)
] + [2**64 - 1]


class Grammar:
    """Writes random text. In a form, the field {x} is filled by the method `_x`."""

    def __init__(self, rng):
        self.rng, self.depth = rng, 0

    def pick(self, *forms):
        self.depth += 1
        text = self.rng.choice(forms).format_map(self)
        self.depth -= 1
        return text

    def __getitem__(self, field):
        return getattr(self, f"_{field}")()


class Writer(Grammar):
    """Writes one program. a and b are integers, p is any number, and s is a running sum.

    In a form, {i} is an integer, {r} a number, {c} a condition and so on.
    """

    def __init__(self, rng, name):
        super().__init__(rng)
        self.name, self.helpers = name, []
        self.integers, self.reals = list("ixywnm"), list("fr")
        self.may_swap, self.is_straight, self.results = True, False, 2

    def is_leaf(self):
        return self.rng.random() < (0.0, 0.25, 0.55, 0.8, 1.0)[min(self.depth, 4)]

    def _d(self):
        return self.rng.choice([0, 1, 1, 2, 3, 5, 7])

    def _l(self):
        wide = self.rng.random() < 0.12
        return f"({self.rng.choice(NEAR_LIMITS) if wide else self.rng.randint(-2, 9)})"

    def _v(self):
        return self.rng.choice(self.integers + self.integers[6:] * 2)

    def _opaque(self):
        """An integer that is not a variable plus something."""
        return self.pick(
            "({i} * {i})", "({i} // {i})", "({i} % {i})", "({i} & {i})", "({i} | {i})",
            "({i} ^ {i})", "({i} << {d})", "({i} >> {i})", "({i} << {i} % 70)", "(-{v})", "(~{i})",
            "({v} ** ({i} % 4))", "(2 ** {v})", "abs({i})", "min({i}, {i})", "max({i}, {i})",
            "np.clip({v}, {l}, {i})", "int({r})", "math.floor({r})", "(({v} * 31 + {i}) * 1)",
            f"np.{self.rng.choice(INTEGERS)}({{i}})", "(({v} + 1) % {d})", "(({v} + {v}) >> 1)",
            *(() if self.is_straight else ("({read} * 1)", "({read} ^ {v})")),
        )  # fmt: skip

    def _i(self):
        if self.is_leaf():
            return self._l() if self.rng.random() < 0.3 else self._v()
        if self.rng.random() < 0.5:
            return self._opaque()
        return self.pick(
            "({i} + {i})", "({i} - {i})", "({v} + {d})", "({i} if {c} else {i})", "({i} or {i})",
            "({i} and {i})", "({c} + {c})", "np.add({v}, {i})", "({v} if {c} else {l})",
            *(() if self.is_straight else ("len(t)", "{read}", "{helper}")),
        )  # fmt: skip

    def _r(self):
        if self.is_leaf():
            return self.rng.choice([*self.reals, *self.reals, "0.5", "3.0", "1e-3", self._v()])
        return self.pick(
            "({r} + {r})", "({r} - {i})", "({r} * {r})", "({i} / {i})", "({r} / {r})", "abs({r})",
            "({r} // {r})", "({r} % {r})", "({r} ** 2)", "min({r}, {r})", "max({r}, {i})",
            "np.sqrt({r})", "math.sqrt({r})", "float({i})", "np.float32({r})", "np.float16({r})",
            "({r} if {c} else {i})", "({r} or {r})", "np.clip({r}, {i}, {r})", "{i}",
            *(() if self.is_straight else ("u[{index}, {v} % 3]", "u[-1, {d} - 4]")),
        )  # fmt: skip

    def _order(self):
        return self.rng.choice(["<", "<=", ">", ">=", "==", "!="])

    def _c(self):
        simple = ["({v} {order} {i})", "({v} {order} {l})", "({r} {order} {r})", "({v} & 1 == 0)"]
        if self.is_leaf():
            return self.pick(*simple)
        return self.pick(
            *simple, "({c} and {c})", "({c} or {c})", "(not {c})", "(not {i})", "bool({r})",
            "({l} {order} {v} {order} {i})", "math.isnan({r})", "({c} & {c})",
        )  # fmt: skip

    def _index(self):
        """A subscript that is in range, or nearly."""
        return self.pick(
            "{i} % len(t)", "{v} & 3", "min(max({v}, 0), len(t) - 1)", "np.clip({v}, -{d}, {d})",
            "{v}", "{v} - {d}", "i // 2", "len(t) - 1 - {v} % {d}",
        )  # fmt: skip

    def _read(self):
        name, step = self._v(), self.rng.choice(["", " + 1", " - 1"])
        return self.pick(
            "t[{index}]",
            f"(t[{name}{step}] if -{{d}} {{order}} {name} < len(t) else {{l}})",
            f"({{l}} if {name} < 0 or {name}{step} >= len(t) else t[{name}{step}])",
        )

    def _helper(self):
        if len(self.helpers) > 1 or "_" in self.name:
            return self._v()
        writer = Writer(self.rng, f"{self.name}_{len(self.helpers)}")
        writer.results, writer.may_swap = 1, False
        self.helpers.append(writer.function(2))
        return self.pick(f"{writer.name}(i, {{i}}, y, {{v}}, {{r}}, {{l}}, m, r)")

    def returned(self):
        return self.pick("return {i}" if self.results == 1 else "return {i}, {r}")

    def statement(self, nesting, loops):
        kind = self.rng.random()
        if kind < 0.22 and nesting < 3:
            return self.branches(nesting, loops)
        if kind < 0.42 and nesting < 3:
            return self.loop(nesting, loops)
        if kind < 0.46 and self.may_swap:
            self.may_swap = False  # twice would be adding nothing
            return "a, b = b, a"
        value = "{opaque}" if loops else "{i}"
        return self.pick(
            f"a = {value}", f"b = {value}", "a ^= {i}", "b = {l}", "a = x", "s += {i}", "s += 1",
            "s -= {v}", "s += {c}", "p = {r} * 1", "p *= {r}", "p = p / 2 + {r}",
        )  # fmt: skip

    def block(self, count, nesting, loops):
        return "\n".join(self.statement(nesting, loops) for _ in range(self.rng.randint(1, count)))

    def branches(self, nesting, loops):
        body = self.block(2, nesting + 1, loops)
        if self.rng.random() < 0.4:
            exits = [self.returned(), *["break", "continue"] * 2 * bool(loops)]
            body = self.rng.choice([f"{body}\n", ""]) + self.rng.choice(exits)
        text = self.pick("if {c}:\n", "if {c}:\n", "if {v} and {i}:\n") + indent(body)
        if self.rng.random() < 0.5:
            text += "\nelse:\n" + indent(self.block(2, nesting + 1, loops))
        return text

    def loop(self, nesting, loops):
        bounds = self.pick(
            "{d}", "len(t)", "{i} % 5", "i", "{d}, -2, -1", "1, len(t), 2", "n, n + {d}", "w",
            "{v} & 3, 6", "0, 5, {v} % 3 + 1", "{l}, {l}, {l}", "max(i - 1, 0), min(i + 2, len(t))",
        )  # fmt: skip
        self.integers.append(f"k{loops}")
        body = self.block(3, nesting + 1, loops + 1)
        return f"for {self.integers.pop()} in range({bounds}):\n{indent(body)}"

    def function(self, length):
        lines = [self.pick("a, b, s, p = {i}, {l}, 0, {r}", "a, b, s, p = {l}, {v}, {d}, 0.0")]
        self.integers += "abs"
        self.reals += "p"
        if length:
            lines.append(self.block(length, 0, 0))
        endings = ["return a", "return s"] if self.results == 1 else ["return s, p", "return a, b"]
        lines.append(self.rng.choice([self.returned(), *endings * bool(length)]))
        body = indent("\n".join(lines))
        return "".join(self.helpers) + f"def {self.name}({PARAMETERS}):\n{body}\n"


def indent(text):
    return textwrap.indent(text, "    ")


def vectorized(text, names):
    """The names, with each function of the text."""
    text = text.replace("def ", "@pg.vectorize\ndef ")
    file_name, names = "<random program>", dict(names)
    linecache.cache[file_name] = len(text), None, text.splitlines(True), file_name
    exec(compile(text, file_name, "exec"), names)
    return names


def random_array(rng, dtype, shape, narrow=False):
    if dtype.kind == "f":
        special = [0.0, -1.0, 2.5, 1000.0, math.inf, math.nan][: rng.choice([4, 4, 6])]
        items = [rng.choice([rng.uniform(-9, 9), *special]) for _ in range(math.prod(shape))]
        return np.array(items, dtype).reshape(shape)
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    ends = [] if narrow else [low, high, high - 1, rng.randint(low, high)]
    items = [rng.choice([*range(max(low, -3), 7), *ends]) for _ in range(math.prod(shape))]
    return np.array(items, dtype).reshape(shape)


class Round:
    """Operands of random dtypes, and ROUND programs on them."""

    def __init__(self, seed):
        self.seed, self.rng, self.counts = seed, (rng := random.Random(seed)), collections.Counter()
        integers = rng.sample(INTEGERS, 3)
        floats = [np.dtype(rng.choice("effd")) for _ in range(2)]
        x, y, w = (random_array(rng, each, [SIZE], each is integers[2]) for each in integers)
        y = y > 0 if rng.random() < 0.15 else y
        numbers = rng.choice([*NEAR_LIMITS, 3]), rng.choice([-2, 0, 1, 4, 300, True]), rng.random()
        self.arguments = [np.arange(SIZE), x, y, w, random_array(rng, floats[0], [SIZE]), *numbers]
        self.tables = {
            "t": random_array(rng, rng.choice(integers), [7], rng.random() < 0.5),
            "u": random_array(rng, floats[1], [7, 3]),
        }
        self.operands = [pg.to_gpu(each) for each in self.arguments[:5]] + [*numbers]
        for array, host in (self.operands[0], self.arguments[0]), (self.operands[3], w):
            _know_bounds(array, int(host.min()), int(host.max()))
        t, u = self.tables.values()
        self.names = {"np": np, "math": math, "pg": pg, "t": pg.to_gpu(t), "u": pg.to_gpu(u)}
        if rng.random() < 0.3:
            self.names |= {"t": pg.to_gpu(t[::-1])[::-1], "u": pg.to_gpu(u.T[::-1].copy())[::-1].T}

    def write(self, name, is_wanted, is_straight=False):
        """A program whose outcome is specified and wanted, and that outcome."""
        while True:
            writer = Writer(self.rng, name)
            if is_straight:
                writer.is_straight, writer.results = True, 1
                text = writer.pick("{i}", "{r}", "{r} + {i}")
                text = f"def {name}({PARAMETERS}):\n    return {text}\n"
            else:
                text = writer.function(4)
            try:
                outcome = language_oracle.run(text, name, self.arguments, self.tables, SIZE)
            except language_oracle.Unspecified:
                continue
            if outcome.errors == (TypeError,):  # which costs no kernel, so each one is tried
                self.check(text, name, outcome)
            elif is_wanted(outcome):
                return text, outcome

    def call(self, text, name):
        results = vectorized(text, self.names)[name](*self.operands)
        return results if isinstance(results, tuple) else (results,)

    def check(self, text, name, outcome, call=None):
        try:
            try:
                results = (call or self.call)(text, name)
            except outcome.errors as error:
                self.counts[type(error).__name__] += 1
                return
            assert outcome.results, f"it should raise one of {outcome.errors}"
            for got, wanted in zip(results, outcome.results, strict=True):
                low, high = _bounds(got)
                np.testing.assert_array_equal(got.get(), wanted, strict=True)
                assert wanted.dtype.kind not in "iu" or low <= wanted.min() <= wanted.max() <= high
            self.counts["values"] += 1
        except Exception as error:
            error.add_note(f"seed {self.seed}:\n{text}\n{PARAMETERS} = {self.arguments}")
            error.add_note(f"{self.tables}")
            raise

    def check_batch(self):
        names = [f"f{k}" for k in range(BATCH)]
        programs = [self.write(name, lambda outcome: not outcome.errors) for name in names]
        calls = [f"p{name}, q{name} = {name}({PARAMETERS})\n" for name in names]
        body = "".join(calls) + "return " + ", ".join(f"p{name}, q{name}" for name in names)
        text = (
            "".join(text for text, _ in programs) + f"def all_of({PARAMETERS}):\n{indent(body)}\n"
        )
        wanted = [result for _, outcome in programs for result in outcome.results]
        try:
            self.check(text, "all_of", language_oracle.Outcome(wanted, ()))
        except Exception:
            for name, (text, outcome) in zip(names, programs, strict=True):
                self.check(text, name, outcome)  # to show only the program at fault
            raise
        self.counts["values"] += BATCH - 1

    def as_expression(self, text, _):
        operands = dict(zip(PARAMETERS.split(", "), self.operands, strict=True))
        return (pg.elementwise(text.partition("return ")[2], **operands),)

    def run(self):
        self.check_batch()
        self.check_batch()
        for _ in range(FAILING):
            text, outcome = self.write("failing", lambda outcome: outcome.errors)
            self.check(text, "failing", outcome)
        text, outcome = self.write("straight", lambda outcome: outcome.results, is_straight=True)
        self.check(text, "straight", outcome, self.as_expression)
        return self.counts


def run_round(seed):
    """Counts the outcomes. A disagreement is printed, and ends only its own round."""
    try:
        return Round(seed).run()
    except Exception as error:
        print(type(error).__name__, error, *getattr(error, "__notes__", ()), sep="\n", flush=True)
        return collections.Counter(disagreed=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=5000)
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--seed", type=int, default=1000, help="of the first round")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + math.ceil(options.programs / ROUND))
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        counts = sum(pool.imap_unordered(run_round, seeds), collections.Counter())
    refused, disagreed = counts.pop("TypeError", 0), counts.pop("disagreed", 0)
    print(f"{counts.total()} programs agree on {pg.device()}: {dict(counts)}")
    print(f"{refused} more are a TypeError in both. {disagreed} of {len(seeds)} rounds disagree")
    return bool(disagreed)


if __name__ == "__main__":
    sys.exit(main())
