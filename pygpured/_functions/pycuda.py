"""The names of PyCUDA's `gpuarray` that NumPy lacks."""

import numpy as np

from pygpured._core import GPUArray, _read, add, multiply, positive, where
from pygpured._functions.arguments import Data, DType, Out, operand, promoted
from pygpured._functions.indexing import take
from pygpured._functions.shapes import flip

__all__ = ["if_positive", "mul_add", "subset_dot", "subset_max", "subset_min", "subset_sum"]


def if_positive(criterion: Data, then_: Data, else_: Data, out: Out = None) -> GPUArray:
    """`then_` where the criterion is above zero, and `else_` elsewhere.

    >>> pg.if_positive([1, 0], 5, 6)
    GPUArray([5, 6])
    """
    return where(_read(criterion) > 0, then_, else_, out=out)


def mul_add(
    self: GPUArray, selffac: Data, other: Data, otherfac: Data, *, out: Out = None
) -> GPUArray:
    """`selffac * self + otherfac * other`.

    >>> pg.ones(1).mul_add(2, pg.ones(1), 3)
    GPUArray([5.])
    """
    x, y = _read(self), _read(other)
    if x.itemsize <= 2 and promoted(x, y, operand(selffac), operand(otherfac)) == np.float16:
        # A product may overflow where the sum does not.
        wide = mul_add(x.astype("f4"), selffac, y.astype("f4"), otherfac)
        return positive(wide, dtype=np.float16, out=out)
    return add(multiply(x, selffac), multiply(y, otherfac), out=out)


def reverse(self: GPUArray) -> GPUArray:
    """A copy with the elements in reverse order, along every axis.

    >>> pg.arange(3).reverse()
    GPUArray([2, 1, 0])
    """
    return flip(self).copy()


def subset_sum(subset: Data, a: Data, dtype: DType = None) -> GPUArray:
    """The sum of the elements at the flat indices `subset`.

    >>> pg.subset_sum([0, 2], [5, 6, 7])
    GPUArray(12)
    """
    return take(a, subset).sum(dtype=dtype)


def subset_min(subset: Data, a: Data) -> GPUArray:
    """The least of the elements at the flat indices `subset`.

    >>> pg.subset_min([1, 2], [5, 6, 7])
    GPUArray(6)
    """
    return take(a, subset).min()


def subset_max(subset: Data, a: Data) -> GPUArray:
    """The greatest of the elements at the flat indices `subset`.

    >>> pg.subset_max([0, 1], [5, 6, 7])
    GPUArray(6)
    """
    return take(a, subset).max()


def subset_dot(subset: Data, a: Data, b: Data, dtype: DType = None) -> GPUArray:
    """The dot product of the elements at the flat indices `subset`.

    >>> pg.subset_dot([1], [5, 6], [7, 2])
    GPUArray(12)
    """
    subset = _read(subset).ravel()
    return _read(take(a, subset), dtype) @ _read(take(b, subset), dtype)
