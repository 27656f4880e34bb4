"""The special functions, beside SciPy's."""

import numpy as np
import pytest
import scipy.special

import pygpured as pg

RNG = np.random.default_rng(0)
EDGES = [0, -0.0, 1, -1, 2, -2, 0.5, np.inf, -np.inf, np.nan]
TINY = 10 ** RNG.uniform(-36, 0, 500)
BETWEEN_POLES = np.arange(-9.75, 0, 0.25)

# Each with its model, its arguments, and whether only its absolute error is small at a zero.
CASES = {
    "gamma": (scipy.special.gamma, RNG.uniform(-30, 34, 2000), False),
    "lgamma": (scipy.special.gammaln, [*RNG.uniform(-30, 300, 2000), *TINY], True),
    "digamma": (scipy.special.digamma, [*RNG.uniform(0, 60, 2000), *TINY, *BETWEEN_POLES], True),
    "erfinv": (scipy.special.erfinv, [*RNG.uniform(-1, 1, 2000), *TINY, *(1 - TINY)], False),
    "erfcinv": (scipy.special.erfcinv, [*RNG.uniform(0, 2, 2000), *TINY], False),
    "ndtr": (scipy.special.ndtr, RNG.uniform(-6, 9, 2000), False),
    "ndtri": (scipy.special.ndtri, [*RNG.uniform(0, 1, 2000), *TINY], False),
    "i0": (scipy.special.i0, RNG.uniform(-85, 85, 2000), False),
    "sinc": (np.sinc, [*RNG.uniform(-20, 20, 2000), *TINY], True),
}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", CASES)
def test_values(name, dtype):
    model, arguments, has_zeros = CASES[name]
    edges = EDGES[:-3] if name in ("lgamma", "i0") else EDGES  # SciPy's infinities are not limits
    x = np.array([*arguments, *edges], dtype)
    with np.errstate(all="ignore"):
        wanted = model(x.astype("f8")).astype(dtype)
    got, tolerance = getattr(pg, name)(x).get(), 64 * np.finfo(dtype).eps
    assert got.dtype == dtype
    np.testing.assert_allclose(got, wanted, tolerance, tolerance if has_zeros else 0)


def test_integers_give_float64():
    x = pg.to_gpu(np.int8([3, 20]))
    for got in pg.gamma(x), pg.gamma(x, order="C"), x.elementwise("gamma(x)"):
        assert got.dtype == "f8"
        np.testing.assert_allclose(got.get(), [2, 121645100408832000], 1e-14)
    with pytest.raises(TypeError):
        pg.gamma([1j])


def test_other_libraries_functions_stay_on_the_device():
    host = np.linspace(0.1, 0.9, 5)
    for function in scipy.special.gammaln, scipy.special.digamma, np.sinc, np.i0:
        got = function(pg.to_gpu(host))
        np.testing.assert_allclose(got.get(), function(host), 1e-13)
