"""The types of arguments, and the handling of `out=`, that the composed functions share."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, DTypeLike

from pygpured._core import GPUArray, _is_scalar, _read, full
from pygpured._functions.containers import check_meaning

Data: TypeAlias = ArrayLike
DType: TypeAlias = DTypeLike | None
Axes: TypeAlias = int | tuple[int, ...] | None
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Order: TypeAlias = Literal["C", "F", "A", "K"] | None
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Device: TypeAlias = str | None
Out: TypeAlias = GPUArray | None

_NUMBERS = int, float, complex, np.generic


def into(out: Out, result: GPUArray, casting: Casting = "unsafe") -> GPUArray:
    """Return the result, as a scalar if it is 0-d, or else `out` with its values."""
    if out is None:
        return result if result.ndim else as_result(result)
    check_out(out, result.shape)
    out[...] = result.astype(out.dtype, casting=casting, copy=False)
    return out


def check_out(out: GPUArray, shape: tuple[int, ...]) -> None:
    if not isinstance(out, GPUArray):
        raise TypeError(f"the output must be a GPUArray, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"the result has shape {shape}, but the output has shape {out.shape}")
    if _is_scalar(out):
        raise TypeError("the output is a scalar, which cannot be written to")
    if not out.flags.writeable:
        raise ValueError("the output array is read-only")


def operand(value: Any) -> Any:
    """An array on the device, or a scalar as it is, so that it promotes as a scalar does."""
    return value if isinstance(value, _NUMBERS) else _read(value)


def read_terms(a: Data, dtype: DType) -> GPUArray:
    """For a fold in this dtype. A container's missing values are read as NaN, which no integer is.

    So where the fold is of integers, the container is read again as those, which refuses them.
    """
    terms = _read(a)
    if dtype is None or terms is a or terms.dtype.kind != "f" or np.dtype(dtype).kind not in "iu":
        return terms
    return _read(a, dtype)


def dtype_if_ours(value: Any) -> Any:
    """For NumPy's questions about dtypes, which would hand a GPUArray back to us."""
    return value.dtype if isinstance(value, GPUArray) else value


def promoted(*operands: Any) -> np.dtype[Any]:
    """The common dtype of arrays and scalars, of which Python's are weak."""
    return np.result_type(*map(dtype_if_ours, operands))


def on_host(number: Any) -> Any:
    """A number that the host needs, such as the end of a range, as Python's or NumPy's scalar."""
    if isinstance(number, _NUMBERS):
        return number
    if isinstance(number, GPUArray):
        return number.get()[()]
    check_meaning(number)
    return number[()] if isinstance(number, np.ndarray) else number


def as_result(array: GPUArray) -> GPUArray:
    """A 0-d array as the scalar that NumPy would give, and any other as it is."""
    return array if array.ndim or _is_scalar(array) else array[()]


def assigned(value: Any, dtype: DType) -> GPUArray:
    """A 0-d array of the value as `x[0] = value` stores it, which checks where `full` casts."""
    if type(value) in (int, float):  # these are checked either way
        return full((), value, dtype)
    result = full((), 0, dtype)
    result.fill(value)
    return result


def along_or_flat(a: Data, axis: int | None) -> tuple[GPUArray, int]:
    """The array and an axis that is not negative; or for no axis, its elements along axis 0."""
    a = _read(a)
    if axis is None or not a.ndim:
        return a.reshape(-1), normalize_axis_index(axis or 0, 1)
    return a, normalize_axis_index(axis, a.ndim)


def along(axis: int, item: Any) -> tuple[Any, ...]:
    """A subscript with `item` at an axis that is not negative."""
    return (slice(None),) * axis + (item,)
