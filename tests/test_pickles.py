"""Pickles that release 0.1.0 wrote. tests/data/write_pickles.py says what they hold."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import DTYPES, assert_same

pytestmark = pytest.mark.once
DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="module")
def stored():
    pytest.importorskip("dask.array")
    return pickle.loads((DATA / "everything-0.1.pickle").read_bytes())


def test_one_array():
    array = pickle.loads((DATA / "array-0.1.pickle").read_bytes())
    assert_same(array, np.arange(6, dtype="f4").reshape(2, 3))


def test_arrays_of_every_dtype_and_layout(stored):
    assert {np.dtype(code) for code, _ in stored["arrays"]} == set(DTYPES)
    for (code, view), array in stored["arrays"].items():
        assert_same(array, eval(view, {"np": np, "x": np.arange(12).astype(code).reshape(3, 4)}))
        assert array.flags.writeable
    assert stored["shared"][0] is stored["shared"][1]


def test_functions_methods_and_flags(stored):
    assert len(stored["names"]) > 200
    for name, value in stored["names"].items():
        assert value is getattr(pg, name), name
    for (owner, name), value in stored["methods"].items():
        # A method that is now written in C loads as the function that it was.
        assert value in (getattr(getattr(pg, owner), name), getattr(pg, name, None)), name
    cumsum, get, greatest = stored["bound"]
    assert (cumsum().tolist(), get().tolist(), greatest([4, 9]).item()) == ([1, 3, 6], [1, 2, 3], 9)
    assert stored["flags"] == (False, False, True)
    assert stored["tasks"][0] is pg.dask.segmented_sum


def test_new_pickles_name_public_functions_by_the_package():
    for function in pg.to_gpu, pg.cumsum, pg.round, pg.asarray:
        assert b"pygpured._" not in pickle.dumps(function)
        assert pickle.loads(pickle.dumps(function)) is function
    assert pg.issubdtype is np.issubdtype
    assert b"pygpured" not in pickle.dumps(np.issubdtype)
