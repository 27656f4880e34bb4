"""Operands of other libraries: which get their turn, which are read, and which are refused."""

import operator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same
from tests.test_exchange import Producer

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")]

BINARY = "add sub mul truediv floordiv mod pow matmul and_ or_ xor lshift rshift lt le gt ge eq ne"
OPERATORS = [*(getattr(operator, name) for name in BINARY.split()), divmod]


class Wrapper:
    """Says what it was asked to do. It can be read as numbers, but must not be."""

    def __array__(self, dtype=None, copy=None):
        return np.ones(2)

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return ufunc.__name__, method, [each is self for each in inputs], sorted(options)

    def __array_function__(self, function, types, args, options):
        return np.asarray(self).shape if function is np.shape else function.__name__


class Units(np.ndarray):
    __array_ufunc__ = Wrapper.__array_ufunc__
    __array_function__ = Wrapper.__array_function__


class OldUnits(np.ndarray):
    def __rmul__(self, other):
        return "units"


class Labelled(np.ndarray):
    label = "only a label"


@pytest.mark.parametrize("other", [Wrapper(), np.ones(2).view(Units)], ids=["wrapper", "subclass"])
def test_an_operand_gets_the_turn_that_numpy_gives_it(other):
    calls = [
        *OPERATORS,
        *(operator.iadd, operator.ipow, np.maximum, np.add.outer),
        lambda x, y: np.add(x, x, out=y),
        lambda x, y: np.add(x, x, out=x, where=y),
        lambda x, y: np.add.at(x, [0], y),
    ]
    host = np.ones(2).view(Labelled)  # so that Python does not try a subclass's operator first
    for call in calls:
        assert call(pg.ones(2), other) == call(host, other), call
    x = pg.ones(2)
    answers = np.dot(x, other), np.concatenate([x, other]), np.cross(x, other)
    assert answers == ("dot", "concatenate", "cross")


def test_an_operand_that_declines_is_an_error():
    class Declines(Wrapper):
        def __array_ufunc__(self, *args, **options):
            return NotImplemented

    for call in operator.add, operator.iadd, operator.eq, np.add:
        with pytest.raises(TypeError, match="NotImplemented"):
            call(pg.ones(2), Declines())


@pytest.mark.parametrize("mark", [{"__array_ufunc__": None}, {"__array_priority__": 100}])
def test_an_operand_may_ask_for_its_reflected_operator(mark):
    other = type("Other", (), {"__rmul__": lambda self, left: "mine", **mark})()
    assert pg.ones(2) * other == np.ones(2) * other == "mine"


def test_another_librarys_device_array_is_read_in_place():
    class Peer(Producer):
        __array_ufunc__ = Wrapper.__array_ufunc__
        __array_function__ = Wrapper.__array_function__
        __array_priority__ = 100

    x = pg.to_gpu([1.0, 2.0])
    assert_same(x + Peer(x), [2.0, 4.0])
    assert_same(np.add(x, Peer(x)), [2.0, 4.0])
    assert_same(np.concatenate([x, Peer(x)]), [1.0, 2.0, 1.0, 2.0])


USES = """
    x[...] = q; x[[0, 1]] = q; x[x > 0] = q; x.set(q); x.fill(one); x.real = q; pg.add(x, q)
    pg.add(x, q, casting="unsafe"); pg.sum(q); pg.cumsum(q); pg.mean(q); pg.nanstd(q); pg.max(q)
    x.sum(initial=one); x[:0].sum(initial=one); x.var(mean=one); x.var(ddof=one); pg.dot(x, q)
    pg.concatenate([x, q]); pg.stack([x, q]); pg.where(x > 0, x, q); x.clip(q); x.clip(0, q)
    pg.full(2, q); pg.full_like(x, q); pg.isclose(x, q); pg.array_equal(x, q); pg.round(q)
    pg.diff(x, prepend=q); pg.histogram(q); pg.histogram(x, q); pg.histogram(x, 2, (0, one))
    pg.histogram(x, weights=q); pg.searchsorted(x, q); pg.add.at(x, [0, 1], q); pg.arange(one)
    pg.linspace(0, one); pg.segmented_sum(q, [0, 1]); pg.broadcast_arrays(x, q); pg.reshape(q, -1)
    pg.nan_to_num(x, nan=one); x.mul_add(q, x, 1); x.elementwise("x * q", q=q); pg.add.outer(x, q)
    pg.sum([q, q]); x.repeat(one); pg.roll(x, one); pg.copy(q); pg.take(q, [0])
"""
SUBCLASSES = {
    "units": lambda a: a.view(Units),
    "old units": lambda a: a.view(OldUnits),
    "matrix": np.matrix,
}


@pytest.mark.parametrize("make", SUBCLASSES.values(), ids=SUBCLASSES)
def test_a_subclass_with_its_own_arithmetic_is_never_plain_numbers(make):
    scope = {"pg": pg, "x": pg.ones(2), "q": make(np.ones(2)), "one": make(np.array(1))}
    uses = USES.strip().replace("\n    ", "; ").split("; ")
    if make is not SUBCLASSES["units"]:
        uses += ["x * q", "x *= q", "x == q", "x @ q"]
    for use in uses:
        with pytest.raises(TypeError, match="own rules"):
            exec(use, scope)
    assert_same(scope["x"], np.ones(2))
    for read in pg.asarray, pg.to_gpu, pg.array:
        assert_same(read(scope["q"]), np.asarray(scope["q"]))


def test_other_subclasses_are_data_and_masks_are_errors():
    x = pg.ones(2)
    assert_same(x + np.ones(2).view(Labelled), [2.0, 2.0])
    masked = np.ma.array([1.0, 2.0], mask=[False, True])
    for use in pg.asarray, pg.to_gpu, x.set, x.__add__, lambda a: pg.asarray(a, "f4"):
        with pytest.raises(TypeError, match="masked"):
            use(masked)


@pytest.mark.parametrize("library", ["astropy.units", "pint"])
def test_real_units_are_never_dropped(library):
    module = pytest.importorskip(library)
    km = (module.UnitRegistry() if library == "pint" else module).km
    x, length = pg.ones(4), np.ones(4) * km
    for code in (
        *("x * length", "length * x", "x * km", "x + length", "np.multiply(x, length)"),
        *("pg.multiply(x, length)", "pg.sum(length)", "x.set(length)", "np.dot(x, length)"),
    ):
        try:
            result = eval(code, {"np": np, "pg": pg, "x": x, "length": length, "km": km})
        except (TypeError, ValueError):
            continue
        assert "km" in f"{getattr(result, 'unit', None) or result.units:}".replace(
            "kilometer", "km"
        )


def test_pandas_gets_its_turn():
    pd = pytest.importorskip("pandas")
    series = pd.Series([1, 2], index=["a", "b"])
    for other in series, series.astype("Int64"), pd.DataFrame({"p": series, "q": series / 2}):
        for call in operator.add, operator.lt, np.maximum, lambda x, y: np.hypot(y, x):
            got, wanted = (call(m.asarray([3.0, 0.5]), other) for m in (pg, np))
            assert type(got) is type(wanted)
            assert got.equals(wanted)
    assert (series + pg.ones(2)).equals(series + np.ones(2))
    x = same = pg.ones(2)
    x += series
    np.add.at(x, [0, 0], series)
    np.negative(x, out=x, where=series > 1)
    assert x is same
    assert_same(x, [5.0, -3.0])
    assert_same(pg.add(x, series), [6.0, -1.0])
    assert_same(x.mul_add(series, x, 1), [10.0, -9.0])
    assert_same(pg.nanmean(x, where=series > 1), -3.0)


def test_a_frame_is_read_as_numpy_reads_it():
    pd, _ = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    for kind in "bool", "boolean", "Int64", "Float32", "int64[pyarrow]", "bool[pyarrow]":
        frame = pd.DataFrame({"a": [1.5, np.nan], "b": pd.Series([1, 0]).astype(kind)})
        assert_same(pg.asarray(frame, "f4"), np.asarray(frame, "f4"))
        x = pg.empty((2, 2))
        x[...] = frame
        assert_same(x, np.asarray(frame, "f8"))
        with pytest.raises(ValueError, match="missing"):
            pg.asarray(frame, int)
    exact = pd.DataFrame({"a": [2**62 + 1], "b": [2.0]})
    assert_same(pg.asarray(exact, int), np.asarray(exact, int))
    with pytest.raises(ValueError, match="missing"):
        pg.asarray(pd.DataFrame({"a": [1.5], "b": pd.array([None], "boolean")}), "f4")


def test_a_missing_value_in_an_arrow_table():
    table = pytest.importorskip("pyarrow").table({"a": [1, None]})
    assert_same(pg.asarray(table), [[1], [np.nan]])
    with pytest.raises(ValueError, match="missing"):
        pg.asarray(table, "i4")


def test_xarray_does_not_hide_units():
    xarray = pytest.importorskip("xarray")
    assert pg.sum(xarray.DataArray(pg.ones(2))) == pg.sum(xarray.DataArray(np.ones(2))) == 2
    km = pytest.importorskip("pint").UnitRegistry().km
    with pytest.raises(TypeError, match="own rules"):
        pg.sum(xarray.DataArray(np.ones(2) * km))


def test_asarray_with_a_dtype_reads_what_numpy_reads():
    numbers = [2**70, 1], [Fraction(1, 4), Decimal("1.5")], np.array([1, 2.5], object)
    for source in (*numbers, np.longdouble([1, 2])):
        assert_same(pg.asarray(source, "f8"), np.asarray(source, "f8"))
        assert_same(pg.full(2, source, "f8"), np.asarray(source, "f8"))
    for source in ["1", "2"], np.array(["2020", "2021"], "M8[ns]"):
        assert_same(pg.asarray(source, "i8"), np.asarray(source, "i8"))
        with pytest.raises(TypeError, match="not supported"):
            pg.zeros(2, "i8").set(source)
    for source in [1.0, None], np.array(["NaT"], "m8[s]"):
        with pytest.raises(TypeError, match="missing"):
            pg.asarray(source, "f8")
