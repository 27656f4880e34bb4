"""Seeded random inputs, described cheaply and made on demand."""

import functools
import math
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

PERIOD = 2**22 + 15  # longer inputs repeat after this many values; a prime, so no two rows align
_locks: dict[object, threading.Lock] = defaultdict(threading.Lock)
_held: dict[object, NDArray[Any]] = {}


@functools.cache
def _period(dtype: str, seed: int, summable: bool) -> NDArray[Any]:
    rng, kind = np.random.default_rng(seed), np.dtype(dtype).kind
    if kind in "biu":
        return rng.integers(0, 2 if kind == "b" else 100, PERIOD, dtype)
    values = rng.random(PERIOD) + (1j * rng.random(PERIOD) if kind == "c" else 0)
    return np.asarray(values / (4096 if summable and dtype == "float16" else 1), dtype)


def _widened(values: NDArray[Any]) -> NDArray[Any]:
    return values.astype(np.result_type(values, "f8")) if values.dtype.kind in "fc" else values


@dataclass(frozen=True)
class Values:
    """Floats from 0 to 1, or integers under 100. A library lays out one period on its device."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    seed: int = 0
    summable: bool = True  # float16 is scaled down, so that a long sum does not overflow

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def period(self) -> NDArray[Any]:
        return _period(self.dtype, self.seed, self.summable)

    def make(self, wide: bool = False) -> NDArray[Any]:
        """A view of values that other inputs share. If `wide`, floats have double precision."""
        key = self.dtype, self.seed, self.summable, wide
        with _locks[key]:
            if len(_held.get(key, ())) < self.size:
                period = _widened(self.period()) if wide else self.period()
                _held[key] = np.resize(period, 1 << (self.size - 1).bit_length())
            return _held[key][: self.size].reshape(self.shape)

    def make_every(self, step: int, axis: int) -> NDArray[Any]:
        """Every `step`-th slice along an axis, in double precision, without making the rest."""
        indices = [np.arange(extent) for extent in self.shape]
        indices[axis] = indices[axis][::step]
        flat = np.ravel_multi_index(np.ix_(*indices), self.shape)
        return _widened(self.period()[flat % PERIOD])


@dataclass(frozen=True)
class Indices:
    shape: tuple[int, ...]
    below: int

    def make(self) -> NDArray[np.int64]:
        return _indices(self.shape, self.below)


@functools.cache
def _indices(shape: tuple[int, ...], below: int) -> NDArray[np.int64]:
    return np.random.default_rng(below).integers(0, below, shape)


@dataclass(frozen=True)
class Keys:
    """The int64 key of each row, one of `count`. If `skewed`, their shares follow Zipf's law.

    Key number k is k, or if they are `sparse` it lies somewhere in the k-th part of 10^15.
    """

    length: int
    count: int
    skewed: bool = False
    sparse: bool = False
    in_order: bool = False

    @property
    def spacing(self) -> int:
        return 10**15 // self.count if self.sparse else 1

    @functools.cache  # noqa: B019 (equal descriptions share one array for the whole run)
    def make(self) -> NDArray[np.int64]:
        rng = np.random.default_rng(self.count)
        if self.skewed:  # these are slow to draw, so they repeat
            drawn = rng.zipf(1.3, min(self.length, PERIOD))
            numbers = np.resize((drawn - 1) % self.count, self.length)
        else:
            numbers = rng.integers(0, self.count, self.length)
        if self.in_order:
            numbers.sort()
        if not self.sparse:
            return numbers
        keys = np.arange(self.count) * self.spacing + rng.integers(0, self.spacing, self.count)
        return keys[numbers]


@dataclass(frozen=True)
class Patterned:
    """Floats from 0 to 1, or integers from their dtype's whole range, in one of PATTERNS."""

    PATTERNS = "random", "sorted", "reversed", "constant", "few-valued"

    shape: tuple[int, ...]
    dtype: str
    pattern: str
    axis: int = -1  # along which they are sorted

    def _draw(self, shape: int | tuple[int, ...], rng: np.random.Generator) -> NDArray[Any]:
        if np.dtype(self.dtype).kind == "f":
            return rng.random(shape).astype(self.dtype)
        limits = np.iinfo(self.dtype)
        return rng.integers(limits.min, limits.max, shape, self.dtype, endpoint=True)

    @functools.cache  # noqa: B019
    def make(self) -> NDArray[Any]:
        rng = np.random.default_rng(0)
        if self.pattern in ("constant", "few-valued"):
            return rng.choice(self._draw(1 if self.pattern == "constant" else 5, rng), self.shape)
        values = self._draw(self.shape, rng)
        if self.pattern != "random":
            values.sort(self.axis)
        return np.flip(values, self.axis).copy() if self.pattern == "reversed" else values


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

    @functools.cache  # noqa: B019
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

    @functools.cache  # noqa: B019
    def make_ids(self, dtype: str) -> NDArray[Any]:
        """The segment of each row."""
        lengths = np.diff(self.make())
        return np.arange(len(lengths), dtype=dtype).repeat(lengths)


@dataclass(frozen=True)
class Segments:
    """Offsets, for a job in which the peers are also given the segment of each value."""

    offsets: Offsets

    def make(self) -> NDArray[np.int64]:
        return self.offsets.make()


@dataclass(frozen=True)
class Derived:
    function: Callable[[NDArray[Any]], NDArray[Any]]
    values: Values

    def make(self) -> NDArray[Any]:
        return self.function(self.values.make())


@dataclass(frozen=True)
class Generator:
    """Whatever a library draws its own random numbers from."""


Source = Values | Indices | Keys | Patterned | Knots | Offsets | Segments | Derived | Generator
