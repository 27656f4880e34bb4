"""Diagonals and triangles. A mask is a comparison of indices, so it takes no memory."""

import operator

from numpy.lib.array_utils import normalize_axis_tuple

from pygpured._core import GPUArray, _check_device, _numbered, _read, _restride, where
from pygpured._functions.arguments import Data, Device, DType, Order, Out
from pygpured._functions.flat_indices import gather
from pygpured._functions.shapes import moveaxis, swapaxes

__all__ = ["diag", "diagonal", "eye", "identity", "matrix_transpose", "trace", "tril", "triu"]


def _against_diagonal(rows: int, columns: int, k: int) -> tuple[GPUArray, GPUArray]:
    """Each element's column, and the column at which diagonal `k` crosses its row."""
    k = max(-rows, min(operator.index(k), columns))  # so that the sum cannot wrap
    return _numbered(columns), _numbered((rows, 1)) + k


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DType = float,
    order: Order = "C",
    *,
    device: Device = None,
) -> GPUArray:
    """A matrix of zeros, with ones on the diagonal that lies `k` above the main one.

    >>> pg.eye(1, 3, k=1)
    GPUArray([[0., 1., 0.]])
    """
    _check_device(device)
    column, crossing = _against_diagonal(N, N if M is None else M, k)
    return (column == crossing).astype(float if dtype is None else dtype, order)


def identity(n: int, dtype: DType = None) -> GPUArray:
    """The square matrix with ones on its diagonal.

    >>> pg.identity(2, int).tolist()
    [[1, 0], [0, 1]]
    """
    return eye(n, dtype=dtype)


def diagonal(a: Data, offset: int = 0, axis1: int = 0, axis2: int = 1) -> GPUArray:
    """A read-only view of the elements `[i, i + offset]` of two axes, along a new last axis.

    >>> pg.diagonal([[1, 2], [3, 4]])
    GPUArray([1, 4])
    """
    a, offset = _read(a), operator.index(offset)
    if a.ndim < 2:
        raise ValueError(f"a diagonal needs two axes, but the shape is {a.shape}")
    if (axis1, axis2, a.ndim) != (0, 1, 2):
        a = moveaxis(a, normalize_axis_tuple((axis1, axis2), a.ndim), (-2, -1))
    if offset:
        a = a[..., offset:] if offset > 0 else a[..., -offset:, :]
    shape, strides = a.shape, a.strides
    return _restride(a, (*shape[:-2], min(shape[-2:])), (*strides[:-2], sum(strides[-2:])))


def diag(v: Data, k: int = 0) -> GPUArray:
    """Diagonal `k` of a matrix; or for a vector, the square matrix that has it as that diagonal.

    >>> pg.diag([1, 2]).tolist()
    [[1, 0], [0, 2]]
    """
    v = _read(v)
    if v.ndim == 2:
        return diagonal(v, k)
    if v.ndim != 1:
        raise ValueError(f"diag takes a vector or a matrix, not shape {v.shape}")
    side = len(v) + abs(operator.index(k))
    column, crossing = _against_diagonal(side, side, k)
    if k:
        v = gather(v.ravel(), column - max(k, 0)) if v.size else v.sum(dtype=v.dtype)
    return where(column == crossing, v, False)


def trace(
    a: Data, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DType = None, out: Out = None
) -> GPUArray:
    """The sum of a diagonal.

    >>> pg.trace([[1, 2], [3, 4]])
    GPUArray(5)
    """
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype, out)


def _sides(m: GPUArray) -> tuple[int, int]:
    """The rows and columns of a stack of matrices. A vector is each row of a square one."""
    if not m.ndim:
        raise ValueError("a triangle needs a matrix, not a 0-d array")
    return m.shape[-min(m.ndim, 2)], m.shape[-1]


def tril(m: Data, k: int = 0) -> GPUArray:
    """The matrices with zeros above diagonal `k`.

    >>> pg.tril([[1, 2], [3, 4]]).tolist()
    [[1, 0], [3, 4]]
    """
    m = _read(m)
    column, crossing = _against_diagonal(*_sides(m), k)
    return where(column <= crossing, m, False)


def triu(m: Data, k: int = 0) -> GPUArray:
    """The matrices with zeros below diagonal `k`.

    >>> pg.triu([[1, 2], [3, 4]]).tolist()
    [[1, 2], [0, 4]]
    """
    m = _read(m)
    column, crossing = _against_diagonal(*_sides(m), k)
    return where(column >= crossing, m, False)


def matrix_transpose(x: Data, /) -> GPUArray:
    """A view with the last two axes exchanged. It is also `x.mT`.

    >>> pg.matrix_transpose(pg.zeros((2, 3, 4))).shape
    (2, 4, 3)
    """
    return swapaxes(x, -1, -2)
