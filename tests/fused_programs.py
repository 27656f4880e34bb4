"""Runs random programs of folds in several ways, which must all give the same bits.

A program runs as it is written, line by line with nothing deferred, and with extra reads put in.
NumPy runs it too, in float64. The last line of output has a digest of every result, which must not
depend on PYGPURED_MEMORY_LIMIT either.

python -m tests.fused_programs SEED PROGRAMS
"""

import hashlib
import re
import sys

import numpy as np

import pygpured as pg

NAMES, LINES = "abc", 6
TOLERANCES = {"f2": 3e-2, "f4": 1e-4, "f8": 1e-12}

# Lengths on both sides of each threshold: a short fold, a lane's packs, a warp, a block, a short
# scan, and several blocks. Sizes are on both sides of those of small programs.
LENGTHS = [1, 2, 3, 8, 9, 32, 33, 64, 65, 100, 617, 1024, 1025, 4096, 16_384, 16_385, 40_000]
SIZES = [40, 3000, 70_000, 300_000]
SEGMENT_LENGTHS = [2, 20, 70, 999, 3000]  # the longest; up to 1,000 stay on chip

# Every line keeps values between 0 and 1, and magnifies errors little. t, u and v are drawn from
# the names. r holds a reduction, k is the axis, n is its length, and o has offsets along it.
REDUCTIONS = ["max", "min", "mean", "var", "std"]
LINE_FORMS = [
    *("t = (u + v) / 2", "t = abs(u - v)", "t = m.exp(-u * v)", "t = m.flip(u, k) / (1 + v)"),
    *("t = abs(u - v.FOLD(k, keepdims=True))", "t = u / (1 + (u * v).FOLD(k, keepdims=True))"),
    *("r = u.FOLD(k, keepdims=True)", "r = (r + u.FOLD(k, keepdims=True)) / 2", "t = u * r"),
    *("t = u * v.FOLD()", "t = u * v.FOLD(0, keepdims=True)", "t = softmax(u)"),
    *(
        "t = (u / 2).cumsum(k) / n",
        "t = m.maximum.accumulate(u, k) - u",
        "t = backwards(u / 2) / n",
    ),
    *("r = (m.maximum.accumulate(u, k) - u).max(k, keepdims=True)", "t *= r", "t[0] = v[-1]"),
    *("t = ((u[..., None] - centres) ** 2).FOLD(-1)", "t = both(u, v)[1]"),
    *("t = abs(u - of_segment('FOLD', v))", "t = u / (1 + of_segment('FOLD', u * v))"),
    *("t = running(u / 2) / n", "s = by_segment('FOLD', u) + by_segment('mean', u * v)"),
]


def _softmax(m, u, axis):
    e = m.exp(u - u.max(axis, keepdims=True))
    return e / 4 / (e / 4).sum(axis, keepdims=True)


def _on_host(axis, offsets):
    def by_segment(fold, u):
        pieces = np.split(u, offsets[1:-1], axis)
        return np.stack([getattr(piece, fold)(axis) for piece in pieces], axis)

    def running(u):
        return np.concatenate([p.cumsum(axis) for p in np.split(u, offsets[1:-1], axis)], axis)

    return {
        "m": np,
        "by_segment": by_segment,
        "of_segment": lambda fold, u: by_segment(fold, u).repeat(np.diff(offsets), axis),
        "running": running,
        "backwards": lambda u: np.flip(np.flip(u, axis).cumsum(axis), axis),
        "softmax": lambda u: _softmax(np, u, axis),
        "both": lambda u, v: (u * v, np.minimum(u, v)),
    }


def _on_device(axis, offsets):
    o = pg.to_gpu(offsets)
    return {
        "m": pg,
        "by_segment": lambda fold, u: getattr(u, fold)(axis, offsets=o),
        "of_segment": lambda fold, u: getattr(u, fold)(axis, offsets=o, keepdims=True),
        "running": lambda u: u.cumsum(axis, offsets=o),
        "backwards": lambda u: pg.cumsum(u, axis, reverse=True),
        "softmax": lambda u: _softmax(pg, u, axis),
        "both": lambda u, v: pg.elementwise("u * v, min(u, v)", u=u, v=v),
    }


def draw_program(rng):
    length = int(rng.choice(LENGTHS))
    rows = max(int(rng.choice(SIZES)) // length, 1)
    shape, axis = [
        ((rows, length), 1),
        ((length, rows), 0),
        ((min(rows * length, 60_000),), 0),
        ((rows // 3 + 1, length, 3), 1),
    ][rng.choice(4, p=[0.35, 0.25, 0.3, 0.1])]
    ends = np.cumsum(rng.integers(1, rng.choice(SEGMENT_LENGTHS) + 1, shape[axis]))
    offsets = np.r_[0, ends[ends < shape[axis]][:3000], shape[axis]]
    lines = []
    for form in rng.choice(LINE_FORMS, LINES):
        drawn = dict(zip("tuv", rng.choice(list(NAMES), 3), strict=True))
        drawn["FOLD"] = rng.choice(REDUCTIONS)
        lines.append(re.sub(r"\b([tuv]|FOLD)\b", lambda found, drawn=drawn: drawn[found[0]], form))
    dtype = str(rng.choice(list(TOLERANCES), p=[0.15, 0.65, 0.2]))
    inputs = {name: rng.random(shape).astype(dtype) for name in NAMES}
    inputs["r"] = inputs["a"].take([0], axis)
    inputs["s"] = inputs["r"]
    inputs["centres"] = rng.random(rng.choice([3, 20])).astype(dtype)
    return lines, inputs, axis, offsets, dtype


def run(lines, names, after_line=id):
    """The program's results, which are computed together."""
    for line in lines:
        exec(line, names)
        after_line(names)
    results = [names[name] for name in (*NAMES, "r", "s")]
    if names["m"] is pg:
        pg.evaluate(*results)
    names.clear()
    return [np.asarray(result) for result in results]


def check_program(rng):
    lines, inputs, axis, offsets, dtype = draw_program(rng)
    common = {"k": axis, "n": inputs["a"].shape[axis]}
    described = f"{dtype} {inputs['a'].shape}, axis {axis}, {len(offsets)} offsets:\n"
    described += "\n".join(lines)

    def on_device():
        return common | _on_device(axis, offsets) | {k: pg.to_gpu(v) for k, v in inputs.items()}

    def read_something(names):
        array = names[rng.choice([*NAMES, "r", "s"])]
        [repr, pg.sum, pg.evaluate, np.asarray, lambda v: v.max(-1).get()][rng.integers(5)](array)

    results = run(lines, on_device())
    for after_line in lambda _: pg.synchronize(), read_something:
        for got, wanted in zip(run(lines, on_device(), after_line), results, strict=True):
            assert got.tobytes() == wanted.tobytes(), described
    exact = common | _on_host(axis, offsets) | {k: v.astype("f8") for k, v in inputs.items()}
    for got, wanted in zip(results, run(lines, exact), strict=True):
        assert got.dtype == dtype, described
        np.testing.assert_allclose(got, wanted, 0, TOLERANCES[dtype], err_msg=described)
    return b"".join(result.tobytes() for result in results)


def main(seed, programs):
    digest = hashlib.sha256()
    for number in range(programs):
        digest.update(check_program(np.random.default_rng([seed, number])))
    print(f"seed {seed}: {programs} programs agree; digest {digest.hexdigest()[:16]}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
