"""Norms of vectors and matrices. Powers are added in float64, so float32 does not overflow."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from pygpured._core import GPUArray, _read, _step, sqrt, square
from pygpured._functions.arguments import Axes, Data, as_result

_FLOAT64 = np.dtype(float)


def _inexact(x: Data) -> tuple[GPUArray, np.dtype[Any]]:
    """The array as floats or complex numbers, and the dtype of its norms."""
    x = _read(x)
    if x.dtype.kind == "f":
        return x, x.dtype
    return (x, np.finfo(x.dtype).dtype) if x.dtype.kind == "c" else (x.astype(float), _FLOAT64)


def _squared_sizes(x: GPUArray) -> GPUArray:
    if x.dtype.kind != "c":
        return square(x, dtype=_FLOAT64)
    x = _read(x, complex)
    return square(_step("real", _FLOAT64, x)) + square(_step("imag", _FLOAT64, x))


def _greatest(sizes: GPUArray, axis: Axes, keepdims: bool) -> GPUArray:
    return sizes.max(axis, keepdims=keepdims, initial=None if sizes.size else 0)


def vector_norm(x: Data, /, *, axis: Axes = None, keepdims: bool = False, ord: Any = 2) -> GPUArray:
    """`sum(abs(x) ** ord) ** (1 / ord)` over some axes or all, or its limit for 0 and infinities.

    >>> pg.linalg.vector_norm([3, -4], ord=1)
    GPUArray(7.)
    """
    x, dtype = _inexact(x)
    if isinstance(ord, str):
        raise ValueError(f"{ord!r} is not the order of a norm of vectors")
    if ord == 2:
        result = sqrt(_squared_sizes(x).sum(axis, None, None, keepdims))
    elif ord == 1:
        result = abs(x).sum(axis, None, None, keepdims)
    elif ord == 0:
        result = (x != 0).sum(axis, None, None, keepdims)
    elif ord == math.inf:
        result = _greatest(abs(x), axis, keepdims)
    elif ord == -math.inf:
        result = abs(x).min(axis, None, keepdims)
    else:
        result = (_read(abs(x), _FLOAT64) ** ord).sum(axis, None, None, keepdims) ** (1 / ord)
    return _read(result, dtype)


def _norm_of_matrices(x: GPUArray, ord: Any, axes: tuple[int, ...], keepdims: bool) -> GPUArray:
    down, across = axes = normalize_axis_tuple(axes, x.ndim)
    if ord in (None, "fro", "f"):
        return vector_norm(x, axis=axes, keepdims=keepdims)
    if ord in (2, -2, "nuc"):
        raise TypeError(
            f"a matrix norm of order {ord!r} needs singular values, which pygpured does not find. "
            "Use CuPy or PyTorch, which can share the array's memory"
        )
    if ord not in (1, -1, math.inf, -math.inf):
        raise ValueError(f"{ord!r} is not the order of a norm of matrices")
    sums = vector_norm(x, axis=down if abs(ord) == 1 else across, keepdims=True, ord=1)
    return as_result(_greatest(sums, axes, keepdims) if ord > 0 else sums.min(axes, None, keepdims))


def matrix_norm(x: Data, /, *, keepdims: bool = False, ord: Any = "fro") -> GPUArray:
    """The norm of each matrix in the last two axes. `ord` is "fro", 1, -1, inf or -inf.

    >>> pg.linalg.matrix_norm([[1, -2], [3, 4]], ord=1)
    GPUArray(6.)
    """
    return _norm_of_matrices(_read(x), ord, (-2, -1), keepdims)


def norm(x: Data, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> GPUArray:
    """`vector_norm` along one axis, or `matrix_norm` along two. By default, the length of all of x.

    >>> pg.linalg.norm([3, 4])
    GPUArray(5.)
    """
    x = _read(x)
    if axis is None and ord is None:
        return vector_norm(x, keepdims=keepdims)
    axes = tuple(range(x.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if len(axes) == 1:
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"a norm is along one axis or two, not {len(axes)}")
    return _norm_of_matrices(x, ord, axes, keepdims)
