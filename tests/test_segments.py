import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pygpured as pg
from tests.helpers import DTYPES, assert_same, counting, pair, segmented_reference, views

pytestmark = pytest.mark.family


def random_offsets(length, mean, seed=0):
    rng = np.random.default_rng(seed)
    return np.sort(rng.integers(0, length + 1, int(length / mean) + 1))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    a, x = pair(30_000, dtype)
    offsets = np.r_[random_offsets(5000, 7), 30_000]
    assert_same(x.segmented_sum(offsets), segmented_reference(a, offsets))


@pytest.mark.parametrize("mean", [0.1, 1, 3, 19, 617, 20_000, 200_000])
@pytest.mark.parametrize("columns", [1, 3, 64, 70])
def test_segment_lengths(mean, columns):
    rows = int(min(400_000, 2_000_000 * mean) // columns)
    a, x = pair((rows, columns))
    offsets = np.r_[0, random_offsets(rows, mean), rows]
    assert_same(x.segmented_sum(offsets), segmented_reference(a, offsets))


def test_an_end_at_every_place_near_a_tile_boundary():
    a, x = pair(22_000)
    for edge in (4864, 8192, 9728):
        for end in range(edge - 3, edge + 3):
            offsets = [0, end, end, 2 * end - 1, len(a)]
            assert_same(x.segmented_sum(offsets), segmented_reference(a, offsets))


def test_one_segment_across_a_deep_chain():
    a, x = pair(2_600_000)
    offsets = [5, 6, len(a) - 3]
    assert_same(x.segmented_sum(offsets), segmented_reference(a, offsets))


@settings(max_examples=50)
@given(views(), st.data())
def test_any_view_axis_and_offsets(both, data):
    a, x = both
    axis = data.draw(st.integers(-1, a.ndim - 1))
    mean = data.draw(st.sampled_from([0.4, 3, 50, 10_000]))
    offsets = random_offsets(a.shape[axis], mean, data.draw(st.integers(0, 99)))
    assert_same(x.segmented_sum(offsets, axis), segmented_reference(a, offsets, axis))


@pytest.mark.parametrize("dtype", ["i1", "u2", ">i4", "u8"])
def test_offsets_in_any_integer_dtype_and_container(dtype):
    a, x = pair(100)
    offsets = np.array([100, 0, 40, 0, 40, 0, 3], dtype)
    wanted = segmented_reference(a, offsets[::-2])
    for given_as in (offsets[::-2], offsets[::-2].tolist(), pg.to_gpu(offsets)[::-2]):
        assert_same(x.segmented_sum(given_as), wanted)


@pytest.mark.parametrize(
    ("values", "offsets", "sums"),
    [
        ([np.inf, 1, 2, 3, 4], [0, 3, 5], [np.inf, 7]),
        ([np.nan, 1, 2], [1, 3], [3]),
        ([1e9, 1, 2], [0, 1, 3], [1e9, 3]),
        ([5, 6, 7, 8], [0, 2, 2, 4, 4], [11, 0, 15, 0]),
        ([5, 6], [1], []),
        ([], [0, 0, 0], [0, 0]),
        ([], [0], []),
    ],
)
def test_segments_are_independent(values, offsets, sums):
    assert_same(pg.segmented_sum(np.array(values, "f4"), offsets), np.array(sums, "f4"))


@pytest.mark.parametrize(
    ("offsets", "error", "message"),
    [
        ([0, 4, 2, 5], ValueError, r"offsets\[2\] is 2"),
        ([0, 9], ValueError, r"offsets\[1\] is 9"),
        ([-1, 5], ValueError, r"offsets\[0\] is -1"),
        ([9], ValueError, r"offsets\[0\] is 9"),
        (np.array([0, 2**63], "u8"), ValueError, r"offsets\[1\] is 9223372036854775808"),
        ([0] * 5000 + [7, 1], ValueError, r"offsets\[5000\] is 7"),
        ([], ValueError, r"n \+ 1 offsets"),
        ([[0, 5]], ValueError, r"\(1, 2\)"),
        ([0.0, 5.0], TypeError, "float64"),
        ([False, True], TypeError, "bool"),
    ],
)
def test_bad_offsets(offsets, error, message):
    a, x = pair(5)
    with pytest.raises(error, match=message):
        x.segmented_sum(offsets)
    assert_same(x.segmented_sum([0, 5]), a.sum(keepdims=True))


def test_device_offsets_are_checked_once_until_written():
    a, x = pair(1000)
    offsets = pg.to_gpu([0, 10, 1000])
    pg.evaluate(x.segmented_sum(offsets))
    with counting() as growth:
        pg.evaluate(x.segmented_sum(offsets))
    assert growth["launches"] == 1
    with pytest.raises(ValueError, match="is 1000"):
        x[:999].segmented_sum(offsets)
    offsets[1] = 500
    assert_same(x.segmented_sum(offsets), a.reshape(2, 500).sum(1))
    offsets -= 1
    with pytest.raises(ValueError, match="is -1"):
        x.segmented_sum(offsets)
