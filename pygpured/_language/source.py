"""Code to be lowered: its syntax tree, what its names mean, and errors that point into it."""

import ast
import difflib
import math
import operator
import textwrap
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pygpured import _core
from pygpured._functions.pointwise import IS_CLOSE

_LONGEST_TEXT = 64 * 1024
_LARGEST_INTEGER_BITS = 4096  # far beyond any dtype

# What a function makes of Python's numbers: the values of Manner in csrc/text/terms.h.
GIVES_NUMPY, GIVES_PYTHON, GIVES_PYTHON_INT = range(3)

_CONSTANTS = {"pi": np.pi, "e": np.e, "inf": np.inf, "nan": np.nan}
_MODULES = {"np": np, "numpy": np, "math": math}
_OPERATIONS = [vars(np).get(name) for name, f in vars(_core).items() if type(f) is _core.ufunc]
_CASTS = [np.dtype(code).type for code in "?bhilqBHILQefdFD"]
_KNOWN = {id(function) for function in _OPERATIONS + _CASTS if function}
# Going by NumPy's own names brings in its aliases, such as abs and asin.
_FUNCTIONS = {name: value for name, value in vars(np).items() if id(value) in _KNOWN}
_FUNCTIONS |= {"int": np.int64, "float": np.float64, "complex": np.complex128}
_FUNCTIONS |= {"real": np.real, "imag": np.imag, "erf": math.erf, "erfc": math.erfc}

# Functions that are written in the language itself, by their names and numbers of arguments.
_PRELUDE = {
    ("angle", 1): "arctan2(imag(a), real(a))",
    ("clip", 3): "minimum(maximum(a, b), c)",
    ("complex", 2): "a + b * 1j",
    ("divmod", 2): "a // b, a % b",
    ("isclose", 2): IS_CLOSE.replace("atol", "1e-8").replace("rtol", "1e-5"),
    ("modf", 1): "copysign(0 if isinf(a) else a - trunc(a), a), trunc(a)",
    ("round", 1): "rint(a)",
    ("round", 2): "rint(a * 10.0**b) / 10.0**b",
    ("math.log", 2): "math.log(a) / math.log(b)",
    ("min", 2): "b if b < a else a",
    ("max", 2): "b if b > a else a",
    ("min", 3): "min(min(a, b), c)",
    ("max", 3): "max(max(a, b), c)",
    ("min", 4): "min(min(a, b, c), d)",
    ("max", 4): "max(max(a, b, c), d)",
}
_NAMES = [*_FUNCTIONS, *(name for name, _ in _PRELUDE), "len"]


class Source:
    """Text whose names are operands, or else NumPy's."""

    file_name, first_line = "<elementwise>", 1

    def __init__(self, text: str) -> None:
        self._check_length(text)
        text = textwrap.dedent(text.replace("\r\n", "\n").replace("\r", "\n")).strip()
        self.body = self._parse(text)
        if not self.body:
            raise self._error_at(SyntaxError, "there is no expression", 1, 0, 1)
        first = self.body[0]
        self.expression = (
            first.value if len(self.body) == 1 and isinstance(first, ast.Expr) else None
        )
        self._find_assigned()

    def _check_length(self, text: str) -> None:
        if len(text) > _LONGEST_TEXT:
            raise SyntaxError(f"the text is over {_LONGEST_TEXT} characters long")

    def _parse(self, text: str) -> list[ast.stmt]:
        self.text = text
        try:
            return ast.parse(text, self.file_name).body
        except (RecursionError, MemoryError):
            raise SyntaxError("the text is nested too deeply") from None
        except ValueError as error:
            raise SyntaxError(str(error)) from None
        except SyntaxError as error:
            place = error.lineno or 1, max((error.offset or 1) - 1, 0), 1
            raise self._error_at(SyntaxError, error.msg, *place) from None

    def _find_assigned(self) -> None:
        self.names = [node for top in self.body for node in ast.walk(top) if type(node) is ast.Name]
        self.assigned = list({node.id: None for node in self.names if type(node.ctx) is ast.Store})

    def module(self, node: ast.expr) -> Any:
        return _MODULES.get(node.id) if isinstance(node, ast.Name) else None

    def operand(self, node: ast.Name | ast.Attribute) -> tuple[str, Any]:
        """The key under which a value is given, and the constant that stands in for it, if any."""
        if isinstance(node, ast.Name):
            return node.id, None if node.id in self.assigned else _CONSTANTS.get(node.id)
        if (module := self.module(node.value)) is None:
            advice = "write real(z), len(a) or a.shape[k], or pass the value as an operand"
            raise self.error(
                SyntaxError, f"attributes are not part of the language: {advice}", node
            )
        value = vars(module).get(node.attr)
        return f".{node.attr}", value if type(value) is float else None

    def callee(self, call: ast.Call) -> tuple[Any, Any, str | None]:
        """A function and its manner, a Source and its arguments, or "len"; then any bare name."""
        node = call.func
        if isinstance(node, ast.Attribute) and (module := self.module(node.value)):
            return *self._function(call, node.attr, module is math), None
        if isinstance(node, ast.Name):
            return *self._function(call, node.id, False), node.id
        raise self.error(
            SyntaxError, "only NumPy's functions can be called, as sin(x) or np.sin(x)", node
        )

    def _function(self, call: ast.Call, name: str, is_pythons: bool) -> tuple[Any, Any]:
        if call.keywords:
            raise self.error(SyntaxError, f"{name}() takes no keywords here", call)
        gives_int = (
            is_pythons and name in ("floor", "ceil", "trunc", "round") and len(call.args) == 1
        )
        if gives_int:
            return _FUNCTIONS.get(name, np.rint), GIVES_PYTHON_INT
        if text := _PRELUDE.get((name, len(call.args))) or _PRELUDE.get(
            (f"math.{name}" * is_pythons, len(call.args))
        ):
            return Source(f"return {text}"), dict(zip("abcd", call.args, strict=False))
        if name in _FUNCTIONS and not (is_pythons and name == "remainder"):
            return _FUNCTIONS[name], GIVES_PYTHON if is_pythons else GIVES_NUMPY
        if name == "len" and len(call.args) == 1:
            return name, None
        if name in _NAMES:
            raise self.error(
                TypeError, f"{name}() cannot take {len(call.args)} argument(s) here", call
            )
        raise self._unknown("function", name, _NAMES, call.func)

    def range_bounds(self, call: ast.expr) -> list[ast.expr]:
        match call:
            case ast.Call(ast.Name("range"), [*bounds], []) if 1 <= len(bounds) <= 3:
                zero, one = (ast.copy_location(ast.Constant(n), call) for n in (0, 1))
                return [zero, *bounds, one] if len(bounds) == 1 else [*bounds, one][:3]
        raise self.error(
            SyntaxError, "a loop runs over range(...): write `for j in range(len(a))`", call
        )

    def unknown_name(self, node: ast.expr, operands: Iterable[str]) -> Exception:
        node = node.value if isinstance(node, ast.Subscript) else node
        name = getattr(node, "id", None) or getattr(node, "attr", "")
        if name in self.assigned:
            return self.unset(node)
        if name in _NAMES:
            return self.error(NameError, f"'{name}' is a function: call it, as {name}(x)", node)
        return self._unknown("name", name, [*operands, *self.assigned, *_CONSTANTS], node)

    def unset(self, node: ast.expr) -> Exception:
        advice = "give it a value before any `if` or `for` that assigns it"
        return self.error(SyntaxError, f"'{ast.unparse(node)}' may be unset here: {advice}", node)

    def locate(self, error: BaseException, node: ast.expr) -> BaseException:
        """The same complaint about an operation, with its place in the text."""
        for kind in (TypeError, ValueError, OverflowError, ZeroDivisionError, IndexError):
            if isinstance(error, kind):
                return self.error(kind, str(error), node)
        return error

    def error(self, kind: type[Exception], message: str, node: ast.expr | ast.stmt) -> Exception:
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
        line = (self.text.split("\n")[number - 1 :] or [""])[0]
        number += self.first_line - 1
        caret = " " * column + "^" * width
        text = f"{message}\nline {number}, column {column + 1}:\n  {line}\n  {caret}"
        if kind is not SyntaxError:
            return kind(text)
        return SyntaxError(
            text, (self.file_name, number, column + 1, line, number, column + 1 + width)
        )


def compute_on_host(function: Callable[..., Any], scalars: tuple[Any, ...], manner: int) -> Any:
    """An operation on scalars alone, as Python and NumPy do it but with no warnings."""
    if function in (operator.pow, operator.lshift) and all(type(s) is int for s in scalars):
        base, count = scalars
        bits = (abs(base).bit_length() - 1) * count if function is operator.pow else count
        if base and bits > _LARGEST_INTEGER_BITS:
            raise OverflowError("the integer is too large")
    if function is np.where and manner == GIVES_PYTHON and all(map(_is_pythons, scalars[1:])):
        return type(scalars[1] + scalars[2])(scalars[1 if scalars[0] else 2])
    with np.errstate(all="ignore"):
        result = function(*scalars)
    if manner == GIVES_PYTHON_INT:
        return int(result)
    return (
        np.asarray(result).item()
        if manner == GIVES_PYTHON and all(map(_is_pythons, scalars))
        else result
    )


def _is_pythons(number: Any) -> bool:
    return type(number) in (int, float, complex)
