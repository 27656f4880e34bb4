"""Element-wise functions that are composed from the ufuncs, and so fuse as they do."""

import operator
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pygpured import _core
from pygpured._core import GPUArray, _read, _step, elementwise, isinf, isnan, where
from pygpured._functions.arguments import Data, Out, along, into, operand, promoted
from pygpured._functions.shapes import broadcast_to, concatenate
from pygpured._functions.ufunc_options import call_as

__all__ = [
    "allclose", "angle", "around", "array_equal", "clip", "diff", "divmod", "frexp", "isclose",
    "modf", "nan_to_num", "round", "select",
]  # fmt: skip

Pair = tuple[GPUArray, GPUArray]
IS_CLOSE = "abs(a - b * 1.0) <= atol + rtol * abs(b * 1.0) and isfinite(b) or a == b"
# float64 cannot tell large integers apart, so their distance is taken first.
_INTEGERS_ARE_CLOSE = (
    "uint64(maximum(a, b)) - uint64(minimum(a, b)) <= atol + rtol * abs(b * 1.0) or a == b"
)


def from_parts(real: GPUArray, imag: GPUArray) -> GPUArray:
    return _step("from_parts", np.promote_types(real.dtype, "c8"), real, imag)


def clip(
    a: Data,
    a_min: Any = None,
    a_max: Any = None,
    out: Out = None,
    *,
    min: Any = None,
    max: Any = None,
    **options: Any,
) -> GPUArray:
    """Limit values to an interval. Either end may be None.

    >>> pg.clip([1, 5, 9], 2, 6)
    GPUArray([2, 5, 6])
    """
    if (a_min is not None or a_max is not None) and (min is not None or max is not None):
        raise ValueError("clip takes either a_min and a_max, or min and max")
    a = _read(a)
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if a.dtype.kind in "iu":  # a Python integer beyond the dtype's range limits nothing
        limits = np.iinfo(a.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    if low is None:
        return _core.minimum(a if high is None else operand(high), a, out=out, **options)
    if high is None:
        return _core.maximum(low, a, out=out, **options)
    dtype = options.get("dtype")
    if dtype is None and not (a.dtype.kind == "f" and type(high) in (int, float)):
        low, high = operand(low), operand(high)  # `high` may widen the first step too
        dtype = promoted(a, low, high)
    casting = {"casting": options["casting"]} if "casting" in options else {}
    raised = _core.maximum(low, a, out=None, where=True, dtype=dtype, **casting)
    return _core.minimum(high, raised, out=out, **options)


def select(condlist: Sequence[Data], choicelist: Sequence[Data], default: Any = 0) -> GPUArray:
    """The choice that goes with the first true condition, or `default` where none is true.

    >>> x = pg.arange(4)
    >>> pg.select([x < 1, x < 3], [7, x], -1)
    GPUArray([ 7,  1,  2, -1])
    """
    conditions, choices = [*map(_read, condlist)], [*map(operand, choicelist)]
    if len(conditions) != len(choices) or not conditions:
        raise ValueError(
            f"select needs a choice for each condition, and at least one; got {len(choices)} for "
            f"{len(conditions)}"
        )
    result = operand(default)
    dtype = promoted(*choices, result)
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        if condition.dtype != bool:
            raise TypeError(f"a condition must be of bool, not {condition.dtype}")
        result = where(condition, choice, result, dtype=dtype)
    return cast(GPUArray, result)


def round(a: Data, decimals: int = 0, out: Out = None) -> GPUArray:
    """Round to a number of decimals, with ties to even.

    >>> pg.round([0.5, 1.26], 1)
    GPUArray([0.5, 1.3])
    """
    a, decimals = _read(a), operator.index(decimals)
    if a.dtype.kind in "bf" and not decimals:
        result = _core.rint(a)
    elif a.dtype.kind == "b":
        raise TypeError("bools cannot be rounded to a number of decimals: cast them first")
    else:
        result = _step("round", a.dtype, a, decimals)
    return into(out, result, "same_kind")


around = round


def angle(z: Data, deg: bool = False) -> GPUArray:
    """The angle of complex numbers, in radians or in degrees.

    >>> pg.angle([1j], deg=True)
    GPUArray([90.])
    """
    z = _read(z)
    radians = _core.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    if not deg:
        return radians
    return _core.degrees(radians) if radians.dtype == np.float16 else radians * (180 / np.pi)


def nan_to_num(
    x: Data, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> GPUArray:
    """Replace NaN by zero, and infinities by the largest finite values.

    >>> pg.nan_to_num([np.nan, np.inf], posinf=9)
    GPUArray([0., 9.])
    """
    x = _read(x)
    if x.dtype.kind == "c":
        result = from_parts(
            *(nan_to_num(part, True, nan, posinf, neginf) for part in (x.real, x.imag))
        )
    elif x.dtype.kind == "f":
        largest = np.finfo(x.dtype).max
        high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
        ends = where(x > 0, high, low, dtype=x.dtype)
        result = where(isnan(x), nan, where(isinf(x), ends, x), dtype=x.dtype)
    else:
        result = x.copy("K")
    return into(None if copy else x, result)


def _needs_care(side: Data) -> bool:
    """Whether it may be of float16 or of 64-bit integers."""
    return side.dtype.char in "elL" if isinstance(side, GPUArray) else type(side) is not float


def isclose(
    a: Data, b: Data, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
) -> GPUArray:
    """Where `abs(a - b) <= atol + rtol * abs(b)`.

    >>> pg.isclose([1, 2], 1 + 1e-9)
    GPUArray([ True, False])
    """
    test = IS_CLOSE
    if _needs_care(a) or _needs_care(b):
        a, b = operand(a), operand(b)
        common = promoted(a, b)
        if common == np.float16:  # which holds neither the default `atol` nor every difference
            a, b = (_read(side, common).astype("f4") for side in (a, b))
        elif common.kind in "iu" and not isinstance(a, int) and not isinstance(b, int):
            test = _INTEGERS_ARE_CLOSE
    if equal_nan:
        test += " or a != a and b != b"
    return _read(elementwise(test, a=a, b=b, rtol=rtol, atol=atol))


def allclose(
    a: Data, b: Data, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether all elements are close.

    >>> pg.allclose([1, 2], [1, 2 + 1e-9])
    True
    """
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Data, a2: Data, equal_nan: bool = False) -> bool:
    """Whether two arrays have the same shape and elements.

    >>> pg.array_equal([1, 2], [1.0, 2.0])
    True
    """
    if a1 is None or a2 is None:
        return a1 is a2
    a, b = _read(a1), _read(a2)
    return a.shape == b.shape and bool(
        ((a == b) | isnan(a) & isnan(b) if equal_nan else a == b).all()
    )


def diff(a: Data, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> GPUArray:
    """The differences of neighbours along an axis, taken `n` times.

    >>> pg.diff([1, 4, 9])
    GPUArray([3, 5])
    """
    a = _read(a)
    if n == 0:
        return a
    if n < 0 or not a.ndim:
        raise ValueError(
            f"diff needs an array with an axis, and n >= 0; got shape {a.shape}, n={n}"
        )
    axis = normalize_axis_index(axis, a.ndim)
    if prepend is not None or append is not None:
        edge = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        pieces = [_read(piece) for piece in (prepend, a, append) if piece is not None]
        a = concatenate(
            [piece if piece.ndim else broadcast_to(piece, edge) for piece in pieces], axis
        )
    difference = _core.not_equal if a.dtype == bool else _core.subtract
    dtype = a.dtype
    if n > 1 and dtype == np.float16:
        a = a.astype("f4")
    for _ in range(n):
        a = difference(a[along(axis, np.s_[1:])], a[along(axis, np.s_[:-1])])
    return a.astype(dtype, copy=False)


def divmod(x1: Data, x2: Data, /, *outs: Out, **options: Any) -> Pair:
    """The floor of the quotient, and the remainder.

    >>> pg.divmod([7], 2)
    (GPUArray([3]), GPUArray([1]))
    """
    if outs or options:
        return cast(Pair, call_as(np.divmod, divmod, (x1, x2, *outs), **options))
    x1, x2 = operand(x1), operand(x2)
    return _core.floor_divide(x1, x2), _core.remainder(x1, x2)


def _as_float(x: Data, like: np.ufunc) -> GPUArray:
    x = _read(x)
    return x.astype(like.resolve_dtypes((x.dtype, None, None))[0], copy=False)


def frexp(x: Data, /, *outs: Out, **options: Any) -> Pair:
    """A fraction whose size is in [0.5, 1), and the power of two that scales it back.

    >>> pg.frexp([6.0])
    (GPUArray([0.75]), GPUArray([3], dtype=int32))
    """
    if outs or options:
        return cast(Pair, call_as(np.frexp, frexp, (x, *outs), **options))
    x = _as_float(x, np.frexp)
    exponent = _step("frexp_exponent", np.int32, x)
    return _core.ldexp(x, -exponent), exponent


def modf(x: Data, /, *outs: Out, **options: Any) -> Pair:
    """The fractional and the whole part, each with the sign of the value.

    >>> pg.modf([-2.5])
    (GPUArray([-0.5]), GPUArray([-2.]))
    """
    if outs or options:
        return cast(Pair, call_as(np.modf, modf, (x, *outs), **options))
    x = _as_float(x, np.modf)
    whole = _core.trunc(x)
    return _core.copysign(where(isinf(x), 0, x - whole), x), whole
