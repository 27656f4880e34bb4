"""Running totals."""

from typing import Unpack

from numpy.lib.array_utils import normalize_axis_index

from pygpured._core import GPUArray, _read, _scan, empty, full, ufunc, where
from pygpured._folds.grouping import ScanKeywords, scan_grouping
from pygpured._folds.reductions import reducer, total_dtype, without_nan
from pygpured._functions.arguments import Data, DType, Out, along, into, read_terms
from pygpured._functions.shapes import atleast_1d

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "nancumprod", "nancumsum"]


def _running(
    name: str,
    a: Data,
    axis: int | None,
    dtype: DType,
    out: Out,
    exclusive: bool,
    reverse: bool,
    by: ScanKeywords,
) -> GPUArray:
    if by and (grouping := scan_grouping(terms := read_terms(a, dtype), axis, by)):
        if dtype is None and out is not None:
            dtype = total_dtype(name, terms.dtype, None, out)
        return into(out, grouping.scan(name, terms, dtype, exclusive, reverse))
    return _scan(name, a, axis, dtype, out, exclusive, reverse)


def cumsum(
    a: Data,
    axis: int | None = None,
    dtype: DType = None,
    out: Out = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    **by: Unpack[ScanKeywords],
) -> GPUArray:
    """Running sums along an axis, or of the flattened array.

    An exclusive sum leaves out the element itself, and a reverse one runs from the end. Like every
    scan, it takes `offsets=`, and then starts afresh in each segment along one axis.

    >>> pg.cumsum([1, 2, 3], reverse=True)
    GPUArray([6, 5, 3])
    >>> pg.cumsum([1, 2, 4], offsets=[0, 2, 3])
    GPUArray([1, 3, 4])
    """
    if not by:
        return _scan("add", a, axis, dtype, out, exclusive, reverse)
    return _running("add", a, axis, dtype, out, exclusive, reverse, by)


def cumprod(
    a: Data,
    axis: int | None = None,
    dtype: DType = None,
    out: Out = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    **by: Unpack[ScanKeywords],
) -> GPUArray:
    """Running products, with the options of `cumsum`.

    >>> pg.cumprod([2, 3, 4], exclusive=True)
    GPUArray([1, 2, 6])
    """
    return _running("multiply", a, axis, dtype, out, exclusive, reverse, by)


def nancumsum(
    a: Data,
    axis: int | None = None,
    dtype: DType = None,
    out: Out = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    **by: Unpack[ScanKeywords],
) -> GPUArray:
    """`cumsum`, with NaN as zero.

    >>> pg.nancumsum([1, np.nan, 2])
    GPUArray([1., 1., 3.])
    """
    return _running("add", without_nan(a, 0), axis, dtype, out, exclusive, reverse, by)


def nancumprod(
    a: Data,
    axis: int | None = None,
    dtype: DType = None,
    out: Out = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    **by: Unpack[ScanKeywords],
) -> GPUArray:
    """`cumprod`, with NaN as one.

    >>> pg.nancumprod([2, np.nan, 3])
    GPUArray([2., 2., 6.])
    """
    return _running("multiply", without_nan(a, 1), axis, dtype, out, exclusive, reverse, by)


def _cumulative(
    name: str, x: Data, axis: int | None, dtype: DType, out: Out, initial: int | None
) -> GPUArray:
    a = atleast_1d(x)
    if axis is None and a.ndim > 1:
        raise ValueError("For arrays which have more than one dimension `axis` is required")
    axis = normalize_axis_index(axis or 0, a.ndim)
    if initial is None:
        return _scan(name, a, axis, dtype, out)
    extents = [extent + (k == axis) for k, extent in enumerate(a.shape)]
    result = empty(extents, total_dtype(name, a.dtype, dtype, out))
    result[along(axis, slice(1))] = initial
    _scan(name, a, axis, result.dtype, result[along(axis, slice(1, None))])
    return into(out, result)


def cumulative_sum(
    x: Data,
    /,
    *,
    axis: int | None = None,
    dtype: DType = None,
    out: Out = None,
    include_initial: bool = False,
) -> GPUArray:
    """Running sums, which can start with a zero. That turns counts into offsets.

    >>> pg.cumulative_sum([2, 3], include_initial=True)
    GPUArray([0, 2, 5])
    """
    return _cumulative("add", x, axis, dtype, out, 0 if include_initial else None)


def cumulative_prod(
    x: Data,
    /,
    *,
    axis: int | None = None,
    dtype: DType = None,
    out: Out = None,
    include_initial: bool = False,
) -> GPUArray:
    """Running products, which can start with a one.

    >>> pg.cumulative_prod([2, 3], include_initial=True)
    GPUArray([1, 2, 6])
    """
    return _cumulative("multiply", x, axis, dtype, out, 1 if include_initial else None)


def accumulate(
    self: ufunc,
    array: Data,
    axis: int = 0,
    dtype: DType = None,
    out: Out = None,
    **by: Unpack[ScanKeywords],
) -> GPUArray:
    """Running results along an axis. The operation must be associative.

    >>> pg.maximum.accumulate([1, 3, 2])
    GPUArray([1, 3, 3])
    """
    a = _read(array)
    if not a.ndim:
        raise TypeError("cannot accumulate on a scalar")
    name, dtype = reducer(self.__name__, a, dtype)
    axis = normalize_axis_index(0 if axis is None and by else axis, a.ndim)
    if name not in ("gcd", "lcm", "hypot"):
        return _running(name, a, axis, dtype, out, False, False, by)
    # These drop the sign of a first element, when they combine it with their identity.
    result = _running(name, a, axis, dtype, None, False, False, by)
    is_first = _running("add", full(a.shape, True), axis, None, None, False, False, by) == 1
    return into(out, where(is_first, a, result, dtype=result.dtype))
