"""Coordinates of the points of a grid. They are deferred, so a formula of them stores none."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pygpured._core import GPUArray, _numbered, _read, empty
from pygpured._functions.arguments import Data, DType, on_host
from pygpured._functions.creation import arange, linspace
from pygpured._functions.shapes import broadcast_arrays, deferred_stack

__all__ = ["indices", "meshgrid", "mgrid", "ogrid"]


def _crossed(vectors: Sequence[GPUArray]) -> list[GPUArray]:
    """Each vector along an axis of its own."""
    count = len(vectors)
    return [v.reshape(*[1] * k, v.size, *[1] * (count - 1 - k)) for k, v in enumerate(vectors)]


def meshgrid(
    *xi: Data, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[GPUArray, ...]:
    """Each vector repeated over the grid of them all. With "xy", the first runs along the rows.

    >>> [each.tolist() for each in pg.meshgrid([1, 2], [5])]
    [[[1, 2]], [[5, 5]]]
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    grids: Sequence[GPUArray] = _crossed([*map(_read, xi)])
    if indexing == "xy" and len(grids) > 1:
        grids = [each.swapaxes(0, 1) for each in grids]
    if not sparse:
        grids = broadcast_arrays(*grids)
    return tuple([each.copy() for each in grids] if copy else grids)


def _grid(vectors: Sequence[GPUArray], dtype: DType, sparse: bool) -> Any:
    if sparse:
        return tuple(_crossed(vectors))
    if not vectors:
        return empty(0, dtype)
    return deferred_stack([each[None] for each in _crossed(vectors)], len(vectors))


def indices(dimensions: Iterable[int], dtype: DType = int, sparse: bool = False) -> Any:
    """Each element's index along each axis of this shape. With `sparse`, a tuple that broadcasts.

    >>> pg.indices((1, 2)).tolist()
    [[[0, 0]], [[0, 1]]]
    """
    return _grid([_read(_numbered(operator.index(n)), dtype) for n in dimensions], dtype, sparse)


class _Ranges:
    """A grid with a slice for each axis. A step of `5j` means 5 points, with the stop included.

    `mgrid` stacks whole grids, and `ogrid` gives a tuple of arrays that broadcast.

    >>> pg.mgrid[0:1:3j]
    GPUArray([0. , 0.5, 1. ])
    >>> [each.shape for each in pg.ogrid[:2, :3]]
    [(2, 1), (1, 3)]
    """

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        ranges = [*map(_read_range, key if isinstance(key, tuple | list) else [key])]
        dtype = np.result_type(0, *(n.real for each in ranges for n in each))
        vectors = [
            linspace(start, stop, int(abs(step)), dtype=dtype)
            if np.iscomplexobj(step)
            else arange(start, stop, step, dtype)
            for start, stop, step in ranges
        ]
        return vectors[0] if isinstance(key, slice) else _grid(vectors, dtype, self.sparse)


def _read_range(item: slice) -> tuple[Any, ...]:
    if not isinstance(item, slice) or item.stop is None:
        raise TypeError(f"a grid takes slices that have a stop, not {item!r}")
    start, step = 0 if item.start is None else item.start, 1 if item.step is None else item.step
    return tuple(map(on_host, (start, item.stop, step)))


mgrid, ogrid = _Ranges(sparse=False), _Ranges(sparse=True)
