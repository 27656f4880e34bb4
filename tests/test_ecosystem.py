"""Host containers, matplotlib, and the tour notebook."""

import io
import os
import sys

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_close, assert_same, pair
from tests.standin import ROOT

pytestmark = [pytest.mark.once, pytest.mark.long]


def test_pandas():
    pd = pytest.importorskip("pandas")
    assert_same(pg.cumsum(pd.Series([1, 2], index=[9, 3])), [1, 3])
    assert_same(pg.add(pg.ones(2), pd.Series([1, 2], dtype="Int64")), [2.0, 3.0])
    gappy = pd.Series([1, None], dtype="Int64")
    assert_same(pg.to_gpu(gappy), [1, np.nan])
    for call in (
        lambda: pg.asarray(gappy, int),
        lambda: pg.zeros(2, bool).set(gappy),
        lambda: pg.sum(pd.Series([True, None], dtype="boolean")),
    ):
        with pytest.raises(ValueError, match="missing"):
            call()


def test_arrow():
    pa = pytest.importorskip("pyarrow")
    lists = pa.array([[1, 2], [], [3, 4, 5], [6]])[1:]
    assert_same(pg.segmented_sum(lists.values, lists.offsets), [0, 12, 6])
    assert_same(pg.to_gpu(pa.chunked_array([[1.5], [None]])), [1.5, np.nan])
    assert_same(pg.to_gpu(pa.array([1, None])), [1, np.nan])
    for source, dtype in ([True, None], None), ([1, None], int):
        with pytest.raises(ValueError, match="missing"):
            pg.sum(pa.array(source), dtype=dtype)


def test_scipy():
    scipy = pytest.importorskip("scipy")
    matrix = scipy.sparse.csr_array(np.triu(np.arange(16.0).reshape(4, 4), 1))
    assert_same(pg.segmented_sum(matrix.data, matrix.indptr), matrix.sum(1))
    assert_close(scipy.special.erf(pg.to_gpu(matrix.data / 9)), scipy.special.erf(matrix.data / 9))


def test_a_memory_mapped_file(tmp_path):
    np.arange(9, dtype=">i4").tofile(tmp_path / "data")
    assert pg.sum(np.memmap(tmp_path / "data", ">i4", "r", offset=4)[::2]) == 16


def test_matplotlib():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    (a, x), axes = pair((5, 6)), figure.subplots()
    (line,) = axes.plot(x[0], x[1] * 2)
    np.testing.assert_array_equal(line.get_xydata().T, [a[0], a[1] * 2])
    np.testing.assert_array_equal(axes.imshow(x).get_array(), a)
    axes.plot(x), axes.hist(x[0]), axes.scatter(x[0], x[1], c=x[2]), axes.contour(x)
    axes.bar(pg.arange(6), x[0]), axes.stairs(*pg.histogram(x)), axes.axhline(x.mean())
    (
        axes.fill_between(pg.arange(6), x[0], x[1]),
        axes.pcolormesh(x),
        axes.errorbar(x[0], x[1], abs(x[2])),
    )
    figure.savefig(io.BytesIO())


def test_the_tour(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), *sys.path]))
    notebook = nbclient.execute(nbformat.read(ROOT / "docs" / "tour.ipynb", 4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
