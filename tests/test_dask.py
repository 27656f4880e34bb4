import doctest
import pickle
import sys

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import (
    assert_close,
    assert_same,
    counting,
    finish,
    pair,
    sample,
    segmented_reference,
    start_python,
)
from tests.standin import ROOT
from tests.wrapped import assert_on_device, assert_right, assert_right_or_refused

pytestmark = [pytest.mark.once, pytest.mark.long]
dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")
ours = pytest.importorskip("pygpured.dask")

CODE = [
    *("np.sin(d) * 2 + d[0]", "d.sum()", "d.mean(0)", "d.std(1)", "d.min(0)", "d.max()"),
    *(
        "(d / 4).prod(1)",
        "(d > 0).any(0)",
        "d.cumsum(0)",
        "da.cumsum(d)",
        "np.nanmean(d, 1)",
        "d.argmax(0)",
    ),
    *("d.T.rechunk(5)", "d.argmin()"),
]


@pytest.mark.parametrize("code", CODE)
def test_chunks_stay_on_the_device(code):
    a, x = pair((10, 12), "f8")
    result = eval(code, {"np": np, "da": da, "d": da.from_array(x, (4, 5))})
    assert isinstance(result._meta, pg.GPUArray)
    assert_close(
        result.compute(), eval(code, {"np": np, "da": da, "d": da.from_array(a, (4, 5))}).compute()
    )


def inputs(convert):
    hosts = {"d": sample((8, 10), "f8"), "v": sample(8, "f8"), "k": abs(sample(8, "i8", seed=1))}
    hosts["edges"] = np.arange(-4.0, 4)
    arrays = {
        name: da.from_array(convert(host), (4, 5)[: host.ndim]) for name, host in hosts.items()
    }
    return {"np": np, "da": da, **arrays}


ROUTINES = """
d[1:5, 2] = 7; d
d[d > 0] = 0; d
d[[1, 6]] = d[:2] * 2; d
d[2] = np.arange(10.0); d
d.dot(d.T)
d.T @ v
da.tensordot(d, d, 2)
d.map_overlap(lambda chunk: chunk + np.roll(chunk, 1, 0), 1, boundary='reflect')
d.map_overlap(lambda chunk: chunk + np.roll(chunk, 1, 0), 1, boundary=0)
d.topk(3)
da.histogram(v, 4, (-2, 2))[0]
da.bincount(k, v, minlength=5)
da.unique(k)
da.isin(k, [1, 3])
da.searchsorted(edges, v)
da.cov(d)
da.percentile(v, [25, 50])
da.percentile(d, 25, axis=0)
da.median(d, 0)
da.lib.stride_tricks.sliding_window_view(d, 3, 1).sum(-1)
"""


@pytest.mark.parametrize("code", ROUTINES.strip().splitlines())
def test_routines_stay_on_the_device(code):
    assert_on_device(code, inputs)


def test_what_dask_does_only_for_numpy():
    assert_right("da.flatnonzero(v > 0)", inputs)
    assert_right_or_refused("da.unique(k, return_counts=True)[1]", inputs, ValueError)
    assert_right_or_refused("v[k[:3]] = 1; v", inputs, IndexError)


@pytest.mark.parametrize(
    "offsets",
    [[0, 20], [3, 3, 4, 4, 17], [0, 4, 8, 8, 20, 20], [5], [9, 10], list(range(21)), [20, 20]],
)
@pytest.mark.parametrize("axis", [0, 1])
def test_segments_cross_chunks(offsets, axis):
    a, x = pair((20, 20), "i2")
    result = ours.segmented_sum(da.from_array(x, ((4, 4, 0, 1, 11), 7)), offsets, axis)
    wanted = segmented_reference(a, offsets, axis)
    assert (result.shape, result.dtype) == (wanted.shape, wanted.dtype)
    assert_same(result.compute(), wanted)


def test_bad_offsets_and_the_docstrings():
    with pytest.raises(ValueError, match=r"offsets\[2\] is 2"):
        ours.segmented_sum(da.ones(5), [0, 4, 2])
    assert doctest.testmod(ours) == (0, 4)


def test_size_token_and_pickle():
    a, x = pair(100_000)
    assert x.nbytes < dask.sizeof.sizeof(x) == sys.getsizeof(x) < x.nbytes + 999
    with counting() as growth:
        token = dask.base.tokenize(x)
        assert dask.base.tokenize(x) == token != dask.base.tokenize(x[1:])
    assert growth["launches"] == 0
    buffers = []
    stream = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(stream) < 999
    assert_same(pickle.loads(stream, buffers=buffers), a)
    x[5] = 1
    assert dask.base.tokenize(x) != token


def test_a_cluster_of_two_processes():
    distributed = pytest.importorskip("distributed")
    a, x = pair(10_000)
    options = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        d = da.from_array(x, 999)
        total, running, parts = dask.compute(
            d.sum(), d.cumsum(0), ours.segmented_sum(d, [0, 7, 9000])
        )
        groups = dask.compute(*ours.groupby_reduce(d, d, "count"))
        quartile = da.percentile(d, [25]).compute()  # the workers need our entries in Dask's tables
    assert_close(groups, np.unique(a, return_counts=True))
    assert_close(quartile, da.percentile(da.from_array(a, 999), [25]).compute())
    assert_close(
        (total, running, parts), (a.sum(), a.cumsum(), segmented_reference(a, [0, 7, 9000]))
    )


def test_an_array_four_times_the_memory_limit():
    output = finish(start_python(ROOT / "examples" / "larger_than_memory.py"))
    assert "100% Completed" in output
    assert f"sum {2**25}.0, last running sum {2**25}.0" in output


def test_the_tokens_of_many_views_change_only_with_a_write():
    x = pg.arange(100) % 50

    def tokens():
        return [dask.base.tokenize(x[k:]) for k in range(40)]

    before = tokens()
    for k in range(40):
        pg.flatnonzero(x.view(bool)[k:])  # this learns facts about other views
    assert tokens() == before
    assert len({*before, dask.base.tokenize(x.view("u8")), dask.base.tokenize(x.copy())}) == 42
    x[0] = 1
    assert not set(tokens()) & set(before)
