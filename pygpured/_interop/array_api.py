"""What the array API standard asks of an array and its namespace, beyond NumPy's functions."""

import sys
from types import ModuleType
from typing import Any

import numpy as np

import pygpured as pg
from pygpured._core import GPUArray, _check_device, device
from pygpured._functions.arguments import Device

VERSIONS = "2021.12", "2022.12", "2023.12", "2024.12"


def namespace(self: GPUArray, /, *, api_version: str | None = None) -> ModuleType:
    if api_version is not None and api_version not in VERSIONS:
        raise ValueError(f"the array API's version must be one of {VERSIONS}, not {api_version!r}")
    return pg


class NamespaceMethod:
    """`__array_namespace__`, for every caller but xarray, which does more without it.

    xarray takes an array with this method to lack advanced indexing. It would refuse pointwise
    selection and any mix with Dask's chunks, and an assignment with lists for two axes would write
    the wrong elements.
    """

    def __get__(self, array: GPUArray | None, owner: type | None = None) -> Any:
        if sys._getframe(1).f_globals.get("__name__", "").startswith("xarray."):
            raise AttributeError("__array_namespace__")
        return namespace.__get__(array, owner)


def device_of(self: GPUArray) -> str:
    """The name of the device, as `pg.device()` gives it."""
    return device()


def to_device(self: GPUArray, device: str, /, *, stream: None = None) -> GPUArray:
    """The array itself, since a process has one device. For a copy on the host, call `get`.

    >>> pg.ones(1).to_device(pg.device())
    GPUArray([1.])
    """
    if stream is not None:
        raise ValueError("to_device takes no stream")
    _check_device(device)
    return self


class NamespaceInfo:
    """The devices, dtypes and optional features of the namespace.

    >>> pg.__array_namespace_info__().default_dtypes()["real floating"]
    dtype('float64')
    """

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> str:
        return device()

    def devices(self) -> list[str]:
        return [device()]

    def default_dtypes(self, *, device: Device = None) -> dict[str, np.dtype[Any]]:
        _check_device(device)
        kinds = {
            "real floating": "f8",
            "complex floating": "c16",
            "integral": "i8",
            "indexing": "i8",
        }
        return {kind: np.dtype(code) for kind, code in kinds.items()}

    def dtypes(self, *, device: Device = None, kind: Any = None) -> dict[str, np.dtype[Any]]:
        """Those of the standard, which has no float16."""
        _check_device(device)
        standard = map(np.dtype, "?bhilBHILfdFD")
        return {each.name: each for each in standard if kind is None or np.isdtype(each, kind)}
