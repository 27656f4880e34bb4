"""Code to be lowered: its syntax tree, what its names mean, and errors that point into it."""

import ast
import functools
import inspect
import math
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pygpured._core import GPUArray, _read
from pygpured._functions.flat_indices import know_bounds
from pygpured._language import advice, built_in, distributions, functions
from pygpured._language.functions import Form, Function, Manner, Namespace
from pygpured._language.generator import Generator

if TYPE_CHECKING:
    from pygpured._language.function_source import FunctionSource

_LONGEST_TEXT = 64 * 1024
_MOST_KEPT_BYTES = 16 * 1024  # of a global array, which each call compares with its copy
_CONSTANTS = {"pi": np.pi, "e": np.e, "inf": np.inf, "nan": np.nan}
_MODULES = {"np": np, "numpy": np, "math": math}
_PYTHON_TYPES = {"bool": bool, "int": int, "float": float, "complex": complex}


class Callee(NamedTuple):
    """What a call is, in the terms of `Function`."""

    form: Form
    what: Any
    manner: Manner
    arguments: list[ast.expr] | dict[str, ast.expr]  # the latter for code in the language
    name: str | None = None  # of the function, if it was written bare


def _as_node(value: Any, call: ast.Call) -> ast.expr:
    return value if isinstance(value, ast.expr) else ast.copy_location(ast.Constant(value), call)


class Source:
    """Text whose names are operands, or else NumPy's. csrc/lang/lower.h is its reader."""

    file_name, first_line = "<elementwise>", 1
    parameters: tuple[str, ...] = ()
    is_built_in = is_expression = calls_helpers = False
    fixes_numbers = False  # every operand that is a number is compiled in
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

    @staticmethod
    def rebound_in(statement: ast.stmt) -> list[str]:
        """The names that may come to hold another array, which `+=` and its like never do."""
        nodes = list(ast.walk(statement))
        kept = {node.target for node in nodes if type(node) is ast.AugAssign}
        names = [node for node in nodes if type(node) is ast.Name and node not in kept]
        return list({node.id: None for node in names if type(node.ctx) is ast.Store})

    @staticmethod
    def endless(loop: ast.While) -> ast.While:
        """The same loop, with its condition as the first statement of its body."""
        is_always = isinstance(loop.test, ast.Constant) and loop.test.value in (True, 1)
        if is_always and any(type(node) in (ast.Break, ast.Return) for node in ast.walk(loop)):
            return loop
        test = ast.If(loop.test, [ast.Pass()], [ast.Break()])
        for node in test, *test.body, *test.orelse:
            ast.copy_location(node, loop.test)
        return ast.copy_location(ast.While(loop.test, [test, *loop.body], []), loop)

    def module(self, node: ast.expr) -> Any:
        """NumPy or math, if the node names one of them."""
        return _MODULES.get(node.id) if isinstance(node, ast.Name) else None

    def operand(self, node: ast.Name | ast.Attribute) -> tuple[str | None, Any]:
        """The name under which a value may be given, and the constant that it is otherwise."""
        if isinstance(node, ast.Name):
            return node.id, None if node.id in self.assigned else _CONSTANTS.get(node.id)
        if (module := self.module(node.value)) is None:
            instead = "write real(z), len(a), a.shape or a.dtype, or pass the value as an operand"
            if ast.unparse(node.value) in advice.CUDA_INDICES:
                instead = advice.INSTEAD_OF_INDEX
            raise self.error(
                SyntaxError, f"attributes are not part of the language: {instead}", node
            )
        if type(value := vars(module).get(node.attr)) is not float:
            raise self.unknown_name(node, ())
        return None, value

    def named_type(self, node: ast.expr) -> Any:
        """The type or the dtype that a name stands for, if it does."""
        if isinstance(node, ast.Attribute) and self.module(node.value) is np:
            return vars(np).get(node.attr)
        if isinstance(node, ast.Name) and node.id not in self.local_names:
            return _PYTHON_TYPES.get(node.id) or vars(np).get(node.id)
        return None

    def _dtype_node(self, node: Any, call: ast.Call) -> ast.expr | None:
        """A constant for a dtype that is spelled out. Any other is lowered as a value."""
        meaning = node
        if isinstance(node, ast.expr):
            meaning = node.value if isinstance(node, ast.Constant) else self.named_type(node)
        if not isinstance(meaning, type | str | np.dtype):
            return None if node is None or isinstance(node, ast.Constant) else node
        try:
            return _as_node(np.dtype(meaning), call)
        except TypeError as error:
            raise self.locate(error, call) from None

    def callee(self, call: ast.Call) -> Callee:
        node = call.func
        if isinstance(node, ast.Attribute) and (module := self.module(node.value)):
            return self._function(call, node.attr, functions.MODULES[module])
        if isinstance(node, ast.Name):
            return self._function(call, node.id, self.bare_functions)._replace(name=node.id)
        return self._method(call)

    def ufunc_name(self, node: ast.expr) -> str:
        is_numpys = isinstance(node, ast.Attribute) and self.module(node.value) is np
        return getattr(node, "attr" if is_numpys else "id", "")

    def _method(self, call: ast.Call) -> Callee:
        node = call.func
        if not isinstance(node, ast.Attribute):
            raise self.error(
                SyntaxError, "only NumPy's functions can be called, as sin(x) or np.sin(x)", node
            )
        if node.attr == "at" and (name := self.ufunc_name(node.value)) in functions.UPDATES:
            return self._function(call, name, {name: functions.UPDATES[name]})
        bound = ast.copy_location(ast.Call(node, [node.value, *call.args], call.keywords), call)
        if node.attr in functions.DRAWS:
            return self._draw(bound, node.attr)
        if node.attr in functions.METHODS:
            return self._function(bound, node.attr, functions.METHODS)
        raise self.error(
            SyntaxError,
            "only NumPy's functions can be called, as np.sin(x) or np.add.at(...), a generator's "
            f"draws, and these methods of local arrays: {', '.join(sorted(functions.METHODS))}",
            node,
        )

    def _bind(self, signature: inspect.Signature, call: ast.Call) -> dict[str, Any]:
        try:
            bound = signature.bind(*call.args, **{str(k.arg): k.value for k in call.keywords})
        except TypeError as error:
            raise self.error(TypeError, str(error), call) from None
        bound.apply_defaults()
        return dict(bound.arguments)

    def call_of(self, function: "FunctionSource", call: ast.Call) -> Callee:
        given = self._bind(function.signature, call)
        arguments = {name: _as_node(value, call) for name, value in given.items()}
        return Callee(Form.INLINE, function, Manner.NUMPY, arguments)

    def _draw(self, call: ast.Call, name: str) -> Callee:
        given = self._bind(inspect.signature(getattr(Generator, name)), call)
        if given.pop("size") is not None or given.pop("out", None) is not None:
            hint = "for several, fill a local array in a loop"
            raise self.error(SyntaxError, f"a draw is one number here: {hint}", call)
        if name == "integers" and given["high"] is None:
            given["low"], given["high"] = 0, given["low"]
        given["dtype"] = self._dtype_node(given["dtype"], call)
        arguments = {name: _as_node(value, call) for name, value in given.items()}
        return Callee(
            Form.INLINE_BY_DTYPE, functools.partial(_draw_code, name), Manner.NUMPY, arguments
        )

    def _function(self, call: ast.Call, name: str, namespace: Namespace) -> Callee:
        function = namespace.get(name)
        if function is None:
            raise self._unknown("function", name, advice.about_function(name, namespace), call.func)
        arguments = call.args
        if isinstance(function, Function) and function.arrange:
            given = self._bind(inspect.signature(function.arrange), call)
            given["dtype"] = self._dtype_node(given["dtype"], call)
            arguments = [
                _as_node(each, call) for each in function.arrange(**given) if each is not None
            ]
        elif call.keywords:
            raise self.error(SyntaxError, f"{name}() takes no keywords here", call)
        if isinstance(function, dict):
            function = function.get(len(arguments))
        if function is None:
            raise self.error(
                TypeError, f"{name}() cannot take {len(arguments)} argument(s) here", call
            )
        if function.form is not Form.INLINE:
            return Callee(function.form, function.what, function.manner, arguments)
        text = function.what[len(arguments)] if isinstance(function.what, dict) else function.what
        return Callee(
            Form.INLINE,
            _built_in(text),
            function.manner,
            dict(zip("abcd", arguments, strict=False)),
        )

    @staticmethod
    def product(left_ndim: int, right_ndim: int) -> "BuiltIn":
        return _built_in(built_in.PRODUCTS[left_ndim, right_ndim])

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

    def is_operand(self, node: ast.AST, name: str) -> bool:
        return isinstance(node, ast.Name) and node.id == name

    @functools.cached_property
    def _uploads(self) -> dict[str, tuple[Any, GPUArray]]:
        return {}

    def upload(self, name: str, host: np.ndarray[Any, Any]) -> GPUArray:
        """A global array on the device. A small one is copied again only once it has changed."""
        if not 0 < host.nbytes <= _MOST_KEPT_BYTES:
            return _read(host)
        contents = host.dtype, host.shape, host.strides, host.tobytes()
        kept = self._uploads.get(name)
        if not kept or kept[0] != contents:
            copy = host.copy("K")  # another thread may be writing, and the bounds must be true
            array = _read(copy)
            if copy.dtype.kind in "iu":
                know_bounds(array, int(copy.min()), int(copy.max()))
            kept = self._uploads[name] = (*contents[:3], copy.tobytes()), array
        return kept[1]

    def locate_operand(self, error: BaseException, name: str, given: Any) -> BaseException:
        """The same for an operand that could not be read."""
        if type(given).__module__.startswith("numpy.random"):
            error = TypeError(advice.NUMPYS_GENERATOR)
        nodes = (node for top in self.body for node in ast.walk(top) if isinstance(node, ast.expr))
        first = next((node for node in nodes if self.is_operand(node, name)), None)
        return self.locate(error, first) if first else error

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


class BuiltIn(Source):
    """A function that is written in the language itself. Its errors point at its call."""

    is_built_in = True
    bare_functions = functions.INTERNAL

    def __init__(self, text: str, parameters: tuple[str, ...] = ()) -> None:
        self.parameters = parameters
        super().__init__(text)


@functools.cache
def _built_in(text: str) -> BuiltIn:
    return BuiltIn(text, ("a", "b", "c", "d"))


@functools.cache
def _draw_code(name: str, dtype: np.dtype[Any]) -> BuiltIn:
    parameters = inspect.signature(getattr(Generator, name)).parameters
    return BuiltIn(distributions.in_kernel(name, dtype), (*parameters,))
