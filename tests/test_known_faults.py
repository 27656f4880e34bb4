"""Small inputs that broke other libraries."""

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same

pytestmark = pytest.mark.once
inf, nan = np.inf, np.nan


def ties():
    x = pg.zeros(100_000)
    x[[70, 99_000]] = 5
    return x


CASES = {
    "pg.min([inf] * 3)": inf,
    "pg.argmax([-inf] * 3)": 0,
    "pg.argmax([1, nan, 9, nan])": 1,
    "ties().argmax()": 70,
    "pg.ones((0, 4)).cumsum(0)": np.ones((0, 4)),
    "pg.ones((0, 4)).sum(0)": np.zeros(4),
    "pg.cumsum(np.uint8([200, 100, 250]))": np.uint64([200, 300, 550]),
    "pg.ones(1, 'f4') * 0.5": np.float32([0.5]),
    "pg.to_gpu([-7, 7]) % 3": [2, 1],
    "pg.to_gpu([-7, 7]) // 3": [-3, 2],
    "pg.to_gpu([-7, 7]) // 0": [0, 0],
    "pg.to_gpu([3]) ** 39": [4052555153018976267],
    "pg.to_gpu(np.float32([2**-126])) / 4": np.float32([2**-128]),
    "pg.to_gpu([1 + 2**-27]) * (1 - 2**-27) - 1": [0.0],
    "pg.arange(6).reshape(2, 3) + np.asfortranarray([[0, 1, 2], [3, 4, 5]])": [
        [0, 2, 4],
        [6, 8, 10],
    ],
    "pg.arange(6).reshape(2, 3)[:, ::-1].cumsum(1)": [[2, 3, 3], [5, 9, 12]],
    "pg.to_gpu(np.float16([1, 2])) * 2": np.float16([2, 4]),
}


@pytest.mark.parametrize("code", CASES)
def test_known_fault(code):
    assert_same(eval(code), CASES[code])
