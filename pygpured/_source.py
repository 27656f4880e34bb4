"""An expression's text: its syntax tree, NumPy's names in it, and errors that point into it."""

import ast
import difflib
import operator
import textwrap
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pygpured import _core

_LONGEST_TEXT = 64 * 1024
_LARGEST_INTEGER_BITS = 4096  # far beyond any dtype
_FILE_NAME = "<elementwise>"

_CONSTANTS = {"pi": np.pi, "e": np.e, "inf": np.inf, "nan": np.nan}
_OPERATIONS = [vars(np).get(name, f) for name, f in vars(_core).items() if type(f) is _core.ufunc]
_CASTS = [np.dtype(code).type for code in "?bhilqBHILQefdFD"]
_KNOWN = {id(function) for function in _OPERATIONS + _CASTS}
# Going by NumPy's own names brings in its aliases, such as abs and asin.
_FUNCTIONS = {name: value for name, value in vars(np).items() if id(value) in _KNOWN}
_FUNCTIONS |= {"int": np.int64, "float": np.float64, "complex": np.complex128}
_FUNCTIONS |= {"erf": _core.erf, "erfc": _core.erfc}


class Source:
    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST_TEXT:
            raise SyntaxError(f"the expression is over {_LONGEST_TEXT} characters long")
        self.text = textwrap.dedent(text.replace("\r\n", "\n").replace("\r", "\n")).strip()
        try:
            self.tree = ast.parse(self.text, _FILE_NAME, "eval").body
        except (RecursionError, MemoryError):
            raise SyntaxError("the expression is nested too deeply") from None
        except ValueError as error:
            raise SyntaxError(str(error)) from None
        except SyntaxError as error:
            place = error.lineno or 1, max((error.offset or 1) - 1, 0), 1
            raise self._error_at(SyntaxError, error.msg, *place) from None

    def constant(self, name: str) -> float | None:
        return _CONSTANTS.get(name)

    def function(self, name: str, node: ast.expr) -> Any:
        if name not in _FUNCTIONS:
            raise self._unknown("function", name, _FUNCTIONS, node)
        return _FUNCTIONS[name]

    def unknown_name(self, node: ast.Name | ast.Attribute, operands: Iterable[str]) -> Exception:
        name = node.id if isinstance(node, ast.Name) else node.attr
        if name in _FUNCTIONS:
            return self.error(NameError, f"'{name}' is a function: call it, as {name}(x)", node)
        return self._unknown("name", name, [*operands, *_CONSTANTS], node)

    def locate(self, error: BaseException, node: ast.expr) -> BaseException:
        """The same complaint about an operation, with its place in the text."""
        for kind in (TypeError, ValueError, OverflowError, ZeroDivisionError):
            if isinstance(error, kind):
                return self.error(kind, str(error), node)
        return error

    def error(self, kind: type[Exception], message: str, node: ast.expr) -> Exception:
        line = self.text.split("\n")[node.lineno - 1].encode()  # the tree counts bytes
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        column = len(line[: node.col_offset].decode())
        width = len(line[node.col_offset : end].decode())
        return self._error_at(kind, message, node.lineno, column, width)

    def _unknown(self, what: str, name: str, known: Iterable[str], node: ast.expr) -> Exception:
        nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0.4)
        advice = f". Did you mean '{nearest[0]}'?" if nearest else ""
        return self.error(NameError, f"unknown {what} '{name}'{advice}", node)

    def _error_at(
        self, kind: type[Exception], message: str, number: int, column: int, width: int
    ) -> Exception:
        line = self.text.split("\n")[number - 1 :][:1] or [""]
        if kind is SyntaxError:
            place = _FILE_NAME, number, column + 1, line[0], number, column + 1 + width
            return SyntaxError(f"{message}, at column {column + 1}", place)
        caret = " " * column + "^" * width
        return kind(f"{message}\nline {number}, column {column + 1}:\n  {line[0]}\n  {caret}")


def compute_on_host(function: Callable[..., Any], scalars: tuple[Any, ...]) -> Any:
    """An operation on scalars alone, as Python and NumPy do it but with no warnings."""
    if function in (operator.pow, operator.lshift) and all(type(s) is int for s in scalars):
        base, count = scalars
        bits = (abs(base).bit_length() - 1) * count if function is operator.pow else count
        if base and bits > _LARGEST_INTEGER_BITS:
            raise OverflowError("the integer is too large")
    with np.errstate(all="ignore"):
        return function(*scalars)
