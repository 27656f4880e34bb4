"""Memory that is shared with other libraries, on whichever device the tests run."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import DTYPES, assert_same, counting, pair, sample


class Producer:
    """Another library's array, as far as pygpured can tell."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class Interface:
    def __init__(self, array, **changes):
        if pg.device() == "cpu":
            pytest.skip("needs a GPU, or the stand-in")
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__ | changes


WAYS = pytest.mark.parametrize("way", [Producer, OldProducer, Interface])
ON_CPU = pytest.mark.skipif("pg.device() != 'cpu'", reason="NumPy shares only the CPU's memory")


@WAYS
def test_both_sides_see_each_others_writes_and_nothing_is_read_late(way):
    a, x = pair((6, 8))
    before = x * 2
    other = pg.asarray(way(x[1:, ::2].T))
    after, fused = x + 1, pg.elementwise("2 * v + v", v=other)
    other += 1
    assert_same(before, a * 2)
    assert_same(after, a + 1)
    assert_same(fused, 3 * a[1:, ::2].T)
    a[1:, ::2] += 1
    assert_same(x, a)
    for whole in (a * 3, x * 2, 7):
        a[...] = np.asarray(whole)
        x[...] = whole
        assert_same(other, a[1:, ::2].T)


@WAYS
def test_two_imports_of_one_memory_may_overlap(way):
    a, x = pair(90_000, "i8")
    first, second = pg.asarray(way(x)), pg.asarray(way(x))
    first[1:] = second[:-1]
    first[89_999 - pg.arange(90_000)] = second
    a[1:] = a[:-1].copy()
    assert_same(x, a[::-1])


@WAYS
def test_nothing_is_remembered_about_shared_memory(way):
    x, own = pg.to_gpu([1, 2, 3]), pg.to_gpu([0, 1, 2])
    assert x.segmented_sum(own).tolist() == x[own].tolist()[:2]
    pg.asarray(way(own))[2] = 9
    for use, error in (x.segmented_sum, ValueError), (x.take, IndexError):
        with pytest.raises(error, match="9"):
            use(own)


@WAYS
def test_any_operand_may_be_anothers(way):
    (a, x), ends = pair((4, 5)), pg.to_gpu([0, 1, 4])
    pg.evaluate(x.cumsum(0))
    with counting() as growth:
        running = pg.cumsum(way(x), axis=0)
    assert (growth["launches"], growth["bytes_in_use"]) == (1, running.nbytes)
    assert_same(running, a.cumsum(0))
    assert_same(pg.segmented_sum(way(x), way(ends)), np.add.reduceat(a, [0, 1]))
    assert_same(np.add(x, way(x)) - way(x), a)
    running[...] = way(x)
    copied = pg.to_gpu(way(running))
    running.fill(0)
    assert_same(copied, a)


@WAYS
def test_memory_lives_as_long_as_either_side(way):
    gc.collect()
    pg.synchronize()
    with counting() as growth:
        x = pg.to_gpu([1, 2, 3])
        alive, other = weakref.ref(x), pg.asarray(way(x))[1:]
        x.__dlpack__(), x.__dlpack__(max_version=(1, 0))  # never consumed
        del x
        assert alive() is not None
        assert other.sum() == 5
        del other
        pg.synchronize()
    assert (alive(), growth["bytes_in_use"]) == (None, 0)


@pytest.mark.parametrize("way", [Producer, Interface])
def test_read_only_stays_so(way):
    other = pg.asarray(way(pg.broadcast_to(pg.to_gpu([1, 2]), (2, 2))))
    for write in ("other[0] = 5", "other += 1", "other.T.set(5)", "other.cumsum(0, out=other)"):
        with pytest.raises(ValueError, match="read-only"):
            exec(write)
    assert other.tolist() == [[1, 2], [1, 2]]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_and_degenerate_shape(dtype):
    for shape in (3,), (), (0, 2):
        a, x = pair(shape, dtype)
        assert_same(pg.from_dlpack(Producer(x)), a)


def test_dlpacks_options():
    a, x = pair(5)
    assert_same(pg.from_dlpack(Producer(x[::-1])), a[::-1])
    pg.from_dlpack(x.__dlpack__(copy=True)).fill(9)
    pg.from_dlpack(Producer(x), copy=True).fill(9)
    assert_same(x, a)
    assert_same(pg.from_dlpack(a), a)
    assert "versioned" in repr(x.__dlpack__(max_version=(2, 0), dl_device=(1, 0)))
    capsule = x.__dlpack__()
    pg.from_dlpack(capsule)
    for error, call in [
        (BufferError, lambda: pg.from_dlpack(capsule)),
        (BufferError, lambda: x[::-1].__dlpack__(copy=False)),
        (BufferError, lambda: x.__dlpack__(dl_device=(2, 7))),
        (ValueError, lambda: x.__dlpack__(stream=0)),
        (TypeError, lambda: pg.from_dlpack([1])),
    ]:
        with pytest.raises(error):
            call()


def test_an_unsupported_dtype():
    capsule = pg.zeros(2, "f2").__dlpack__()
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    ctypes.c_uint8.from_address(tensor + 20).value = 4
    with pytest.raises(TypeError, match="bfloat"):
        pg.from_dlpack(capsule)


def test_the_interface_with_odd_layouts():
    a, x = pair(41, "u1")
    address = Interface(x).__cuda_array_interface__["data"][0]
    odd = Interface(x, data=(address + 1, False), shape=(8,), typestr="<u4", strides=(5,), stream=2)
    assert_same(pg.asarray(odd), np.ndarray(8, "u4", a, 1, (5,)))
    assert_same(pg.asarray(Interface(x[::-3])), a[::-3])
    with pytest.raises(TypeError, match="masked"):
        pg.asarray(Interface(x, mask=x))


@ON_CPU
def test_numpy_shares_the_cpus_memory():
    a = sample((4, 6))
    x, copied = pg.from_dlpack(a[::-1, 1::2]), pg.asarray(a)
    doubled, wanted = x * 2, a[::-1, 1::2] * 2
    a += 1
    assert_same(doubled, wanted)
    assert_same(x, a[::-1, 1::2])
    assert_same(copied, a - 1)
    exported = np.from_dlpack(copied)
    copied *= 2
    assert (exported == 2 * (a - 1)).all()
    assert not hasattr(x, "__cuda_array_interface__")
    unaligned = np.frombuffer(bytearray(range(40)), "c16", 2, 8)
    assert_same(pg.from_dlpack(unaligned), unaligned)


def test_a_wider_view_of_an_import_must_be_aligned():
    whole = pg.to_gpu(np.arange(8, dtype="u4"))
    with pytest.raises(ValueError, match="aligned"):
        pg.from_dlpack(Producer(whole[1:5])).view("u8")


def test_a_copy_for_the_host_says_that_it_is_one():
    a, x = pair((2, 3))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    for copy in True, None:
        capsule = x.T.__dlpack__(max_version=(1, 0), dl_device=(1, 0), copy=copy)
        managed = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(
            capsule, b"dltensor_versioned"
        )
        is_copied = ctypes.c_uint64.from_address(managed + 24).value == 2
        assert is_copied == (copy or pg.device() != "cpu")

    class OnHost(Producer):
        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options | {"dl_device": (1, 0), "copy": True})

    np.testing.assert_array_equal(np.from_dlpack(OnHost(x.T)), a.T, strict=True)


class LazyTensor(Producer):
    """As PyTorch's, it negates and conjugates by flags that its capsule leaves out."""

    def __init__(self, array, negated=False, conjugated=False):
        self.array, self.negated, self.conjugated = array, negated, conjugated

    def is_neg(self):
        return self.negated

    def is_conj(self):
        return self.conjugated

    def resolve_neg(self):
        return LazyTensor(-self.array, conjugated=self.conjugated)

    def resolve_conj(self):
        return LazyTensor(self.array.conj(), negated=self.negated)


def test_lazy_signs_are_resolved():
    a, x = pair(4, "c8")
    for read in pg.asarray, pg.from_dlpack, pg.positive:
        assert_same(read(LazyTensor(x, negated=True)), -a)
        assert_same(read(LazyTensor(x, negated=True, conjugated=True)), -a.conj())
    for read in pg.asarray, pg.from_dlpack:
        with pytest.raises(BufferError, match="is_neg"):
            read(LazyTensor(x, negated=True), copy=False)
    pg.asarray(LazyTensor(x), copy=False).fill(0)
    assert not x.any()


def test_pytorchs_lazy_signs():
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    a = sample(4, "c8")
    for place in {"cpu", pg.device() if torch.cuda.is_available() else "cpu"}:
        z = torch.from_numpy(a).to(place)
        for read in pg.asarray, pg.from_dlpack:
            assert_same(read(z.conj().imag), a.conj().imag)
            assert_same(read(z.conj()), a.conj())
