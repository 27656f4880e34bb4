"""Code to be lowered: its syntax tree, what its names mean, and errors that point into it."""

import ast
import functools
import math
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from pygpured._language import advice, functions
from pygpured._language.functions import Form, Namespace

_LONGEST_TEXT = 64 * 1024
_CONSTANTS = {"pi": np.pi, "e": np.e, "inf": np.inf, "nan": np.nan}
_MODULES = {"np": np, "numpy": np, "math": math}

# A call's Form, two details that depend on it, and the function's name if it was written bare.
Callee = tuple[Form, Any, Any, str | None]


class Source:
    """Text whose names are operands, or else NumPy's. csrc/lang/lower.h is its reader."""

    file_name, first_line = "<elementwise>", 1
    parameters: tuple[str, ...] = ()
    is_built_in = is_expression = False
    bare_functions = functions.BARE

    def __init__(self, text: str) -> None:
        self._check_length(text)
        text = textwrap.dedent(text.replace("\r\n", "\n").replace("\r", "\n")).strip()
        body = self._parse(text)
        if not body:
            raise self._error_at(SyntaxError, "there is no expression", 1, 0, 1)
        if len(body) == 1 and isinstance(body[0], ast.Expr):
            self.is_expression, body = True, [ast.copy_location(ast.Return(body[0].value), body[0])]
        self._take_body(body)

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

    def _take_body(self, body: list[ast.stmt]) -> None:
        self.body = body
        self.assigned = self.assigned_in(*body)
        self.local_names = list(dict.fromkeys([*self.parameters, *self.assigned]))
        returns = [node for top in body for node in ast.walk(top) if type(node) is ast.Return]
        self.returns_early = returns != body[-1:]

    @staticmethod
    def assigned_in(*statements: ast.stmt) -> list[str]:
        names = [node for top in statements for node in ast.walk(top) if type(node) is ast.Name]
        return list({node.id: None for node in names if type(node.ctx) is ast.Store})

    def module(self, node: ast.expr) -> Any:
        """NumPy or math, if the node names one of them."""
        return _MODULES.get(node.id) if isinstance(node, ast.Name) else None

    def operand(self, node: ast.Name | ast.Attribute) -> tuple[str | None, Any]:
        """The name under which a value may be given, and the constant that it is otherwise."""
        if isinstance(node, ast.Name):
            return node.id, None if node.id in self.assigned else _CONSTANTS.get(node.id)
        if (module := self.module(node.value)) is None:
            instead = "write real(z), len(a) or a.shape[k], or pass the value as an operand"
            if ast.unparse(node.value) in advice.CUDA_INDICES:
                instead = advice.INSTEAD_OF_INDEX
            raise self.error(
                SyntaxError, f"attributes are not part of the language: {instead}", node
            )
        if type(value := vars(module).get(node.attr)) is not float:
            raise self.unknown_name(node, ())
        return None, value

    def callee(self, call: ast.Call) -> Callee:
        node = call.func
        if isinstance(node, ast.Attribute) and (module := self.module(node.value)):
            return *self._function(call, node.attr, functions.MODULES[module]), None
        if isinstance(node, ast.Name):
            return *self._function(call, node.id, self.bare_functions), node.id
        raise self.error(
            SyntaxError, "only NumPy's functions can be called, as sin(x) or np.sin(x)", node
        )

    def _function(self, call: ast.Call, name: str, namespace: Namespace) -> tuple[Form, Any, Any]:
        function = namespace.get(name)
        if function is None:
            raise self._unknown("function", name, advice.about_function(name, namespace), call.func)
        if call.keywords:
            raise self.error(SyntaxError, f"{name}() takes no keywords here", call)
        if isinstance(function, dict):
            function = function.get(len(call.args))
        if function is None:
            raise self.error(
                TypeError, f"{name}() cannot take {len(call.args)} argument(s) here", call
            )
        if function.form is not Form.INLINE:
            return function
        return function.form, _built_in(function.what), dict(zip("abcd", call.args, strict=False))

    def is_range(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id == "range"

    def range_bounds(self, call: ast.expr) -> ast.Tuple:
        """The start, stop and step of a loop."""
        match call:
            case ast.Call(name, [*bounds], []) if self.is_range(name) and 1 <= len(bounds) <= 3:
                zero, one = (ast.copy_location(ast.Constant(n), call) for n in (0, 1))
                bounds = [zero, *bounds, one] if len(bounds) == 1 else [*bounds, one][:3]
                return ast.copy_location(ast.Tuple(bounds, ast.Load()), call)
        raise self.error(
            SyntaxError, "a loop runs over range(...): write `for j in range(len(a))`", call
        )

    def unknown_name(self, node: ast.expr, operands: Iterable[str]) -> Exception:
        name = getattr(node, "id", None) or getattr(node, "attr", "")
        if name in self.assigned:
            return self.unset(node)
        if name in self.bare_functions:
            return self.error(NameError, f"'{name}' is a function: call it, as {name}(x)", node)
        hint = advice.about_name(name, [*operands, *self.local_names])
        return self._unknown("name", name, hint, node)

    def unset(self, node: ast.expr) -> Exception:
        hint = "give it a value before any `if` or `for` that assigns it"
        return self.error(SyntaxError, f"'{ast.unparse(node)}' may be unset here: {hint}", node)

    def _unknown(self, what: str, name: str, hint: str, node: ast.expr) -> Exception:
        return self.error(NameError, f"unknown {what} '{name}'{hint and '. '}{hint}", node)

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


class _BuiltIn(Source):
    """A function that is written in the language itself. Its errors point at its call."""

    parameters = ("a", "b", "c", "d")
    is_built_in = True
    bare_functions = functions.INTERNAL


_built_in = functools.cache(_BuiltIn)
