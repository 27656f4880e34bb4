"""The generator of `pygpured.random`, and its arrays of draws."""

import functools
import itertools
import operator
from typing import Any

import numpy as np

from pygpured._core import GPUArray, _call, _numbered, _step
from pygpured._functions.arguments import Data, DType, Out, Shape, into, operand
from pygpured._functions.indexing import take
from pygpured._functions.sorted_rows import sort_rows
from pygpured._language import distributions

_WORDS = 2**64


@functools.cache
def _code(name: str, dtype: np.dtype[Any]) -> tuple[list[Any] | None, list[Any], bool]:
    """A distribution's check, if it has one, and its formula, as `_call` takes them."""
    from pygpured._language.source import BuiltIn

    check, formula, is_long = distributions.describe(name, dtype)
    return [BuiltIn(f"{check}\nreturn True")] if check else None, [BuiltIn(formula)], is_long


def _bits(numbers: GPUArray, key: int, salt: int, is_long: bool = True) -> GPUArray:
    name, dtype = ("random_long", np.uint64) if is_long else ("random_word", np.uint32)
    signed = ((word + _WORDS // 2) % _WORDS - _WORDS // 2 for word in (key, salt))
    return _step(name, dtype, numbers, *signed)


def _shape(size: Shape | None, out: Out, parameters: dict[str, Any]) -> tuple[int, ...]:
    given = [each.shape for each in parameters.values() if isinstance(each, GPUArray)]
    if size is None:
        return np.shape(out) if out is not None else np.broadcast_shapes(*given)
    shape = tuple(map(operator.index, size if np.iterable(size) else [size]))
    if given and np.broadcast_shapes(shape, *given) != shape:
        raise ValueError(f"parameters of shapes {given} do not broadcast to the size {shape}")
    return shape


class Generator:
    """A stream of random numbers, from `default_rng`. Its methods are NumPy's, with a `dtype`.

    A vectorized function can also draw from it, and each element then has a stream of its own.

    >>> pg.random.default_rng(1).integers(6, size=3)
    GPUArray([2, 4, 2])
    """

    def __init__(self, seeds: "np.random.SeedSequence", calls: int = 0) -> None:
        self._seeds = seeds
        self._key, self._salt = map(int, seeds.generate_state(2, np.uint64))
        self._calls = itertools.count(calls)  # which threads can share
        self._next_call = calls

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self._seeds, self._next_call)

    def _reserve(self) -> tuple[int, int]:
        """The key and the salt of one call's draws."""
        call = next(self._calls)
        self._next_call = max(self._next_call, call + 1)
        return (self._key + call) % _WORDS, self._salt

    def _draw(
        self, name: str, size: Shape | None, dtype: DType, out: Out, **given: Any
    ) -> GPUArray:
        dtype = np.dtype(dtype)
        check, formula, is_long = _code(name, dtype)
        if out is not None and getattr(out, "dtype", dtype) != dtype:
            raise TypeError(f"the output has dtype {out.dtype}, so give that as `dtype`")
        operands = {name: operand(value) for name, value in given.items()}
        numbers = _numbered(_shape(size, out, operands))
        if check:
            try:
                _call(check, (*operands,), (*operands.values(),), None)
            except ValueError as error:  # whose later lines quote the check
                raise ValueError(str(error).partition("\n")[0]) from None
        key, salt = self._reserve()
        operands["bits"] = _bits(numbers, key, salt, is_long)
        if name == "integers":
            low, last = operands["low"], operands["last"]
            is_narrow = type(low) is type(last) is int and last - low < 2**32
            operands["extra"] = np.uint64(0) if is_narrow else _bits(numbers, key, salt + 1)
        return into(out, _call(formula, (*operands,), (*operands.values(),), None))

    def random(
        self, size: Shape | None = None, dtype: DType = np.float64, out: Out = None
    ) -> GPUArray:
        """Uniform in [0, 1).

        >>> pg.random.default_rng().random(5, "float32").shape
        (5,)
        """
        return self._draw("random", size, dtype, out)

    def uniform(
        self,
        low: Data = 0.0,
        high: Data = 1.0,
        size: Shape | None = None,
        dtype: DType = np.float64,
    ) -> GPUArray:
        """`low + (high - low) * random()`.

        >>> pg.random.default_rng().uniform(-1, [1, 2]).shape
        (2,)
        """
        return self._draw("uniform", size, dtype, None, low=low, high=high)

    def standard_normal(
        self, size: Shape | None = None, dtype: DType = np.float64, out: Out = None
    ) -> GPUArray:
        """Normal, with mean 0 and standard deviation 1.

        >>> pg.random.default_rng().standard_normal((2, 3)).shape
        (2, 3)
        """
        return self._draw("standard_normal", size, dtype, out)

    def normal(
        self,
        loc: Data = 0.0,
        scale: Data = 1.0,
        size: Shape | None = None,
        dtype: DType = np.float64,
    ) -> GPUArray:
        """Normal, with mean `loc` and standard deviation `scale`.

        >>> pg.random.default_rng().normal(5, 0, size=2)
        GPUArray([5., 5.])
        """
        return self._draw("normal", size, dtype, None, loc=loc, scale=scale)

    def exponential(
        self, scale: Data = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> GPUArray:
        """Exponential, with mean `scale`.

        >>> pg.random.default_rng().exponential(2, size=3).shape
        (3,)
        """
        return self._draw("exponential", size, dtype, None, scale=scale)

    def poisson(
        self, lam: Data = 1.0, size: Shape | None = None, dtype: DType = np.int64
    ) -> GPUArray:
        """Counts of events, with mean `lam`.

        >>> pg.random.default_rng().poisson([0, 0])
        GPUArray([0, 0])
        """
        return self._draw("poisson", size, dtype, None, lam=lam)

    def integers(
        self,
        low: Data,
        high: Data | None = None,
        size: Shape | None = None,
        dtype: DType = np.int64,
        endpoint: bool = False,
    ) -> GPUArray:
        """From `low` up to `high`, or from 0 up to `low`. The end counts only with `endpoint`.

        >>> pg.random.default_rng().integers(3, 4, size=2)
        GPUArray([3, 3])
        """
        ends = [operand(each) for each in ((0, low) if high is None else (low, high))]
        low, end = (
            int(each)
            if not isinstance(each, GPUArray)
            else each
            if each.dtype.kind in "iu"
            else each.astype(np.int64)
            for each in ends
        )
        return self._draw(
            "integers", size, dtype, None, low=low, high=end, last=end - (not endpoint)
        )

    def permutation(self, x: Data, axis: int = 0) -> GPUArray:
        """A copy of an array that is shuffled along an axis, or for a number, a shuffled `arange`.

        >>> pg.sort(pg.random.default_rng().permutation(3))
        GPUArray([0, 1, 2])
        """
        is_number = not np.ndim(x)
        length = max(operator.index(x), 0) if is_number else np.size(x, axis)  # type: ignore[arg-type]
        order: GPUArray = sort_rows(
            _bits(_numbered(length), *self._reserve()), indices=True
        ).indices
        return order if is_number else take(x, order, axis)

    def spawn(self, n_children: int) -> list["Generator"]:
        """New generators, whose streams are independent of this one's and of each other's.

        >>> len(pg.random.default_rng().spawn(3))
        3
        """
        return [Generator(seeds) for seeds in self._seeds.spawn(n_children)]
