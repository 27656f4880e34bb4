"""The array API standard, beside array-api-strict, and SciPy through it."""

import inspect

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_close, pair, run_python, sample

strict = pytest.importorskip("array_api_strict")
pytestmark = [pytest.mark.once, pytest.mark.long]

# What array-api-strict has beyond the standard of 2024.12 without its extensions.
NOT_STANDARD = {
    *("fft", "linalg", "Device", "ArrayAPIStrictFlags", "ModuleType", "__version__"),
    *(f"{verb}_array_api_strict_flags" for verb in ("get", "set", "reset")),
    *("broadcast_shapes", "isin"),
}
NAMES = sorted({*strict.__all__} - NOT_STANDARD)


@pytest.fixture(autouse=True)
def _version():
    with strict.ArrayAPIStrictFlags(api_version="2024.12"):
        yield


def test_every_name_is_there():
    assert not [name for name in NAMES if not hasattr(pg, name)]
    members = vars(type(strict.ones(1))).items()
    theirs = {name for name, value in members if callable(value) or isinstance(value, property)}
    public = {name for name in theirs if name.endswith("__") or not name.startswith("_")}
    assert not public - {*dir(pg.GPUArray)} - {"__buffer__", "__release_buffer__"}


def test_every_signature_takes_the_standards_arguments():
    """By position where the standard allows that, and by name where it does."""
    for name in NAMES:
        theirs, ours = getattr(strict, name), getattr(pg, name)
        if not inspect.isfunction(theirs):
            continue
        parameters = inspect.signature(theirs).parameters.values()
        kinds = {kind: [p.name for p in parameters if p.kind == kind] for kind in range(4)}
        only_placed, either, _, only_named = kinds.values()
        if isinstance(ours, pg.ufunc):
            assert (ours.nin, either, only_named) == (len(only_placed), [], []), name
            continue
        signature = inspect.signature(ours)
        signature.bind(*only_placed, *either, **dict.fromkeys(only_named))
        signature.bind(*only_placed, **dict.fromkeys(either + only_named))
        signature.bind(*(p for p in parameters if p.kind < 2 and p.default is p.empty))


ARRAYS = {"a": sample((3, 4), "f8"), "v": np.array([3.0, -1, 3, 2]), "k": np.array([2, 0, 1])}
CODE = """
xp.asarray(a, dtype=xp.float32, device=a.device, copy=True), xp.from_dlpack(a, device=a.device)
xp.arange(1, stop=7, step=2, device=a.device), xp.linspace(0, 1, num=4, endpoint=False)
xp.zeros(2, dtype=xp.int8, device=a.device), xp.ones((1, 2)), xp.full(2, fill_value=True)
xp.zeros_like(k, device=a.device), xp.ones_like(v), xp.full_like(k, fill_value=2, dtype=xp.float64)
xp.eye(2, 3, k=1), xp.tril(a, k=1), xp.triu(a), xp.meshgrid(v, v, indexing="ij")
xp.astype(a, xp.int32, copy=False, device=a.device), xp.can_cast(k, xp.int8), a.to_device(a.device)
xp.isdtype(a.dtype, ("integral", xp.float64)), xp.result_type(a, xp.float32, 1) == xp.float64
float(xp.finfo(a).smallest_normal), xp.iinfo(k).max, xp.e, xp.pi, xp.inf, xp.newaxis
xp.concat([a, a], axis=None), xp.stack([v, v], axis=1), xp.unstack(a, axis=1), xp.tile(v, (2, 1))
xp.permute_dims(a, axes=(1, 0)), a.mT, xp.matrix_transpose(a), xp.expand_dims(v, axis=-1)
xp.squeeze(a[:1, :], axis=0), xp.reshape(a, shape=(-1,), copy=True), xp.flip(a, axis=0)
xp.broadcast_to(v, shape=(2, 4)), xp.broadcast_arrays(a, v), xp.moveaxis(a, 0, 1)
xp.roll(v, shift=1), xp.repeat(k, k), xp.take(a, k, axis=0), xp.take_along_axis(v, k)
a @ a.T, xp.tensordot(a, a, axes=2), xp.vecdot(a, v, axis=-1), xp.matmul(a, v)
xp.argmax(a, axis=1, keepdims=True), xp.count_nonzero(a, axis=0), xp.nonzero(v)
xp.searchsorted(xp.sort(v), v, side="right", sorter=None), xp.argsort(v, descending=True)
xp.where(v > 0, v, 1), xp.maximum(v, 0), xp.bitwise_invert(k), xp.atan2(v, v)
xp.unique_all(v), xp.unique_counts(v), xp.unique_inverse(v), xp.sort(xp.unique_values(v))
xp.sum(k, dtype=xp.float64), xp.prod(v), xp.mean(a, axis=0), xp.std(v, correction=1), xp.min(v)
xp.cumulative_sum(v, include_initial=True), xp.cumulative_prod(v), xp.any(v > 0), xp.all(v > 0)
xp.diff(v, n=2, prepend=v[:1]), xp.clip(v, min=0), xp.clip(v, 0, 2), xp.pow(v, 2), xp.round(v / 2)
"""


def on_host(result):
    if isinstance(result, tuple | list):
        return [*map(on_host, result)]
    return np.from_dlpack(result) if hasattr(result, "__dlpack__") else result


@pytest.mark.parametrize("code", CODE.strip().splitlines())
def test_as_array_api_strict_does(code):
    def run(xp):
        return eval(code, {"xp": xp, **{name: xp.asarray(a) for name, a in ARRAYS.items()}})

    assert_close(run(pg), on_host(run(strict)))


def test_the_namespace_and_its_versions():
    x = pg.ones(1)
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is pg
    assert pg.__array_api_version__ == "2024.12"
    with pytest.raises(ValueError, match="version"):
        x.__array_namespace__(api_version="2019.12")


def test_inspection():
    ours, theirs = pg.__array_namespace_info__(), strict.__array_namespace_info__()
    assert ours.capabilities() == theirs.capabilities()
    assert ours.devices() == [ours.default_device()] == [pg.ones(1).device]
    assert ours.default_dtypes().keys() == theirs.default_dtypes().keys()
    for kind in None, "unsigned integer", ("bool", "real floating"):
        assert ours.dtypes(kind=kind) == {name: np.dtype(name) for name in theirs.dtypes(kind=kind)}


@pytest.mark.parametrize(
    "call",
    [
        *("empty(1", "zeros(1", "ones(1", "full(1, 1", "arange(1", "linspace(0, 1", "eye(1"),
        *("asarray(x", "from_dlpack(x", "empty_like(x", "zeros_like(x", "astype(x, int"),
    ],
)
def test_another_device_is_refused(call):
    with pytest.raises(ValueError, match=pg.device()):
        eval(f"pg.{call}, device='cuda:99')", {"pg": pg, "x": pg.ones(1)})


def test_an_array_cannot_move_to_another_device():
    with pytest.raises(ValueError, match=r"\.get\(\)"):
        pg.ones(1).to_device("cuda:99")


def test_xarray_keeps_numpys_indexing():
    xarray = pytest.importorskip("xarray")
    points = xarray.DataArray([2, 0], dims="point")
    wanted, got = (xarray.DataArray(each, dims=("t", "x")) for each in pair((3, 4), "f8"))
    for d in wanted, got:
        d[[0, 1], [1, 2]] = 9
    assert_close(got.data, wanted.data)
    assert_close(got.isel(t=points, x=points).data, wanted.isel(t=points, x=points).data)


def test_scipy_stays_on_the_device():
    """SciPy reads its variable at import, so this takes a process of its own."""
    pytest.importorskip("scipy", "1.16")
    run_python(
        """
        from scipy import integrate, special, stats
        from tests.helpers import assert_close, pair

        def refuse(*args, **options):
            raise AssertionError("an array was copied to the host")

        host, x = pair((4, 6), "f8")
        pg._core._add_methods(pg.GPUArray, {"__array__": refuse})
        for call in (
            lambda a: special.softmax(a, 1),
            lambda a: special.logsumexp(a, 1),
            lambda a: stats.zscore(a, 1),
            lambda a: stats.skew(a, 1),
            lambda a: stats.moment(a, 3, 1),
            lambda a: integrate.trapezoid(a, dx=0.5),
        ):
            got = call(x)
            assert isinstance(got, pg.GPUArray)
            assert_close(got, call(host))
        """,
        SCIPY_ARRAY_API=1,
    )
