"""`offsets=` on every reduction and scan, beside a loop that gives each segment to NumPy."""

import itertools
import operator
import warnings

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_close, assert_same, counting, pair, sample

LENGTH = 12
SPANNING, WITH_EMPTY, INNER = [0, 3, 4, 12], [0, 0, 5, 5, 12, 12], [2, 6, 6, 11]

WITH_IDENTITY = "sum prod any all count_nonzero nansum nanprod"
SPREADS = "mean var std nanmean nanvar nanstd"
EXTREMES = "min max argmin argmax nanmin nanmax nanargmin nanargmax"
REDUCTIONS = f"{WITH_IDENTITY} {SPREADS} {EXTREMES}".split()


def find(module, name):
    return operator.attrgetter(name)(module)


def reduced(name, a, offsets, axis=0, keepdims=False, fill_value=None, where=None, **options):
    """The reduction of each segment, or for each element, that of its segment or of nothing."""
    function = find(np, name)

    def of_range(first, end):
        part = (slice(None),) * (axis % a.ndim) + (slice(first, end),)
        if first == end and fill_value is not None:
            return np.full_like(function(np.ones_like(a), axis=axis, **options), fill_value)
        mask = {} if where is None else {"where": np.broadcast_to(where, a.shape)[part]}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = function(a[part], axis=axis, **mask, **options)
        return result + first if "arg" in name else result

    ranges = list(itertools.pairwise(offsets))
    if keepdims:
        owners = {k: (first, end) for first, end in ranges for k in range(first, end)}
        ranges = [owners.get(k, (0, 0)) for k in range(a.shape[axis])]
    return np.stack([of_range(*each) for each in ranges], axis)


def scanned(name, a, offsets, axis=0, exclusive=False, reverse=False, **options):
    function, terms = find(np, name), np.moveaxis(a, axis, 0)
    result = np.zeros_like(function(terms, axis=0, **options))
    for first, end in itertools.pairwise(offsets):
        part = terms[first:end][:: -1 if reverse else 1]
        running = function(part, axis=0, **options)
        if exclusive and len(part):
            running[1:], running[0] = running[:-1].copy(), "prod" in name
        result[first:end] = running[:: -1 if reverse else 1]
    return np.moveaxis(result, 0, axis)


def check(name, a, offsets, **options):
    oracle = scanned if "cum" in name else reduced
    got = find(pg, name)(pg.to_gpu(a), offsets=offsets, **options)
    assert_close(got, oracle(name, a, offsets, **options))


def terms_for(name, shape=LENGTH):
    a = sample(shape, "f8")
    if name.startswith("nan"):
        a[1::6] = np.nan
    return a


@pytest.mark.parametrize("name", REDUCTIONS)
def test_every_reduction(name):
    check(name, terms_for(name), SPANNING)
    check(name, terms_for(name), SPANNING, keepdims=True)
    check(name, terms_for(name), WITH_EMPTY, fill_value=1)


@pytest.mark.parametrize("name", f"{WITH_IDENTITY} {SPREADS}".split())
def test_an_empty_segment_gives_what_numpy_gives_for_nothing(name):
    check(name, terms_for(name), WITH_EMPTY)
    check(name, terms_for(name), INNER, keepdims=True)
    check(name, np.zeros(0), [0, 0, 0])


@pytest.mark.parametrize("name", EXTREMES.split())
def test_an_extreme_of_nothing_needs_a_fill_value(name):
    a, function = terms_for(name), getattr(pg, name)
    with pytest.raises(ValueError, match=r"segment 1 is empty.*fill_value"):
        function(a, offsets=INNER)
    with pytest.raises(ValueError, match="segment 0 is empty"):
        function(a[:0], offsets=[0, 0])
    for offsets, outside in (INNER, 0), ([0, 5], 5):
        with pytest.raises(ValueError, match=rf"element {outside} is in no segment.*fill_value"):
            function(a, offsets=offsets, keepdims=True)
    check(name, a, WITH_EMPTY, keepdims=True)


@pytest.mark.parametrize("offsets", [SPANNING, WITH_EMPTY, INNER])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_any_axis(axis, offsets):
    a = np.moveaxis(sample((LENGTH, 2, 3), "i4"), 0, axis)
    check("argmax", a, offsets, axis=axis, fill_value=-7)
    check("sum", a, offsets, axis=axis, keepdims=True, fill_value=99)
    check("cumsum", a, offsets, axis=axis, reverse=True)


def test_no_axis_means_the_first():
    a, x = pair((LENGTH, 2))
    assert_same(x.max(offsets=SPANNING), reduced("max", a, SPANNING))
    assert_same(x.cumsum(offsets=SPANNING), scanned("cumsum", a, SPANNING))
    assert_same(pg.add.accumulate(x, None, offsets=SPANNING), scanned("cumsum", a, SPANNING))


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        ("sum", "i1", {"dtype": "i2", "initial": 5, "where": np.arange(LENGTH) % 3 > 0}),
        ("sum", "f2", {"initial": 0.5}),
        ("min", "i4", {"initial": 1, "where": np.arange(LENGTH) % 3 > 0}),
        ("max", "?", {"initial": False}),
        ("max", "c8", {"initial": -2}),
        ("nanmin", "f4", {"initial": 1, "fill_value": 9}),
        ("all", "i4", {"where": np.arange(LENGTH) % 3 > 0}),
        ("mean", "i2", {"dtype": "f4"}),
        ("mean", "c8", {"where": np.arange(LENGTH) % 3 > 0}),
        ("var", "c16", {"ddof": 1}),
        ("var", "i4", {"dtype": "i8", "fill_value": -1}),
        ("std", "f4", {"ddof": 1, "where": np.arange(LENGTH) % 3 > 0}),
        ("nanstd", "f4", {"correction": 4}),
        ("bitwise_and.reduce", "u1", {}),
        ("logical_xor.reduce", "i4", {}),
        ("logaddexp.reduce", "f8", {}),
    ],
)
def test_other_keywords_and_dtypes(name, dtype, options):
    check(name, sample(LENGTH, dtype), INNER, **options)
    check(name, sample(LENGTH, dtype), INNER, keepdims=True, **options)


def test_a_variance_about_given_means():
    a, x = pair(LENGTH, "f8")
    means = x.mean(offsets=SPANNING, keepdims=True)
    assert_close(x.var(ddof=1, mean=means, offsets=[4, 12]), reduced("var", a, [4, 12], ddof=1))


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "nancumsum", "nancumprod"])
@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_every_scan(name, exclusive, reverse):
    for offsets in WITH_EMPTY, INNER, [5]:
        check(name, terms_for(name), offsets, exclusive=exclusive, reverse=reverse)


@pytest.mark.parametrize("name", ["maximum", "gcd", "logical_or"])
def test_accumulate(name):
    check(f"{name}.accumulate", sample(LENGTH, "i4") - 5, INNER)


def test_reversed_offsets_may_be_narrower_than_the_length():
    a, x = pair(300, "i8")
    offsets = pg.to_gpu(np.array([1, 100, 200], "u1"))
    for length in 300, 250:
        wanted = scanned("cumsum", a[:length], [1, 100, 200], reverse=True)
        assert_same(x[:length].cumsum(offsets=offsets, reverse=True), wanted)
    offsets[1] = 7
    wanted = scanned("cumsum", a[:250], [1, 7, 200], reverse=True)
    assert_same(x[:250].cumsum(offsets=offsets, reverse=True), wanted)
    with pytest.raises(ValueError, match=r"offsets\[2\] is 200"):
        x[:50].cumsum(offsets=offsets, reverse=True)


def test_out_sets_the_dtype_and_may_be_the_input():
    x, out = pg.to_gpu(np.full(LENGTH, 100, "i1")), pg.empty(3, "i2")
    assert x.sum(out=out, offsets=SPANNING) is out
    assert out.tolist() == [300, 100, 800]
    with pytest.raises(ValueError, match=r"shape \(5,\)"):
        x.sum(out=out, offsets=WITH_EMPTY)
    a, x = pair(LENGTH, "f8")
    assert x.cumsum(out=x, offsets=INNER, reverse=True) is x
    assert x.mean(out=x, offsets=SPANNING, keepdims=True) is x
    running = scanned("cumsum", a, INNER, reverse=True)
    assert_close(x, reduced("mean", running, SPANNING, keepdims=True))


def test_no_elements_or_no_segments():
    x = pg.zeros((0, 3))
    assert_same(x.max(offsets=[0, 0], initial=-4), np.full((1, 3), -4.0))
    assert_same(x.max(offsets=[0, 0], keepdims=True), np.zeros((0, 3)))
    assert_same(x.prod(1, offsets=[0, 1, 3]), np.zeros((0, 2)))
    assert_same(x.std(1, offsets=[1, 3], keepdims=True), np.zeros((0, 3)))
    assert_same(x.cumsum(1, offsets=[1, 3], reverse=True), np.zeros((0, 3)))
    assert_same(pg.ones(3).max(offsets=[1]), np.zeros(0))
    assert_same(pg.zeros(3).prod(offsets=[1], keepdims=True), np.ones(3))


@pytest.mark.parametrize("keepdims", [False, True])
def test_a_segment_of_nan_has_no_index(keepdims):
    a = np.array([np.nan, 1, np.nan, np.nan])
    with pytest.raises(ValueError, match="All-NaN"):
        pg.nanargmax(a, offsets=[0, 2, 4], keepdims=keepdims, fill_value=-1)
    check("nanargmax", a, [0, 2, 2], keepdims=keepdims, fill_value=-1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("x.sum((0,), offsets=[0, 2])", TypeError, "one axis"),
        ("x.sum(1, offsets=[0, 2])", np.exceptions.AxisError, "axis 1"),
        ("x[0].sum(offsets=[0, 1])", np.exceptions.AxisError, "dimension 0"),
        ("x.sum(fill_value=0)", TypeError, "needs `offsets`"),
        ("x.sum(offset=[0, 2])", TypeError, "'offset'"),
        ("x.cumsum(offsets=[0, 2], fill_value=0)", TypeError, "'fill_value'"),
        ("x.max(offsets=[0, 2], fill_value=np.nan)", ValueError, "NaN"),
        ("x.argmax(offsets=[0, 2], fill_value=0.5)", TypeError, "integer"),
        ("x.std(offsets=[0, 2, 1], keepdims=True)", ValueError, r"offsets\[2\] is 1"),
        ("x.min(offsets=[0.0, 2.0])", TypeError, "must be integers"),
        ("x.segmented_max(None)", TypeError, ""),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message or None):
        eval(call, {"x": pg.to_gpu([1, 2]), "np": np})


def test_offsets_of_none_are_no_offsets():
    a, x = pair((2, 3))
    assert_same(x.sum(offsets=None, fill_value=None), a.sum())
    assert_same(x.argmax(offsets=None), a.argmax())
    assert_same(x.cumsum(offsets=None), a.cumsum())


def _softmax(x, of_segment):
    e = np.exp(x - of_segment("max", x))
    return e / of_segment("sum", e)


@pytest.mark.parametrize(
    "program",
    [
        lambda x, of_segment: x - of_segment("max", x),
        lambda x, of_segment: (x - of_segment("mean", x)) / (1 + of_segment("std", x)),
        lambda x, of_segment: x - of_segment("nanmean", x),
        lambda x, of_segment: x - of_segment("min", x, initial=0),
        _softmax,
    ],
)
def test_results_go_back_to_their_segments_in_one_launch(program):
    (a, x), ends = pair(300), [0, 7, 7, 100, 300]
    offsets = pg.to_gpu(ends)

    def of_segment(name, terms, **options):
        return getattr(pg, name)(terms, offsets=offsets, keepdims=True, **options)

    pg.evaluate(program(x, of_segment))  # this checks the offsets
    with counting() as growth:
        pg.evaluate(result := program(x, of_segment))
    assert growth["launches"] == 1
    assert_close(result, program(a, lambda *args, **more: reduced(*args, ends, 0, True, **more)))


def test_offsets_that_are_derived_are_checked_once_and_freed_with_their_source():
    _, x = pair(LENGTH, "f8")
    with counting() as growth:
        offsets = pg.to_gpu(INNER)
        x.cumsum(offsets=offsets, reverse=True)
        with counting() as again:
            x.cumsum(offsets=offsets, reverse=True)
        del offsets
    assert again["launches"] == 0
    assert growth["bytes_in_use"] == 0


@pytest.mark.parametrize("keepdims", [False, True])
def test_shared_memory_is_read_at_the_call(keepdims):
    (a, x), own_offsets = pair(LENGTH, "f8"), pg.to_gpu(INNER)
    shared_x, offsets = pg.from_dlpack(x), pg.from_dlpack(own_offsets)
    means = shared_x.mean(offsets=offsets, keepdims=keepdims, fill_value=1)
    running = pg.to_gpu(a).cumsum(offsets=offsets, reverse=True)
    x[...], own_offsets[1] = 0, 3
    assert_close(means, reduced("mean", a, INNER, keepdims=keepdims, fill_value=1))
    assert_same(running, scanned("cumsum", a, INNER, reverse=True))
    moved = pg.to_gpu(a).cumsum(offsets=offsets, reverse=True)
    assert_same(moved, scanned("cumsum", a, [2, 3, 6, 11], reverse=True))


def test_a_mean_of_some_elements_adds_and_counts_them_in_one_launch():
    a, x = pair((5, 300))
    with counting() as growth:
        pg.evaluate(result := x.mean(1, where=x > 0))
    assert growth["launches"] == 1
    assert_close(result, a.mean(1, where=a > 0))


@pytest.mark.parametrize("function", [pg.sum, pg.prod, pg.cumsum])
def test_a_missing_value_is_no_integer(function):
    series = pytest.importorskip("pandas").Series([1, None, 3], dtype="Int64")
    with pytest.raises(ValueError, match="missing values"):
        function(series, dtype=int, offsets=[0, 3])
