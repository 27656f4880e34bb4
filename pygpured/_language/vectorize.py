"""The decorator that runs a function for each element."""

import functools
import types
from collections.abc import Callable
from typing import Any

from pygpured._core import _call, _lower

__all__ = ["vectorize"]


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
        from pygpured._language.function_source import FunctionSource

        if not isinstance(function, types.FunctionType) or function.__name__ == "<lambda>":
            raise TypeError(f"vectorize takes a function that was made by `def`, not {function!r}")
        functools.update_wrapper(self, function)
        self.source: FunctionSource = FunctionSource(function)
        parameters = self.source.signature.parameters
        self._names = list(parameters)
        self._positional = sum(each.kind != each.KEYWORD_ONLY for each in parameters.values())
        self._lowered: tuple[list[int], list[Any], Any] = [-1], [], None

    def _gather(self, operands: dict[str, Any], meanings: list[Any]) -> None:
        """Collect the numbers and arrays that outer names now hold, and whatever else they mean."""
        for name in self.source.outer_names:
            value = self.source.outer_value(name)
            if self.source.is_operand(value):
                operands[self.source.key(name)], value = value, None
            is_new = isinstance(value, vectorize) and not any(value is other for other in meanings)
            meanings.append(value)
            if is_new:
                value._gather(operands, meanings)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        out = None if "out" in self._names else keywords.pop("out", None)
        if not keywords and len(args) == self._positional == len(self._names):
            operands = dict(zip(self._names, args, strict=True))
        else:
            bound = self.source.signature.bind(*args, **keywords)
            bound.apply_defaults()
            operands = dict(bound.arguments)
        meanings: list[Any] = []
        self._gather(operands, meanings)
        identities, _, code = self._lowered
        if identities != (now := list(map(id, meanings))):
            code = _lower(self.source)
            self._lowered = now, meanings, code  # holding the meanings keeps their ids their own
        return _call(code, operands, out)

    def __reduce__(self) -> str:
        return self.source.function.__qualname__  # as a function is pickled
