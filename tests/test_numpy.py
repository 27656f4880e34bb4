"""NumPy's own spelling of each composed function, on the device and on the host."""

import doctest
import inspect

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting, run_both, sample

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

ARRAYS = {
    "f": sample((6, 7)) * np.float32(0.37),
    "i": sample((6, 7), "i2", 1),
    "z": sample((6, 7), "c16", 2) * 0.37,
    "v": sample(7, "f4", 3),
    "n": np.array([[1, np.nan, 3, np.inf], [np.nan, 5, -6, -np.inf], [2, np.nan, 0.5, 8]]),
}
CODE = """
np.clip(f, -0.5, 0.5), np.clip(i, None, 2), i.clip(-(10**9), 1), np.clip(f, v, 1), np.clip(n, 0, 2)
np.round(f, 1), np.round(i * 25, -1), np.round(i), f.round(), np.around(z, 1)
np.angle(z), np.angle(f, deg=True), z.conj(), np.real(z), np.imag(f)
b = f > 9; (f > 0).conj(b) is b, b
np.nan_to_num(n), np.nan_to_num(n * 1j, nan=7, neginf=-9), np.nan_to_num(i)
np.nan_to_num(n, copy=False); n
np.isclose(n, n + 1e-9), np.isclose(n, n, equal_nan=True), np.isclose(i, 1, atol=1)
np.allclose(f, f + 1e-9), np.allclose(f, 0), np.array_equal(n, n), np.array_equal(n, n, True)
np.array_equal(f, v), np.shape(f), np.ndim(f), np.size(f, 1), np.result_type(i, f, 1)
np.diff(f), np.diff(i, 2, 0), np.diff(i > 0), np.diff(f, prepend=0, append=f[:, :2])
np.divmod(i, 3), np.frexp(n), np.modf(n), np.frexp(i)
np.add(f, 1, out=f, where=i > 0); f
np.subtract.outer(v, v), np.where(f > 0, v, 0), np.where(i > 2)
f.prod(0), np.prod(i, (0, 1)), np.min(f, 1, keepdims=True), n.max(0), np.amin(z)
f.max(initial=9), f.min(1, initial=1, where=i > 0), i.sum(0, where=f > 0, initial=5)
np.any(i > 3, 0), f.all(), z.any(), np.all(f > 0, 1, where=f > -1), np.count_nonzero(i, 1)
f[:0].prod(0), f[:0].all(), f[:0].max(1), f[:0].max(initial=3), f[:0].mean(0), f[:0].std(0)
np.nansum(n, 1), np.nanprod(n, 0), np.nanmin(n, 1), np.nanmax(n), np.nanmax(i)
np.nanargmin(n, 0), np.nanargmax(n), n.argmax(1), n.argmin(keepdims=True), z.argmax(0)
f.mean(), i.mean(0), z.mean(1), f.mean(1, "f8"), f.mean(0, where=i > -3), (i > 0).mean()
f.var(), i.std(0, ddof=1), z.var(1), f.var(1, where=i > -3), n.var(1), f.var((0, 1), keepdims=True)
np.var(f, 0, mean=f.mean(0, keepdims=True)), np.std(f, correction=1), f.astype("f2").std()
np.nanmean(n, 0), np.nanvar(n[:, :3], 0), np.nanstd(n[:, :3], 1, ddof=1), np.nanvar(n, 0, ddof=2)
np.bitwise_and.reduce(i), np.bitwise_or.reduce(i, None), np.bitwise_xor.reduce(i, 1)
np.logical_xor.reduce(f), np.logical_and.reduce(i), np.gcd.reduce(i * 6), np.lcm.reduce(i | 1, 1)
np.hypot.reduce(f), np.logaddexp.reduce(f, 1), np.logaddexp2.reduce(f), np.fmin.reduce(n)
f.cumprod(1), np.cumprod(i, 0), np.nancumsum(n, 0), np.nancumprod(n[:, :3]), z.cumprod(0)
np.minimum.accumulate(n), np.logical_or.accumulate(i, 1), np.gcd.accumulate(i), np.add.accumulate(i)
f @ v, v @ f.T, v @ v, np.dot(i, i[0]), f.dot(2), f @ v[:, None], (i > 0) @ (v > 0)
np.vdot(z, z), np.inner(f, v), np.outer(v, v), np.vecdot(z, z, axis=0), v[:6] @ z[None]
m.arange(5), m.arange(2, 20, 3, "u1"), m.arange(0.1, 1, 0.07), m.arange(5, 0), m.arange(9, 2, -2)
m.arange(0, 1, 0.3, "f4"), m.arange(3.0), m.arange(2**62, 2**62 + 3), np.arange(3, like=f)
m.linspace(0, 1, 7), m.linspace(2, 5, 4, False, True), m.linspace(0, 9, 4, dtype=int)
np.linspace(v, 9, 3, axis=1), m.linspace(0, 1j, 3), m.linspace(1, 2, 1), m.linspace(1, 2, 0)
np.zeros_like(i), np.ones_like(f.T), np.full_like(f, 3, "i1", shape=(2,)), np.empty_like(z).shape
np.ones_like(f.T).strides, np.empty_like(f, order="F").strides, np.array([1], like=f, ndmin=2)
np.concatenate([f, i]), np.concatenate([f, f[:, :0], f], -1), np.concatenate([i, v], None)
np.stack([f, f * 2], -1), np.stack([v] * 9, 1), np.hstack([v, 1]), np.vstack([f, v])
np.broadcast_to(v, (2, 7)), np.broadcast_arrays(v, f), np.broadcast_to(v, (3, 7)).sum(0)
np.squeeze(f[None, :1]), np.expand_dims(v, (0, 2)), np.moveaxis(f[None], 0, 2), f.swapaxes(0, 1)
np.flip(f), np.flip(f, 0), np.roll(f, 9), np.roll(f, (1, -2), (0, 1)), np.roll(f[:0], 1, 0)
np.squeeze(f[None, :1], -2), np.squeeze(f[0, 0], 0), np.expand_dims(f, [-1, 0]), np.flip(f, [-1])
np.moveaxis(f[None], (0, 1), range(2, 0, -1)), np.moveaxis(f, np.int8(1), np.array(0))
np.zeros_like(f.T[None], order="A").strides[1:], np.full_like(f.T, v[:6], shape=(2, 6)).strides
np.nanargmax(np.where(n > 0, -np.inf, n), 1), np.nanargmin(n[:2, 1], keepdims=True)
np.take_along_axis(f[:1], i[:, :3], 1), np.take_along_axis(f.T[::-1], i[:2, :1], 0)
np.atleast_1d(f[0, 0]), np.atleast_2d(v, f), f.flatten("F"), np.ravel(f), np.transpose(f)
f.view("i4"), f.view("u1"), z[1:, 2:].view("f8"), (f * 2)[:, :6].copy().view("c8"), f.T.view("u4")
f.view("i4")[0] += 1; np.reshape(f, -1), np.copy(f)
f.flags.c_contiguous, f.T.flags.c_contiguous, f.T.flags.f_contiguous, f[::2].flags.f_contiguous
np.take(f, [[9, -1]]), f.take(i, 1), np.take(f, 3, 1), np.take(v, i * 9, mode="wrap")
np.take(v, i * 9, mode="clip"), np.take_along_axis(f, f.argmax(1, keepdims=True), 1)
np.nonzero(f), np.flatnonzero(z), v.nonzero(), np.nonzero(f[:0]), np.nonzero(f.T > 0)
np.searchsorted(abs(v).cumsum(), f * 9), abs(v).cumsum()[::2].searchsorted(4, "right")
np.searchsorted(n[:, 1][[1, 0]], n), np.searchsorted(v[:0], f), v.searchsorted(1, sorter=[0] * 7)
np.repeat(v, abs(i[0])), f.repeat(2, 0), np.repeat(f, [0, 3, 0, 0, 1, 1], 0), np.repeat(v, [2])
np.bincount(abs(i[0])), np.bincount(abs(i[0]), v, 9), np.bincount(i[0, :0], minlength=2)
np.histogram(f), np.histogram(i, 3, (-1, 2)), np.histogram(f, [-1, 0, 0.37, 1], weights=f)
np.histogram((m.arange(101) / 100).astype("f4"), 10, (0, 1)), np.unravel_index(abs(i), (2, 3))
np.sum(f.astype("f2") * 0 + 3000, out=m.zeros(()), initial=0), i.sum(where=i > 0)
m.arange(stop=3),  np.take(f[0, 0], 0, 0), v[:, None] @ v[None]
np.ravel_multi_index((i, i), (3, 2), mode=('wrap', 'clip'))
np.ravel_multi_index((abs(i), 2), (5, 3)), np.signbit(np.clip(f * 0, 0.0, 1.0))
np.histogram(n, 4, (0, 8)), np.histogram(i, density=True), np.histogram(v[:0]), np.histogram(v * 0)
np.multiply(i, 1.5, out=i, casting="unsafe"), m.add(f, -1.5, dtype=int, casting="unsafe"), i
np.sin(v, out=f, where=i > 0, subok=False), np.add(i, 1, signature="ff->f"), f
np.add(f, 1, order="F").flags.f_contiguous, np.less(i, 10**9, order="C"), m.add(1, 2, order="C")
np.divmod(i, 4, f, i), np.divmod(v, 2, dtype="f8"), m.divmod(7, 2), m.frexp(6)
np.modf(f * 9, out=(f, f + 1), where=v > 0), np.frexp(v, None, i[0])[0], i
np.matmul(i, i[0], dtype="f8"), np.vecdot(f, i, axis=0, keepdims=True, dtype="f8")
np.clip(abs(i).astype("u1"), 300, 2.5), np.clip(i > 0, 0.1, np.float32(1)), np.clip(n, None, None)
f.clip(0.1, 1, dtype="f8") - 0.1 == 0
np.clip(f, 0, 2.5, i, casting="unsafe"), np.clip(f, 0, 1, f, where=v > 0)
np.var(f * 9, 1, int), np.mean(f * 9, 0, int, where=v > -9), m.arange(1, 3, np.inf), m.arange(3, 4)
"""


@pytest.mark.parametrize("code", CODE.strip().splitlines())
def test_as_numpy_does(code):
    run_both(code, **ARRAYS)


@pytest.mark.parametrize(
    "code",
    [
        *("np.max(y, 0)", "y.argmin()", "y.mean()", "y.var(0)", "np.nanmean(y)", "y @ y[0]"),
        *("y.cumprod(1)", "y.segmented_max(ends, initial=0)", "y.segmented_cumsum(ends)"),
        *("(y * x[rows]).segmented_sum(ends)", "pg.linspace(0, 1, 10**6).sum()"),
    ],
)
def test_deferred_input_is_not_stored(code):
    x, ends, rows = pg.to_gpu(sample((500, 500))), pg.to_gpu([0, 9, 500]), pg.to_gpu([3] * 500)
    y = x * 2 + 1
    with counting() as growth:
        result = eval(code, {"np": np, "pg": pg, "x": x, "y": y, "ends": ends, "rows": rows})
        pg.evaluate(result)
    assert growth["bytes_in_use"] == result.nbytes


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("np.add(f, 1.5, out=i, casting='safe')", TypeError),
        ("np.add(f, 1, out=f, colour=1)", TypeError),
        ("m.add(f, order='C')", TypeError),
        ("m.where(f, f, f, order='C')", TypeError),
        ("np.add(i, 10**9, out=i, casting='unsafe')", OverflowError),
        ("np.modf(f, out=(f, i))", TypeError),
        ("np.modf(f, out=(f, f[0]))", ValueError),
        ("np.divmod(f, 2, out=(f, np.broadcast_to(f, f.shape)))", ValueError),
        ("m.divmod(f, 2, f, f, f)", TypeError),
        ("np.matmul(f[:1], f[0], out=f[0], dtype='f4')", ValueError),
    ],
)
def test_a_refused_keyword_changes_nothing(code, error):
    f, i = pg.to_gpu(ARRAYS["f"]), pg.to_gpu(ARRAYS["i"])
    with pytest.raises(error):
        eval(code, {"np": np, "m": pg, "f": f, "i": i})
    assert_same(f, ARRAYS["f"])
    assert_same(i, ARRAYS["i"])


def test_numpy_2_1_names():
    a = sample((3, 4))
    wanted = np.concatenate([np.zeros((3, 1), "f4"), a.cumsum(1)], 1)
    assert_same(pg.cumulative_sum(a, axis=1, include_initial=True), wanted)
    assert_same(pg.cumulative_prod(a[0]), a[0].cumprod())
    assert_same(pg.matvec(a, a[0]), a @ a[0])
    assert_same(pg.vecmat(a[:, 0], a), a[:, 0] @ a)


def test_a_pycuda_script():
    gpuarray = cumath = pg
    a = gpuarray.to_gpu(np.array([-1.5, 0, 2], np.float32))
    b = gpuarray.if_positive(a, a, gpuarray.zeros_like(a)).mul_add(2, cumath.fabs(a), 4)
    assert b.get().tolist() == [6, 0, 12]
    subset = gpuarray.arange(0, 3, 2, dtype=np.int32)
    assert gpuarray.subset_dot(subset, a, b).get() == 15
    assert cumath.asin(cumath.modf(a)[0]).get()[0] == pytest.approx(-np.pi / 6)


def public_names():
    for owner in pg, pg.linalg, pg.GPUArray, pg.ufunc:
        for name, value in list(vars(owner).items()):
            is_ours = value is not pg.ufunc and value is not getattr(np, name, None)
            if not name.startswith("_") and callable(value) and is_ours:
                yield name, value


@pytest.mark.long
def test_every_public_name_has_a_signature_and_an_example_that_runs():
    runner = doctest.DocTestRunner()
    for name, value in public_names():
        text = inspect.getdoc(value)
        assert ">>> " in text, name
        assert isinstance(value, type | pg.ufunc) or inspect.signature(value)
        runner.run(doctest.DocTestParser().get_doctest(text, {"np": np, "pg": pg}, name, None, 0))
    assert runner.failures == 0
