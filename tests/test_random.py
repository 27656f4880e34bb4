"""Random numbers: their streams, their distributions and their independence."""

import pickle

import cloudpickle
import numpy as np
import pytest
import scipy.stats

import pygpured as pg
from pygpured._language import generator
from tests.helpers import assert_same, counting
from tests.philox import Call, ElementStream, philox

N = 200_000
UNLIKELY = 1e-5  # the seeds are fixed, so this only has to tell a fault from chance


def seeded(seed=1):
    return pg.random.default_rng(seed)


def number(words):
    return sum(word << 32 * k for k, word in enumerate(words))


@pytest.mark.parametrize(
    ("counter", "key", "wanted"),
    [
        ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        ([2**32 - 1] * 4, [2**32 - 1] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            [0xA4093822, 0x299F31D0],
            [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
        ),
    ],
)
def test_philox_gives_its_published_vectors(counter, key, wanted):
    """They are from the Random123 library. The next tests hold the kernels to this model."""
    assert philox(number(counter), number(key)) == wanted
    if not any(counter):
        assert generator._bits(pg.arange(4), 0, 0, is_long=False).tolist() == wanted


def test_arrays_follow_the_manuals_streams():
    rng = seeded(7)
    wanted = [
        [(Call(7, 0).of_array(k, 64) >> 11) / 2**53 for k in range(37)],
        [(Call(7, 1).of_array(k, 32) >> 8) / 2**24 for k in range(37)],
        [(Call(7, 2).of_array(k, 64) * 11 >> 64) - 5 for k in range(37)],
    ]
    got = rng.random(37), rng.random(37, "f4"), rng.integers(-5, 6, 37)
    assert [each.tolist() for each in got] == wanted
    call, count = Call(7, 3), 3 * 2**61
    fractions = [call.of_array(k, 64) << 64 | call.of_array(k, 64, extra=True) for k in range(37)]
    assert rng.integers(count, size=37).tolist() == [each * count >> 128 for each in fractions]


def test_kernels_follow_the_manuals_streams():
    def draws(i, rng):
        total = 0.0
        for _ in range(i % 5):
            total += rng.random()
        return total, rng.random(dtype=np.float32), rng.integers(0, 2**62), rng.integers(-1, 9)

    got = pg.vectorize(draws)(pg.arange(40), seeded(3))
    wanted = zip(*(draws(i, ElementStream(Call(3), i)) for i in range(40)), strict=True)
    assert [each.tolist() for each in got] == list(map(list, wanted))


def test_the_first_values_of_a_seed_never_change():
    rng = seeded(2027)
    assert rng.random(2).tolist() == [0.17205065445071477, 0.24819306689337983]
    assert rng.integers(1000, size=4).tolist() == [271, 589, 427, 820]
    np.testing.assert_allclose(
        rng.standard_normal(2).get(), [0.1838362712697669, -0.24114845359418574], 1e-12
    )
    np.testing.assert_allclose(
        rng.exponential(size=2).get(), [2.73993525072471, 0.10365830198654287], 1e-12
    )
    assert rng.poisson([3, 3, 50, 50]).tolist() == [1, 4, 47, 45]
    assert pg.elementwise("rng.integers(0, 1000)", i=[0, 0], rng=rng).tolist() == [355, 417]


CONTINUOUS = [
    ("random", (), scipy.stats.uniform()),
    ("uniform", (-2, 3), scipy.stats.uniform(-2, 5)),
    ("standard_normal", (), scipy.stats.norm()),
    ("normal", (4, 0.5), scipy.stats.norm(4, 0.5)),
    ("exponential", (3,), scipy.stats.expon(0, 3)),
]


def draw(where, name, arguments, dtype):
    if where == "array":
        return getattr(seeded(), name)(*arguments, size=N, dtype=dtype).get()
    code = f"rng.{name}({''.join(f'{each}, ' for each in arguments)}dtype=np.{dtype})"
    return pg.elementwise(code, i=pg.arange(N), rng=seeded()).get()


@pytest.mark.parametrize("where", ["array", "kernel"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "arguments", "law"), CONTINUOUS)
def test_shapes_and_moments(where, dtype, name, arguments, law):
    values = draw(where, name, arguments, dtype)
    assert values.dtype == dtype
    assert scipy.stats.kstest(values, law.cdf).pvalue > UNLIKELY
    for order in 1, 2, 3, 4:
        powers = values.astype(float) ** order
        assert abs(powers.mean() - law.moment(order)) < 5 * powers.std() / N**0.5


@pytest.mark.parametrize("where", ["array", "kernel"])
@pytest.mark.parametrize(
    ("name", "arguments", "law"),
    [
        *(("poisson", (mean,), scipy.stats.poisson(mean)) for mean in (0.2, 9.9, 10, 700, 1e9)),
        ("integers", (-3, 40), scipy.stats.randint(-3, 40)),
        ("integers", (0, 3 * 2**40), scipy.stats.randint(0, 3 * 2**40)),
    ],
)
def test_counts_have_their_chances(where, name, arguments, law):
    edges = np.unique(law.ppf(np.linspace(0.001, 0.97, 40)))
    seen = np.bincount(np.searchsorted(edges, draw(where, name, arguments, "int64")))
    assert scipy.stats.chisquare(seen, N * np.diff([0, *law.cdf(edges), 1])).pvalue > UNLIKELY


def test_float32_normals_invert_the_distribution_function():
    ends = np.geomspace(1, 2**31 - 1, 20_000).astype("u4")
    halves = np.concatenate([ends - 1, 2**31 - ends])
    wanted = scipy.stats.norm.isf((halves + 0.5) / 2**32)
    for sign in 0, 1:
        got = pg._core._step("random_normal", np.float32, pg.to_gpu(2 * halves + sign)).get()
        np.testing.assert_allclose(got, -wanted if sign else wanted, 1e-6, 2e-7)


def test_elements_calls_and_streams_are_independent():
    rng = seeded()
    first = rng.random(N + 4).get()
    in_kernel = pg.elementwise("rng.random(), rng.random(), rng.random()", i=first[:N], rng=rng)
    samples = [first[shift : N + shift] for shift in (0, 1, 2, 4)]
    samples += [each.get() for each in in_kernel]
    samples += [each.random(N).get() for each in (rng, rng, seeded(2), *rng.spawn(2))]
    for k, one in enumerate(samples):
        for other in samples[:k]:
            table = np.histogram2d(one, other, 8, [(0, 1), (0, 1)])[0]
            assert scipy.stats.chi2_contingency(table).pvalue > UNLIKELY


@pytest.mark.parametrize("name", ["random", "standard_normal"])
def test_a_value_depends_on_its_index_alone(name):
    def fresh(size):
        return getattr(seeded(), name)(size, "f4")

    whole = fresh(6000).get()
    assert_same(fresh(13), whole[:13])
    assert_same(fresh((60, 100)).T + 0, whole.reshape(60, 100).T)
    assert_same(fresh(6000)[1::3] * 2, whole[1::3] * 2)
    assert_same(fresh((60, 100)).max(0), whole.reshape(60, 100).max(0))
    assert_same(fresh(6000).sum(), pg.to_gpu(whole).sum().get())


def test_draws_are_not_stored():
    rng = seeded()
    pg.stats(reset_peak=True)
    with counting() as growth:
        u, v = rng.random(2**20, "f4"), rng.random(2**20, "f4")
        assert float((u**2 + v**2 < 1).mean()) == pytest.approx(np.pi / 4, abs=0.003)
    assert growth["peak_bytes_in_use"] < 2**20


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i4", "u8"])
def test_integers_reach_both_ends_of_a_dtype(dtype):
    low, last = (0, 1) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    top = seeded().integers(last - 1, last, 99, dtype, endpoint=True)
    assert (top.dtype, {*top.tolist()}) == (dtype, {last - 1, last})
    middle = seeded().integers(low, last + 1, 9999, dtype).get().astype(float).mean()
    assert abs(middle - (low + last) / 2) < 0.03 * (last - low)


def test_random_stays_below_one():
    assert seeded().random(N, "f2").max() == 1 - 2**-11


def test_parameters_broadcast():
    drawn = seeded().normal([[0], [100]], pg.to_gpu([0, 0, 1.0]))
    assert drawn.shape == (2, 3)
    assert drawn[:, :2].tolist() == [[0, 0], [100, 100]]


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (ValueError, "normal(0, -1)"),
        (ValueError, "exponential(-1)"),
        (ValueError, "poisson(-1)"),
        (ValueError, "poisson(np.nan)"),
        (ValueError, "integers(3, 3)"),
        (ValueError, "integers(0, 300, dtype=np.uint8)"),
        (ValueError, "uniform(0, np.inf)"),
        (TypeError, "random(dtype=np.int32)"),
    ],
)
def test_bad_parameters_are_refused(error, code):
    rng = seeded()
    with pytest.raises(error):
        eval(f"rng.{code}")
    assert rng.random() == seeded().random()
    with pytest.raises(error):
        pg.elementwise(f"rng.{code}", i=[1, 2], rng=rng)


def test_one_draw_does_not_stand_for_several():
    with pytest.raises(SyntaxError, match="one number"):
        pg.elementwise("rng.normal(np.zeros(3), 1)", i=[1], rng=seeded())


def test_a_pickle_goes_on_where_the_generator_was():
    rng = seeded()
    rng.random(3), rng.spawn(1)
    copy = pickle.loads(pickle.dumps(rng))
    assert copy.random(3).tolist() == rng.random(3).tolist()
    assert copy.spawn(1)[0].random() == rng.spawn(1)[0].random()


def test_a_function_that_holds_a_generator_is_not_copied():
    rng = seeded()

    @pg.vectorize
    def jitter(x):
        return x + rng.random()

    assert jitter([0, 0]).tolist() != jitter([0, 0]).tolist()
    with pytest.raises(TypeError, match=r"rng\.spawn"):
        cloudpickle.dumps(jitter)
