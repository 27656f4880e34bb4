"""flox's reductions of GPUArrays, called directly and by xarray."""

import numpy as np
import pytest

from tests.helpers import sample
from tests.wrapped import assert_on_device, assert_right, assert_right_or_refused

pytestmark = [pytest.mark.once, pytest.mark.long]
flox, xr = pytest.importorskip("flox"), pytest.importorskip("xarray")
da = pytest.importorskip("dask.array")
pytest.importorskip("pygpured.dask")


def inputs(convert):
    host = sample((4, 12), "f8")
    host[2, 1] = host[0, 7] = np.nan
    labels = np.array([2, 0, 1, 1, 0, 2, 2, 0, 1, 0, 2, 1])
    chunks = da.from_array(convert(host), (4, 6))
    coords = {
        "t": np.arange("2020-01-01", "2020-01-13", dtype="M8[D]").astype("M8[ns]"),
        "label": ("t", labels),
    }
    return {
        "np": np,
        "f": lambda *args, **options: flox.groupby_reduce(*args, **options)[0],
        "x": convert(host),
        "chunks": chunks,
        "d": xr.DataArray(chunks, dims=("x", "t"), coords=coords),
        "labels": labels,
        "converted": convert(labels),
    }


@pytest.mark.parametrize("func", ["sum", "nansum", "mean", "nanmean", "var", "nanstd", "count"])
@pytest.mark.parametrize("array", ["x", "chunks"])
def test_sums_means_and_spreads_stay_on_the_device(array, func):
    assert_on_device(f"f({array}, labels, func={func!r})", inputs)


@pytest.mark.parametrize(
    "code",
    [
        "f(x, converted, func='nansum', expected_groups=np.array([0, 2, 5]), fill_value=-1)",
        "f(x, np.sort(labels), func='nansum', engine='numpy')",
        "d.groupby('label').mean()",
        "d.groupby('label').std(ddof=1)",
        "d.resample(t='4D').mean(engine='numpy')",
    ],
)
def test_other_labels_and_xarray_stay_on_the_device(code):
    assert_on_device(code, inputs)


def test_first_is_right_by_way_of_the_host():
    assert_right("f(x, labels, func='nanfirst')", inputs)


@pytest.mark.parametrize(
    "code",
    [
        *(f"f(x, labels, func={func!r})" for func in ("nanmin", "prod", "argmax", "nanmedian")),
        "f(x > 0, labels, func='any')",
        "f(x, np.sort(labels), func='nansum')",
        "f(x, converted, func='nansum')",
        "d.groupby('label').max()",
        "d.groupby('label').cumsum()",
        "d.resample(t='4D').mean()",
    ],
)
def test_the_rest_is_right_or_refused(code):
    assert_right_or_refused(code, inputs, (TypeError, AttributeError))
