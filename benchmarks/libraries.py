"""One adapter for each library, so that a case's formula is written once."""

import functools
import importlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pygpured as pg
from benchmarks.cases import Case

Call = Callable[[], Any]


class NumPy:
    """Also the base of the others."""

    name = "numpy"
    module_name = "numpy"
    special_name = "scipy.special"

    def __init__(self) -> None:
        self.module: Any = importlib.import_module(self.module_name)
        for function in ("sin", "cos", "sqrt", "arcsin", "exp", "amax"):
            setattr(self, function, getattr(self.module, function))

    @functools.cached_property
    def special(self) -> Any:
        return importlib.import_module(self.special_name)

    def transpose(self, x: Any, axes: tuple[int, ...]) -> Any:
        return x.transpose(axes)

    def upload(self, host: NDArray[Any]) -> Any:
        return self.module.asarray(host.copy() if self.module is np else host)

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def wait(self, last_result: Any) -> None:
        pass

    def release(self) -> None:
        pass

    def prepare(self, case: Case, hosts: list[NDArray[Any]]) -> Call | None:
        """The call to time, or None where the library has no way to do the case."""
        return functools.partial(case.formula, self, *map(self.upload, hosts))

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

    def variance(self, x: Any, axis: int) -> Any:
        return x.var(axis)

    def running_max(self, x: Any, axis: int) -> Any:
        return self.module.maximum.accumulate(x, axis=axis)


class Pygpured(NumPy):
    name = module_name = "pygpured"
    segmented_sum = staticmethod(pg.segmented_sum)

    def segmented(self, kind: str, x: Any, offsets: Any) -> Any:
        return getattr(pg, f"segmented_{kind}")(x, offsets)

    def wait(self, last_result: Any) -> None:
        pg.synchronize()

    def release(self) -> None:
        pg.release_memory()

    def prepare(self, case: Case, hosts: list[NDArray[Any]]) -> Call:
        formula, arguments = case.formula, (self, *map(self.upload, hosts))

        def call() -> Any:
            result = formula(*arguments)
            if type(result) is pg.GPUArray:
                pg.evaluate(result)
            elif type(result) is tuple:
                pg.evaluate(*result)
            return result

        return call


class CuPy(NumPy):
    name = module_name = "cupy"
    special_name = "cupyx.scipy.special"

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


class Torch(NumPy):
    name = module_name = "torch"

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

    def variance(self, x: Any, axis: int) -> Any:
        return x.var(axis, correction=0)


class TorchCompile(Torch):
    name = "compile"

    def prepare(self, case: Case, hosts: list[NDArray[Any]]) -> Call | None:
        if case.group == "segmented":  # there is nothing to compile
            return None
        self.module.compiler.reset()
        compiled = self.module.compile(case.formula, dynamic=False)
        return functools.partial(compiled, self, *map(self.upload, hosts))


class Jax(NumPy):
    name, module_name = "jax", "jax.numpy"

    def __init__(self) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        super().__init__()

    def wait(self, last_result: Any) -> None:
        self.jax.block_until_ready(last_result)

    def prepare(self, case: Case, hosts: list[NDArray[Any]]) -> Call:
        if case.has_segments:  # the ids are made beforehand
            self.segments = len(hosts[-1]) - 1
            hosts = [*hosts[:-1], np.arange(self.segments, dtype="i4").repeat(np.diff(hosts[-1]))]
        compiled = self.jax.jit(functools.partial(case.formula, self))
        return functools.partial(compiled, *map(self.upload, hosts))

    def segmented_sum(self, x: Any, ids: Any) -> Any:
        return self.jax.ops.segment_sum(x, ids, self.segments, indices_are_sorted=True)
