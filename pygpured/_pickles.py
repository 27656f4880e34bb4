"""The names by which pickles refer to functions.

A pickle names a function by its module. Public functions claim `pygpured` itself, so that they can
move. Release 0.1.0 wrote the private module of each, so those names lead to the functions too.
"""

import sys
import types
from typing import Any

import pygpured as pg
from pygpured._interop.dispatch import Flags

_MODULES_OF_0_1 = """
    _binning _creation _dispatch _indexing _pointwise _products _pycuda _reductions _scans
    _segmented _shapes _statistics _vectorize
"""


def _find(name: str) -> Any:
    """A function of 0.1.0. One that was only a method had its name, or that after an underscore."""
    if name == "Flags":
        return Flags
    if name in ("_clip", "_conjugate", "flatten"):
        return getattr(pg.GPUArray, name.lstrip("_"))
    if name in ("reduce", "accumulate", "at", "_outer"):
        return getattr(pg.ufunc, name.lstrip("_"))
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(pg, name)


def install() -> None:
    for name, value in vars(pg).items():
        is_function = isinstance(value, types.FunctionType | types.BuiltinFunctionType)
        if name[0] != "_" and is_function and value.__module__.startswith("pygpured."):
            value.__module__ = pg.__name__
    for name in _MODULES_OF_0_1.split():
        module = types.ModuleType(f"pygpured.{name}")
        vars(module)["__getattr__"] = _find
        sys.modules[module.__name__] = module
