"""Sums of segments that cross chunks."""

import itertools
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

import pygpured as pg
from pygpured._functions.arguments import Data, DType


def _checked(offsets: Data, length: int) -> NDArray[np.int64]:
    host = np.asarray(offsets)
    if host.size and host.dtype.kind not in "iu":
        raise TypeError(f"offsets must be integers, not {host.dtype}")
    if host.ndim != 1 or not host.size:
        raise ValueError(f"n segments take n + 1 offsets along one axis, not shape {host.shape}")
    bad = (host < 0) | (host > length) | np.r_[False, host[1:] < host[:-1]]
    if bad.any():
        raise ValueError(
            f"offsets[{bad.argmax()}] is {host[bad.argmax()]}, but offsets must never fall, "
            f"and must lie in [0, {length}]"
        )
    return host.astype(np.int64)


def _head(sums: pg.GPUArray) -> pg.GPUArray:
    head = sums[:1].copy()
    pg.evaluate(head)  # or it would keep all the sums alive
    return head


def _complete(sums: pg.GPUArray, heads: list[pg.GPUArray], dtype: DType) -> pg.GPUArray:
    if heads:
        last = pg.concatenate([sums[-1:], *heads]).sum(0, sums.dtype, keepdims=True)
        return pg.concatenate([sums[1:-1], last]).astype(dtype, copy=False)
    return sums[1:].astype(dtype)


def segmented_sum(array: Any, offsets: Data, axis: int = 0, dtype: DType = None) -> Any:
    """`pg.segmented_sum` of a Dask array. Segments may cross chunks; the offsets fit in memory.

    Each chunk sums the rows before its first offset, its head, and the segments that start in it.
    The last of those then takes the heads of the chunks that it reaches.

    >>> x = da.arange(6, chunks=2).map_blocks(pg.to_gpu)
    >>> segmented_sum(x, [0, 5, 6]).compute()
    GPUArray([10,  5])
    """
    axis = normalize_axis_index(axis, array.ndim)
    array = da.moveaxis(array, axis, 0)
    if np.isnan(array.shape).any():
        raise ValueError("the chunks' sizes are unknown: call compute_chunk_sizes() first")
    ends = _checked(offsets, array.shape[0])
    total = np.empty(0, array.dtype).sum(dtype=dtype).dtype
    working = np.dtype("f4") if total == np.float16 else total
    borders = np.cumsum([0, *array.chunks[0]])
    firsts = np.r_[0, np.searchsorted(ends[:-1], borders[1:-1]), len(ends) - 1]
    owners = [k for k in range(len(firsts) - 1) if firsts[k] < firsts[k + 1]] or [0]

    name = f"segmented-sum-{tokenize(array, ends, total)}"
    sums, head = f"part-{name}", f"head-{name}"
    graph: dict[Any, Any] = {}
    for rest in itertools.product(*map(range, array.numblocks[1:])):
        for k, (top, bottom) in enumerate(itertools.pairwise(borders)):
            local = np.r_[ends[0], ends[firsts[k] : firsts[k + 1] + 1]].clip(top, bottom) - top
            graph[sums, k, *rest] = pg.segmented_sum, (array.name, k, *rest), local, 0, working
            graph[head, k, *rest] = _head, (sums, k, *rest)
        for number, k in enumerate(owners):
            reached = range(
                k + 1, np.searchsorted(borders, ends[firsts[k + 1]]) if len(ends) > 1 else 0
            )
            graph[name, number, *rest] = (
                _complete,
                (sums, k, *rest),
                [(head, j, *rest) for j in reached],
                total,
            )
    chunks = tuple(int(firsts[k + 1] - firsts[k]) for k in owners), *array.chunks[1:]
    layers = HighLevelGraph.from_collections(name, graph, dependencies=[array])
    return da.moveaxis(
        da.Array(layers, name, chunks, meta=pg.empty([0] * array.ndim, total)), 0, axis
    )
