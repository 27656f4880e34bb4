"""The decorator that runs a function for each element."""

import functools
import operator
import sys
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from pygpured._core import _call, _lower

if TYPE_CHECKING:
    from pygpured._language.definition import Definition

__all__ = ["vectorize"]


class _Lowered(NamedTuple):
    meanings: list[Any]  # all that the code depends on
    code: object


class vectorize:
    """Turn a function of numbers into one of arrays, which broadcast. It also takes `out=`.

    The function is read, and never run by Python. Its language is that of `elementwise`.

    >>> @pg.vectorize
    ... def relu(x):
    ...     return x if x > 0 else 0
    >>> relu([-1, 2])
    GPUArray([0, 2])
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        if not isinstance(function, FunctionType) or function.__code__.co_name == "<lambda>":
            raise TypeError(f"vectorize takes a function that was made by `def`, not {function!r}")
        self._wrap(function)

    def _wrap(self, function: FunctionType, definition: "Definition | None" = None) -> None:
        from pygpured._language.function_source import FunctionSource

        source = FunctionSource(function, definition)
        functools.update_wrapper(self, function)
        vars(self).pop("_by_name", None)
        self.source: FunctionSource = source
        parameters = source.signature.parameters.values()
        is_positional = all(each.kind != each.KEYWORD_ONLY for each in parameters)
        self._positional_count = len(parameters) if is_positional else None
        self._lowered = _Lowered([], None)

    def _gather(self, operands: dict[str, Any], meanings: list[Any]) -> None:
        """Collect the numbers and arrays that outer names now hold, and whatever else they mean."""
        if not self.source.is_current():
            self._wrap(self.source.function)
        source = self.source
        meanings.append(source)
        for path, name in source.outer_names.items():
            value = source.look_up(path)
            if isinstance(value, source.operand_types):
                operands[name], value = value, name
            meanings.append(value)
            if isinstance(value, vectorize) and not any(value.source is seen for seen in meanings):
                value._gather(operands, meanings)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        outer: dict[str, Any] = {}
        meanings: list[Any] = []
        self._gather(outer, meanings)
        source, names = self.source, self.source.parameters
        out = keywords.pop("out", None) if keywords and "out" not in names else None
        if keywords or len(args) != self._positional_count:
            bound = source.signature.bind(*args, **keywords)
            bound.apply_defaults()
            args = tuple(bound.arguments.values())
        if outer:
            names, args = (*names, *outer), (*args, *outer.values())
        known, code = self._lowered
        if len(known) != len(meanings) or not all(map(operator.is_, known, meanings)):
            code = _lower(source)
            self._lowered = _Lowered(meanings, code)
        return _call(code, names, args, out)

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
        if found is self and function.__module__ != "__main__":
            return function.__qualname__
        self._gather({}, [])
        return _restore, (self._by_name if found is self else function, (*self.source.definition,))


def _find_by_name(function: FunctionType) -> Any:
    found: Any = sys.modules.get(function.__module__)
    for name in function.__qualname__.removesuffix("._by_name").split("."):
        found = getattr(found, name, None)
    return found


def _restore(function: FunctionType, definition: tuple[str, int]) -> vectorize:
    """The text comes along, since the process that loads a function may not have its file."""
    from pygpured._language.definition import Definition

    owner = _find_by_name(function)
    if isinstance(owner, vectorize) and vars(owner).get("_by_name") is function:
        return owner
    function.__qualname__ = function.__qualname__.removesuffix("._by_name")
    restored = object.__new__(vectorize)
    restored._wrap(function, Definition(*definition))
    return restored
