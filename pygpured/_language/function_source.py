"""A Python function as code to be lowered. Its names mean what they mean to Python."""

import ast
import builtins
import contextlib
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import pygpured as pg
from pygpured._language.source import Source

UNBOUND = object()
_OPERAND_TYPES = int, float, complex, np.generic, np.ndarray, pg.GPUArray, list, tuple


class FunctionSource(Source):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.signature = function, inspect.signature(function)
        self.file_name = function.__code__.co_filename
        try:
            lines, self.first_line = inspect.getsourcelines(function)
        except OSError:
            advice = "Define it in a file or a notebook cell, or give its text to elementwise()"
            raise TypeError(f"the source of {function.__name__} cannot be read. {advice}") from None
        self._check_length("".join(lines))
        if lines[0][0].isspace():
            lines, self.first_line = ["if True:\n", *lines], self.first_line - 1
        self.body = self._find_body(self._parse("".join(lines))[0])
        self.expression = None
        self._find_assigned()
        local = {*self.assigned, *self.signature.parameters}
        self.outer_names = list({node.id: None for node in self.names if node.id not in local})

    def _find_body(self, definition: ast.stmt) -> list[ast.stmt]:
        definition = definition.body[0] if isinstance(definition, ast.If) else definition
        if (
            not isinstance(definition, ast.FunctionDef)
            or definition.args.vararg
            or definition.args.kwarg
        ):
            raise self.error(
                SyntaxError, "write a plain `def`, with a name for each parameter", definition
            )
        has_docstring = ast.get_docstring(definition) is not None
        return definition.body[has_docstring:] or [ast.copy_location(ast.Pass(), definition)]

    @staticmethod
    def is_operand(value: Any) -> bool:
        return isinstance(value, _OPERAND_TYPES)

    def outer_value(self, name: str) -> Any:
        code = self.function.__code__
        if name in code.co_freevars and self.function.__closure__:
            with contextlib.suppress(ValueError):
                return self.function.__closure__[code.co_freevars.index(name)].cell_contents
            return UNBOUND
        return self.function.__globals__.get(name, vars(builtins).get(name, UNBOUND))

    def key(self, name: str) -> str:
        return f"{id(self)}.{name}"

    def _meaning(self, node: ast.expr) -> Any:
        """What a name outside the function, or a module's attribute, is now."""
        if isinstance(node, ast.Attribute) and inspect.ismodule(
            module := self._meaning(node.value)
        ):
            return vars(module).get(node.attr, UNBOUND)
        is_outer = isinstance(node, ast.Name) and node.id in self.outer_names
        return self.outer_value(ast.unparse(node)) if is_outer else UNBOUND

    def module(self, node: ast.expr) -> Any:
        module = self._meaning(node)
        return np if module is pg else module if module is np or module is math else None

    def operand(self, node: ast.Name | ast.Attribute) -> tuple[str, Any]:
        if not isinstance(node, ast.Name):
            return super().operand(node)
        if node.id not in self.outer_names:
            return node.id, None
        if (value := self.outer_value(node.id)) is UNBOUND:
            raise self._unknown("name", node.id, [*self.signature.parameters, *self.assigned], node)
        if not self.is_operand(value):
            raise self.error(
                TypeError,
                f"'{node.id}' is a {type(value).__name__}, not a number or an array",
                node,
            )
        return self.key(node.id), None

    def callee(self, call: ast.Call) -> tuple[Any, Any, str | None]:
        function = self._meaning(call.func)
        if isinstance(function, pg.vectorize):
            return function.source, self._bind(call, function.source.signature), None
        name = getattr(function, "__name__", "")
        for module in np, pg, math, builtins:
            if vars(module).get(name) is function:
                is_pythons = module is math or (
                    module is builtins and not isinstance(function, type)
                )
                return *self._function(call, name, is_pythons), None
        if function is UNBOUND:
            raise self._unknown(
                "function", ast.unparse(call.func), self.function.__globals__, call.func
            )
        advice = "call NumPy's or math's functions, or decorate this one with @pg.vectorize"
        raise self.error(SyntaxError, f"this cannot run on the device: {advice}", call.func)

    def _bind(self, call: ast.Call, signature: inspect.Signature) -> dict[str, ast.expr]:
        try:
            bound = signature.bind(*call.args, **{str(k.arg): k.value for k in call.keywords})
        except TypeError as error:
            raise self.error(TypeError, str(error), call) from None
        bound.apply_defaults()
        return {
            name: node
            if isinstance(node, ast.expr)
            else ast.copy_location(ast.Constant(node), call)
            for name, node in bound.arguments.items()
        }
