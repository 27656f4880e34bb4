"""Products of vectors, matrices and stacks of them.

Each is a broadcast product and a sum, which fuse, so no array of products is stored.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from pygpured._core import GPUArray, _read, _reduce, conjugate
from pygpured._functions.arguments import Axes, Data, Out, into
from pygpured._functions.shapes import expand_dims, moveaxis
from pygpured._functions.ufunc_options import call_as

__all__ = ["dot", "inner", "matmul", "matvec", "outer", "tensordot", "vdot", "vecdot", "vecmat"]


def sum_of_products(a: GPUArray, b: GPUArray, axis: Axes) -> GPUArray:
    """In the dtype of `a * b`. float16 is multiplied and added as float32, and rounded once."""
    if a.itemsize <= 2 and np.promote_types(a.dtype, b.dtype) == np.float16:
        return sum_of_products(a.astype("f4"), b, axis).astype(np.float16)
    products = a * b
    return _reduce("add", products, axis, products.dtype, None, False)


def _contract(a: GPUArray, b: GPUArray, axis: int, out: Out) -> GPUArray:
    """Sum the products along an axis, counted from the end, in which the extents must agree."""
    if a.ndim < -axis or b.ndim < -axis or a.shape[axis] != b.shape[axis]:
        raise ValueError(f"shapes {a.shape} and {b.shape} are not aligned along axis {axis}")
    total = sum_of_products(a, b, axis)
    return total if out is None else into(out, total, "same_kind")


def _with_options(product: Callable[..., GPUArray], *arguments: Any, **options: Any) -> GPUArray:
    return cast(GPUArray, call_as(np.matmul, product, arguments, **options))


def matmul(x1: Data, x2: Data, /, out: Out = None, **options: Any) -> GPUArray:
    """`x1 @ x2`, for vectors, matrices, or stacks of matrices that broadcast.

    >>> pg.to_gpu([[1, 2], [3, 4]]) @ [1, 1]
    GPUArray([3, 7])
    """
    if options:
        return _with_options(matmul, x1, x2, out, **options)
    a, b = _read(x1), _read(x2)
    if b.ndim < 2 or not a.ndim:
        return _contract(a, b, -1, out)
    if a.ndim == 1:
        return _contract(a[:, None], b, -2, out)
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"shapes {a.shape} and {b.shape} are not aligned for a matrix product")
    return _contract(a[..., None], b[..., None, :, :], -2, out)


def tensordot(a: Data, b: Data, axes: Any = 2) -> GPUArray:
    """Sums of products over pairs of axes. The result has the other axes of `a`, and then of `b`.

    `axes` holds the axes of each array. A number n means the last n of `a` and the first n of `b`.

    >>> pg.tensordot([[1, 2], [3, 4]], [1, 10], (0, 0))
    GPUArray([31, 42])
    """
    a, b = _read(a), _read(b)
    of_a, of_b = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    of_a, of_b = normalize_axis_tuple(of_a, a.ndim), normalize_axis_tuple(of_b, b.ndim)
    if [a.shape[k] for k in of_a] != [b.shape[k] for k in of_b]:
        raise ValueError(
            f"shapes {a.shape} and {b.shape} are not aligned along the axes {of_a} and {of_b}"
        )
    kept = a.ndim - len(of_a)
    summed = tuple(range(kept, a.ndim))
    a, b = moveaxis(a, of_a, summed), moveaxis(b, of_b, range(len(of_b)))
    return sum_of_products(a[(..., *[None] * (b.ndim - len(of_b)))], b, summed)


def dot(a: Data, b: Data, out: Out = None) -> GPUArray:
    """Sums of products along the last axis of `a`, and the last but one of `b`, or its only one.

    >>> pg.dot([1, 2], [3, 4])
    GPUArray(11)
    """
    a, b = _read(a), _read(b)
    if not a.ndim or not b.ndim:
        return into(out, a * b, "same_kind")
    if a.ndim > 1 and b.ndim > 2:
        return into(out, tensordot(a, b, (-1, -2)), "same_kind")
    return matmul(a, b, out)


def inner(a: Data, b: Data, /) -> GPUArray:
    """Sums of products along the last axes, for every pair of a row of `a` and one of `b`.

    >>> pg.inner([1, 2], [[3, 4], [5, 6]])
    GPUArray([11, 17])
    """
    a, b = _read(a), _read(b)
    if a.ndim > 1 and b.ndim > 1:
        return tensordot(a, b, (-1, -1))
    return _contract(a, b, -1, None) if a.ndim and b.ndim else a * b


def vecdot(
    x1: Data,
    x2: Data,
    /,
    out: Out = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    **options: Any,
) -> GPUArray:
    """Dot products along an axis, with the first side conjugated. The other axes broadcast.

    >>> pg.vecdot([[1, 2], [3, 4]], [[1, 2], [3, 4]])
    GPUArray([ 5, 25])
    """
    if options:
        return _with_options(partial(vecdot, axis=axis, keepdims=keepdims), x1, x2, out, **options)
    result = _contract(conjugated(moveaxis(x1, axis, -1)), moveaxis(x2, axis, -1), -1, None)
    return into(out, expand_dims(result, axis) if keepdims else result, "same_kind")


def conjugated(a: GPUArray) -> GPUArray:
    return conjugate(a) if a.dtype.kind == "c" else a


def vdot(a: Data, b: Data, /) -> GPUArray:
    """The dot product of the flattened arrays, with the first conjugated.

    >>> pg.vdot([1j], [1j])
    GPUArray(1.+0.j)
    """
    return vecdot(_read(a).ravel(), _read(b).ravel())


def matvec(x1: Data, x2: Data, /, out: Out = None, **options: Any) -> GPUArray:
    """Each matrix of a stack times each vector of a stack.

    >>> pg.matvec([[1, 2], [3, 4]], [1, 1])
    GPUArray([3, 7])
    """
    if options:
        return _with_options(matvec, x1, x2, out, **options)
    return _contract(_read(x1), _read(x2)[..., None, :], -1, out)


def vecmat(x1: Data, x2: Data, /, out: Out = None, **options: Any) -> GPUArray:
    """Each conjugated vector of a stack times each matrix of a stack.

    >>> pg.vecmat([1, 1], [[1, 2], [3, 4]])
    GPUArray([4, 6])
    """
    if options:
        return _with_options(vecmat, x1, x2, out, **options)
    return _contract(conjugated(_read(x1))[..., None], _read(x2), -2, out)


def outer(a: Data, b: Data, out: Out = None) -> GPUArray:
    """Every element of `a` times every element of `b`.

    >>> pg.outer([2], [3, 4])
    GPUArray([[6, 8]])
    """
    return into(out, _read(a).ravel()[:, None] * _read(b).ravel(), "same_kind")
