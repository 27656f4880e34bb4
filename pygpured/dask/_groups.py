"""Reductions of groups that span chunks.

Each chunk shrinks to a summary, which has one row for each of its keys. Summaries merge in a tree,
by grouping their rows again. The tree's shape follows from the number of chunks alone, so the bits
do not depend on the scheduler, and only a few summaries for each level need to be alive at once.
"""

import itertools
import operator
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.lib.array_utils import normalize_axis_index

import pygpured as pg
from pygpured._functions.arguments import Data

How: TypeAlias = Literal["sum", "min", "max", "mean", "var", "std", "count"]

_FAN_IN = 4  # summaries in one merge


class Summary(NamedTuple):
    """Some groups' keys, and the arrays of `_combine`, which have a row for each key."""

    keys: pg.GPUArray
    state: tuple[pg.GPUArray, ...]


def _start(values: pg.GPUArray, how: How) -> tuple[pg.GPUArray, ...]:
    """The state of groups that have one row each. Floats are added in double precision."""
    if how == "count":
        return (pg.ones(values.shape, np.int64),)
    if how in ("min", "max") or (how == "sum" and values.dtype.kind not in "fc"):
        return (values,)
    wide = values.astype(np.result_type(values.dtype, float), copy=False)
    if how == "sum":
        return (wide,)
    counts = pg.ones((len(values), *[1] * (values.ndim - 1)), np.int64)  # shared by all columns
    return (counts, wide) if how == "mean" else (counts, wide, pg.zeros(()), pg.zeros(()))


def _combine(state: tuple[pg.GPUArray, ...], groups: pg.groupby, how: How) -> tuple[Any, ...]:
    """The state of each group, from those of its parts."""
    if how in ("var", "std"):
        return _combine_spreads(groups, *state)
    fold = pg.min if how == "min" else pg.max if how == "max" else pg.sum
    return tuple(fold(part, groups=groups) for part in state)


def _combine_spreads(
    groups: pg.groupby,
    counts: pg.GPUArray,
    means: pg.GPUArray,
    residues: pg.GPUArray,
    squares: pg.GPUArray,
) -> tuple[pg.GPUArray, ...]:
    """Chan's merge of variances, where `squares` sums the squared distances from a part's mean.

    A part's true mean is `means + residues`. The second holds what the first lost to rounding,
    which would otherwise be a large share of the distance between two means that are far from 0.
    """
    count = pg.sum(counts, groups=groups)
    mean = pg.sum(counts * means, groups=groups) / count
    distances = (means - mean[groups.ids]) + residues
    residue = pg.sum(counts * distances, groups=groups) / count
    squares = squares + counts * abs(distances - residue[groups.ids]) ** 2
    return count, mean, residue, pg.sum(squares, groups=groups)


def _regroup(keys: Data, state: tuple[pg.GPUArray, ...], how: How) -> Summary:
    groups = pg.groupby(keys)
    summary = Summary(groups.keys.copy(), _combine(state, groups, how))
    pg.evaluate(summary.keys, *summary.state)  # or they would keep their input alive
    return summary


def _summarize(values: Data, keys: Data, how: How) -> Summary:
    return _regroup(keys, _start(pg.asarray(values), how), how)


def _merge(summaries: list[Summary], how: How) -> Summary:
    keys, states = zip(*summaries, strict=True)
    state = tuple(pg.concatenate(parts) for parts in zip(*states, strict=True))
    return _regroup(pg.concatenate(keys), state, how)


def _finish(summary: Summary, how: How, ddof: float, dtype: np.dtype[Any]) -> pg.GPUArray:
    result = summary.state[-1]
    if how == "mean":
        result = result / summary.state[0]
    elif how in ("var", "std"):
        result = result / pg.maximum(summary.state[0] - ddof, 0)
        result = pg.sqrt(result) if how == "std" else result
    return result.astype(dtype)


def _aligned(keys: Any, chunks: tuple[float, ...]) -> Any:
    """The keys, in the values' chunks. Chunks of unknown size are checked when they meet."""
    if keys.ndim != 1:
        raise ValueError(f"the keys must be a vector, not of shape {keys.shape}")
    if keys.dtype.kind not in "biuf":
        raise TypeError(f"the keys must be real numbers, not {keys.dtype}")
    if np.isnan([*chunks, *keys.shape]).any():
        if len(chunks) != keys.numblocks[0]:
            raise ValueError(
                "the chunks' sizes are unknown, and the keys and values differ in their number of "
                "chunks: call compute_chunk_sizes() first"
            )
        return keys
    if len(keys) != sum(chunks):
        raise ValueError(f"there are {len(keys)} keys, for an axis of {sum(chunks)}")
    if not len(keys):  # Dask does not rechunk an empty array
        return da.empty(0, dtype=keys.dtype, chunks=(chunks,))
    return keys.rechunk((chunks,))


def _result_dtype(values: np.dtype[Any], how: How) -> np.dtype[Any]:
    if values.kind not in "biufc":
        raise TypeError(f"the values must be numbers, not {values}")
    return np.dtype(np.int64 if how == "count" else getattr(np, how)(np.zeros(1, values)).dtype)


def _merged(summaries: Any, how: How) -> Any:
    """Merges the chunks of a Dask array of summaries, until there is one along the first axis."""
    while (count := summaries.numblocks[0]) > 1:
        name, firsts = f"groupby-merge-{tokenize(summaries)}", range(0, count, _FAN_IN)
        graph = {
            (name, number, *rest): (
                _merge,
                [(summaries.name, k, *rest) for k in range(first, min(first + _FAN_IN, count))],
                how,
            )
            for number, first in enumerate(firsts)
            for rest in itertools.product(*map(range, summaries.numblocks[1:]))
        }
        layers = HighLevelGraph.from_collections(name, graph, dependencies=[summaries])
        chunks = (np.nan,) * len(firsts), *summaries.chunks[1:]
        summaries = da.Array(layers, name, chunks, meta=summaries)
    return summaries


def groupby_reduce(
    values: Any, keys: Any, how: How, *, axis: int = 0, ddof: float = 0
) -> tuple[Any, Any]:
    """The sorted distinct keys, and a reduction of the values that have each. Both are lazy.

    `values` and `keys` are Dask arrays, with a key for each entry along `axis`. Groups are those of
    `pg.groupby(keys)`, and may span chunks. `how` is "sum", "min", "max", "mean", "var", "std" or
    "count", and `ddof` is that of `var` and `std`. The groups must fit the device's memory.

    >>> keys, sums = groupby_reduce(da.arange(4, chunks=2), da.from_array([7, 3, 7, 7]), "sum")
    >>> da.compute(keys, sums)
    (GPUArray([3, 7]), GPUArray([1, 5]))
    """
    if how not in get_args(How):
        raise ValueError(f"`how` is one of {', '.join(map(repr, get_args(How)))}, not {how!r}")
    if ddof and how not in ("var", "std"):
        raise TypeError(f"`ddof` goes with 'var' and 'std', not with {how!r}")
    for role, array in ("values", values), ("keys", keys):
        if not isinstance(array, da.Array):
            raise TypeError(
                f"the {role} must be a Dask array, not {type(array).__name__}: see da.from_array"
            )
    axis = normalize_axis_index(axis, values.ndim)
    values = da.moveaxis(values, axis, 0)
    keys, dtype = _aligned(keys, values.chunks[0]), _result_dtype(values.dtype, how)

    axes, meta = tuple(range(values.ndim)), pg.empty([0] * values.ndim, dtype)
    summaries = da.blockwise(
        _summarize,
        axes,
        *(values, axes),
        *(keys, axes[:1]),
        how=how,
        align_arrays=False,
        adjust_chunks={0: lambda size: np.nan},
        meta=meta,
    )
    whole = _merged(summaries, how)
    results = whole.map_blocks(_finish, how, ddof, dtype, meta=meta)
    name = f"groupby-keys-{tokenize(whole)}"
    graph = {(name, 0): (operator.attrgetter("keys"), (whole.name, *[0] * whole.ndim))}
    layers = HighLevelGraph.from_collections(name, graph, dependencies=[whole])
    distinct = da.Array(layers, name, ((np.nan,),), meta=pg.empty(0, keys.dtype))
    return distinct, da.moveaxis(results, 0, axis)
