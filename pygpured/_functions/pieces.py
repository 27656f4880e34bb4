"""Arrays cut into views, and arrays made of copies of others."""

import itertools
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pygpured._core import GPUArray, _may_share, _read
from pygpured._functions.arguments import Data, along, on_host
from pygpured._functions.shapes import at_least, broadcast_to, concatenate, moveaxis, stack

__all__ = [
    "append", "array_split", "column_stack", "may_share_memory", "split", "tile", "unstack",
]  # fmt: skip


def array_split(ary: Data, indices_or_sections: Any, axis: int = 0) -> list[GPUArray]:
    """Views between these indices along an axis, or this many views of almost equal lengths.

    >>> pg.array_split([1, 2, 3], 2)
    [GPUArray([1, 2]), GPUArray([3])]
    """
    a, cuts = _read(ary), on_host(indices_or_sections)
    axis = normalize_axis_index(axis, a.ndim)
    if not np.iterable(cuts):
        if (count := int(cuts)) <= 0:
            raise ValueError(f"the number of sections must be positive, not {cuts}")
        length, longer = divmod(a.shape[axis], count)
        cuts = [k * length + min(k, longer) for k in range(1, count)]
    return [a[along(axis, slice(*ends))] for ends in itertools.pairwise([0, *cuts, None])]


def split(ary: Data, indices_or_sections: Any, axis: int = 0) -> list[GPUArray]:
    """Views between these indices along an axis, or this many views of equal lengths.

    >>> pg.split([1, 2, 3], [1])
    [GPUArray([1]), GPUArray([2, 3])]
    """
    cuts = on_host(indices_or_sections)
    pieces = array_split(ary, cuts, axis)
    if not np.iterable(cuts) and pieces[0].shape != pieces[-1].shape:
        raise ValueError(f"{cuts} sections do not give an equal division: use array_split")
    return pieces


def unstack(x: Data, /, *, axis: int = 0) -> tuple[GPUArray, ...]:
    """A view for each index along an axis.

    >>> pg.unstack([[1, 2]], axis=1)
    (GPUArray([1]), GPUArray([2]))
    """
    return tuple(moveaxis(x, axis, 0))


def may_share_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Whether the ranges of memory that two GPUArrays span overlap. It computes neither.

    >>> x = pg.zeros(4)
    >>> pg.may_share_memory(x[:2], x[1:]), pg.may_share_memory(x[:2], x[2:])
    (True, False)
    """
    return isinstance(a, GPUArray) and isinstance(b, GPUArray) and _may_share(a, b)


def append(arr: Data, values: Data, axis: int | None = None) -> GPUArray:
    """A new array with `values` after `arr` along an axis, or with both flattened.

    >>> pg.append([1, 2], 3)
    GPUArray([1, 2, 3])
    """
    return concatenate((arr, values), axis)


def column_stack(tup: Iterable[Data]) -> GPUArray:
    """Join arrays along their second axis, with vectors as columns.

    >>> pg.column_stack([[1], [2]])
    GPUArray([[1, 2]])
    """
    pieces = [at_least(1, a) for a in tup]
    if all(a.ndim == 1 for a in pieces):
        return stack(pieces, 1)
    return concatenate([a[:, None] if a.ndim == 1 else a for a in pieces], 1)


def tile(A: Data, reps: Any) -> GPUArray:
    """The whole array repeated `reps` times along each axis, counting from the last.

    >>> pg.tile([1, 2], 2)
    GPUArray([1, 2, 1, 2])
    """
    reps = on_host(reps)
    counts = [*map(operator.index, reps if np.iterable(reps) else [reps])]
    a = at_least(len(counts), A)
    pairs = [*zip([1] * (a.ndim - len(counts)) + counts, a.shape, strict=True)]
    copies = broadcast_to(a[(*(None, slice(None)) * a.ndim, ...)], [*itertools.chain(*pairs)])
    return copies.copy().reshape([count * extent for count, extent in pairs])
