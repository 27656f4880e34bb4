"""A call reuses what an earlier one found or uploaded only while that is still true."""

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting

ORDER = np.array([2, 0, 1])


@pg.vectorize
def shifted(i, table, shift):
    return table[i + shift]


@pg.vectorize
def reordered(i, table):
    return table[ORDER[i]]


def test_numbers_extents_and_bounds_are_each_proved_again():
    table, i = pg.to_gpu([5, 6, 7, 8]), pg.arange(3)
    for _ in range(2):
        assert shifted(i, table, 1).tolist() == [6, 7, 8]
        for arguments in (i, table, 2), (i, table[:3], 1), (i + 1, table, 1):
            with pytest.raises(IndexError):
                shifted(*arguments)


@pytest.mark.parametrize(
    "numbers",
    [
        (0.0, -0.0),
        (1j, 2j),
        (True, False),
        (2**64, 2**65, -1),
        (np.float16(1), np.float16(2)),
        tuple(range(40)),
    ],
    ids=lambda numbers: repr(numbers[0]),
)
def test_numbers_are_told_apart(numbers):
    x = np.ones(2)
    for number in numbers * 2:
        assert pg.elementwise("x * n", x=x, n=number).get().tobytes() == (x * number).tobytes()


def test_a_global_array_is_read_at_each_call(monkeypatch):
    order, table, i = ORDER.copy(), pg.to_gpu([5, 6, 7]), pg.arange(3)
    monkeypatch.setitem(globals(), "ORDER", order)
    with counting() as growth:
        before = reordered(i, table)
    assert growth["launches"] == 0  # since its values are known to be in range
    order[0] = 1
    assert (reordered(i, table).tolist(), before.tolist()) == ([6, 5, 6], [7, 5, 6])
    order[0] = 3
    with pytest.raises(IndexError):
        reordered(i, table)
    for other in [0, 0, 2], np.zeros(3, "u1"), np.arange(30_000) % 3:
        monkeypatch.setitem(globals(), "ORDER", other)
        assert_same(reordered(i, table), table.get()[other[:3]])


def test_a_result_is_not_the_kept_copy_of_a_global():
    @pg.vectorize
    def itself(i):
        return ORDER

    itself(0)[:] = 9
    assert_same(itself(0), ORDER)


def test_a_global_on_the_host_cannot_be_updated():
    @pg.vectorize
    def count(i):
        np.add.at(ORDER, i, 1)

    with pytest.raises(TypeError, match="must be a GPUArray"):
        count(pg.arange(3))
