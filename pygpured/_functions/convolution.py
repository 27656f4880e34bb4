"""Convolutions of vectors, as direct sums of products over sliding windows."""

from pygpured._core import GPUArray, _numbered, where
from pygpured._functions.arguments import Data
from pygpured._functions.flat_indices import MANY, gather
from pygpured._functions.products import conjugated, sum_of_products
from pygpured._functions.shapes import at_least, concatenate
from pygpured._functions.windows import sliding_window_view

__all__ = ["convolve", "correlate"]

_FEW_TAPS = 8  # with more, the ends of a long signal are done apart, so its middle needs no masks


def _vectors(a: Data, v: Data) -> tuple[GPUArray, GPUArray]:
    a, v = at_least(1, a), at_least(1, v)
    if a.ndim > 1 or v.ndim > 1 or not a.size or not v.size:
        raise ValueError(f"both sides must be vectors, and not empty; got {a.shape} and {v.shape}")
    return a, v


def _overlaps(signal: GPUArray, taps: GPUArray, before: int, after: int) -> GPUArray:
    """The taps times each window, where windows may overhang the signal's ends by this much."""
    count = len(taps)
    if before or after:
        index = _numbered(before + len(signal) + after) - before
        is_inside = (index >= 0) & (index < len(signal))
        signal = where(is_inside, gather(signal.ravel(), index), False)
        taps = where(sliding_window_view(is_inside, count), taps, False)  # or 0 * inf would be NaN
    return sum_of_products(sliding_window_view(signal, count), taps, -1)


def _slide(signal: GPUArray, taps: GPUArray, mode: str, is_late: bool = False) -> GPUArray:
    """For a signal that is at least as long as the taps.

    An even number of taps has two centres for the mode "same", and `is_late` takes the second.
    """
    reach = len(taps) - 1
    if mode == "valid":
        return _overlaps(signal, taps, 0, 0)
    if mode not in ("full", "same"):
        raise ValueError(f"mode must be 'full', 'same' or 'valid', not {mode!r}")
    before = reach if mode == "full" else (len(taps) - is_late) // 2
    after = reach if mode == "full" else reach - before
    if len(signal) < MANY or len(taps) <= _FEW_TAPS:
        return _overlaps(signal, taps, before, after)
    head, tail = (
        _overlaps(signal[:reach], taps, before, 0),
        _overlaps(signal[-reach:], taps, 0, after),
    )
    return concatenate([head, _overlaps(signal, taps, 0, 0), tail])


def convolve(a: Data, v: Data, mode: str = "full") -> GPUArray:
    """The convolution of two vectors. It takes work in proportion to the product of their lengths.

    "full" has every overlap, "valid" the whole ones, and "same" the length of the longer vector.

    >>> pg.convolve([1, 2, 3], [1, 10])
    GPUArray([ 1, 12, 23, 30])
    """
    a, v = _vectors(a, v)
    signal, taps = (a, v) if len(a) >= len(v) else (v, a)
    return _slide(signal, taps[::-1], mode)


def correlate(a: Data, v: Data, mode: str = "valid") -> GPUArray:
    """For each shift k, the sum of `a[n + k] * conj(v[n])`. The modes are those of `convolve`.

    >>> pg.correlate([1, 2, 3], [1, 10])
    GPUArray([21, 32])
    """
    a, v = _vectors(a, v)
    if len(a) >= len(v):
        return _slide(a, conjugated(v), mode)
    return _slide(conjugated(v)[::-1], a[::-1], mode, is_late=True)
