"""groupby and `groups=`, beside NumPy and pandas; and sums at skewed or many indices."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

import pygpured as pg
from pygpured._folds import distinct as hashed
from pygpured._folds import groups
from pygpured._functions import float_sums
from pygpured._functions.flat_indices import MANY
from tests.helpers import REAL_DTYPES, assert_close, assert_same, awkward, counting, sample

CODES = np.random.default_rng(0).choice([-3, 0, 1, 3, 4], 200)  # group 2 is empty


def check_groups(g, keys):
    distinct, ids, counts = np.unique(keys, return_inverse=True, return_counts=True)
    assert len(g) == len(distinct)
    order, offsets = ids.argsort(kind="stable"), np.r_[0, counts.cumsum()]
    wanted = distinct, ids, counts, order, offsets
    for pair in zip((g.keys, g.ids, g.counts, g.order, g.offsets), wanted, strict=True):
        assert_same(*pair)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
@pytest.mark.parametrize("repeats", [1, 70])
def test_keys_of_every_dtype(dtype, repeats):
    keys = np.tile(awkward(500, dtype), repeats)
    check_groups(pg.groupby(keys), keys)


@pytest.mark.parametrize("distinct", [1, 20, 100, 20_000])
def test_keys_that_a_hash_table_takes_or_not(distinct, monkeypatch):
    for name in "_HASHED_FROM", "MANY":
        monkeypatch.setattr(groups, name, 1000)
    for name, value in ("_FEW_SLOTS", 64), ("_MOST_SLOTS", 512), ("_SAMPLE", 20):
        monkeypatch.setattr(hashed, name, value)
    keys = np.random.default_rng(0).integers(-distinct, 0, 10_000) * 10**11
    keys[[1, 777]] = 5, -(2**63)
    check_groups(pg.groupby(keys[2:700].repeat(3)), keys[2:700].repeat(3))
    check_groups(pg.groupby(keys), keys)


def test_more_distinct_keys_than_a_sort_on_chip_takes():
    keys = np.random.default_rng(0).permutation(2**17) % 12_000 * 10**14 - 2**60
    check_groups(pg.groupby(keys), keys)


def test_no_keys():
    g = pg.groupby(np.zeros(0))
    check_groups(g, np.zeros(0))
    assert pg.max(np.zeros(0), groups=g).shape == pg.cumsum([], groups=g).shape == (0,)
    assert pg.sum([1, 2], groups=pg.groupby([-1, -1], size=2)).tolist() == [0, 0]


def test_several_keys_like_pandas():
    frame = pd.DataFrame({"a": sample(300, "i1"), "b": sample(300, "f8", 1) / 2, "x": range(300)})
    frame["c"] = frame.x % 3 == 0
    g, wanted = pg.groupby(frame.a, frame.b, frame.c), frame.groupby(["a", "b", "c"]).x.mean()
    assert list(zip(*(each.tolist() for each in g.keys), strict=True)) == wanted.index.tolist()
    assert_close(pg.mean(frame.x, groups=g), wanted.to_numpy())


def test_what_broke_other_libraries():
    assert pg.sum([1, 2, 4], groups=pg.groupby([1, -1, 0], size=2)).tolist() == [4, 1]
    g = pg.groupby([np.nan, 0.0, -np.nan, -0.0, -1])
    assert_same(g.keys, [-1, 0, np.nan])
    assert pg.sum([1, 2, 4, 8, 16], groups=g).tolist() == [16, 10, 5]


@pytest.mark.parametrize(
    "name",
    [
        "sum",
        "prod",
        "min",
        "max",
        "argmin",
        "argmax",
        "any",
        "all",
        "count_nonzero",
        "mean",
        "var",
        "std",
        "median",
        "nansum",
        "nanmin",
        "nanargmax",
        "nanmean",
        "nanstd",
    ],
)
def test_every_reduction(name):
    a, g = sample((2, 200), "f8") / 2, pg.groupby(CODES, size=5)
    rows = [np.flatnonzero(code == CODES) for code in (0, 1, 3, 4)]
    parts = [getattr(np, name)(a[:, own], 1) for own in rows]
    if "arg" in name:
        parts = [own[found] for own, found in zip(rows, parts, strict=True)]
    wanted = np.insert(np.stack(parts, 1), 2, 1, 1)
    assert_close(getattr(pg, name)(a, 1, groups=g, fill_value=1), wanted)
    spread = getattr(pg, name)(a, 1, groups=g, fill_value=1, keepdims=True)
    assert_close(spread, wanted[:, np.where(CODES < 0, 2, CODES)])


@pytest.mark.parametrize("reverse", [False, True])
def test_scans_run_through_each_group(reverse):
    a, g = sample((200, 2), "f8"), pg.groupby(CODES, size=5)
    sums, states = np.zeros((2, 200, 2))
    for code in range(5):
        own = np.flatnonzero(code == CODES)[:: -1 if reverse else 1]
        sums[own] = a[own].cumsum(0) - a[own]
        states[own] = 3 + a[own].cumsum(0)
    assert_same(pg.cumsum(a, groups=g, exclusive=True, reverse=reverse), sums)
    assert_same(pg.linear_recurrence(1, a, 0, initial=3, reverse=reverse, groups=g), states)


def test_empty_groups_and_rows_in_none():
    g, x = pg.groupby([2, -1, 0], size=3), pg.to_gpu([5.0, 6, 7])
    assert_same(x.mean(groups=g), [7, np.nan, 5])
    assert_same(x.sum(groups=g, keepdims=True), [5.0, 0, 7])
    assert (g.ids.tolist(), g.order.tolist(), g.counts.tolist()) == ([2, -1, 0], [2, 0], [1, 0, 1])
    with pytest.raises(ValueError, match="group 1 is empty"):
        x.max(groups=g)
    with pytest.raises(ValueError, match="element 1 is in no group"):
        x.argmin(groups=g, keepdims=True)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
def test_long_vectors_give_the_same_bits_from_either_form_of_groups(dtype):
    rng = np.random.default_rng(0)
    keys, a = rng.zipf(1.5, MANY) % 50, rng.normal(0, 1000, MANY).astype(dtype)
    x, by_keys, by_codes = pg.to_gpu(a), pg.groupby(keys), pg.groupby(keys, size=50)
    for name in "sum", "mean", "max":
        got = getattr(x, name)(groups=by_codes).get()
        assert_same(getattr(x, name)(groups=by_keys), got)
        wanted = pd.Series(a.astype(float)).groupby(keys).agg(name)
        np.testing.assert_allclose(got, wanted, 1e-7 if dtype == "f4" else 1e-13)


def test_further_reductions_take_no_sort():
    g, x = pg.groupby(sample(20_000, "i8")), pg.to_gpu(sample(20_000))
    pg.evaluate(x.std(groups=g))
    with counting() as growth:
        pg.evaluate(x.sum(groups=g))
    assert growth["launches"] <= 2


def test_a_fill_value_that_is_the_identity_takes_no_count():
    g, x = pg.groupby(pg.to_gpu([2, 0, 2]), size=3), pg.to_gpu([5.0, 6, 7])
    with counting() as growth:
        pg.evaluate(got := x.max(groups=g, fill_value=-np.inf))
    assert growth["launches"] <= 2
    assert_same(got, [6, -np.inf, 7])
    assert_same(x.min(groups=g, fill_value=-np.inf), [6, -np.inf, 5])


def test_a_groupby_never_changes():
    keys = pg.to_gpu([1, 0, 1])
    made = pg.groupby(keys), pg.groupby(keys, size=2)
    keys[...] = 0
    for g in *made, pickle.loads(pickle.dumps(made[0])):
        check_groups(g, np.array([1, 0, 1]))
        for array in g.keys, g.ids, g.counts, g.order, g.offsets:
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (IndexError, "pg.groupby([0, 3], size=3)"),
        (TypeError, "pg.groupby([0.5], size=3)"),
        (TypeError, "pg.groupby([1j])"),
        (ValueError, "pg.groupby([[1]])"),
        (ValueError, "pg.groupby([1], [1, 2])"),
        (ValueError, "pg.sum([1, 2], groups=pg.groupby([1]))"),
        (TypeError, "pg.sum([1], groups=[0])"),
        (TypeError, "pg.sum([1], groups=pg.groupby([1]), offsets=[0, 1])"),
    ],
)
def test_mistakes_are_refused(error, code):
    with pytest.raises(error):
        eval(code)


def test_crowded_bins_of_float32_are_exact():
    a = awkward(20_000, "f4")
    bins = np.where(np.isnan(a), 3, np.where(np.isinf(a), 1 + (a > 0), np.arange(a.size) % 2 * 4))
    bins = np.where(abs(a) < 1e-38, 5, bins)
    wanted = [math.fsum(a[bins == k]) for k in range(7)]
    np.testing.assert_allclose(pg.bincount(bins, a, 7).get(), wanted, 1e-14)


@pytest.mark.family
@pytest.mark.parametrize(("ufunc", "dtype"), [("add", "i2"), ("add", "f4"), ("maximum", "f4")])
def test_skewed_indices_into_many_bins(ufunc, dtype):
    indices = np.random.default_rng(0).zipf(1.3, 30_000) % 20_000
    host, terms = sample(20_000, dtype), sample(30_000, dtype, 1)
    getattr(np, ufunc).at(table := pg.to_gpu(host), indices, terms)
    getattr(np, ufunc).at(host, indices, terms)
    assert_same(table, host)


@pytest.mark.family
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("count", "bins"), [(900, 9000), (70_000, 3), (70_000, 8192)])
def test_scaled_sums_have_the_same_bits_in_any_order(dtype, count, bins, monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.uniform(-0.5, 1, count) ** 9  # so that pages are long and short, and some miss
    weights = (rng.normal(size=count) * 10.0 ** rng.integers(-9, 9, count)).astype(dtype)

    def add_up(order):
        return pg.histogram(values[order], bins, (0, 1), weights=weights[order])[0]

    got, own = add_up(...).get(), np.floor(values * bins).astype(int)
    terms = weights[own >= 0].astype(np.longdouble)
    wanted, sizes = np.zeros((2, bins), np.longdouble)
    np.add.at(wanted, own[own >= 0], terms)
    np.add.at(sizes, own[own >= 0], abs(terms))
    assert (abs(got - wanted) <= 2 * np.finfo(dtype).eps * sizes).all()
    for name in "_FEW_PAGES", "_FEW_READS":
        monkeypatch.setattr(float_sums, name, 0)
    assert_same(add_up(rng.permutation(count)), got)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_scaled_sums_of_special_values(dtype):
    limits, inf = np.finfo(dtype), np.inf
    least = limits.smallest_subnormal
    pairs = [(inf, 1), (-inf, -inf), (inf, -inf), (np.nan, 1), (least, 2 * least), (-0.0, -0.0)]
    pairs += [(limits.max, -limits.max / 2), (limits.tiny, -least), (1, -1)]
    terms, table = np.array(pairs, dtype), pg.full(len(pairs), -0.0, dtype)
    pg.add.at(table, np.indices(terms.shape)[0], terms)
    with np.errstate(invalid="ignore"):
        assert_same(table, terms[:, 0] + terms[:, 1])


@pytest.mark.family
@pytest.mark.parametrize("ufunc", ["add", "maximum"])
def test_many_terms_for_each_multiprocessor_share_a_large_cache(ufunc):
    indices = np.random.default_rng(0).zipf(1.1, 140_000) % 50_000
    host, terms = sample(50_000, "i8"), sample(140_000, "i8", 1) << 29
    getattr(np, ufunc).at(table := pg.to_gpu(host), indices, terms)
    getattr(np, ufunc).at(host, indices, terms)
    assert_same(table, host)
