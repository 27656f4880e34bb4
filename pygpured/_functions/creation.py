"""New arrays. Those that are not empty are deferred, and take no memory until they must."""

import math
import operator
from typing import Any

import numpy as np

from pygpured._core import GPUArray, _like, _numbered, asarray, floor, full, where
from pygpured._functions.arguments import Data, DType, Order, Shape, on_host, operand, promoted
from pygpured._functions.shapes import at_least, moveaxis

__all__ = [
    "arange", "array", "empty_like", "full_like", "linspace", "ones", "ones_like", "zeros",
    "zeros_like",
]  # fmt: skip


def array(
    object: Data,
    dtype: DType = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    ndmin: int = 0,
) -> GPUArray:
    """A copy on the device, with at least `ndmin` axes.

    >>> pg.array([1, 2], ndmin=2)
    GPUArray([[1, 2]])
    """
    result = asarray(object, dtype, copy)
    return at_least(ndmin, result.astype(result.dtype, order, copy=False))


def zeros(shape: Shape, dtype: DType = None, order: Order = "C") -> GPUArray:
    """A new array of zeros.

    >>> pg.zeros(2)
    GPUArray([0., 0.])
    """
    return full(shape, 0.0, dtype, order)


def ones(shape: Shape, dtype: DType = None, order: Order = "C") -> GPUArray:
    """A new array of ones.

    >>> pg.ones(2, int)
    GPUArray([1, 1])
    """
    return full(shape, 1.0, dtype, order)


def full_like(
    a: Data,
    fill_value: Data,
    dtype: DType = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
) -> GPUArray:
    """An array of one value, with the shape, dtype and order of another.

    >>> pg.full_like([1, 2], 7)
    GPUArray([7, 7])
    """
    return _like(asarray(a), dtype, order, shape, fill_value)


def zeros_like(
    a: Data, dtype: DType = None, order: Order = "K", subok: bool = True, shape: Shape | None = None
) -> GPUArray:
    """Zeros, with the shape, dtype and order of another array.

    >>> pg.zeros_like([1, 2])
    GPUArray([0, 0])
    """
    return full_like(a, 0, dtype, order, subok, shape)


def ones_like(
    a: Data, dtype: DType = None, order: Order = "K", subok: bool = True, shape: Shape | None = None
) -> GPUArray:
    """Ones, with the shape, dtype and order of another array.

    >>> pg.ones_like([5, 6])
    GPUArray([1, 1])
    """
    return full_like(a, 1, dtype, order, subok, shape)


def empty_like(
    prototype: Data,
    dtype: DType = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
) -> GPUArray:
    """Unspecified contents, with the shape, dtype and order of another array.

    >>> pg.empty_like([1, 2]).shape
    (2,)
    """
    return _like(asarray(prototype), dtype, order, shape)


def arange(start: Any = 0, stop: Any = None, step: Any = 1, dtype: DType = None) -> GPUArray:
    """Evenly spaced values from `start` up to, and without, `stop`.

    >>> pg.arange(1, 7, 2)
    GPUArray([1, 3, 5])
    """
    start, stop = (0, start) if stop is None else (start, stop)
    start, stop, step = map(on_host, (start, stop, 1 if step is None else step))
    if dtype is None:
        dtype = np.result_type(int, *(np.asarray(n).dtype for n in (start, stop, step)))
    start, stop, step = (int(n) if isinstance(n, np.integer) else n for n in (start, stop, step))
    steps = (np.asarray(stop).item() - np.asarray(start).item()) / np.asarray(step).item()
    if not math.isfinite(steps):
        raise ValueError(f"arange cannot count from {start} to {stop} in steps of {step}")
    reaches = stop > start if step > 0 else stop < start  # even if `steps` underflows
    count = _numbered(max(math.ceil(steps), int(reaches)))
    if count.size == 0 or (start == 0 and step == 1):
        return count.astype(dtype, copy=False)
    if count.size == 1:
        return asarray(np.array([start], dtype))
    # As in NumPy, the step is the difference of the first two values in their dtype.
    pair = np.array([start, start + step], dtype)
    pair = pair.astype("f4") if pair.dtype == np.float16 else pair
    return asarray(count.astype(pair.dtype) * np.diff(pair)[0] + pair[0], dtype)


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DType = None,
    axis: int = 0,
) -> Any:
    """`num` evenly spaced values from `start` to `stop`.

    >>> pg.linspace(0, 1, 3)
    GPUArray([0. , 0.5, 1. ])
    """
    if operator.index(num) < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    start, stop = operand(start), operand(stop)
    working = promoted(start, stop, 1.0)
    start, stop = (
        working.type(end) if np.isscalar(end) else asarray(end, working) for end in (start, stop)
    )
    span, gaps = stop - start, num - endpoint
    count = _numbered((num, *[1] * span.ndim))
    step = span / gaps if gaps > 0 else math.nan
    values = count.astype(working)
    underflows = gaps > 0 and np.isscalar(step) and step == 0
    values = (values / gaps * span if underflows else values * (step if gaps > 0 else span)) + start
    if endpoint and num > 1:
        values = where(count == gaps, stop, values)
    if dtype is not None:
        values = (floor(values) if np.issubdtype(dtype, np.integer) else values).astype(dtype)
    values = moveaxis(values, 0, axis) if axis else values
    return (values, step) if retstep else values
