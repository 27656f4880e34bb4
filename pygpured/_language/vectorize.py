"""The decorator that runs a function for each element."""

import functools
import sys
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from pygpured._core import _call, _outer_operands, _Vectorized
from pygpured._functions.arguments import Data
from pygpured._language.generator import Generator

if TYPE_CHECKING:
    from pygpured._language.definition import Definition

__all__ = ["vectorize"]


class Lowered(NamedTuple):
    """A function's code, for as long as its outer names mean what they meant.

    `_Vectorized` reads the first three fields.
    """

    assumptions: tuple[tuple[Any, Any, Any], ...]  # as `_outer_operands` takes them
    positional: tuple[str, ...] | None  # the parameters and `names`, unless some need keywords
    code: list[Any]  # as `_call` takes it
    names: tuple[str, ...]  # of the operands among the assumptions
    folds: dict[Any, Any]  # what folding.py keeps


class vectorize(_Vectorized):
    """Turn a function of numbers into one of arrays, which broadcast. It also takes `out=`.

    The function is read, and never run by Python. Its language is that of `elementwise`.
    `associative=True`, with an `identity`, lets its `reduce` and `accumulate` run as a tree.

    >>> @pg.vectorize
    ... def relu(x):
    ...     return x if x > 0 else 0
    >>> relu([-1, 2])
    GPUArray([0, 2])
    """

    def __new__(cls, function: Callable[..., Any] | None = None, **options: Any) -> Any:
        return functools.partial(cls, **options) if function is None else super().__new__(cls)

    def __init__(
        self, function: Callable[..., Any], *, associative: bool = False, identity: Any = None
    ) -> None:
        if not isinstance(function, FunctionType) or function.__code__.co_name == "<lambda>":
            raise TypeError(f"vectorize takes a function that was made by `def`, not {function!r}")
        if associative == (identity is None):
            raise TypeError("`associative=True` and `identity` go together: give both, or neither")
        self._wrap(function)
        self.identity = identity

    def _wrap(self, function: FunctionType, definition: "Definition | None" = None) -> None:
        from pygpured._language.function_source import FunctionSource

        source = FunctionSource(function, definition)
        functools.update_wrapper(self, function)
        vars(self).pop("_by_name", None)
        self.source: FunctionSource = source
        self._lowered: Lowered | None = None

    def _gather(self, assumptions: list[Any], names: list[str], seen: set["vectorize"]) -> None:
        """Note what each outer name now means, here and in the functions that this one calls."""
        seen.add(self)
        if _outer_operands(self.source.assumptions) is None:
            self._wrap(self.source.function)
        source = self.source
        assumptions += source.assumptions
        for path, name in source.outer_names.items():
            value = source.look_up(path)
            is_operand = isinstance(value, source.operand_types)
            assumptions.append(
                (source.function, path, source.operand_types if is_operand else value)
            )
            if is_operand:
                names.append(name)
            elif isinstance(value, vectorize) and value not in seen:
                value._gather(assumptions, names, seen)
                assumptions.append((value, "source", value.source))

    def bind_outer(self) -> tuple[Lowered, tuple[Any, ...]]:
        """The code for what outer names now mean, and the operands that they hold."""
        lowered = self._lowered
        while not lowered or (operands := _outer_operands(lowered.assumptions)) is None:
            assumptions: list[Any] = []
            names: list[str] = []
            self._gather(assumptions, names, set())
            source = self.source
            parameters = source.signature.parameters.values()
            needs_keywords = any(each.kind == each.KEYWORD_ONLY for each in parameters)
            positional = None if needs_keywords else (*source.parameters, *names)
            self._lowered = lowered = Lowered((*assumptions,), positional, [source], (*names,), {})
        return lowered, operands

    def _bind_and_call(self, /, *args: Any, **keywords: Any) -> Any:
        lowered, outer = self.bind_outer()
        source, names = self.source, self.source.parameters
        out = keywords.pop("out", None) if keywords and "out" not in names else None
        if keywords or lowered.positional is None or len(args) != len(names):
            bound = source.signature.bind(*args, **keywords)
            bound.apply_defaults()
            args = tuple(bound.arguments.values())
        return _call(lowered.code, names + lowered.names, args + outer, out)

    def reduce(
        self,
        array: Any,
        axis: int | None = 0,
        keepdims: bool = False,
        initial: Any = None,
        *,
        offsets: Data | None = None,
        fill_value: Any = None,
    ) -> Any:
        """Fold from first to last along an axis, or in each segment of `offsets`.

        A state of several values is a tuple: `f.reduce((a, b))` calls `f(a1, b1, a2, b2)`.

        >>> @pg.vectorize
        ... def digits(number, digit):
        ...     return 10 * number + digit
        >>> digits.reduce([4, 0, 7])
        GPUArray(407)
        """
        from pygpured._language.folding import Fold, Options

        return Fold(self, array, Options(axis, offsets, keepdims, initial, fill_value)).reduce()

    def accumulate(self, array: Any, axis: int = 0, *, offsets: Data | None = None) -> Any:
        """Each state that `reduce` goes through.

        >>> @pg.vectorize(associative=True, identity=0)
        ... def latest(held, new):
        ...     return new if new else held
        >>> latest.accumulate([3, 0, 5, 0])
        GPUArray([3, 3, 5, 5])
        """
        from pygpured._language.folding import Fold, Options

        return Fold(self, array, Options(axis, offsets)).accumulate()

    @functools.cached_property
    def _by_name(self) -> FunctionType:
        """A copy of the function, which pickle can find under this object's name."""
        from pygpured._language.function_source import bare_copy

        function = self.source.function
        copy = bare_copy(function)
        copy.__module__, copy.__qualname__ = (
            function.__module__,
            f"{function.__qualname__}._by_name",
        )
        copy.__doc__ = function.__doc__
        return copy

    def __reduce__(self) -> str | tuple[Any, ...]:
        """It is pickled as a function is: by its name, or by value where cloudpickle does that."""
        function = self.source.function
        found = _find_by_name(function)
        if any(isinstance(each, Generator) for each in self.bind_outer()[1]):
            raise TypeError(
                f"{function.__name__} holds a random generator, so each copy of it would draw the "
                "same numbers. Make the generator an argument, and pass each chunk or process one "
                "of rng.spawn(n)"
            )
        if found is self and function.__module__ != "__main__":
            return function.__qualname__
        by_value = self._by_name if found is self else function
        return _restore, (by_value, (*self.source.definition,), self.identity)


def _find_by_name(function: FunctionType) -> Any:
    found: Any = sys.modules.get(function.__module__)
    for name in function.__qualname__.removesuffix("._by_name").split("."):
        found = getattr(found, name, None)
    return found


def _restore(function: FunctionType, definition: tuple[str, int], identity: Any) -> vectorize:
    """The text comes along, since the process that loads a function may not have its file."""
    from pygpured._language.definition import Definition

    owner = _find_by_name(function)
    if isinstance(owner, vectorize) and vars(owner).get("_by_name") is function:
        return owner
    function.__qualname__ = function.__qualname__.removesuffix("._by_name")
    restored = _Vectorized.__new__(vectorize)
    restored._wrap(function, Definition(*definition))
    restored.identity = identity
    return restored
