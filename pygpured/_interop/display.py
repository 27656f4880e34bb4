"""Text for arrays, as NumPy prints it. Only the elements that are shown leave the device."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pygpured._core import GPUArray, ufunc
from pygpured._functions.ufunc_options import SCIPY_NAMES

_PREFIX = "GPUArray("
_IMPLIED_DTYPES = (np.bool_, np.int64, np.float64, np.complex128)


def _edges(array: GPUArray, count: int, axis: int = 0) -> NDArray[Any]:
    """Cut each long axis down to `count` items at either end, and one between for the dots."""
    if axis == array.ndim:
        return array.get()
    if array.shape[axis] <= 2 * count + 1:
        return _edges(array, count, axis + 1)
    before = (slice(None),) * axis
    ends = slice(count + 1), slice(array.shape[axis] - count, None)
    return np.concatenate([_edges(array[(*before, end)], count, axis + 1) for end in ends], axis)


def _is_summarized(array: GPUArray) -> bool:
    return array.size > np.get_printoptions()["threshold"]


def _format(array: GPUArray, separator: str, prefix: str = "") -> str:
    if _is_summarized(array):
        shown, threshold = _edges(array, np.get_printoptions()["edgeitems"]), 0
    else:
        shown, threshold = array.get(), sys.maxsize
    return np.array2string(shown, separator=separator, prefix=prefix, threshold=threshold)


def show(array: GPUArray) -> str:
    return _format(array, " ") if array.ndim else str(array.get())


def represent(array: GPUArray) -> str:
    parts = [_format(array, ", ", _PREFIX)]
    if _is_summarized(array) or (array.size == 0 and array.ndim > 1):
        parts.append(f"shape={array.shape}")
    if array.size == 0 or array.dtype not in _IMPLIED_DTYPES:
        parts.append(f"dtype={array.dtype}")
    return f"{_PREFIX}{', '.join(parts)})"


def describe_ufunc(function: ufunc) -> str:
    name, count = function.__name__, function.nin
    operands = ("x", "x1, x2", "condition, x, y")[count - 1]
    model = next(
        (f"scipy.special.{k}" for k in SCIPY_NAMES if SCIPY_NAMES[k] == name), f"numpy.{name}"
    )
    return (
        f"{name}({operands}, /, out=None, *, where=True, dtype=None)\n\n"
        f"{model} on the device, element by element.\n\n"
        f">>> pg.{name}({', '.join(['pg.arange(1, 4)'] * count)}).shape\n(3,)"
    )
