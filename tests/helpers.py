"""Inputs, references and comparisons that many tests share."""

import contextlib
import gc
import itertools
import os
import re
import subprocess
import sys
import textwrap

import numpy as np
from hypothesis import strategies as st

import pygpured as pg
from tests import standin

DTYPES = [np.dtype(code) for code in "?bhilBHILefdFD"]


def sample(shape, dtype="f4", seed=0):
    """Small whole numbers, so that sums are exact in any order and one lost term shows."""
    dtype, rng = np.dtype(dtype), np.random.default_rng(seed)
    low, high = {"b": (0, 2), "u": (0, 8)}.get(dtype.kind, (-4, 5))
    values = rng.integers(low, high, shape)
    if dtype.kind == "c":
        values = values + 1j * rng.integers(low, high, shape)
    return np.asarray(values).astype(dtype)


def pair(shape, dtype="f4", seed=0):
    host = sample(shape, dtype, seed)
    return host, pg.to_gpu(host)


REAL_DTYPES = [dtype for dtype in DTYPES if dtype.kind != "c"]


def awkward(shape, dtype, seed=0):
    """Values from the dtype's whole range, with many ties, and its ends, NaNs and zeros."""
    dtype, rng = np.dtype(dtype), np.random.default_rng(seed)
    if dtype.kind == "b":
        return rng.integers(0, 2, shape).astype(bool)
    values = rng.integers(0, 256, (*np.atleast_1d(shape), dtype.itemsize), "u1").view(dtype)[..., 0]
    if dtype.kind == "f":
        values = np.where(np.isnan(values), 1, values).astype(dtype)  # which may be signalling
        special = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5, -1.5]
    else:
        special = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1]
    return np.where(rng.random(shape) < 0.3, rng.choice(np.array(special, dtype), shape), values)


def assert_same(got, wanted):
    assert isinstance(got, pg.GPUArray)
    np.testing.assert_array_equal(got.get(), np.asarray(wanted), strict=True)


def exactly(function, host, *args, **options):
    """NumPy's result, except that float16 is added in float32 and rounded once."""
    if host.dtype == np.float16 and not options.get("dtype"):
        return function(host.astype("f4"), *args, **options).astype("f2")
    return function(host, *args, **options)


def segmented_reference(host, offsets, axis=0, dtype=None):
    """Differences of a running sum, which is exact for the values of `sample`."""
    result_dtype = host[:0].sum(dtype=dtype).dtype
    terms = np.moveaxis(host.astype(result_dtype), axis, 0)
    running = np.zeros((len(terms) + 1, *terms.shape[1:]), np.result_type(result_dtype, "f8"))
    np.cumsum(terms, axis=0, dtype=running.dtype, out=running[1:])
    sums = np.diff(running[np.asarray(offsets, np.int64)], axis=0)
    if result_dtype.kind in "iu":
        sums = sums.astype(np.int64)
    return np.moveaxis(sums.astype(result_dtype), 0, axis)


def ragged_cumsum(host, offsets, axis=0):
    result = np.zeros_like(host, host[:0].sum().dtype)
    terms, running = np.moveaxis(host, axis, 0), np.moveaxis(result, axis, 0)
    for first, end in itertools.pairwise(offsets):
        running[first:end] = exactly(np.cumsum, terms[first:end], 0)
    return result


def assert_close(got, wanted):
    """For a result, or a tuple of them, of any function. Floats may differ by rounding."""
    if isinstance(wanted, tuple | list):
        assert len(got) == len(wanted)
        for pair in zip(got, wanted, strict=True):
            assert_close(*pair)
    elif not isinstance(got, pg.GPUArray):
        assert not isinstance(got, np.ndarray)
        assert got == wanted
    elif got.dtype.kind in "fc":
        tolerance = 16 * np.finfo(got.dtype).eps
        np.testing.assert_allclose(got.get(), wanted, tolerance, tolerance, strict=True)
    else:
        assert_same(got, wanted)


def run_both(code, **hosts):
    """Runs code on NumPy arrays and on copies on the device. Its last part is an expression."""
    *statements, expression = code.split("; ")
    results = []
    for convert, module in (pg.to_gpu, pg), (np.copy, np):
        names = {"np": np, "m": module, **{name: convert(a) for name, a in hosts.items()}}
        exec("\n".join(statements), names)
        results.append(eval(expression, names))
    assert_close(*results)


@st.composite
def views(draw, dtypes=DTYPES, min_dims=1, size=60_000):
    """The same stepped, reversed and transposed view of a host array and of its copy."""
    extents = st.sampled_from([1, 2, 3, 4, 5, 8, 16, 19, 31, 33, 64, 65, 100, 257, 617, 4100])
    shape = []
    for _ in range(draw(st.integers(min_dims, 4))):
        shape.append(min(draw(extents), max(size // int(np.prod(shape)), 1)))
    shape = draw(st.permutations(shape))
    cuts = st.sampled_from([np.s_[:]] * 6 + [np.s_[1:], np.s_[::-1], np.s_[::2], np.s_[:-1]])
    index = tuple(draw(cuts) if extent > 1 else np.s_[:] for extent in shape)
    axes = draw(st.permutations(range(len(shape))))
    both = pair(shape, draw(st.sampled_from(dtypes)), draw(st.integers(0, 99)))
    return tuple(array[index].transpose(axes) for array in both)


@contextlib.contextmanager
def counting():
    """Yields a dict that receives the growth of each of pg.stats() over the block."""
    growth, before = {}, pg.stats()
    gc.disable()  # or an earlier test's arrays could be freed halfway
    try:
        yield growth
    finally:
        gc.enable()
    growth.update({name: value - before[name] for name, value in pg.stats().items()})


def start_python(*arguments, **variables):
    """A new process. A variable set to None is removed from its environment."""
    environment = {**os.environ, **variables}
    environment["PYTHONPATH"] = os.pathsep.join([str(standin.ROOT), *sys.path])
    return subprocess.Popen(
        [sys.executable, *arguments],
        env={name: str(value) for name, value in environment.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process):
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output
    return re.sub(r"==\d+==WARNING: ASan is ignoring.*\n.*\n.*\n", "", output)  # about the fibers


def script(code):
    imports = "import numpy as np, pygpured as pg\n"
    if "pytest" in code:
        imports += "import pytest\n"
    return "-c", imports + textwrap.dedent(code)


def run_python(code, **variables):
    """Runs code that has np, pg and pytest in a new process. It must succeed. Gives its output."""
    return finish(start_python(*script(code), **variables))


def on_standin(code, **variables):
    return run_python(code, **{**standin.environment(), **variables})


# Opens code for on_standin, and gives it the stand-in's controls (tests/standin/driver.c).
CONTROLS = """
        import ctypes
        driver = ctypes.CDLL("libcuda.so.1")
"""
