"""`ufunc.at`: updates in place at indices that may repeat, with one result in any order."""

import functools
from typing import Any

import numpy as np

from pygpured._core import GPUArray, _is_scalar, _read, _scatter, full, ufunc, where
from pygpured._functions.arguments import Data, operand
from pygpured._functions.flat_indices import gather, is_dense, last_equal
from pygpured._functions.float_sums import sums
from pygpured._functions.indexing import Selection, flat_keys

_EXTREMES = ("minimum", "maximum", "fmin", "fmax")
_INTEGER_REDUCERS = ("add", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor")


def _add_floats(selection: Selection, terms: GPUArray) -> None:
    view = selection.view
    keys = flat_keys(view.shape, selection.indices, selection.position)
    if is_dense(keys, view.size):
        view += sums(keys, terms, view.size, terms.dtype).reshape(view.shape)
        return
    keys, (table, flat) = last_equal(keys, view.size), selection.in_memory()
    totals = gather(sums(keys, terms, keys.size, terms.dtype), keys)
    _scatter("overwrite", table, flat, gather(table, flat) + totals)


def _narrow_extremes(name: str, table: GPUArray, flat: GPUArray, terms: GPUArray) -> None:
    """The extreme with integers that the table's dtype may not hold. They compare before the cast.

    A term that is out of range always loses or always wins. One that wins replaces the element, and
    wraps as in NumPy.
    """
    limits = np.iinfo(table.dtype)
    below, above = terms < limits.min, terms > limits.max
    loses, wins, identity = (
        (below, above, limits.min) if "max" in name else (above, below, limits.max)
    )
    wrapped, neutral = terms.astype(table.dtype), full((), identity, table.dtype)
    contenders, replaced = where(loses, -1, flat), where(wins, flat, -1)
    _scatter("overwrite", table, replaced, neutral)
    _scatter(name, table, contenders, wrapped)


@functools.cache
def _limits(dtype: np.dtype[Any]) -> range:
    return range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1)


def _read_terms(b: Data, dtype: np.dtype[Any]) -> Any:
    """NumPy gives a Python number its own dtype here, which matters if the array's is narrow."""
    if type(b) is int and dtype.kind in "iu":
        return b if b in _limits(dtype) else _read(b)
    return _read(b) if dtype == np.float16 else operand(b)


def at(self: ufunc, a: GPUArray, indices: Any, b: Data, /) -> None:
    """Combine `b` into `a[indices]` in place, once for each time that an index appears.

    >>> x = pg.zeros(2); pg.add.at(x, [1, 1], 2.5); x
    GPUArray([0., 5.])
    """
    if not isinstance(a, GPUArray) or _is_scalar(a):
        given = "a scalar" if _is_scalar(a) else type(a).__name__
        raise TypeError(f"the array to update must be a GPUArray, not {given}")
    name, kind, terms = self.__name__, a.dtype.kind, _read_terms(b, a.dtype)
    is_extreme = name in _EXTREMES
    own = getattr(terms, "dtype", a.dtype)
    narrows = own != a.dtype and kind in "iu" and own.kind in "iu" and not np.can_cast(own, a.dtype)
    # The low bits of these results depend only on the low bits of the terms.
    if narrows and (name in _INTEGER_REDUCERS or name == "subtract"):
        terms, narrows = _read(terms).astype(a.dtype), False
    working = self(full((), 0, a.dtype), terms).dtype
    if not narrows and working.kind != kind and not np.can_cast(working, a.dtype, "same_kind"):
        raise TypeError(
            f"{name}.at cannot cast its result to {a.dtype} with casting rule 'same_kind'"
        )
    selection = Selection(a, indices)
    if not selection.given:
        _update_view(self, selection.view, terms, narrows)
        return
    table, flat = selection.in_memory()
    if narrows and is_extreme:
        _narrow_extremes(name, table, flat, full(flat.shape, terms))
        return
    terms = full(flat.shape, terms, working if kind in "fc" and not is_extreme else a.dtype)
    if name == "subtract":
        name, terms = "add", -terms
    if name == "add" and kind in "fc":
        for part in ("real", "imag")[: 1 + (kind == "c")]:
            _add_floats(
                Selection(getattr(a, part), indices) if kind == "c" else selection,
                getattr(terms, part),
            )
    elif (is_extreme and kind != "c") or (name in _INTEGER_REDUCERS and kind in "biu"):
        _scatter("bitwise_or" if (name, kind) == ("add", "b") else name, table, flat, terms)
    else:
        raise TypeError(f"{name}.at is not supported on a GPUArray of {a.dtype}")


def _update_view(operation: ufunc, view: GPUArray, terms: Any, narrows: bool) -> None:
    if not narrows:
        operation(view, terms, out=view)
    elif operation.__name__ in _EXTREMES:  # comparisons are exact where promotion is not
        wins = view < terms if "max" in operation.__name__ else view > terms
        where(wins, terms, view, dtype=view.dtype, out=view)
    else:
        operation(view, terms, out=view, casting="unsafe")
