"""The keywords that all of NumPy's ufuncs share, for any function that computes what one does."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pygpured import _core
from pygpured._core import GPUArray, _read, ufunc
from pygpured._functions.arguments import Casting, DType, Order, check_out, into, operand
from pygpured._functions.shapes import broadcast_to

# The operations that SciPy has and NumPy lacks, by the names of SciPy's ufuncs.
SCIPY_NAMES = {name: name for name in ("erf", "erfc", "erfinv", "erfcinv", "gamma", "i0")}
SCIPY_NAMES |= {"gammaln": "lgamma", "psi": "digamma", "ndtr": "ndtr", "ndtri": "ndtri"}


def call_as(
    model: np.ufunc,
    compute: Callable[..., Any],
    arguments: Sequence[Any],
    /,
    *,
    out: Any = None,
    where: Any = True,
    dtype: DType = None,
    casting: Casting = "same_kind",
    order: Order = "K",
    subok: bool = True,
    signature: Any = None,
) -> Any:
    """Call `compute` on operands in the dtypes of NumPy's loop, and deliver its results."""
    inputs = [operand(value) for value in arguments[: model.nin]]
    outs = _outputs(model, arguments[model.nin :], out)
    if dtype is not None and signature is not None:
        raise TypeError("cannot specify both 'signature' and 'dtype'")
    loop = model.resolve_dtypes(
        (*map(_dtype_of, inputs), *(None if each is None else each.dtype for each in outs)),
        signature=signature or (*[None] * model.nin, *[dtype] * model.nout),
        casting=casting,
    )
    compares = loop[-1].kind == "b"  # then a Python integer counts exactly, in or out of range
    results = compute(
        *(
            value if compares and type(value) is int else _cast(value, kind)
            for value, kind in zip(inputs, loop, strict=False)
        )
    )
    delivered = []
    for target, result in zip(outs, results if model.nout > 1 else [results], strict=True):
        if target is None:
            delivered.append(result.astype(result.dtype, order, copy=False))
            continue
        if not model.signature:  # element-wise operands broadcast to their output
            result = broadcast_to(result, np.broadcast_shapes(result.shape, target.shape))
        if where is not True:
            result = _core.where(where, result.astype(target.dtype), target)
        check_out(target, result.shape)  # all before any is written
        delivered.append(result)
    written = tuple(map(into, outs, delivered))
    return written if model.nout > 1 else written[0]


def call_operation(operation: ufunc, /, *arguments: Any, **options: Any) -> Any:
    """A call with keywords that the extension does not read itself."""
    name = operation.__name__
    model = np.cbrt if name in (*SCIPY_NAMES.values(), "sinc") else getattr(np, name)
    if model is np.cbrt and arguments and options.get("dtype") is None:
        first = _read(arguments[0])
        arguments = _read(first, operation(first).dtype), *arguments[1:]
    if not isinstance(model, np.ufunc):
        raise TypeError(f"{name}() takes no keywords but out, where and dtype")
    compute: Callable[..., GPUArray] = operation
    if model is np.power:  # it must not check the exponents that are left out
        compute = functools.partial(operation, where=options.get("where", True))
    return call_as(model, compute, arguments, **options)


def _outputs(model: np.ufunc, by_position: Sequence[Any], out: Any) -> list[GPUArray | None]:
    outs = [*by_position, *[None] * (model.nout - len(by_position))]
    if out is not None:
        outs = [*by_position, *(out if isinstance(out, tuple) else [out])]
    if len(outs) != model.nout:
        raise TypeError(f"{model.__name__}() has {model.nout} output(s), not {len(outs)}")
    for each in outs:
        if each is not None:
            check_out(each, np.shape(each))
    return outs


def _dtype_of(value: Any) -> Any:
    if type(value) in (int, float, complex):  # these promote weakly
        return type(value)
    return value.dtype if isinstance(value, GPUArray) else np.asarray(value).dtype


def _cast(value: Any, dtype: np.dtype[Any]) -> Any:
    return _read(value, dtype) if isinstance(value, GPUArray) else dtype.type(value)
