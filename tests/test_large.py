"""More than 2^32 elements, in every family of kernels."""

import numpy as np
import pytest

import pygpured as pg

pytestmark = pytest.mark.gpu
MARKS = [2, 2**31 + 1, 2**32 + 3]


@pytest.fixture
def marked():
    x = pg.zeros(2**32 + 8, "u1")
    for mark in MARKS:
        x[mark] = 1
    yield x
    del x
    pg.release_memory()


def test_along_one_axis(marked):
    running = marked.cumsum(dtype="u1")
    places = [1, 2, 2**31, 2**31 + 1, 2**32 + 2, -1]
    assert [running[place].item() for place in places] == [0, 1, 1, 2, 2, 3]
    assert marked.sum() == 3
    assert marked.segmented_sum([0, 3, 2**32, 2**32, len(marked)]).tolist() == [1, 1, 0, 1]
    backwards = marked[::-1] * 2
    pg.evaluate(backwards)
    assert [backwards[-1 - mark].item() for mark in MARKS] == [2, 2, 2]


@pytest.mark.parametrize("shape", [(-1, 4), (4, -1)])
def test_along_either_of_two_axes(marked, shape):
    x = marked.reshape(shape)
    places = np.transpose(np.unravel_index(MARKS, x.shape)).tolist()
    turned = x.T.copy()
    pg.evaluate(turned)
    assert [turned[column, row].item() for row, column in places] == [1, 1, 1]
    for axis in (0, 1):
        kept = [place[1 - axis] for place in places]
        last = x.cumsum(axis, "u1").transpose(axis, 1 - axis)[-1]
        whole = x.segmented_sum([0, x.shape[axis]], axis, "u1").ravel()
        for totals in (x.sum(axis, "u1"), last, whole):
            assert totals.sum() == 3
            assert [totals[k].item() for k in kept] == [kept.count(k) for k in kept]


def test_extents_that_fit_32_bits_with_a_product_that_does_not():
    ones = pg.ones((70_000, 70_000), bool)
    pg.evaluate(ones)
    assert (ones.sum(1).get() == 70_000).all()
    assert ones.sum() == 4_900_000_000


def test_places_past_32_bits(marked):
    assert pg.flatnonzero(marked).tolist() == MARKS
    assert marked[MARKS].tolist() == [1, 1, 1]
    assert marked[3:].segmented_argmax([0, 2**31, 2**32 + 4]).tolist() == [2**31 - 2, 2**32]
    running = marked.segmented_cumsum([0, 3, len(marked)], dtype="u1")
    assert running[[2, 3, 2**32, -1]].tolist() == [1, 0, 1, 2]
    assert pg.bincount(marked).tolist() == [len(marked) - 3, 3]
    pg.add.at(marked, MARKS[-1:] * 2, 3)
    assert (marked.argmax(), marked.max()) == (MARKS[-1], 7)
    looked_up = pg.elementwise("t[-1 - j]", t=marked, j=pg.arange(len(marked)))
    assert (looked_up[4], looked_up[-3]) == (7, 1)


def test_sorts_and_windows(marked):
    ordered = pg.sort(marked)
    assert (ordered[-4:].tolist(), ordered.sum()) == ([0, 1, 1, 1], 3)
    del ordered
    assert pg.top_k(marked, 3).indices.tolist() == MARKS
    assert pg.quantile(marked, [0.5, 1], method="lower").tolist() == [0, 1]
    nearby = pg.sliding_window_view(marked, 3).max(-1)
    assert pg.flatnonzero(nearby).tolist() == [mark - k for mark in MARKS for k in (2, 1, 0)]


def test_groups(marked):
    keys = marked[: 2**31 + 8]
    g = pg.groupby(keys)
    assert g.counts.tolist() == [len(keys) - 2, 2]
    assert keys.sum(groups=g).tolist() == [0, 2]
    assert g.order[-3:].tolist() == [len(keys) - 1, *MARKS[:2]]
