"""xarray's calls on GPUArrays, and on Dask's chunks of them. test_flox.py has those with flox."""

import functools

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import sample
from tests.wrapped import assert_on_device, assert_right, assert_right_or_refused, fetches

pytestmark = [pytest.mark.once, pytest.mark.long]
xr = pytest.importorskip("xarray")


def arrays(convert, chunked):
    host = sample((12, 4), "f8")
    host[1, 2] = host[7, 0] = np.nan
    values, weights = convert(host), convert([1.0, 2, 3, 4])
    if chunked:
        pytest.importorskip("pygpured.dask")
        da = pytest.importorskip("dask.array")
        values, weights = da.from_array(values, (6, 4)), da.from_array(weights)
    coords = {
        "t": np.arange("2020-01-01", "2020-01-13", dtype="M8[D]").astype("M8[ns]"),
        "x": [3.0, 1, 2, 7],
        "label": ("t", [2, 0, 1, 1, 0, 2, 2, 0, 1, 0, 2, 1]),
    }
    d = xr.DataArray(values, dims=("t", "x"), coords=coords)
    return {"np": np, "xr": xr, "d": d, "w": xr.DataArray(weights, dims="x")}


@pytest.fixture(params=[False, True], ids=["whole", "chunked"])
def inputs(request):
    with xr.set_options(use_flox=False):
        yield functools.partial(arrays, chunked=request.param)


ON_DEVICE = """
d.sum('t')
d.sum('t', skipna=False)
d.sum('t', min_count=12)
d.mean()
d.std('t')
d.max('t')
d.median('t')
d.argmin('t')
d.cumsum('x')
np.sin(d) + d.T
d.isel(x=[2, 0])
d.rolling(t=3).mean()
d.coarsen(t=5, boundary='pad').mean()
d.groupby('label').mean()
d.groupby('label') - d.groupby('label').max()
d.resample(t='4D').sum()
d.weighted(w).mean('x')
d.quantile([0.25, 0.5], 'x')
d.cumulative('t').sum()
d.differentiate('x')
d.isin([0, 1])
d.shift(t=2)
d.pad(x=1)
d.pad(x=1, mode='reflect')
d.dot(w)
d.sortby('x')
d.where(d > 0).fillna(9)
xr.where(d > 0, d, w)
"""


@pytest.mark.parametrize("code", ON_DEVICE.strip().splitlines())
def test_results_stay_on_the_device(code, inputs):
    assert_on_device(code, inputs)


def test_chunks_mix_with_other_chunks_and_with_the_host():
    def mixed(convert):
        return {**arrays(convert, chunked=False), "chunks": arrays(convert, chunked=True)["d"]}

    assert_on_device("chunks + w", mixed)
    assert_on_device("chunks.where(chunks.x > 2, w.chunk())", mixed)
    assert_on_device("chunks.where(w > 2)", mixed)


@pytest.mark.parametrize(
    "code",
    [
        "d.sortby(-w)",
        "d.dropna('t')",
        "d.groupby('label').first()",
        "d.weighted(w).quantile(0.5, dim='x')",
        "xr.zeros_like(d)",
    ],
)
def test_calls_by_way_of_the_host_are_right(code, inputs):
    assert_right(code, inputs)


@pytest.mark.parametrize("code", ["d.pad(x=1, mode='mean')", "d.idxmin('t').astype(float)"])
def test_the_rest_is_right_or_refused(code):
    assert_right_or_refused(code, functools.partial(arrays, chunked=False))


def test_an_operator_gives_xarray_its_turn_and_values_are_fetched():
    d = arrays(pg.to_gpu, chunked=False)["d"]
    assert isinstance((d.data + d).data, pg.GPUArray)
    assert "GPUArray" in repr(d)
    with fetches() as fetched:
        assert isinstance(d.values, np.ndarray)
    assert fetched == [d.shape]
