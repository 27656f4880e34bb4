"""Leaves NumPy's functions to operands of other libraries, as NEP 13 and NEP 18 say."""

from collections.abc import Collection
from typing import Any

import numpy as np

from pygpured._core import GPUArray, _read


def any_has_turn(types: Collection[type]) -> bool:
    """Whether one of the types that NumPy passes to `__array_function__` is not data to us."""
    for kind in types:
        if issubclass(kind, np.ndarray):
            if kind.__array_function__ is not np.ndarray.__array_function__:
                return True
        elif not hasattr(kind, "__dlpack__") and not hasattr(kind, "__cuda_array_interface__"):
            return True
    return False


def yield_ufunc(function: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """`__array_ufunc__`, where another operand has its own.

    pandas declines every array type but NumPy's, so it gets its turn with copies on the host.
    Where the call writes to a GPUArray, or pandas has only the mask, it is data like any other.
    """
    mask, outs = options.get("where"), options.get("out", ())
    if not any(map(_is_pandas, (*inputs, mask))):
        return NotImplemented
    writes = any(isinstance(a, GPUArray) for a in (inputs[:1] if method == "at" else outs))
    convert = _on_device if writes or not any(map(_is_pandas, inputs)) else _on_host
    if mask is not None:
        options["where"] = convert(mask)
    return getattr(function, method)(*map(convert, inputs), **options)


def _is_pandas(operand: Any) -> bool:
    return hasattr(type(operand), "__pandas_priority__")


def _on_device(operand: Any) -> Any:
    return _read(operand) if _is_pandas(operand) else operand


def _on_host(operand: Any) -> Any:
    return operand.get()[()] if isinstance(operand, GPUArray) else operand
