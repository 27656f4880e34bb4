"""Reads and writes at computed places in a table, which is a contiguous vector.

Whatever the order in which the device runs, each write here has one result.
"""

import math
from collections.abc import Sequence

import numpy as np

from pygpured._core import (
    GPUArray,
    _count,
    _facts,
    _scatter,
    _step,
    asarray,
    elementwise,
    empty,
    full,
    ldexp,
)

# One limb of a term: the whole part of its scaled value, less the limbs above. A place with an
# infinity counts the positive ones in its first limb, and the negative ones in the others.
_LIMB = """
    int(trunc(scaled) - trunc(scaled * fraction) * unit) if isfinite(top)
    else term == (inf if limb == 0 else -inf)
""".replace("\n", " ")
_TOTAL = """
    (finite if top else -0.0) if isfinite(top)
    else nan if above and below else -top if below else top
""".replace("\n", " ")


def strides_of(shape: Sequence[int]) -> list[int]:
    """Those of C order, in elements."""
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def numbered(shape: Sequence[int]) -> GPUArray:
    """Each element's index in C order."""
    return _count(shape, strides_of(shape), 0)


def know_bounds(index: GPUArray, low: int, high: int) -> GPUArray:
    """Record that an integer array lies within these bounds, until it is written."""
    _facts(index).setdefault("bounds", (low, high))
    return index


def bounds(index: GPUArray, lowest: int, highest: int) -> tuple[int, int]:
    """Bounds of an integer array. One that lies outside [lowest, highest] is reached.

    This waits for the device, unless what is known is enough.
    """
    facts = _facts(index)
    low, high = facts.get("bounds", (lowest - 1, highest))
    if (low < lowest or high > highest) and "measured" not in facts:
        low, high = 0, int(index.astype("u8").max()) if index.size else -1
        if high >= 2**63 and index.dtype.kind == "i":
            low, high = int(index.min()), int(index.max())
        facts.update(bounds=(low, high), measured=True)
    return low, high


def gather(table: GPUArray, places: GPUArray) -> GPUArray:
    return _step("gather", table.dtype, table, places)


def last_of_equal(places: GPUArray, size: int) -> GPUArray:
    """For each place, the index of the last that equals it. Only `places` of `size` are touched."""
    last = empty(size, np.min_scalar_type(max(places.size, 2**16)))
    own = numbered(places.shape).astype(last.dtype)
    _scatter("overwrite", last, places, own)
    _scatter("maximum", last, places, own)
    return gather(last, places)


def sums(places: GPUArray, terms: GPUArray, size: int, dtype: np.dtype[np.generic]) -> GPUArray:
    """The sum of the real terms at each of `size` places, or -0.0: float64, as accurate as `dtype`.

    Floats are added as fixed-point integers, whose order does not matter. Each place has a scale
    of its own, from its largest term, and limbs enough to lose under an ulp of that term in all.
    """
    terms = terms.astype(np.promote_types(terms.dtype, "f4"), copy=False)
    tops = full(size, 0, terms.dtype)
    _scatter("maximum", tops, places, abs(terms))

    headroom = places.size.bit_length()
    width = min(62 - headroom, 40)
    count = max(math.ceil((np.finfo(dtype.name).nmant + 3 + headroom) / width), 2)
    limbs = full(size * count, 0)
    limb, top = _count(count, 1, 0).astype("i4"), gather(tops, places)[..., None]
    term = terms[..., None]
    scaled = ldexp(term, (limb + 1) * width - _step("frexp_exponent", "i4", top))
    bits = elementwise(
        _LIMB, term=term, scaled=scaled, top=top, limb=limb, unit=2.0**width, fraction=2.0**-width
    )
    _scatter("add", limbs, places[..., None] * count + limb, bits)

    limbs = limbs.reshape(size, count)
    total = sum(
        (limbs[:, k] * 2.0 ** (-width * (k + 1)) for k in range(1, count)),
        limbs[:, 0] * 2.0**-width,
    )
    finite = ldexp(total, _step("frexp_exponent", "i4", tops))
    return asarray(
        elementwise(_TOTAL, finite=finite, top=tops, above=limbs[:, 0], below=limbs[:, 1])
    )
