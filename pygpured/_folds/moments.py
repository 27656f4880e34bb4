"""Weighted means, covariances and ranges."""

import warnings
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from pygpured._core import GPUArray, _read, evaluate, full, maximum, sqrt, subtract
from pygpured._functions.arguments import Axes, Data, DType, Out, as_result, promoted
from pygpured._functions.matrices import diagonal
from pygpured._functions.pointwise import clip, from_parts
from pygpured._functions.products import conjugated, inner
from pygpured._functions.shapes import at_least, broadcast_to, concatenate, moveaxis

__all__ = ["average", "corrcoef", "cov", "ptp"]


def ptp(a: Data, axis: Axes = None, out: Out = None, keepdims: bool = False) -> GPUArray:
    """The greatest element less the least, over some axes or all. It takes one pass.

    >>> pg.ptp([4, 9, 2])
    GPUArray(7)
    """
    a = _read(a)
    return subtract(a.max(axis, None, keepdims), a.min(axis, None, keepdims), out=out)


def _spread_weights(weights: GPUArray, a: GPUArray, axis: Axes) -> GPUArray:
    """Weights for the averaged axes alone, as a view that broadcasts against the array."""
    if axis is None:
        raise TypeError("give `axis` where the shapes of the array and the weights differ")
    axes = normalize_axis_tuple(axis, a.ndim)
    if weights.shape != tuple(a.shape[k] for k in axes):
        raise ValueError(f"weights of shape {weights.shape} do not match axes {axes} of {a.shape}")
    return moveaxis(weights[(..., *[None] * (a.ndim - len(axes)))], range(len(axes)), axes)


def average(
    a: Data,
    axis: Axes = None,
    weights: Data | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and with `returned` the sum of the weights too.

    With weights it waits for the device, since a sum of zero is a ZeroDivisionError.

    >>> pg.average([1, 5], weights=[3, 1])
    GPUArray(2.)
    """
    a = _read(a)
    if weights is None:
        result = a.mean(axis, keepdims=keepdims)
        if not returned:
            return result
        return result, as_result(full(result.shape, a.size / (result.size or 1), result.dtype))
    weights = _read(weights)
    if weights.shape != a.shape:
        weights = _spread_weights(weights, a, axis)
    dtype = promoted(a, weights) if a.dtype.kind in "fc" else promoted(a, weights, np.dtype(float))
    weights = _read(weights, np.promote_types(dtype, "f4"))
    total = weights.sum(axis, keepdims=keepdims)
    result = _read((a * weights).sum(axis, keepdims=keepdims) / total, dtype)
    if weights.shape == a.shape:
        evaluate(result, total)  # or the weights would be read twice
    if not (total.all() if total.ndim else total):
        raise ZeroDivisionError("the weights sum to zero, so they cannot be normalized")
    if not returned:
        return result
    return result, as_result(broadcast_to(total, result.shape).astype(dtype))


def _as_rows(m: GPUArray, rowvar: bool) -> GPUArray:
    """With one row for each variable."""
    if m.ndim > 2:
        raise ValueError(f"cov takes vectors and matrices, not shape {m.shape}")
    return m.T if m.ndim == 2 and not rowvar else at_least(2, m)


def _observation_weights(given: Data, name: str, count: int) -> GPUArray:
    weights = _read(given, float)
    if weights.shape != (count,):
        raise RuntimeError(f"{name} of shape {weights.shape} do not match {count} observations")
    if name == "fweights" and (weights % 1 != 0).any():
        raise TypeError("fweights must be whole numbers")
    if (weights < 0).any():
        raise ValueError(f"{name} cannot be negative")
    return weights


def _variables(m: Data, y: Data | None, rowvar: bool, dtype: DType) -> tuple[GPUArray, DType]:
    """One row for each variable, in at least float32, and the dtype of the result."""
    rows = _as_rows(_read(m), rowvar)
    if y is not None:
        more = _read(y)
        rows = concatenate([rows, _as_rows(more, rowvar or more.shape[:1] == (1,))])
    dtype = np.promote_types(rows.dtype, float) if dtype is None else dtype
    return _read(rows, np.promote_types(dtype, "f4")), dtype


def _scatter_matrix(rows: GPUArray, weights: GPUArray | None) -> GPUArray:
    """The weighted sums of products of the rows' distances from their means."""
    centred = rows - average(rows, 1, weights, keepdims=True)
    return inner(centred, conjugated(centred if weights is None else centred * weights))


def cov(
    m: Data,
    y: Data | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Data | None = None,
    aweights: Data | None = None,
    *,
    dtype: DType = None,
) -> GPUArray:
    """The covariance of each pair of variables, which are rows unless `rowvar` is false.

    >>> pg.cov([0, 1, 2], [4, 2, 0]).tolist()
    [[1.0, -2.0], [-2.0, 4.0]]
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"ddof must be an integer, not {ddof}")
    rows, dtype = _variables(m, y, rowvar, dtype)
    lost, count = int(not bias) if ddof is None else ddof, rows.shape[1]
    weights = None if fweights is None else _observation_weights(fweights, "fweights", count)
    freedom: Any
    if aweights is not None:
        trust = _observation_weights(aweights, "aweights", count)
        weights = trust if weights is None else weights * trust
        freedom = maximum(weights.sum() - lost * (weights @ trust) / weights.sum(), 0)
    elif weights is not None:
        freedom = maximum(weights.sum() - lost, 0)
    elif not (freedom := max(count - lost, 0)):
        warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=2)
    return _read(_scatter_matrix(rows, weights) / freedom, dtype).squeeze()


def corrcoef(
    x: Data, y: Data | None = None, rowvar: bool = True, *, dtype: DType = None
) -> GPUArray:
    """Pearson's correlation of each pair of variables, which are rows unless `rowvar` is false.

    >>> pg.corrcoef([0, 1, 2], [4, 2, 0]).round(9).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    rows, dtype = _variables(x, y, rowvar, dtype)
    sums = _scatter_matrix(rows, None)
    evaluate(sums)  # each is read three times
    spreads = sqrt(diagonal(sums).real)
    ratios = sums / spreads[:, None] / spreads
    if ratios.dtype.kind == "c":
        ratios = from_parts(clip(ratios.real, -1, 1), clip(ratios.imag, -1, 1))
    else:
        ratios = clip(ratios, -1, 1)
    return as_result(_read(ratios, dtype).squeeze())
