"""Sums of floats at computed indices, as integers, so that the order of the terms does not matter.

There are two ways, and the sizes and the dtype choose between them:

- Where each entry has many float32 terms, it has a limb for every range of exponents. That takes
  one pass, and loses nothing until the limbs are added up.
- Otherwise a first pass finds each entry's largest term, which gives the entry a scale. It then has
  limbs enough to lose under an ulp of that term in all.
"""

import math
from typing import Any

import numpy as np

from pygpured._core import (
    _EXACT_LIMBS,
    _LIMB_PLACES,
    GPUArray,
    _numbered,
    _read,
    _scatter,
    _step,
    elementwise,
    full,
    where,
)
from pygpured._functions.flat_indices import gather, index_dtype, know_bounds
from pygpured._functions.sorted_rows import sort_pairs

_MOST_EXACT_TERMS = 2**32  # each takes 31 bits of a limb
_UNCACHED_ENTRIES = 2**22  # their limbs overflow a GPU's cache

_TOTAL = """
    if not isfinite(top):
        return nan if above and below else -top if below else top
    return ldexp(above * fraction + rest * fraction * fraction, exponent) if top else -0.0
"""


def is_crowded(terms: int, size: int) -> bool:
    """Whether exact limbs for `size` entries take no more than eight bytes for each term."""
    return size * _EXACT_LIMBS <= terms


def sums(indices: GPUArray, terms: GPUArray, size: int, dtype: np.dtype[Any]) -> GPUArray:
    """The sum of the real terms at each of `size` entries, or -0.0: float64, accurate as `dtype`.

    An index of -1 is skipped.
    """
    terms = _read(terms, np.float32) if terms.itemsize < 4 else terms
    if terms.itemsize == 4 and is_crowded(indices.size, size) and indices.size < _MOST_EXACT_TERMS:
        return _exact_sums(indices, terms, size)
    if _UNCACHED_ENTRIES <= size <= indices.size // 2 and terms.shape == indices.shape:
        indices, terms = _partitioned(indices.reshape(-1), terms.reshape(-1), size)
    return _scaled_sums(indices, terms, size, dtype)


def _exact_sums(indices: GPUArray, terms: GPUArray, size: int) -> GPUArray:
    limbs = full((size, _EXACT_LIMBS), 0, np.int64)
    first = _read(indices, index_dtype(limbs.size)) * _EXACT_LIMBS
    places = first + _step("exact_limb", np.int32, terms)
    _scatter("add", limbs.ravel(), places, _step("exact_bits", np.int32, terms))
    totals = _step("exact_value", float, limbs, _numbered(_EXACT_LIMBS)).sum(1)
    return where(totals == 0, -0.0, totals)


def _partitioned(indices: GPUArray, terms: GPUArray, size: int) -> tuple[GPUArray, GPUArray]:
    """In an order in which neighbours have entries that lie near each other."""
    keys = where(indices < 0, size, indices).astype(index_dtype(size + 1))
    bits = terms.view(f"i{terms.itemsize}")
    keys, bits = sort_pairs(know_bounds(keys, 0, size), bits, is_coarse=True)
    return keys, bits.view(terms.dtype)


def _scaled_sums(indices: GPUArray, terms: GPUArray, size: int, dtype: np.dtype[Any]) -> GPUArray:
    tops = full(size, 0, terms.dtype)
    _scatter("maximum", tops, indices, abs(terms))

    width, count = fixed_point_layout(indices.size, dtype)
    limbs, limb, indices = full((size, count), 0, np.int64), _numbered(count), indices[..., None]
    bits = _step(
        "limb", np.int64, terms[..., None], gather(tops, indices), limb * _LIMB_PLACES + width
    )
    _scatter("add", limbs.ravel(), _read(indices, np.int64) * count + limb, bits)
    return fixed_point_total(tops, limbs, width)


def fixed_point_layout(terms: int, dtype: np.dtype[Any]) -> tuple[int, int]:
    """The bits in a limb, and the number of limbs, for sums of this many terms in all."""
    headroom = terms.bit_length()
    width = min(62 - headroom, 40)
    return width, max(math.ceil((np.finfo(dtype).nmant + 3 + headroom) / width), 2)


def fixed_point_total(tops: GPUArray, limbs: GPUArray, width: int) -> GPUArray:
    """The float64 sums, from their largest terms and a row of limbs for each."""
    count, fraction = limbs.shape[1], 2.0**-width
    rest = limbs[:, -1]
    for k in range(count - 2, 0, -1):
        rest = limbs[:, k] + rest * fraction
    return _read(
        elementwise(
            _TOTAL,
            top=tops,
            exponent=_step("frexp_exponent", np.int32, tops),
            above=limbs[:, 0],
            below=limbs[:, 1],
            rest=rest,
            fraction=fraction,
        )
    )
