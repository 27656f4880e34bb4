"""pygpured.dask.groupby_reduce, beside NumPy on each group's rows."""

import fractions
import statistics

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_close, assert_same, sample

pytestmark = [pytest.mark.once, pytest.mark.long]
dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")
groupby_reduce = pytest.importorskip("pygpured.dask").groupby_reduce

HOWS = "sum", "min", "max", "mean", "var", "std", "count"
# Two levels of merges, one of which gets only empty chunks, and one a single chunk.
CHUNKS = (7, 0, 1, 12, 0, 0, 0, 0, 20)
KEYS = sample(40, "i8", seed=1) // 2


def chunked(host, chunks=(CHUNKS,)):
    return da.from_array(pg.to_gpu(host), chunks)


def reference(values, keys, how, **options):
    distinct, ids = np.unique(keys, return_inverse=True)
    if how == "count":
        values, how = np.ones(values.shape, np.int64), "sum"
    results = [getattr(np, how)(values[ids == k], 0, **options) for k in range(len(distinct))]
    return distinct, np.array(results)


def check(lazy, wanted):
    for array, host in zip(lazy, wanted, strict=True):
        assert isinstance(array._meta, pg.GPUArray)
        assert (array.dtype, array.ndim) == (host.dtype, host.ndim)
    keys, results = dask.compute(*lazy)
    assert_same(keys, wanted[0])
    assert isinstance(results, pg.GPUArray)
    assert_close(results, wanted[1])


@pytest.mark.parametrize("how", HOWS)
def test_groups_span_chunks(how):
    values = sample(40, "f8")
    values[[3, 30]] = np.nan, np.inf
    with np.errstate(invalid="ignore"):
        wanted = reference(values, KEYS, how)
    check(groupby_reduce(chunked(values), chunked(KEYS, 9), how), wanted)


@pytest.mark.parametrize(("dtype", "how"), [("i1", "sum"), ("i1", "mean"), ("c8", "var")])
def test_dtypes_are_numpys(dtype, how):
    values = sample(40, dtype) * 30
    check(groupby_reduce(chunked(values), chunked(KEYS), how), reference(values, KEYS, how))


def test_float16_is_rounded_once():
    values, keys = np.float16([2048, *[1] * 6]), np.zeros(7, int)
    _, sums = groupby_reduce(chunked(values, 1), chunked(keys, 1), "sum")
    assert_same(sums.compute(), np.float16([2054]))


def test_nans_form_the_last_group_and_zeros_join():
    keys = np.array([np.nan, 0.0, -np.nan, -0.0, -1])
    lazy = groupby_reduce(chunked(2.0 ** np.arange(5), 2), chunked(keys, 2), "sum")
    check(lazy, (np.array([-1, 0, np.nan]), np.array([16.0, 10, 5])))


@pytest.mark.parametrize("how", ["mean", "count"])
def test_columns_along_another_axis(how):
    values = sample((40, 5), "f8")
    keys, wanted = reference(values, KEYS, how)
    lazy = groupby_reduce(chunked(values.T, (3, CHUNKS)), chunked(KEYS), how, axis=-1)
    check(lazy, (keys, wanted.T))


def test_a_spread_far_from_zero_loses_nothing():
    values = 1e14 + np.random.default_rng(0).normal(size=40)
    exact = [
        float(statistics.variance(map(fractions.Fraction, values[key == KEYS])))
        for key in np.unique(KEYS)
    ]
    _, results = groupby_reduce(chunked(values), chunked(KEYS), "var", ddof=1)
    assert_close(results.compute(), np.array(exact))


def test_one_row_has_no_sample_variance():
    _, results = groupby_reduce(chunked([1.0, 3, 5], 2), chunked([0, 1, 0], 2), "var", ddof=1)
    assert_same(results.compute(), [8, np.nan])


def test_bits_depend_on_neither_the_scheduler_nor_the_chunks_of_the_keys():
    values = chunked(np.random.default_rng(0).normal(size=40))
    first = groupby_reduce(values, chunked(KEYS), "std")[1].compute(scheduler="sync")
    second = groupby_reduce(values, chunked(KEYS, 3), "std")[1].compute(num_workers=4)
    assert_same(second, first.get())


def test_chunks_of_unknown_size_and_on_the_host():
    host, kept = sample(40, "f8"), KEYS > 0
    values, keys = da.from_array(host, 7), da.from_array(KEYS, 7)
    wanted = reference(host[kept], KEYS[kept], "max")
    check(groupby_reduce(values[keys > 0], keys[keys > 0], "max"), wanted)
    with pytest.raises(ValueError, match=r"there are \d keys, for an axis of 7"):
        groupby_reduce(values, keys[keys > 0], "max")[1].compute()


@pytest.mark.parametrize("how", HOWS)
def test_no_rows(how):
    lazy = groupby_reduce(chunked(np.zeros(0), ((0, 0),)), chunked(KEYS[:0], -1), how)
    check(lazy, (KEYS[:0], np.zeros(0, int if how == "count" else float)))


def test_nothing_runs_until_it_is_computed():
    def fail(chunk):
        raise OSError("a chunk was read")

    keys, results = groupby_reduce(da.ones(4).map_blocks(fail, meta=pg.empty(0)), da.ones(4), "sum")
    with pytest.raises(OSError, match="a chunk was read"):
        dask.compute(keys, results)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ("x, x, 'median'", ValueError, "one of 'sum', 'min', .* not 'median'"),
        ("x, x, 'sum', ddof=1", TypeError, "`ddof` goes with"),
        ("x, x, 'sum', axis=1", np.exceptions.AxisError, "axis 1"),
        ("x, pg.ones(6), 'sum'", TypeError, "keys must be a Dask array, not GPUArray"),
        ("x, x[1:], 'sum'", ValueError, "5 keys, for an axis of 6"),
        ("x, x[:, None], 'sum'", ValueError, r"a vector, not of shape \(6, 1\)"),
        ("x, x * 1j, 'sum'", TypeError, "keys must be real numbers"),
        ("x.astype(str), x, 'sum'", TypeError, "values must be numbers"),
        ("x[x > 0], x.rechunk(2), 'sum'", ValueError, "compute_chunk_sizes"),
    ],
)
def test_errors_come_at_the_call(arguments, error, message):
    with pytest.raises(error, match=message):
        eval(f"f({arguments})", {"f": groupby_reduce, "pg": pg, "x": da.ones(6, chunks=3)})
