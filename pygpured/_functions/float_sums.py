"""Sums of floats at computed indices, as integers, so that the order of the terms does not matter.

There are two ways, and the sizes and the dtype choose between them:

- Where each entry has many float32 terms, it has a limb for every range of exponents. That takes
  one pass, and loses nothing until the limbs are added up.
- Otherwise a first pass finds each entry's largest term, which gives the entry a scale. It then has
  limbs enough to lose under an ulp of that term in all. kernels/families/sums.cuh does this for a
  page of entries at a time. Where the pages are many, the terms are first sorted by page.
"""

import functools
import math
from typing import Any

import numpy as np

from pygpured._core import (
    _EXACT_LIMBS,
    _LIMB_PLACES,
    GPUArray,
    _bounds,
    _broadcast_to,
    _numbered,
    _read,
    _scatter,
    _step,
    _sums,
    full,
    where,
)
from pygpured._functions.flat_indices import index_dtype, know_bounds
from pygpured._functions.sorted_rows import from_sort_keys, sort_keys, sort_pairs

_MOST_EXACT_TERMS = 2**32  # each takes 31 bits of a limb
_FEW_TERMS = 2**12  # one launch adds these up
_PAGE_BYTES = 48 << 10
# Without a sort, each page reads all the terms. That is quicker for these pages, or these reads.
_FEW_PAGES, _FEW_READS = 4, 2**23


def is_crowded(terms: int, size: int) -> bool:
    """Whether exact limbs for `size` entries take no more than eight bytes for each term."""
    return size * _EXACT_LIMBS <= terms


def _is_exact(count: int, size: int, itemsize: int) -> bool:
    return itemsize <= 4 and is_crowded(count, size) and _FEW_TERMS < count < _MOST_EXACT_TERMS


def _page_bits(count: int, dtype: np.dtype[Any]) -> int:
    limbs = fixed_point_layout(count, dtype)[1]
    return (_PAGE_BYTES // (4 + 8 * limbs)).bit_length() - 1


def sums_would_sort(terms: GPUArray, size: int, dtype: np.dtype[Any]) -> bool:
    count = terms.size
    pages = -(-size >> _page_bits(count, dtype))
    is_few = pages <= _FEW_PAGES or pages * count <= _FEW_READS
    return not is_few and not _is_exact(count, size, terms.itemsize)


def sums(indices: GPUArray, terms: GPUArray, size: int, dtype: np.dtype[Any]) -> GPUArray:
    """The sum of the real terms at each of `size` entries, or -0.0: float64, accurate as `dtype`.

    An index of -1 is skipped.
    """
    terms = _read(terms, np.float32) if terms.itemsize < 4 else terms
    if terms.shape != indices.shape:
        shape = np.broadcast_shapes(terms.shape, indices.shape)
        indices, terms = _broadcast_to(indices, shape), _broadcast_to(terms, shape)
    count = terms.size
    if not count or not size:
        return full(size, -0.0)
    if _is_exact(count, size, terms.itemsize):
        return _exact_sums(indices, terms, size)
    return _scaled_sums(indices, terms, size, dtype)


def _exact_sums(indices: GPUArray, terms: GPUArray, size: int) -> GPUArray:
    """Most terms share a limb's number, so the limbs with one number lie together."""
    limbs = full((_EXACT_LIMBS, size), 0, np.int64)
    dtype = index_dtype(2 * limbs.size)
    own = _read(indices, dtype)
    if _bounds(indices)[0] < 0:
        own = where(own < 0, -limbs.size, own)
    places = _step("exact_limb", dtype, terms) * size + own
    _scatter("add", limbs.ravel(), places, _step("exact_bits", np.int32, terms))
    totals = _step("exact_value", float, limbs, _numbered((_EXACT_LIMBS, 1))).sum(0)
    return where(totals == 0, -0.0, totals)


def _scaled_sums(indices: GPUArray, terms: GPUArray, size: int, dtype: np.dtype[Any]) -> GPUArray:
    width, limbs = fixed_point_layout(terms.size, dtype)
    bits = _page_bits(terms.size, dtype)
    page = 1 << bits
    if not sums_would_sort(terms, size, dtype):
        return _sums(indices, terms, size, page, width, limbs)
    may_skip = _bounds(indices)[0] < 0
    keys = _read(indices, index_dtype(size + 1))
    keys = (where(keys < 0, size, keys) if may_skip else keys).reshape(-1).copy()
    know_bounds(keys, 0, size - 1 + may_skip)
    payloads = sort_keys(terms.reshape(-1)).astype(f"i{terms.itemsize}")  # unlike a view, it fuses
    keys, payloads = sort_pairs(keys, payloads, first_bit=bits)
    offsets = _step("search_left", np.int64, keys, _numbered(-(-size // page) + 1) << bits)
    terms = from_sort_keys(payloads.astype(f"u{terms.itemsize}"), terms.dtype)
    return _sums(keys, terms, size, page, width, limbs, offsets)


@functools.cache
def _layout_for(headroom: int, dtype: np.dtype[Any]) -> tuple[int, int]:
    width = min(62 - headroom, 40)
    return width, max(math.ceil((np.finfo(dtype).nmant + 3 + headroom) / width), 2)


def fixed_point_layout(terms: int, dtype: np.dtype[Any]) -> tuple[int, int]:
    """The bits in a limb, and the number of limbs, for sums of this many terms in all."""
    return _layout_for(terms.bit_length(), dtype)


def fixed_point_total(tops: GPUArray, limbs: GPUArray, width: int) -> GPUArray:
    """The float64 sums, from their largest terms and a row of limbs for each."""
    total = full((), -0.0)
    for k in reversed(range(limbs.shape[1])):
        total = total + _step("limb_value", float, limbs[:, k], tops, k * _LIMB_PLACES + width)
    return total
