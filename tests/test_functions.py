"""Every element-wise function against NumPy, on special values and the edges of each range."""

import math

import numpy as np
import pytest

import pygpured as pg
from pygpured._functions.ufunc_options import SCIPY_NAMES
from tests.helpers import DTYPES, assert_same

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

NAMES = sorted(
    {f.__name__ for f in vars(pg).values() if type(f) is pg.ufunc}
    - {"where", "sinc", *SCIPY_NAMES.values()}
)
ROUNDED = {
    *("power", "hypot", "exp", "expm1", "log", "log2", "log10", "log1p", "arctan2"),
    *("exp2", "cbrt", "float_power", "logaddexp", "logaddexp2"),
    *(
        f"{arc}{name}{h}"
        for arc in ("", "arc")
        for name in ("sin", "cos", "tan")
        for h in ("", "h")
    ),
}
ROUNDED_IF_COMPLEX = {"multiply", "square", "divide", "reciprocal", "sqrt", "absolute", "sign"}
# Where these overflow, NumPy's answer is an accident of its formula and of the processor.
UNSETTLED_IF_COMPLEX = {"multiply", "square", "divide", "reciprocal", "power", "expm1", "log1p"}
UNSETTLED_IF_COMPLEX |= {"float_power"}
FUNCTIONS_IN_A_KERNEL = 16


def edge_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, 8, 39, 64, -1, -3, -7, info.max, info.max - 1, info.min]
        return np.array([value for value in values if value >= info.min], dtype)
    info = np.finfo(dtype)
    sizes = [0, 0.5, 1, 3, np.inf]
    if dtype.kind == "f":
        sizes += [0.1, 1.5, 2.5, 7, 100.25, info.max, info.tiny, info.smallest_subnormal]
    reals = np.array([*sizes, *(-float(size) for size in sizes), np.nan], info.dtype)
    if dtype.kind == "f":
        return reals
    values = np.empty((len(reals), len(reals)), dtype)
    values.real, values.imag = reals[:, None], reals
    return values.ravel()


def operands_of(name, a, b):
    if name == "power" and a.dtype.kind == "i":
        b = b & 63
    if name == "ldexp" and a.dtype.kind == "f":
        b = (b > 1) * 40 - (b < -2) * 140 + (b == 1) * 2**40
    return (a, b)[: getattr(np, name).nin]


def compute_together(names, a, b):
    """Row k is function k. One kernel computes them all, which saves compiling."""
    row = pg.to_gpu(np.arange(len(names))[:, None] == np.arange(len(names)))
    result = None
    for k, name in enumerate(names):
        values = getattr(pg, name)(*operands_of(name, a, b))
        result = values if result is None else pg.where(row[k, :, None], values, result)
    return np.broadcast_to(result.get(), (len(names), len(a)))


def check(name, got, wanted, operands):
    kind = operands[0].dtype.kind
    if name in UNSETTLED_IF_COMPLEX and kind == "c":
        settled = np.isfinite([*operands, wanted]).all(0) | (name == "divide") & (operands[-1] == 0)
        got, wanted, operands = got[settled], wanted[settled], [o[settled] for o in operands]
    if name == "reciprocal" and kind in "biu":  # NumPy casts an infinity to get 1 / 0
        got, wanted = got[operands[0] != 0], wanted[operands[0] != 0]
    if wanted.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, wanted, name)
        return
    finite = np.isfinite(wanted)
    for part in (np.real, np.imag):
        special = ~finite & ~np.isfinite(part(wanted))
        unsigned = np.abs if kind == "c" else np.positive  # C99 leaves some signs open
        np.testing.assert_array_equal(
            unsigned(part(got)[special]), unsigned(part(wanted)[special]), name
        )
    got, wanted = got[finite], wanted[finite]
    rounded = name in ROUNDED or (kind == "c" and name in ROUNDED_IF_COMPLEX)
    ulps = (40 if "power" in name and kind == "c" else 6) if rounded else 0
    info = np.finfo(wanted.dtype)
    np.testing.assert_allclose(
        got, wanted, ulps * info.eps, ulps * info.smallest_subnormal, err_msg=name
    )
    if kind != "c" and name not in ("fmin", "fmax", "nextafter"):  # NumPy gives either zero
        np.testing.assert_array_equal(np.signbit(got), np.signbit(wanted), name)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_function(dtype):
    a, b = (grid.ravel() for grid in np.meshgrid(*[edge_values(dtype)] * 2))
    x, y = pg.to_gpu(a), pg.to_gpu(b)
    by_result = {}
    for name in NAMES:
        try:
            wanted = getattr(np, name)(*operands_of(name, a, b))
        except TypeError:
            with pytest.raises(TypeError):
                getattr(pg, name)(*operands_of(name, x, y))
        else:
            assert getattr(pg, name)(*operands_of(name, x, y)).dtype == wanted.dtype, name
            by_result.setdefault(wanted.dtype, []).append((name, wanted))
    for cases in by_result.values():
        for first in range(0, len(cases), FUNCTIONS_IN_A_KERNEL):
            group = dict(cases[first : first + FUNCTIONS_IN_A_KERNEL])
            for got, name in zip(compute_together(list(group), x, y), group, strict=True):
                check(name, got, group[name], operands_of(name, a, b))


@pytest.mark.parametrize("source", DTYPES, ids=str)
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_every_cast(source):
    a = np.array([0, 1, 2.75, 100, 127]).astype(source)
    if source.kind in "if":
        a = np.r_[a, -a]
    x, result = pg.to_gpu(a), pg.zeros((), "c16")
    row = pg.to_gpu(np.eye(len(DTYPES), dtype=bool))
    for k, dtype in enumerate(DTYPES):
        result = pg.where(row[k, :, None], x.astype(dtype), result)
    wanted = np.array([a.astype(dtype) for dtype in DTYPES], "c16")
    unspecified = np.outer([d.kind == "u" and source.kind == "f" for d in DTYPES], a.real < 0)
    np.testing.assert_array_equal(result.get()[~unspecified], wanted[~unspecified])


def test_float16_rounds_as_numpy_does():
    every = np.arange(2**16, dtype="u2").view("f2")
    assert_same(pg.to_gpu(every).astype("f8"), every.astype("f8"))
    finite = every[:0x7C00].astype("f8")
    halfway = (finite + np.r_[finite[1:], 65536]) / 2
    near = np.r_[halfway, halfway * (1 + 2.0**-40), halfway * (1 - 2.0**-40), 1e10, np.nan]
    assert_same(pg.to_gpu(near).astype("f2"), near.astype("f2"))


def test_result_dtypes_of_every_pair():
    kinds = [np.ones(1, dtype) for dtype in DTYPES]
    scalars = [True, 3, 0.25, 1j, np.float32(3), np.int8(3), np.array(3.0)]
    for a in kinds:
        x = pg.to_gpu(a)
        for b in kinds + scalars:
            for name in ("add", "divide", "less", "maximum"):
                assert getattr(pg, name)(x, b).dtype == getattr(np, name)(a, b).dtype
            assert pg.where(True, b, x).dtype == np.where(True, b, a).dtype


@pytest.mark.parametrize("name", ["erf", "erfc"])
def test_the_error_function(name):
    a = np.r_[-np.inf, -3:3:0.37, 1e-20, 9, np.inf, np.nan]
    wanted = [getattr(math, name)(value) for value in a]
    np.testing.assert_allclose(getattr(pg, name)(a).get(), wanted, 2e-15)
    np.testing.assert_allclose(
        pg.elementwise(f"{name}(0.5) + 0 * a", a=[1]).get(), getattr(math, name)(0.5)
    )
