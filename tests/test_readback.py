"""A number that a kernel posted to the host is never taken for what its memory holds later."""

import ctypes

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same


def posted_sum(t, **options):
    """A kernel posts its result only if the one before was fetched."""
    for _ in range(2):
        assert t.sum(**options).item() == 6
    return t.sum(**options)


@pytest.fixture
def t():
    return pg.to_gpu([1, 2, 3])


def test_freed_and_cleared_as_a_failure_code(t):
    empty = pg.empty(0, "i8")
    posted_sum(t).item()
    assert_same(pg.elementwise("t[j]", t=t, j=empty), np.empty(0, "i8"))


def test_freed_and_uploaded_to(t):
    posted_sum(t).item()
    assert pg.to_gpu(np.int64(9)).item() == 9


def test_freed_and_cleared(t):
    nothing = pg.empty(0, "i8")
    posted_sum(t).item()
    assert pg.bincount(nothing, minlength=1).tolist() == [0]


@pytest.mark.parametrize("value", [np.array([9]), 9], ids=["upload", "launch"])
def test_overwritten(t, value):
    total = posted_sum(t, keepdims=True)
    assert total.item() == 6
    total[...] = value
    assert total.item() == 9


def write_behind_our_back(address, value):
    if pg.device() == "cpu":
        ctypes.c_int64.from_address(address).value = value
        return
    driver, word = ctypes.CDLL("libcuda.so.1"), ctypes.c_int64(value)
    arguments = ctypes.c_void_p(address), ctypes.byref(word), ctypes.c_size_t(8), None
    assert driver.cuMemcpyHtoDAsync_v2(*arguments) == driver.cuCtxSynchronize() == 0


@pytest.mark.parametrize("shared", ["before", "after"])
def test_overwritten_by_another_library(t, shared):
    out = pg.to_gpu([0])
    if shared == "before":
        address = pg._core._address(out)
    assert posted_sum(t, keepdims=True, out=out).item() == 6
    if shared == "after":
        address = pg._core._address(out)
    write_behind_our_back(address, 9)
    assert out.item() == 9


def test_an_earlier_post_is_not_taken_for_a_later_one(t):
    others = pg.to_gpu([10, 20, 30])
    first = posted_sum(t)
    second = others.sum()
    assert (second.item(), first.item(), second.item()) == (60, 6, 60)
