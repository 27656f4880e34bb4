"""A Python function as code to be lowered. Its names mean what they mean to Python."""

import ast
import builtins
import inspect
import math
import sys
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

import pygpured as pg
from pygpured._core import _look_up
from pygpured._language import advice, functions
from pygpured._language.definition import Definition, find_definition
from pygpured._language.generator import Generator
from pygpured._language.source import Callee, Source

UNBOUND = ...  # as `_look_up` gives it

_NAMESPACES = (
    (builtins, functions.BUILT_IN),
    (np, functions.NUMPY),
    (pg, functions.NUMPY),
    (math, functions.MATH),
)

# The attributes that an operand or a ufunc can have here.
_ATTRIBUTES = {"shape", "dtype", "size", "T", "at", *functions.METHODS, *functions.DRAWS}

# A name from outside the function, and then any attributes of it, as in `module.helper`.
Path = tuple[str, ...]


def bare_copy(function: FunctionType) -> FunctionType:
    """The same code, names and defaults, with none of the attributes that a decorator adds."""
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


class FunctionSource(Source):
    operand_types = (
        int,
        float,
        complex,
        np.generic,
        np.ndarray,
        pg.GPUArray,
        list,
        tuple,
        Generator,
    )

    def __init__(self, function: FunctionType, definition: Definition | None = None) -> None:
        self.function, self.code = function, function.__code__
        # What makes it this function, as `_outer_operands` checks it. A reload changes these.
        self.assumptions = tuple(
            (function, name, getattr(function, name))
            for name in ("__code__", "__defaults__", "__kwdefaults__")
        )
        self.signature = inspect.signature(bare_copy(function))
        self.parameters = tuple(self.signature.parameters)
        self.file_name = self.code.co_filename
        self.definition = definition or find_definition(function)
        text, self.first_line = self.definition
        self._check_length(text)
        if text[0].isspace():
            text, self.first_line = f"if True:\n{text}", self.first_line - 1
        self._take_body(self._find_body(self._parse(text)[0]))
        # Each outer path, with the name of the operand that it is while it holds one.
        self.outer_names = {path: f"{id(self)}.{'.'.join(path)}" for path in self._find_paths()}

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

    def _path(self, node: ast.AST) -> Path | None:
        attributes: Path = ()
        while isinstance(node, ast.Attribute):
            attributes = node.attr, *attributes
            node = node.value
        is_outer = isinstance(node, ast.Name) and node.id not in self.local_names
        return (sys.intern(ast.unparse(node)), *attributes) if is_outer else None

    def _find_paths(self) -> list[Path]:
        """Each whole path in the body, and the `t` of `t.shape` or the `rng` of `rng.random`."""
        nodes = [node for top in self.body for node in ast.walk(top)]
        stems = {
            node.value
            for node in nodes
            if type(node) is ast.Attribute and node.attr not in _ATTRIBUTES
        }
        paths = (self._path(node) for node in nodes if node not in stems)
        return [path for path in paths if path]

    @property
    def calls_helpers(self) -> bool:  # type: ignore[override]
        return any(isinstance(self.look_up(path), pg.vectorize) for path in self.outer_names)

    def look_up(self, path: Path) -> Any:
        return _look_up(self.function, path)

    def _meaning(self, node: ast.expr) -> Any:
        return self.look_up(path) if (path := self._path(node)) else UNBOUND

    def module(self, node: ast.expr) -> Any:
        module = self._meaning(node)
        return np if module is pg else module if module is np or module is math else None

    def named_type(self, node: ast.expr) -> Any:
        return self._meaning(node)

    def ufunc_name(self, node: ast.expr) -> str:
        ufunc = self._meaning(node)
        return ufunc.__name__ if isinstance(ufunc, np.ufunc | pg.ufunc) else ""

    def is_operand(self, node: ast.AST, name: str) -> bool:
        return self.outer_names.get(self._path(node) or ()) == name or super().is_operand(
            node, name
        )

    def is_range(self, node: ast.expr) -> bool:
        return self._meaning(node) is range

    def operand(self, node: ast.Name | ast.Attribute) -> tuple[str | None, Any]:
        path, value = self._path(node), self._meaning(node)
        if path in self.outer_names and isinstance(value, self.operand_types):
            return self.outer_names[path], None
        if type(value).__module__.startswith("numpy.random"):
            raise self.error(TypeError, advice.NUMPYS_GENERATOR, node)
        if value is not UNBOUND:
            what = f"'{ast.unparse(node)}' is a {type(value).__name__}"
            raise self.error(TypeError, f"{what}, not a number or an array", node)
        if isinstance(node, ast.Attribute):
            return super().operand(node)
        if path:
            raise self.unknown_name(node, ())
        return node.id, None

    def callee(self, call: ast.Call) -> Callee:
        function = self._meaning(call.func)
        if isinstance(function, pg.vectorize):
            return self.call_of(function.source, call)
        name = getattr(function, "__name__", "")
        for module, namespace in (
            *_NAMESPACES,
            (sys.modules.get("scipy.special"), functions.SCIPY),
        ):
            if module and vars(module).get(name) is function:
                return self._function(call, name, namespace)
        owner = self._meaning(call.func.value) if isinstance(call.func, ast.Attribute) else np
        if function is UNBOUND and not isinstance(owner, ModuleType):
            return self._method(call)
        if function is UNBOUND:
            name = getattr(call.func, "attr", None) or ast.unparse(call.func)
            hint = f"Write np.{name}, after importing numpy as np"
            if name not in functions.NUMPY:
                hint = advice.about_function(name, functions.BARE)
            raise self._unknown("function", ast.unparse(call.func), hint, call.func)
        hint = "call NumPy's or math's functions, or decorate this one with @pg.vectorize"
        raise self.error(SyntaxError, f"this cannot run on the device: {hint}", call.func)
