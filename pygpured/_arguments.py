"""The types of arguments, and the handling of `out=`, that the composed functions share."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pygpured._core import GPUArray, asarray

Data: TypeAlias = ArrayLike
DType: TypeAlias = DTypeLike | None
Axes: TypeAlias = int | tuple[int, ...] | None
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Order: TypeAlias = Literal["C", "F", "A", "K"] | None
Out: TypeAlias = GPUArray | None


def into(
    out: Out, result: GPUArray, casting: Literal["unsafe", "same_kind"] = "unsafe"
) -> GPUArray:
    """Return the result, or else `out` with its values."""
    if out is None:
        return result
    check_out(out, result.shape)
    out[...] = result.astype(out.dtype, casting=casting, copy=False)
    return out


def check_out(out: GPUArray, shape: tuple[int, ...]) -> None:
    if not isinstance(out, GPUArray):
        raise TypeError(f"the output must be a GPUArray, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"the result has shape {shape}, but the output has shape {out.shape}")


def operand(value: Any) -> Any:
    """An array on the device, or a scalar as it is, so that it promotes as a scalar does."""
    return value if np.isscalar(value) else asarray(value)


def along(axis: int, item: Any) -> tuple[Any, ...]:
    """A subscript with `item` at an axis that is not negative."""
    return (*[slice(None)] * axis, item)
