"""Matrices, grids, pieces, moments, norms, calculus and histograms, beside NumPy's."""

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_close, assert_same, counting, pair, run_both, sample

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

ARRAYS = {
    "a": sample((4, 5), "f8"),
    "i": sample((4, 5), "i2", 1),
    "t": sample((2, 4, 5), "f8", 2),
    "v": np.array([3.0, -1, 4, 1, -5]),
    "w": np.array([1.0, 2, 4, 5, 9]),
    "n": np.array([1, np.nan, 3, np.inf, np.inf]),
    "z": sample((4, 5), "c16", 3),
}
CODE = """
m.eye(3), m.eye(3, 4, 1), m.eye(3, 4, -(10**18)), m.eye(0), m.identity(3), np.eye(2, like=a)
m.eye(2, 3, dtype=bool, order="F").strides, a.mT, np.matrix_transpose(t), np.permute_dims(a, (1, 0))
np.diagonal(a), a.diagonal(2), a[::-1].diagonal(-1), a.diagonal(9), np.diagonal(t, 1, 2, -2)
np.diag(a, -1), np.diag(v), np.diag(v[::2], 2), np.diag(v, -1), np.diag(v[:0], 1), np.diag(v > 0)
np.trace(a), a.trace(1), np.trace(i), np.trace(t, 0, 1, 2), a.trace(9), np.trace(a + 1)
np.tril(a), np.triu(a, 1), np.tril(t, -1), np.triu(n), np.tril(i > 0, 9), np.triu(a[:0])
np.meshgrid(v, w[:3]), np.meshgrid(v, a, w, indexing="ij", sparse=True), np.meshgrid(v[0])
x, y = np.meshgrid(v, w); x[0] = 7; x, y, v, np.meshgrid(v[:0], w, copy=False)
m.indices((2, 3)), m.indices((2, 3), "i1", True), m.indices([4]), m.indices(()), m.indices((0, 2))
m.mgrid[:3, 1:5:2], m.mgrid[0:1:5j], m.mgrid[4:0:-1], m.ogrid[-1:1:3j, :2], m.ogrid[0:1:0.25, :2]
np.tile(v, 2), np.tile(v, (2, 1)), np.tile(a.T, 2), np.tile(v[0], 3), np.tile(v, 0), np.tile(v, ())
np.column_stack([v, w]), np.column_stack([a.T, v]), np.column_stack([v[0], 2]), np.concat([v, w])
np.append(a, 1), np.append(a, i, 1), np.append(v[:0], [])
np.split(a, 2), np.split(a, [1, 9, 3], -1), np.array_split(v, 3), np.array_split(v, 7)
np.split(v, m.asarray([2]))[1][:] = 0; v, m.unstack(a, axis=1) if hasattr(np, "unstack") else 0
np.may_share_memory(a[0], a[:, 1]), np.may_share_memory(a[0], a[1]), np.may_share_memory(a, a + 0)
np.may_share_memory(v[::-1][:2], v[4:]), np.may_share_memory(v[:0], v), np.may_share_memory(v, [1])
m.ascontiguousarray(a) is a, m.ascontiguousarray(a.T).strides, m.ascontiguousarray(v[0], "f4")
np.asanyarray(a, like=a) is a, np.asarray([[1, 2], [3, 4]], order="F", like=a).strides
np.select([v > 3, v > 0], [w, 2], -1), np.select([i > 0], [i]), np.select([v > 0, v < 0], [1, 2.5])
np.ptp(a), np.ptp(i, 0), np.ptp(n), np.ptp(t, (0, 2), keepdims=True)
np.average(a), np.average(i, 0, returned=True), np.average(v, weights=w, returned=True)
np.average(i, 1, w, True), np.average(t, (2, 1), a.T + 5, keepdims=True), np.average(a, 0, a + 5)
np.cov(a), np.cov(a, rowvar=False, bias=True), np.cov(v, w), np.cov(v), np.cov(i, ddof=0), np.cov(z)
np.cov(a, fweights=w), np.cov(a, aweights=w), np.cov(a, ddof=2, fweights=w * 2, aweights=w)
np.corrcoef(a), np.corrcoef(v, w), np.corrcoef(v), np.corrcoef(z)
np.corrcoef(v * 0, w), np.cov(v[:1])
np.linalg.norm(t), np.linalg.norm(i, axis=1), np.linalg.norm(z), np.linalg.norm(n)
[np.linalg.norm(v, k) for k in (0, 1, 3, -1, np.inf, -np.inf)], np.linalg.norm(v[:0])
[np.linalg.norm(a, k) for k in ("fro", 1, -np.inf)], np.linalg.norm(t, 1, (2, 0), True)
np.linalg.matrix_norm(t), np.linalg.vector_norm(t, axis=(0, 1)), m.linalg.norm(v[0])
np.gradient(v), np.gradient(a), np.gradient(i, 2, axis=0), np.gradient(n), np.gradient(v[:2], w[:2])
np.gradient(v, w), np.gradient(v, w, edge_order=2), np.gradient(v[::-1], 0.5, edge_order=2)
np.gradient(n, m.arange(5)), np.gradient(a, 2, w), np.gradient(a.T, w, axis=0)
np.trapezoid(v), np.trapezoid(a, w), np.trapezoid(i, dx=2, axis=0), np.trapezoid(a.T, w, axis=0)
np.trapezoid(t, a), np.trapezoid(v[:1]), np.trapezoid(v[:0]), np.trapezoid(v.astype("f4"))
np.interp(a * 1.7, w, v), np.interp(n, w, v), np.interp(w + 0.5, w, n), np.interp(w, w, n)
np.interp(i * 3, w, v, -7, 7), np.interp(3, w[::2], v[::2]), np.interp(v, w[:1], v[:1], 8)
np.interp(v * 9, w, z[0]), np.interp(v * 9, w, v, period=-6.5), np.interp(v[:0], w, v)
[np.convolve(x, y, k) for x, y in ((v, w[:4]), (w[:4], v)) for k in ("full", "same", "valid")]
[np.correlate(x, y, k) for x, y in ((v, w[:4]), (w[:4], v)) for k in ("full", "same", "valid")]
np.convolve(w, n[2:4]), np.convolve(i[0], i[:, 0]), np.convolve(v, 2), np.correlate(z[0, :2], z[1])
np.digitize(a, w), np.digitize(n, w, True), np.digitize(a, w[::-1]), np.digitize(2, w[::-1], True)
np.digitize(i, [0, 0, 2]), np.digitize(v, w[:0]), np.digitize(v[:0], w)
np.histogram2d(v, w), np.histogram2d(n, w, [2, w], [(0, 3), None]), np.histogram2d(v, w, w)
np.histogram2d(v, w, (2, 3), density=True, weights=w), np.histogram2d(v[:0], w[:0], 2)
np.histogramdd(a.T[:, :3], 2), np.histogramdd(v, 3), np.histogramdd([i[0], w], 2, weights=i[1])
np.histogram2d(v.astype("f4"), w.astype("f4"), 3, [(0.1, 4), (0, 9)])
np.result_type(i, m.float32), np.can_cast(i, m.int8), np.iscomplexobj(z), np.isrealobj(z), m.pi
"""


@pytest.mark.parametrize("code", CODE.strip().splitlines())
def test_as_numpy_does(code):
    run_both(code, **ARRAYS)


BAD = {
    "pg.eye(-1)": (ValueError, "negative"),
    "pg.eye(2, k=0.5)": (TypeError, "integer"),
    "pg.diagonal(v)": (ValueError, "two axes"),
    "pg.diagonal(a, 0, 1, 1)": (ValueError, "repeated"),
    "a.diagonal()[0] = 1": (ValueError, "read-only"),
    "pg.diag(a[None])": (ValueError, "vector or a matrix"),
    "pg.tril(1)": (ValueError, "0-d"),
    "v.mT": (ValueError, "out of bounds"),
    "pg.meshgrid(v, indexing='yx')": (ValueError, "'xy' or 'ij'"),
    "pg.mgrid[1:]": (TypeError, "stop"),
    "pg.tile(v, -1)": (ValueError, "negative"),
    "pg.split(v, 2)": (ValueError, "equal division"),
    "pg.array_split(v, 0)": (ValueError, "positive"),
    "pg.column_stack([v, v[1:]])": (ValueError, "same shape"),
    "pg.select([v], [v])": (TypeError, "bool"),
    "pg.select([v > 0], [])": (ValueError, "each condition"),
    "pg.ptp(v[:0])": (ValueError, "zero-size"),
    "pg.average(v, weights=v * 0)": (ZeroDivisionError, "zero"),
    "pg.average(a, weights=v)": (TypeError, "axis"),
    "pg.average(a, 0, v)": (ValueError, "do not match"),
    "pg.cov(a[None])": (ValueError, "matrices"),
    "pg.cov(a, ddof=0.5)": (ValueError, "integer"),
    "pg.cov(a, fweights=v / 2)": (TypeError, "whole"),
    "pg.cov(a, aweights=v)": (ValueError, "negative"),
    "pg.cov(a, aweights=v[1:])": (RuntimeError, "5 observations"),
    "pg.linalg.norm(a, 2)": (TypeError, "singular values"),
    "pg.linalg.norm(a, 3)": (ValueError, "matrices"),
    "pg.linalg.norm(v, 'fro')": (ValueError, "vectors"),
    "pg.linalg.norm(a[None], 1)": (ValueError, "one axis or two"),
    "pg.gradient(v[:2], edge_order=2)": (ValueError, "3 elements"),
    "pg.gradient(v, edge_order=3)": (ValueError, "1 or 2"),
    "pg.gradient(a, v)": (TypeError, "2 axes"),
    "pg.gradient(a, v, v)": (ValueError, "do not match"),
    "pg.trapezoid(v, v[1:])": (ValueError, "broadcast"),
    "pg.interp(1, v, v[1:])": (ValueError, "one length"),
    "pg.interp(1j, v, v)": (TypeError, "cast"),
    "pg.interp(1, v, v, period=0)": (ValueError, "zero"),
    "pg.convolve(v, [])": (ValueError, "not empty"),
    "pg.correlate(a, v)": (ValueError, "vectors"),
    "pg.convolve(v, v, 'wrap')": (ValueError, "mode"),
    "pg.digitize(1, v)": (ValueError, "never rises"),
    "pg.digitize(1j, [1])": (TypeError, "real"),
    "pg.histogram2d(v, v[1:])": (ValueError, "one length"),
    "pg.histogramdd(a, [2, 2])": (ValueError, "5 variables"),
    "pg.GPUArray((2, 3), 'f4')": (TypeError, r"empty\(shape, dtype\)"),
    "pg.asarray(a, order='F', copy=False)": (ValueError, "copy"),
}


@pytest.mark.parametrize("code", BAD)
def test_bad_input(code):
    error, message = BAD[code]
    with pytest.raises(error, match=message):
        exec(code, {"pg": pg, "a": pg.to_gpu(ARRAYS["a"]), "v": pg.to_gpu(ARRAYS["v"])})


@pytest.mark.parametrize(
    "code",
    [
        *("np.triu(a + m.eye(40)).sum()", "np.trace(a * 2)", "np.linalg.norm(a - 1)"),
        *("np.hypot(*m.mgrid[:9, :9]).sum()", "np.ptp(a * 2)", "np.tile(v, (3, 1)).sum()"),
        *("np.gradient(v).max()", "np.trapezoid(v * v)", "np.convolve(v, v[:3]) + 1"),
        "np.interp(v / 3, m.asarray([-1.0, 1]), v[:2]).max()",
    ],
)
def test_a_formula_is_one_kernel(code):
    host, a = pair((40, 40), "f8")
    with counting() as growth:
        pg.evaluate(result := eval(code, {"np": np, "m": pg, "a": a, "v": a[0]}))
    assert growth["launches"] == 1
    assert_close(result, eval(code, {"np": np, "m": np, "a": host, "v": host[0]}))


def test_no_intermediate_is_too_narrow():
    assert_close(pg.linalg.norm(np.float32([3e30, 4e30])), np.float32(5e30))
    assert_same(pg.trapezoid(np.uint8([200, 200]), np.uint8([3, 1])), -400.0)
    halves = np.float16([60_000, 60_000])
    assert_same(pg.average(halves, weights=halves), halves[0])
    assert_same(pg.gradient([0.0, 1, 4], 2**62 + np.array([0, 1, 2])), [1.0, 2, 3])


def test_a_long_convolution_has_its_ends():
    (a, x), (b, y) = pair(2**18, "f8"), pair(10, "f8", 1)
    for mode in "full", "same":
        assert_same(pg.convolve(x, y, mode), np.convolve(a, b, mode))
    assert_same(pg.correlate(y, x, "same"), np.correlate(b, a, "same"))


def test_edges_are_checked_again_after_a_write():
    edges = pg.to_gpu([1.0, 2, 3])
    assert pg.digitize(0, edges) == 0
    edges[...] = [3, 2, 1]
    assert pg.digitize(0, edges) == 3


def test_shared_memory_is_compared_by_address():
    x = pg.to_gpu(np.zeros(4))
    again = pg.from_dlpack(x[2:].__dlpack__())
    assert pg.may_share_memory(again, x[3:])
    assert not pg.may_share_memory(again, x[:2])


def test_what_dask_xarray_and_flox_look_for():
    assert_same(pg.ndarray([], dtype=pg.int8), np.int8([]))
    assert pg.lib.stride_tricks.sliding_window_view is pg.sliding_window_view
    assert pg.ones(1).__array_priority__ > np.ones(1).__array_priority__


def test_pycudas_reverse_and_mul_add():
    a, x = pair((2, 3))
    backwards = x.reverse()
    assert x.mul_add(2, backwards, 3, out=x) is x
    assert_same(backwards, a[::-1, ::-1])
    assert_same(x, 2 * a + 3 * a[::-1, ::-1])
    half = pg.full(2, 60_000, "f2")
    assert_same(half.mul_add(2, half, -1, out=pg.empty(2, "f2")), half.get())
