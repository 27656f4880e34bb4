"""Routes NumPy's functions and the arrays' methods to ours."""

import functools
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, cast

import numpy as np

import pygpured as pg
from pygpured import _core, lib, linalg
from pygpured._core import GPUArray, _read, ufunc
from pygpured._folds import reductions, scans
from pygpured._functions import matrices, pointwise, pycuda, shapes, ufunc_at
from pygpured._functions.arguments import Data, Out, into
from pygpured._functions.ufunc_options import SCIPY_NAMES
from pygpured._interop import array_api, exchange, turns
from pygpured._order import sorts

_METHODS = """
    all any argmax argmin argpartition argsort cumprod diagonal dot max mean min mul_add nonzero
    prod repeat round searchsorted segmented_argmax segmented_argmin segmented_cumsum segmented_max
    segmented_mean segmented_min squeeze std swapaxes take trace var
"""
_MODULES = (np, pg), (np.linalg, linalg), (np.lib.stride_tricks, lib.stride_tricks)
_PRIORITY = 1.0  # Dask joins mixed chunks as the type with the highest does. NumPy's is 0


def _unsupported(name: str) -> TypeError:
    return TypeError(
        f"{name} is not supported on a GPUArray. To run it on the host, pass the array's .get()"
    )


def _single_out(options: dict[str, Any]) -> dict[str, Any]:
    out = options.get("out")
    return {**options, "out": out[0]} if isinstance(out, tuple) and len(out) == 1 else options


def call_ufunc(function: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """Whatever is not a plain call of one of the extension's operations."""
    name = function.__name__
    is_numpys = getattr(np, name, None) is function
    ours = getattr(pg, name if is_numpys else SCIPY_NAMES.get(name, ""), None)
    if not (call := getattr(ours, method, None)):
        raise _unsupported(name if method == "__call__" else f"{name}.{method}")
    return call(*inputs, **_single_out(options))


@functools.cache
def _counterpart(function: Callable[..., Any]) -> Callable[..., Any]:
    """Ours, for one of NumPy's functions."""
    name = function.__name__
    for theirs, ours in _MODULES:
        if getattr(theirs, name, None) is function and hasattr(ours, name):
            return cast(Callable[..., Any], getattr(ours, name))
    raise _unsupported(f"{function.__module__}.{name}")


def array_function(
    self: GPUArray, function: Callable[..., Any], types: Collection[type], args: Any, options: Any
) -> Any:
    if len(types) > 1 and turns.any_has_turn(types):
        return NotImplemented
    return _counterpart(function)(*args, **options)


def _clip(
    self: GPUArray, min: Any = None, max: Any = None, out: Out = None, **options: Any
) -> GPUArray:
    """Limit values to an interval. Either end may be None.

    >>> pg.arange(3).clip(max=1)
    GPUArray([0, 1, 1])
    """
    return pointwise.clip(self, min, max, out, **options)


def _conjugate(self: GPUArray, out: Out = None) -> GPUArray:
    """The complex conjugate.

    >>> pg.to_gpu([1j]).conj()
    GPUArray([0.-1.j])
    """
    return _core.conjugate(self, out=out) if self.dtype != bool else into(out, self.copy())


def _outer(self: ufunc, a: Data, b: Data, /, **options: Any) -> GPUArray:
    """The operation on every pair of an element of `a` and one of `b`.

    >>> pg.subtract.outer([5], [1, 2])
    GPUArray([[4, 3]])
    """
    b = _read(b)
    return self(_read(a)[(..., *[None] * b.ndim)], b, **options)


class Flags(NamedTuple):
    c_contiguous: bool
    f_contiguous: bool
    writeable: bool


def install() -> None:
    methods = {name: getattr(pg, name) for name in _METHODS.split()}
    methods |= {
        "clip": _clip,
        "conj": _conjugate,
        "conjugate": _conjugate,
        "partition": sorts.partition_in_place,
        "sort": sorts.sort_in_place,
        "flatten": shapes.flatten,
        "reverse": pycuda.reverse,
        "mT": property(matrices.matrix_transpose),
        "device": property(array_api.device_of),
        "to_device": array_api.to_device,
        "__array_namespace__": array_api.NamespaceMethod(),
        "__array_function__": array_function,
        "__array_priority__": _PRIORITY,
        "__dlpack__": exchange.dlpack,
        "__dlpack_device__": exchange.dlpack_device,
        "__cuda_array_interface__": property(exchange.cuda_array_interface),
        "gpudata": property(exchange.gpudata),
        "__dask_tokenize__": exchange.dask_token,
        "__sizeof__": exchange.size_of,
    }
    _core._add_methods(GPUArray, methods)
    _core._add_methods(
        ufunc,
        {
            "reduce": reductions.reduce,
            "accumulate": scans.accumulate,
            "at": ufunc_at.at,
            "outer": _outer,
        },
    )
