"""Runs random programs on pygpured and on NumPy side by side, and compares every array.

python -m tests.random_programs SEED STEPS
"""

import re
import sys

import numpy as np

import pygpured as pg

SIDE, NAMES, PROGRAM_STEPS = 5, "abcd", 25

# Every array is SIDE x SIDE. t, u and v are drawn from the names, n is a number, and k has indices.
STATEMENTS = [
    *(
        "t = u + v",
        "t = u + v",
        "t = u + n",
        "t = u.copy()",
        "t = m.full((5, 5), n)",
        "t = fresh(n)",
    ),
    *("t = u", "t = u.T", "t = u[::-1]", "t = share(u)", "t = u[k]"),
    *("t += u", "t[1:] = u[:-1]", "t[:-1] += n", "t[::2] = u[0]", "t[...] = u", "t.fill(n)"),
    *("t[...] = host(n)", "t[n % 5] = host(n)[0]", "t[k] = now(u)", "np.add.at(t, k, now(u))"),
    *("m.add(u, v, out=t)", "u.cumsum(0, out=t)", "u.sum(0, out=t[1])", "swap(u, t)"),
    *("seen = u.sum()", "seen = u.max(1)", "seen = u[1, 2]", "seen = u", "finish(u)"),
    *("t[k + 5] = u", "t += u[1:]", "m.add(u, 0.5, out=t)", "t[1:] = u", "look_up(u, k + 5, t)"),
]
ERRORS = IndexError, TypeError, ValueError


def _host(n):
    return np.arange(SIDE * SIDE).reshape(SIDE, SIDE) * n


def _swap_on_host(u, t):
    t[1], t[0] = u[0].copy(), u[1].copy()


ON_HOST = {
    "m": np,
    "fresh": _host,
    "share": lambda u: u.copy() if min(u.strides) < 0 else u,  # an export is never reversed
    "now": np.copy,
    "swap": _swap_on_host,
    "look_up": lambda u, k, t: np.copyto(t, u[k, 0]),
    "finish": id,
}
ON_DEVICE = {
    "m": pg,
    "fresh": lambda n: pg.to_gpu(_host(n)),
    "share": lambda u: pg.from_dlpack(u.__dlpack__()),
    "now": lambda u: u,
    "swap": lambda u, t: pg.elementwise("p, q", p=u[0], q=u[1], out=(t[1], t[0])),
    "look_up": lambda u, k, t: pg.elementwise("u[k, 0]", u=u, k=k, out=t),
    "finish": pg.evaluate,
}


def _outcome(line, names):
    try:
        exec(line, names)
    except ERRORS as error:
        return next(kind for kind in ERRORS if isinstance(error, kind))
    return np.asarray(names.pop("seen", 0)).tolist()


def run_program(rng):
    indices = rng.integers(0, SIDE, SIDE)
    sides = [{**side, "np": np, "host": _host} for side in (ON_HOST, ON_DEVICE)]
    sides[0]["k"], sides[1]["k"] = indices, pg.to_gpu(indices)
    lines = [f"{name} = fresh({rng.integers(1, 99)})" for name in NAMES]
    for _ in range(PROGRAM_STEPS):
        drawn = dict(zip("tuv", rng.choice(list(NAMES), 3), strict=True), n=str(rng.integers(99)))
        statement = STATEMENTS[rng.integers(len(STATEMENTS))]
        lines.append(re.sub(r"\b[tuvn]\b", lambda found, drawn=drawn: drawn[found[0]], statement))
    lines += [f"seen = {name}" for name in NAMES]
    for number, line in enumerate(lines):
        wanted, got = (_outcome(line, names) for names in sides)
        assert got == wanted, "\n".join(lines[: number + 1])
    for names in sides:
        names.clear()


def main(seed, steps):
    pg.synchronize()
    rng, before = np.random.default_rng(seed), pg.stats()["bytes_in_use"]
    for _ in range(steps // PROGRAM_STEPS):
        run_program(rng)
    pg.synchronize()
    assert pg.stats()["bytes_in_use"] <= before
    print(f"seed {seed}: {steps} steps agree, with {pg.stats()['compiles']} kernels compiled")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
