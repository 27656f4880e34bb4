"""Values that the target's dtype cannot hold, and elements that `where=` leaves out."""

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same

pytestmark = pytest.mark.once


def outcome(code, m, **hosts):
    """The array named x after the code has run, or the type of its error."""
    scope = {"m": m, "np": np, **{name: m.array(host) for name, host in hosts.items()}}
    try:
        exec(code, scope)
    except (OverflowError, ValueError) as error:
        assert np.array_equal(scope["x"], hosts["x"])
        return type(error)
    return scope["x"].dtype, scope["x"].tolist()


@pytest.mark.parametrize(
    "code",
    [
        *("x[0] = v", "x[:] = v", "x[...] = v", "x.fill(v)", "x[[0]] = v", "x[x == 0] = v"),
        *("x = m.full(2, v, x.dtype)", "x = m.full_like(x, v)", "x = m.asarray(v, x.dtype)"),
        *(
            "x = x.max(initial=v)",
            "x = x.sum(initial=v, dtype=x.dtype)",
            "x = x[:0].min(initial=v)",
        ),
        "x = x.min(initial=v, where=x > 0)",
    ],
)
@pytest.mark.parametrize("dtype", ["i1", "u1"])
def test_a_scalar_out_of_range(code, dtype):
    hosts = {"x": np.zeros(2, dtype), "y": np.int64([300, -1, 100])}
    values = ["np.int64(300)", "np.int64(-1)", "np.uint8(200)", "np.float32(2.5)", "y[0]", "y[2]"]
    for value in (*values, "y[0, ...]", "np.array(300)"):
        if "initial" in code and value in ("y[0, ...]", "np.array(300)"):
            continue
        line = f"v = {value}; {code}"
        assert outcome(line, pg, **hosts) == outcome(line, np, **hosts), line


def test_a_float_scalar_that_no_integer_holds():
    hosts = {"x": np.zeros(2, "i4"), "y": np.float32([np.nan, np.inf, 1e10])}
    for code in "x[0] = y[0]", "x[0] = y[1]", "x.fill(y[2])", "x[:] = np.float64('nan')":
        assert outcome(code, pg, **hosts) is outcome(code, np, **hosts), code


@pytest.mark.parametrize("name", ["maximum", "minimum", "fmax", "add", "subtract", "bitwise_xor"])
@pytest.mark.parametrize(("target", "terms"), [("u4", "i4"), ("i1", "u1"), ("i1", "i8")])
def test_at_with_terms_of_another_dtype(name, target, terms):
    hosts = {"x": np.array([0, 0, 7, 7, 100], target), "b": np.array([-1, 3, 200, -200, 300])}
    hosts["b"] = hosts["b"].astype(terms)
    for rest in "[4, 3, 2, 1, 0], b", "slice(None), b", "[0, 2], -1", "[0, 2], 300", "1, b[0]":
        code = f"np.{name}.at(x, {rest})"
        assert outcome(code, pg, **hosts) == outcome(code, np, **hosts), code


def test_at_is_exact_between_uint64_and_signed_terms():
    x = pg.to_gpu(np.uint64([2**63 + 1, 2**62]))
    pg.add.at(x, [0, 0], np.int64([-1, 3]))
    pg.maximum.at(x, [0, 1, 1], np.int64([-1, 2**62 + 1, -5]))
    assert x.tolist() == [2**63 + 3, 2**62 + 1]


def test_at_with_a_number_that_float16_cannot_hold():
    hosts, code = {"x": np.float16([-60000])}, "np.add.at(x, [0], 1e5)"
    assert outcome(code, pg, **hosts) == outcome(code, np, **hosts)


@pytest.mark.parametrize(
    "code",
    [
        "np.power(2, e, where=e >= 0, out=x)",
        "m.power(2, e, x, where=e >= 0, casting='unsafe')",
        "m.power(e, -1, where=e > 5, out=x)",
        "m.power(e, e.astype('i1'), where=[False, True], out=x, dtype='i4')",
        "x = m.power.outer(e, e, where=e >= 0, out=m.zeros((2, 2), int))",
        "x[1] = m.power(2, e, where=e >= 0, out=None)[1]",
        "m.power(2, e, where=e < 0, out=x)",
        "m.floor_divide(8, e + 1, where=e >= 0, out=x)",
    ],
)
def test_where_hides_the_errors_of_what_it_leaves_out(code):
    hosts = {"x": np.int64([9, 9]), "e": np.int64([-1, 2])}
    assert outcome(code, pg, **hosts) == outcome(code, np, **hosts)


@pytest.mark.parametrize("name", ["segmented_argmin", "segmented_argmax"])
def test_an_empty_segment_has_no_index(name):
    find = getattr(pg.to_gpu([5.0, 5.0, 7.0]), name)
    with pytest.raises(ValueError, match=r"segment 1 is empty.*fill_value"):
        find([0, 2, 2, 3])
    for fill_value in -1, 0, np.int8(9):
        assert_same(find([0, 2, 2, 3], fill_value=fill_value), np.int64([0, fill_value, 2]))
    with pytest.raises(TypeError, match="integer"):
        find([0, 2, 2, 3], fill_value=np.nan)
