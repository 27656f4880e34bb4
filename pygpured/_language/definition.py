"""Finds the text of a function, and makes sure that it is the text which the function runs.

Python keeps only bytecode, and the file may have been edited since. So the text is compiled again,
never run, and must give the same bytecode.
"""

import ast
import contextlib
import functools
import inspect
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple


class Definition(NamedTuple):
    text: str
    first_line: int


def find_definition(function: FunctionType) -> Definition:
    code = function.__code__
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.suppress(OSError, SyntaxError, ValueError),
    ):
        lines, _ = inspect.findsource(code)
        for node in _compiled_to("".join(lines), code):
            return Definition("".join(lines[node.lineno - 1 : node.end_lineno]), node.lineno)
    raise TypeError(
        f"the source of {code.co_name} cannot be read, or is no longer the text that it was made "
        "from. If its file was edited, reload the module. Otherwise define it in a file or a "
        "notebook cell, or give its text to elementwise()"
    )


def _compiled_to(text: str, wanted: CodeType) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    """The definitions in a file or a cell that give this code, nearest to its line first."""
    tree = _parse(text)
    # A name that the same unit imports is called by other bytecode. A module is one unit, but a
    # notebook compiles each statement by itself.
    for unit in None, *sorted(tree.body, key=lambda top: abs(top.lineno - wanted.co_firstlineno)):
        lines = [
            code.co_firstlineno
            for code in _compile(text, unit)
            if code.co_name == wanted.co_name and _behaviour(code) == _behaviour(wanted)
        ]
        for line in sorted(lines, key=lambda line: abs(line - wanted.co_firstlineno)):
            for node in ast.walk(unit or tree):
                if (
                    isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
                    and [*node.decorator_list, node][0].lineno == line
                ):
                    yield node


@functools.lru_cache(maxsize=2)
def _parse(text: str) -> ast.Module:
    return ast.parse(text)


@functools.lru_cache(maxsize=2)
def _compile(text: str, statement: ast.stmt | None) -> list[CodeType]:
    """All the code objects of the text, or of one of its statements."""
    tree = ast.Module([statement], []) if statement else _parse(text)
    codes = [compile(tree, "<text>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)]
    for code in codes:
        codes.extend(each for each in code.co_consts if isinstance(each, CodeType))
    return codes


def _behaviour(code: CodeType) -> tuple[Any, ...]:
    """What decides a function's results. A repr tells 1 from 1.0, and 0.0 from -0.0."""
    constants = [
        _behaviour(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts
    ]
    return code.co_code, constants, code.co_names, code.co_varnames, code.co_freevars
