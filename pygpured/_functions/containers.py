"""Reads host data other than plain numbers and NumPy's own arrays of them."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

_OPERATORS = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift"
# A subclass of ndarray that defines one of these gives operations another meaning.
_MEANINGS = frozenset(
    [f"__{side}{name}__" for name in _OPERATORS.split() for side in ("", "r", "i")]
    + [f"__{name}__" for name in ("lt", "le", "gt", "ge", "array_ufunc", "array_function")]
)


def check_meaning(source: Any) -> None:
    """Refuse an array that is more than its numbers, such as one with units, or a matrix."""
    kind = type(source)
    if isinstance(source, list | tuple):
        for item in source:
            check_meaning(item)
        return
    if isinstance(source, np.ndarray):
        subclasses = (base for base in kind.__mro__ if base not in np.ndarray.__mro__)
        is_more = any(not _MEANINGS.isdisjoint(vars(base)) for base in subclasses)
    elif kind.__module__.startswith("xarray."):
        check_meaning(getattr(source, "data", None))
        return
    else:  # device arrays and Dask's have the protocol only to run NumPy's own operations
        is_plain = hasattr(kind, "__dlpack__") or kind.__module__.startswith("dask.")
        is_more = hasattr(kind, "__array_function__") and not is_plain
    if is_more:
        raise TypeError(
            f"a {kind.__name__} has its own rules for operations, which pygpured cannot follow. "
            "To use its plain numbers, pass pg.asarray() of it"
        )


def from_container(source: Any, dtype: np.dtype[Any] | None, numbers_only: bool) -> NDArray[Any]:
    """What `np.asarray` gives, unless that would hide a mask or a missing value.

    With `numbers_only`, it also refuses to turn text, dates or units into numbers.
    """
    if isinstance(source, np.ndarray) and hasattr(source, "mask"):
        raise TypeError(
            f"a masked array ({type(source).__name__}) is not supported: pass its .filled(value)"
        )
    if numbers_only:
        check_meaning(source)
    found = np.asarray(source)
    _check_missing(source, found, keeps_nan=dtype is None or dtype.kind in "fc")
    if dtype is None or (numbers_only and not _holds_numbers(found)):
        return found  # the caller refuses a dtype that it lacks
    # A container casts each column itself, where `found` has promoted them to one dtype.
    return found if found.dtype == dtype else np.asarray(source, dtype)


def _holds_numbers(host: NDArray[Any]) -> bool:
    if host.dtype != object:
        return host.dtype.kind in "biufc"
    return all(issubclass(kind, numbers.Number | np.bool_) for kind in set(map(type, host.flat)))


def _check_missing(source: Any, found: NDArray[Any], keeps_nan: bool) -> None:
    """A missing value may come through only as the NaN that its container made of it."""
    kind = found.dtype.kind
    if kind in "biu" or (kind in "fc" and keeps_nan):
        return
    if hasattr(source, "isna"):  # pandas, for which NaN is missing too
        missing = found[np.asarray(source.isna())]
        is_lost = any(not (keeps_nan and isinstance(value, float)) for value in missing)
    elif hasattr(source, "itercolumns"):  # an Arrow table
        is_lost = any(column.null_count for column in source.itercolumns())
    else:  # an array of Arrow or Polars
        count = getattr(source, "null_count", 0)
        is_lost = bool(count() if callable(count) else count)
    if is_lost:
        raise ValueError(f"the {type(source).__name__} has missing values: fill or drop them")
    if (kind == "O" and type(None) in map(type, found.flat)) or (
        kind in "mM" and np.isnat(found).any()
    ):
        raise TypeError(
            f"data of dtype {found.dtype} has missing values, None or NaT: fill or drop them"
        )
