"""A 0-d array behaves as a scalar exactly where NumPy gives one."""

import copy
import math
import pickle

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting

pytestmark = pytest.mark.once

# x is a vector, s a scalar and z a 0-d array.
ZERO_D = """
    x.sum(); x.max(); x.argmax(); x.mean(); x.std(); x.any(); x.prod(); x.sum(initial=1)
    x.mean(where=x > 1); x[:0].sum(); m.nanstd(x); m.nanvar(x, ddof=1); m.nanargmax(x)
    m.count_nonzero(x); m.add.reduce(x); x @ x; m.vdot(x, x); m.vecdot(x, x); m.dot(z, z)
    m.inner(z, z); x[0]; x[0, ...]; x[x.argmax()]; x[x.argmax(), ...]; next(iter(x)); x.take(1)
    m.searchsorted(x, 2.0); m.searchsorted(x[:0], 2.0); m.unravel_index(1, (3,))[0]
    m.unravel_index(1, (3, 2))[1]; m.ravel_multi_index((1, 1), (3, 2)); x[:1].reshape(())
    x[:1].squeeze(); z + z; -z; z > 1; m.sqrt(z); np.sqrt(z); m.add(z, 1, casting="unsafe")
    m.add(z, 1, out=z); x.sum(out=z); m.where(z > 0, z, s); m.clip(z, 0, 1); m.round(z, 1)
    m.angle(z); m.isclose(z, z); m.nan_to_num(z); m.divmod(z, 2)[1]; m.modf(z)[0]; m.frexp(z)[1]
    m.add.outer(z, z); s.conj(); z[()]; z[...]; z.copy(); z.astype("f4"); z.T; z.real; z.imag
    z.sum(); s[()]; s[...]; s.copy(); s.astype("f4"); s.T; s.real; s.imag; s.reshape(())
    s.squeeze(); (s * 1j).imag; m.copy(s); m.array(s); m.asarray(s); m.asarray(s, "f4")
    m.asarray(2.0); m.zeros(()); m.empty(()); m.full((), s); m.zeros_like(s); m.broadcast_to(s, ())
    m.roll(s, 1); m.flip(z); m.transpose(s); m.reshape(s, ()); m.real(s)
    copy.copy(s); copy.deepcopy(s); copy.copy(z); loads(dumps(s)); loads(dumps(z))
"""


def names(m):
    x = m.asarray([1.0, 2.0, 4.0])
    return {"m": m, "x": x, "s": x.sum(), "z": m.asarray(3.0)} | {
        "np": np,
        "copy": copy,
        "loads": pickle.loads,
        "dumps": pickle.dumps,
    }


def acts_as_scalar(value):
    try:
        hash(value)
    except TypeError:
        return False
    return True


@pytest.mark.parametrize("code", ZERO_D.strip().replace("\n    ", "; ").split("; "))
def test_scalars_are_where_numpy_has_them(code):
    got, wanted = eval(code, names(pg)), eval(code, names(np))
    assert (got.shape, got.dtype) == ((), wanted.dtype)
    assert acts_as_scalar(got) == isinstance(wanted, np.generic)


def test_elementwise_code_gives_scalars():
    z = pg.zeros(())
    for result in (
        z.elementwise("x"),
        z.elementwise("y = x + 1\nreturn y"),
        *z.elementwise("return x, x + 1"),
    ):
        assert acts_as_scalar(result)
    assert not acts_as_scalar(z)


def test_a_running_total_keeps_its_history():
    x, total, history = pg.to_gpu([1, 2]), 0, []
    for _ in range(3):
        total += x.sum()
        history.append(total)
    assert history == [3, 6, 9]
    total /= 2
    assert_same(total, np.float64(4.5))
    total += x
    assert_same(total, [5.5, 6.5])


@pytest.mark.parametrize(
    "code",
    [
        "t = s; t += 1",
        "t = z; t += 1",
        "t = x[1]; t *= 2",
        "t = x[1, ...]; t *= 2",
        "x[1] += s",
        "x = x.astype(int); x[1] *= 1.75",
        "t = m.asarray(s); t += 1",
        "t = s[...]; t += 1",
        "t = s[None]; t += 1",
        "t = s.reshape(1); t += 1",
        "t = s.ravel(); t[0] = 0",
        "t = m.atleast_2d(s); t += 1",
        "t = m.expand_dims(s, 0); t += 1",
        "t = z[()]; z += 1",
    ],
)
def test_what_a_write_changes(code):
    ours, theirs = names(pg), names(np)
    for scope in ours, theirs:
        exec(f"t = x; {code}" if "t =" not in code else code, scope)
    for name in "xszt":
        np.testing.assert_array_equal(ours[name].get(), theirs[name])


@pytest.mark.parametrize(
    "code",
    [
        *("s[...] = 1", "s[s > 0] = 1", "s.set(1)", "s.fill(1)", "s.real = 1", "x.sum(out=s)"),
        *("m.add(z, z, out=s)", "m.round(z, out=s)", "m.add.at(s, (), 1)"),
        "z.elementwise('x', out=s)",
    ],
)
def test_a_scalar_is_never_written(code):
    scope = names(pg)
    with pytest.raises(TypeError, match="scalar"):
        exec(code, scope)
    assert scope["s"] == 7


def test_an_exported_scalar_is_a_copy():
    total = pg.to_gpu([1, 2]).sum()
    pg.from_dlpack(total.__dlpack__(max_version=(1, 0)))[...] = 9
    assert total == 3


def test_a_scalar_hashes_as_its_value():
    for value in True, np.int8(-1), np.uint64(2**64 - 1), np.float16(0.1), 2.5, 1 + 2j:
        assert hash(pg.to_gpu([value])[0]) == hash(value)
    x = pg.to_gpu([1, 2, 1])
    assert set(x) == {1, 2}
    assert {4: "four"}[x.sum()] == "four"
    nan = pg.to_gpu([math.nan])[0]
    assert nan in {nan}


def test_adding_to_a_scalar_launches_nothing():
    total = pg.to_gpu([1, 2]).sum()
    pg.evaluate(total)
    with counting() as growth:
        total += 1
    assert (growth["launches"], total) == (0, 4)


def test_an_integer_scalar_repeats_a_sequence():
    count = pg.to_gpu([1, 2]).sum()
    assert ([0] * count, count * (5, 6), "-" * count) == ([0] * 3, 3 * (5, 6), "---")
    assert ([1, 2] * pg.asarray(count)).tolist() == ([1, 2] * np.asarray(3)).tolist()
