"""One adapter for each library, so that a case's formula is written once."""

import functools
import importlib
import os
import types
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pygpured as pg
from benchmarks.cases import Case, Formula
from benchmarks.inputs import PERIOD, Generator, Offsets, Segments, Source, Values

Call = Callable[[], Any]

# A formula may call these through `m`. Every library has them under NumPy's names.
COMMON_FUNCTIONS = "amax amin arcsin cos exp hypot log sin sqrt where"
GENERATOR_SEED = 1000  # which no input has, or NumPy's draws would repeat that input


def _then(first: tuple[Any, Any], second: tuple[Any, Any]) -> tuple[Any, Any]:
    """Two steps `y = a * y + b` as one."""
    return first[0] * second[0], second[0] * first[1] + second[1]


def _recur_by_halving(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Pairs of steps give the odd elements, and one more step gives the even ones."""
    y = b.copy("K")
    if len(y) > 1:
        y[1::2] = _recur_by_halving(*_then((a[:-1:2], b[:-1:2]), (a[1::2], b[1::2])))
        y[2::2] += a[2::2] * y[1:-1:2]
    return y


def deviation_by_means(m: Any, x: Any, mean: Callable[[Any], Any]) -> Any:
    return m.sqrt(mean(x * x) - mean(x) ** 2)


class NumPy:
    """Also the base of the others."""

    name = "numpy"
    module_name = "numpy"
    special_name = "scipy.special"
    id_dtype = "int32"
    processes = 1  # that share the compiling, where there are cores for them
    compiles = False  # at a first call
    windows = staticmethod(np.lib.stride_tricks.sliding_window_view)

    def __init__(self) -> None:
        self.module: Any = importlib.import_module(self.module_name)
        for function in COMMON_FUNCTIONS.split():
            setattr(self, function, getattr(self.module, function))

    @classmethod
    def can_run(cls, case: Case) -> bool:
        return case.peers is None or cls.name in case.peers

    def version(self) -> str:
        return str(importlib.import_module(self.module_name.partition(".")[0]).__version__)

    @functools.cached_property
    def special(self) -> Any:
        return importlib.import_module(self.special_name)

    def upload(self, host: NDArray[Any]) -> Any:
        return self.module.asarray(host.copy() if self.module is np else host)

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def wait(self, last_result: Any) -> None:
        pass

    def release(self) -> None:
        pass

    def make_input(self, source: Source) -> Any:
        """Long inputs are repeated on the device, which is far quicker than an upload."""
        if isinstance(source, Segments):
            return self.make_segments(source.offsets)
        if isinstance(source, Generator):
            return self.make_generator()
        if not isinstance(source, Values) or source.size <= PERIOD:
            return self.upload(source.make())
        period = self.upload(source.period())
        whole, rest = divmod(source.size, PERIOD)
        repeated = self.module.concatenate([period] * whole + [period[:rest]])
        return self.evaluated(repeated).reshape(source.shape)

    def make_segments(self, offsets: Offsets) -> Any:
        """What the `segment_*` methods take: here the offsets, and each value's segment."""
        return self.upload(offsets.make()), self.upload(offsets.make_ids(self.id_dtype))

    def make_generator(self) -> Any:
        """What `uniform`, `normal` and `split` take."""
        return self.module.random.default_rng(GENERATOR_SEED)

    def prepare(self, case: Case, formula: Formula) -> Call:
        """The call to time, with its inputs on the device."""
        return functools.partial(formula, self, *map(self.make_input, case.inputs))

    # What formulas call, where the libraries' spellings differ.

    def evaluated(self, x: Any) -> Any:
        return x

    def transpose(self, x: Any, axes: tuple[int, ...]) -> Any:
        return x.transpose(axes)

    def cast(self, x: Any, dtype: Any) -> Any:
        return x.astype(dtype, copy=False)

    def bin_sums(self, x: Any, bins: Any, count: int) -> Any:
        sums = self.module.zeros(count, x.dtype)
        self.module.add.at(sums, bins, x)
        return sums

    def bin_maxima(self, x: Any, bins: Any, count: int) -> Any:
        maxima = self.module.full(count, -np.inf, x.dtype)
        self.module.maximum.at(maxima, bins, x)
        return maxima

    def mean_by_id(self, x: Any, ids: Any) -> Any:
        _, bins, counts = self.module.unique(ids, return_inverse=True, return_counts=True)
        return self.bin_sums(x, bins, len(counts)) / counts

    def segment_sums(self, x: Any, segments: Any) -> Any:
        offsets, ids = segments
        return self.bin_sums(x, ids, len(offsets) - 1)

    def segment_maxima(self, x: Any, segments: Any) -> Any:
        offsets, ids = segments
        return self.bin_maxima(x, ids, len(offsets) - 1)

    def segment_sum_of_each(self, x: Any, segments: Any) -> Any:
        return self.segment_sums(x, segments)[segments[1]]

    def segment_max_of_each(self, x: Any, segments: Any) -> Any:
        return self.segment_maxima(x, segments)[segments[1]]

    def segmented_sum(self, x: Any, offsets: Any) -> Any:
        sums = self.module.add.reduceat(x, offsets[:-1], axis=0)
        sums[offsets[:-1] == offsets[1:]] = 0
        return sums

    def segmented(self, kind: str, x: Any, offsets: Any) -> Any:
        """The mean, cumsum, extreme or its place, of segments that are not empty."""
        m, starts = self.module, offsets[:-1]
        if kind == "mean":
            return self.segmented_sum(x, offsets) / (offsets[1:] - starts)
        owners = m.searchsorted(offsets[1:], m.arange(len(x)), "right")
        if kind == "cumsum":
            running = x.cumsum(dtype=float)
            return running - (running - x)[starts][owners]
        extreme = x[starts]
        (m.maximum if kind.endswith("max") else m.minimum).at(extreme, owners, x)
        if not kind.startswith("arg"):
            return extreme
        places, first = m.flatnonzero(x == extreme[owners]), m.full(len(starts), len(x), "i4")
        m.minimum.at(first, owners[places], places.astype("i4"))
        return first

    def variance(self, x: Any, axis: int | None, keepdims: bool = False) -> Any:
        return x.var(axis, keepdims=keepdims)

    def deviation(self, x: Any, axis: int, keepdims: bool = False) -> Any:
        return x.std(axis, keepdims=keepdims)

    def running_max(self, x: Any, axis: int) -> Any:
        return self.module.maximum.accumulate(x, axis=axis)

    def positive_part(self, x: Any) -> Any:
        return self.module.maximum(x, 0)

    def rolling(self, kind: str, x: Any, window: int, axis: int) -> Any:
        """The "mean", "max" or "std" of each whole window. `axis` is not negative."""
        return getattr(self.windows(x, window, axis), kind)(-1)

    def sort(self, x: Any) -> Any:
        return self.module.sort(x)

    def argsort(self, x: Any) -> Any:
        return self.module.argsort(x, kind="stable")

    def sort_segments(self, x: Any, offsets: Any) -> Any:
        return x[np.lexsort((x, np.arange(len(offsets) - 1).repeat(np.diff(offsets))))]

    def median(self, x: Any, axis: int) -> Any:
        return self.module.median(x, axis)

    def largest(self, x: Any, count: int) -> Any:
        """Of each row, in falling order. Not their indices, since libraries differ on ties."""
        return self.sort(x)[..., : -count - 1 : -1]

    def recurrence(self, a: Any, b: Any, axis: int) -> Any:
        """`y[i] = a[i] * y[i - 1] + b[i]`, where `a` and `b` have one shape."""
        return _recur_by_halving(a.swapaxes(0, axis), b.swapaxes(0, axis)).swapaxes(0, axis)

    def decaying_sum(self, a: float, b: Any, axis: int) -> Any:
        """That recurrence, with one number for `a`."""
        return self.recurrence(np.broadcast_to(a, b.shape), b, axis)

    def moving_mean(self, x: Any, weight: float, axis: int) -> Any:
        """Exponentially weighted, starting from zero."""
        return self.decaying_sum(1 - weight, weight * x, axis)

    def split(self, rng: Any) -> tuple[Any, Any]:
        """A generator for each of two independent draws."""
        return rng, rng

    def uniform(self, rng: Any, shape: tuple[int, ...]) -> Any:
        return rng.random(shape, dtype=np.float32)

    def normal(self, rng: Any, shape: tuple[int, ...]) -> Any:
        return rng.standard_normal(shape, dtype=np.float32)


class Pygpured(NumPy):
    name = module_name = "pygpured"
    processes, compiles = 14, True
    segmented_sum = staticmethod(pg.segmented_sum)

    @classmethod
    def can_run(cls, case: Case) -> bool:
        return True

    def wait(self, last_result: Any) -> None:
        pg.synchronize()

    def release(self) -> None:
        pg.release_memory()

    def make_segments(self, offsets: Offsets) -> Any:
        return self.upload(offsets.make())

    def evaluated(self, x: Any) -> Any:
        pg.evaluate(x)
        return x

    def segment_sums(self, x: Any, segments: Any) -> Any:
        return x.sum(offsets=segments)

    def segment_sum_of_each(self, x: Any, segments: Any) -> Any:
        return x.sum(offsets=segments, keepdims=True)

    def segment_max_of_each(self, x: Any, segments: Any) -> Any:
        return x.max(offsets=segments, keepdims=True)

    # These look their functions up late, since a baseline may not have them.
    def windows(self, *arguments: Any) -> Any:
        return pg.sliding_window_view(*arguments)

    def recurrence(self, a: Any, b: Any, axis: int) -> Any:
        return pg.linear_recurrence(a, b, axis)

    decaying_sum = recurrence

    def segmented(self, kind: str, x: Any, offsets: Any) -> Any:
        return getattr(pg, f"segmented_{kind}")(x, offsets)

    def bin_maxima(self, x: Any, bins: Any, count: int) -> Any:
        return x.max(groups=pg.groupby(bins, size=count), fill_value=-np.inf)

    def mean_by_id(self, x: Any, ids: Any) -> Any:
        return x.mean(groups=pg.groupby(ids))

    def sort_segments(self, x: Any, offsets: Any) -> Any:
        return pg.sort(x, offsets=offsets)

    def largest(self, x: Any, count: int) -> Any:
        values, indices = pg.top_k(x, count)
        pg.evaluate(values, indices)
        return values

    def prepare(self, case: Case, formula: Formula) -> Call:
        arguments = self, *map(self.make_input, case.inputs)

        def call() -> Any:
            result = formula(*arguments)
            if isinstance(result, pg.GPUArray):
                pg.evaluate(result)
            elif type(result) is tuple:
                pg.evaluate(*result)
            return result

        return call


class BuiltIn(Pygpured):
    """pygpured as its own peer: a built-in operation, beside a user's function for the same."""

    name = "built-in"
    processes = 6

    @classmethod
    def can_run(cls, case: Case) -> bool:
        return cls.name in (case.peers or ())


class CuPy(NumPy):
    name = module_name = "cupy"
    special_name = "cupyx.scipy.special"
    processes, compiles = 3, True

    def download(self, array: Any) -> Any:
        return array.get()

    def wait(self, last_result: Any) -> None:
        self.module.cuda.Device().synchronize()

    def release(self) -> None:
        self.module.get_default_memory_pool().free_all_blocks()

    def segmented_sum(self, x: Any, offsets: Any) -> Any:
        return self.module.add.reduceat(x, offsets[:-1], axis=0)

    def running_max(self, x: Any, axis: int) -> Any:
        """CuPy lacks maximum.accumulate. This takes log2(length) passes along the last axis."""
        x = x.copy()
        for step in (2**k for k in range((x.shape[axis] - 1).bit_length())):
            x[..., step:] = self.module.maximum(x[..., step:], x[..., :-step])
        return x

    def moving_mean(self, x: Any, weight: float, axis: int) -> Any:
        lfilter = importlib.import_module("cupyx.scipy.signal").lfilter
        forward, feedback = (self.module.array(c, x.dtype) for c in ([weight], [1, weight - 1]))
        return lfilter(forward, feedback, x, axis=axis)

    def rolling(self, kind: str, x: Any, window: int, axis: int) -> Any:
        """A filter centres a window on every element, so those that overhang are cut off."""
        if kind == "std":
            return deviation_by_means(self, x, lambda y: self.rolling("mean", y, window, axis))
        filters = importlib.import_module("cupyx.scipy.ndimage")
        apply = filters.uniform_filter1d if kind == "mean" else filters.maximum_filter1d
        filtered = apply(x, window, axis, mode="nearest").swapaxes(0, axis)
        return filtered[window // 2 :][: x.shape[axis] - window + 1].swapaxes(0, axis)


class Torch(NumPy):
    name = module_name = "torch"
    id_dtype = "int64"

    def transpose(self, x: Any, axes: tuple[int, ...]) -> Any:
        return x.permute(axes)

    def upload(self, host: NDArray[Any]) -> Any:
        return self.module.from_numpy(host).cuda()

    def download(self, array: Any) -> Any:
        return array.cpu().numpy()

    def wait(self, last_result: Any) -> None:
        self.module.cuda.synchronize()

    def release(self) -> None:
        self.module.cuda.empty_cache()

    def segmented_sum(self, x: Any, offsets: Any) -> Any:
        return self.module.segment_reduce(x, "sum", offsets=offsets, unsafe=True, initial=0)

    def segmented(self, kind: str, x: Any, offsets: Any) -> Any:
        return self.module.segment_reduce(x, kind, offsets=offsets, unsafe=True)

    def cast(self, x: Any, dtype: Any) -> Any:
        return x.to(dtype)

    def bin_sums(self, x: Any, bins: Any, count: int) -> Any:
        return x.new_zeros(count).index_add_(0, bins, x)

    def bin_maxima(self, x: Any, bins: Any, count: int) -> Any:
        return x.new_full((count,), float("-inf")).scatter_reduce_(0, bins, x, "amax")

    def variance(self, x: Any, axis: int | None, keepdims: bool = False) -> Any:
        return x.var(axis, correction=0, keepdim=keepdims)

    def deviation(self, x: Any, axis: int, keepdims: bool = False) -> Any:
        return x.std(axis, correction=0, keepdim=keepdims)

    def running_max(self, x: Any, axis: int) -> Any:
        return x.cummax(axis)[0]

    def positive_part(self, x: Any) -> Any:
        return x.relu()

    def rolling(self, kind: str, x: Any, window: int, axis: int) -> Any:
        """By pooling where it can be, which takes a vector or a matrix as an image of floats."""
        if kind == "std":
            return x.unfold(axis, window, 1).std(-1, correction=0)
        if not x.is_floating_point():
            return x.unfold(axis, window, 1).amax(-1)
        functional = self.module.nn.functional
        pool = functional.avg_pool2d if kind == "mean" else functional.max_pool2d
        extents = (1, window) if axis == x.ndim - 1 else (window, 1)
        pooled = pool(x.reshape(1, 1, -1, x.shape[-1]), extents, (1, 1))
        return pooled[0, 0, 0] if x.ndim == 1 else pooled[0, 0]

    def sort(self, x: Any) -> Any:
        return x.sort()[0]

    def argsort(self, x: Any) -> Any:
        return self.module.argsort(x, stable=True)

    def median(self, x: Any, axis: int) -> Any:
        """Its own `median` gives the lower of two middle values, and `quantile` stops at 2^24."""
        ordered, length = x.sort(axis)[0], x.shape[axis]
        return (ordered.select(axis, (length - 1) // 2) + ordered.select(axis, length // 2)) / 2

    def largest(self, x: Any, count: int) -> Any:
        return x.topk(count)[0]

    def make_generator(self) -> None:
        """The global one is used, since torch.compile fuses only its draws."""

    def uniform(self, rng: None, shape: tuple[int, ...]) -> Any:
        return self.module.rand(shape, device="cuda")

    def normal(self, rng: None, shape: tuple[int, ...]) -> Any:
        return self.module.randn(shape, device="cuda")


class TorchCompile(Torch):
    name = "compile"
    processes, compiles = 14, True

    def __init__(self) -> None:
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")  # the processes fill the cores
        super().__init__()
        self.compiled: dict[object, Formula] = {}
        self.scans = importlib.import_module("torch._higher_order_ops.associative_scan")

    @classmethod
    def can_run(cls, case: Case) -> bool:
        return super().can_run(case) and case.group != "segmented"  # there is nothing to compile

    def prepare(self, case: Case, formula: Formula) -> Call:
        key = case.key, formula
        if key not in self.compiled:
            # PyTorch keeps its guards with the code object, which several cases may share.
            code = formula.__code__.replace()
            own = types.FunctionType(code, formula.__globals__, closure=formula.__closure__)
            self.compiled[key] = self.module.compile(own, dynamic=False)
        return super().prepare(case, self.compiled[key])

    def recurrence(self, a: Any, b: Any, axis: int) -> Any:
        return self.scans.associative_scan(_then, (a, b), axis)[1]

    def decaying_sum(self, a: float, b: Any, axis: int) -> Any:
        return self.recurrence(self.module.full_like(b, a), b, axis)


class Jax(NumPy):
    name, module_name = "jax", "jax.numpy"
    processes, compiles = 3, True  # few, since JAX never gives memory back

    def __init__(self) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        super().__init__()
        self.compiled: dict[object, Formula] = {}

    def wait(self, last_result: Any) -> None:
        self.jax.block_until_ready(last_result)

    def make_input(self, source: Source) -> Any:
        if isinstance(source, Offsets):
            return self.make_segments(source)
        return super().make_input(source)

    def prepare(self, case: Case, formula: Formula) -> Call:
        key = case.key, formula
        if key not in self.compiled:
            self.compiled[key] = self.jax.jit(functools.partial(formula, self))
        return functools.partial(self.compiled[key], *map(self.make_input, case.inputs))

    def segment_sums(self, x: Any, segments: Any) -> Any:
        offsets, ids = segments
        return self.jax.ops.segment_sum(x, ids, len(offsets) - 1, indices_are_sorted=True)

    segmented_sum = segment_sums

    def segment_maxima(self, x: Any, segments: Any) -> Any:
        offsets, ids = segments
        return self.jax.ops.segment_max(x, ids, len(offsets) - 1, indices_are_sorted=True)

    def running_max(self, x: Any, axis: int) -> Any:
        return self.jax.lax.cummax(x, axis)

    def bin_sums(self, x: Any, bins: Any, count: int) -> Any:
        return self.module.zeros(count, x.dtype).at[bins].add(x)

    def rolling(self, kind: str, x: Any, window: int, axis: int) -> Any:
        if kind == "std":
            return deviation_by_means(self, x, lambda y: self.rolling("mean", y, window, axis))
        lax, strides = self.jax.lax, (1,) * x.ndim
        extents = tuple(window if each == axis else 1 for each in range(x.ndim))
        if kind == "max":
            return lax.reduce_window(x, -np.inf, lax.max, extents, strides, "VALID")
        return lax.reduce_window(x, 0.0, lax.add, extents, strides, "VALID") / window

    def largest(self, x: Any, count: int) -> Any:
        return self.jax.lax.top_k(x, count)[0]

    def recurrence(self, a: Any, b: Any, axis: int) -> Any:
        return self.jax.lax.associative_scan(_then, (a, b), axis=axis)[1]

    def decaying_sum(self, a: float, b: Any, axis: int) -> Any:
        return self.recurrence(self.module.full_like(b, a), b, axis)

    def make_generator(self) -> Any:
        return self.jax.random.key(GENERATOR_SEED)

    def split(self, rng: Any) -> tuple[Any, Any]:
        first, second = self.jax.random.split(rng)
        return first, second

    def uniform(self, rng: Any, shape: tuple[int, ...]) -> Any:
        return self.jax.random.uniform(rng, shape, np.float32)

    def normal(self, rng: Any, shape: tuple[int, ...]) -> Any:
        return self.jax.random.normal(rng, shape, np.float32)
