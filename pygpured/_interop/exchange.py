"""What other libraries ask of an array, and how theirs are read."""

from typing import Any

import numpy as np

from pygpured._core import (
    GPUArray,
    _address,
    _borrow,
    _capsule,
    _host_capsule,
    _is_scalar,
    _token,
    device,
)

_HOST, _CUDA = (1, 0), 2
_LEGACY_STREAM = 1


def dlpack_device(self: GPUArray) -> tuple[int, int]:
    return _HOST if device() == "cpu" else (_CUDA, int(device().partition(":")[2]))


def dlpack(
    self: GPUArray,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    own, versioned = dlpack_device(self), max_version is not None and max_version[0] >= 1
    wanted = own if dl_device is None else tuple(dl_device)
    if stream is not None and (wanted == _HOST or stream == 0 or stream < -1):
        raise ValueError(f"{stream} is not a DLPack stream of the device {wanted}")
    if wanted != own:
        if wanted != _HOST or copy is False:
            raise BufferError(
                f"the array is on the device {own}, and cannot be shared with {wanted}"
            )
        return _host_capsule(self, versioned)
    # PyTorch aborts on negative strides, and a legacy capsule cannot say that it is read-only.
    # A scalar must not change, and not every consumer heeds the read-only flag.
    runs_back = any(step < 0 and n > 1 for n, step in zip(self.shape, self.strides, strict=True))
    needs_copy = runs_back or not (versioned or self.flags.writeable) or _is_scalar(self)
    if needs_copy and copy is False:
        raise BufferError(
            "copy=False, but a scalar, a reversed view, or a read-only legacy one, is copied"
        )
    copies = bool(copy or needs_copy)
    return _capsule(self.copy() if copies else self, stream or _LEGACY_STREAM, versioned, copies)


def gpudata(self: GPUArray) -> int:
    """The address of the first element, for a PyCUDA kernel. The memory is shared from then on."""
    if device() == "cpu":
        raise AttributeError("this array is not on a GPU")
    return _address(self)


def cuda_array_interface(self: GPUArray) -> dict[str, Any]:
    return {
        "version": 3,
        "data": (gpudata(self), not self.flags.writeable),
        "shape": self.shape,
        "typestr": self.dtype.str,
        "strides": None if self.flags.c_contiguous else self.strides,
        "stream": _LEGACY_STREAM,
    }


def from_interface(source: Any) -> Any:
    """The source on the device, if it has the interface, or else as it is."""
    if (given := getattr(source, "__cuda_array_interface__", None)) is None:
        return source
    dtype, stream = np.dtype(given["typestr"]), given.get("stream")
    if given.get("mask") is not None or not dtype.isnative:
        raise TypeError("a masked or byte-swapped device array is not supported")
    if stream == 0:
        raise ValueError("__cuda_array_interface__ forbids stream 0")
    address, read_only = given["data"]
    layout = given["shape"], given.get("strides"), dtype
    return _borrow(source, address or 0, *layout, read_only, stream or _LEGACY_STREAM)


def from_bytes(items: GPUArray, dtype: np.dtype[Any]) -> GPUArray:
    return items.copy().view(dtype)[..., 0]


def dask_token(self: GPUArray) -> Any:
    """Reads no element. It is the same until the array is written."""
    import uuid

    return _token(self, uuid.uuid4().hex)


def size_of(self: GPUArray) -> int:
    return object.__sizeof__(self) + self.nbytes
