"""Seeded random inputs, described cheaply and made on demand."""

import functools
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 2**24 + 43  # longer inputs repeat this many values
_MAKING = threading.Lock()
_held: dict[tuple[str, int, bool], NDArray[Any]] = {}


@functools.cache
def _block(dtype: str, seed: int) -> NDArray[Any]:
    rng, kind = np.random.default_rng(seed), np.dtype(dtype).kind
    if kind in "biu":
        return rng.integers(0, 2 if kind == "b" else 100, _BLOCK, dtype)
    values = rng.random(_BLOCK) + (1j * rng.random(_BLOCK) if kind == "c" else 0)
    return np.asarray(values / (4096 if dtype == "float16" else 1), dtype)  # or its sum overflows


@dataclass(frozen=True)
class Values:
    shape: tuple[int, ...]
    dtype: str = "float32"
    seed: int = 0

    def make(self, wide: bool = False) -> NDArray[Any]:
        """A view of values that other inputs share. If `wide`, floats have double precision."""
        size = math.prod(self.shape)
        with _MAKING:
            held = _held.get(key := (self.dtype, self.seed, wide), ())
            if len(held) < size:
                block = _block(self.dtype, self.seed)
                block = (
                    block.astype(np.result_type(block, "f8"))
                    if wide and block.dtype.kind in "fc"
                    else block
                )
                held = _held[key] = np.resize(block, 1 << (size - 1).bit_length())
        return np.asarray(held[:size]).reshape(self.shape)


@dataclass(frozen=True)
class Indices:
    shape: tuple[int, ...]
    below: int

    def make(self) -> NDArray[np.int64]:
        return _indices(self.shape, self.below)


@functools.lru_cache(4)
def _indices(shape: tuple[int, ...], below: int) -> NDArray[np.int64]:
    return np.random.default_rng(below).integers(0, below, shape)


@dataclass(frozen=True)
class Knots:
    """Rising, uneven steps from 0 to 1."""

    count: int

    def make(self) -> NDArray[np.float32]:
        return np.linspace(0, 1, self.count, dtype=np.float32) ** 1.5


@dataclass(frozen=True)
class Offsets:
    """Offsets that span `length` rows. `lengths` is a distribution, such as "poisson:3"."""

    length: int
    lengths: str

    def _draw(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        kind, _, number = self.lengths.partition(":")
        if kind == "uniform":
            return np.full(count, int(number))
        if kind == "zipf":
            return np.minimum(rng.zipf(float(number), count), self.length // 8)
        if kind == "lognormal":
            return rng.lognormal(float(number), 2, count).astype(np.int64)
        return rng.poisson(float(number), count)

    def make(self) -> NDArray[np.int64]:
        rng = np.random.default_rng(0)
        if self.lengths == "giant":
            pieces = [rng.poisson(8, self.length // 32), np.array([self.length])]
        else:
            pieces, total = [], 0
            while total < self.length:
                pieces.append(self._draw(min(2**20, self.length), rng))
                total += int(pieces[-1].sum())
        ends = np.cumsum(np.concatenate(pieces))
        return np.concatenate([[0], ends[: np.searchsorted(ends, self.length)], [self.length]])


@dataclass(frozen=True)
class Derived:
    function: Callable[[NDArray[Any]], NDArray[Any]]
    values: Values

    def make(self) -> NDArray[Any]:
        return self.function(self.values.make())


Source = Values | Indices | Knots | Offsets | Derived
