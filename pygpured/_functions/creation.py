"""New arrays. Those that are not empty are deferred, and take no memory until they must."""

import contextlib
import math
import operator
from typing import Any

import numpy as np

from pygpured._core import (
    GPUArray,
    _check_device,
    _like,
    _numbered,
    _read,
    asarray,
    floor,
    full,
    where,
)
from pygpured._functions.arguments import (
    Data,
    Device,
    DType,
    Order,
    Shape,
    on_host,
    operand,
    promoted,
)
from pygpured._functions.shapes import at_least, moveaxis

__all__ = [
    "arange", "array", "asanyarray", "ascontiguousarray", "empty_like", "full_like", "linspace",
    "ones", "ones_like", "zeros", "zeros_like",
]  # fmt: skip


def array(
    object: Data,
    dtype: DType = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> GPUArray:
    """A copy on the device, with at least `ndmin` axes.

    >>> pg.array([1, 2], ndmin=2)
    GPUArray([[1, 2]])
    """
    return at_least(ndmin, asarray(object, dtype, copy, order=order))


def asanyarray(
    a: Data,
    dtype: DType = None,
    order: Order = None,
    *,
    device: Device = None,
    copy: bool | None = None,
    like: GPUArray | None = None,
) -> GPUArray:
    """The same as `asarray`, since a GPUArray has no subclasses.

    >>> np.asanyarray([1, 2], like=pg.empty(0))
    GPUArray([1, 2])
    """
    return asarray(a, dtype, copy, order=order, device=device)


def ascontiguousarray(a: Data, dtype: DType = None) -> GPUArray:
    """The array in C order, with at least one axis. It is copied only if it must be.

    >>> pg.ascontiguousarray(pg.zeros((2, 3)).T).strides
    (16, 8)
    """
    return at_least(1, asarray(a, dtype, order="C"))


def zeros(
    shape: Shape, dtype: DType = None, order: Order = "C", *, device: Device = None
) -> GPUArray:
    """A new array of zeros.

    >>> pg.zeros(2)
    GPUArray([0., 0.])
    """
    return full(shape, 0.0, dtype, order, device=device)


def ones(
    shape: Shape, dtype: DType = None, order: Order = "C", *, device: Device = None
) -> GPUArray:
    """A new array of ones.

    >>> pg.ones(2, int)
    GPUArray([1, 1])
    """
    return full(shape, 1.0, dtype, order, device=device)


def full_like(
    a: Data,
    fill_value: Data,
    dtype: DType = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device = None,
) -> GPUArray:
    """An array of one value, with the shape, dtype and order of another.

    >>> pg.full_like([1, 2], 7)
    GPUArray([7, 7])
    """
    _check_device(device)
    return _like(_read(a), dtype, order, shape, fill_value)


def zeros_like(
    a: Data,
    dtype: DType = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device = None,
) -> GPUArray:
    """Zeros, with the shape, dtype and order of another array.

    >>> pg.zeros_like([1, 2])
    GPUArray([0, 0])
    """
    return full_like(a, 0, dtype, order, subok, shape, device=device)


def ones_like(
    a: Data,
    dtype: DType = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device = None,
) -> GPUArray:
    """Ones, with the shape, dtype and order of another array.

    >>> pg.ones_like([5, 6])
    GPUArray([1, 1])
    """
    return full_like(a, 1, dtype, order, subok, shape, device=device)


def empty_like(
    prototype: Data,
    dtype: DType = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Device = None,
) -> GPUArray:
    """Unspecified contents, with the shape, dtype and order of another array.

    >>> pg.empty_like([1, 2]).shape
    (2,)
    """
    _check_device(device)
    return _like(_read(prototype), dtype, order, shape)


def _count_steps(start: Any, stop: Any, step: Any) -> tuple[Any, Any]:
    """How many steps lie between the ends, and the second value.

    As in NumPy, both are found in the scalars' own dtypes, but not where those overflow.
    """
    if not {type(start), type(stop), type(step)} <= {int, float}:
        with contextlib.suppress(FloatingPointError, OverflowError), np.errstate(all="raise"):
            return (stop - start) / step, start + step
        start, stop, step = (np.asarray(n).item() for n in (start, stop, step))
    return (stop - start) / step, start + step


def arange(
    start: Any = 0, stop: Any = None, step: Any = 1, dtype: DType = None, *, device: Device = None
) -> GPUArray:
    """Evenly spaced values from `start` up to, and without, `stop`.

    >>> pg.arange(1, 7, 2)
    GPUArray([1, 3, 5])
    """
    _check_device(device)
    if stop is dtype is None and type(start) is type(step) is int and step == 1:
        return _numbered(max(start, 0))  # a kernel's index, which is made for each call
    start, stop = (0, start) if stop is None else (start, stop)
    start, stop, step = map(on_host, (start, stop, 1 if step is None else step))
    if dtype is None:
        dtype = np.result_type(int, np.asarray(start), np.asarray(stop), np.asarray(step))
    steps, second = _count_steps(start, stop, step)
    if not math.isfinite(steps):
        raise ValueError(f"arange cannot count from {start} to {stop} in steps of {step}")
    underflows = steps == 0 and (stop > start if step > 0 else stop < start)
    count = _numbered(1 if underflows else max(math.ceil(steps), 0))
    if count.size == 0 or (start == 0 and step == 1):
        return count.astype(dtype, copy=False)
    if count.size == 1:
        return _read(np.array([start], dtype))
    # As in NumPy, the step is the difference of the first two values in their dtype.
    pair = np.array([start, second], dtype)
    pair = pair.astype("f4") if pair.dtype == np.float16 else pair
    if pair.dtype == np.float32 and not _fits_float32(count.size, float(stop) - float(start)):
        pair = pair.astype(float)
    return _read(count.astype(pair.dtype) * np.diff(pair)[0] + pair[0], dtype)


def _fits_float32(count: int, span: float) -> bool:
    """Whether it holds each element's number exactly, and each one's distance from the first."""
    return count <= 2**24 and abs(span) < 2.0**127


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DType = None,
    axis: int = 0,
    *,
    device: Device = None,
) -> Any:
    """`num` evenly spaced values from `start` to `stop`.

    >>> pg.linspace(0, 1, 3)
    GPUArray([0. , 0.5, 1. ])
    """
    _check_device(device)
    num = operator.index(num)
    if num < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    start, stop = operand(start), operand(stop)
    common = promoted(start, stop, 1.0)
    ends = [
        _read(end, common) if isinstance(end, GPUArray) else common.type(end)
        for end in (start, stop)
    ]
    working = _working_dtype(common, num, *ends)
    if working != common:
        ends = [end.astype(working) for end in ends]
    values, step = _spaced(ends[0], ends[1], num, bool(endpoint))
    if dtype is not None and np.issubdtype(dtype, np.integer):
        values = floor(values)
    values = _read(values, common if dtype is None else dtype)
    values = moveaxis(values, 0, axis) if axis else values
    if not retstep:
        return values
    return values, step.astype(common) if hasattr(step, "astype") else step


def _working_dtype(common: np.dtype[Any], num: int, start: Any, stop: Any) -> np.dtype[Any]:
    """NumPy's float32 is kept where it is known to be wide enough."""
    if common.char == "d":
        return common
    keeps_float32 = (
        common == np.float32
        and isinstance(start, np.floating)
        and isinstance(stop, np.floating)
        and _fits_float32(num, float(stop) - float(start))
    )
    return common if keeps_float32 else np.promote_types(common, float)


def _spaced(start: Any, stop: Any, num: int, endpoint: bool) -> tuple[GPUArray, Any]:
    """The values along a new first axis, and the step. The ends have one dtype."""
    if isinstance(start, float) and isinstance(stop, float):
        half_span = float(stop) / 2 - float(start) / 2
        if math.isfinite(half_span) and math.isinf(2 * half_span):
            values, step = _spaced(start / np.float64(2), stop / np.float64(2), num, endpoint)
            return values * 2, np.float64(2 * float(step))
    span, gaps = stop - start, num - endpoint
    count = _numbered((num, *[1] * span.ndim))
    step = span / gaps if gaps > 0 else math.nan
    values = count.astype(span.dtype)
    underflows = gaps > 0 and isinstance(step, np.generic) and step == 0
    values = (values / gaps * span if underflows else values * (step if gaps > 0 else span)) + start
    return where(count == gaps, stop, values) if endpoint and num > 1 else values, step
