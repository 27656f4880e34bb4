"""What to say about a name that is not known. A suggestion always means what the name does."""

import difflib
import math
import re
from collections.abc import Collection, Iterable

import numpy as np

CUDA_INDICES = {"threadIdx", "blockIdx", "blockDim", "gridDim"}
INSTEAD_OF_INDEX = "pass i=pg.arange(n) as an operand"
NUMPYS_GENERATOR = (
    "NumPy's generators cannot draw on the device: make one with pg.random.default_rng()"
)
_INDEX_NAMES = {"i", "idx", "tid", *CUDA_INDICES}
_C_CONSTANTS = {"M_PI": "pi", "M_E": "e", "INFINITY": "inf", "NAN": "nan"}
_C_CONSTANTS |= {"true": "True", "false": "False"}

# CUDA's functions whose names are not NumPy's, or mean something else there.
_CUDA_FUNCTIONS = {
    "cospi": "cos(pi * x)",
    "exp10": "10.0 ** x",
    "fdim": "max(x - y, 0)",
    "fdivide": "x / y",
    "fma": "x * y + z",
    "llrint": "int(rint(x))",
    "lrint": "int(rint(x))",
    "nearbyint": "rint(x)",
    "norm3d": "hypot(hypot(x, y), z)",
    "normcdf": "ndtr(x)",
    "normcdfinv": "ndtri(x)",
    "popc": "bitwise_count(uint32(x))",
    "popcll": "bitwise_count(uint64(x))",
    "rcbrt": "1 / cbrt(x)",
    "remainder": "x - y * rint(x / y)",
    "rhypot": "1 / hypot(x, y)",
    "round": "trunc(x) + trunc(2 * fmod(x, 1))",
    "rsqrt": "1 / sqrt(x)",
    "saturate": "fmin(fmax(x, 0), 1)",
    "scalbn": "ldexp(x, n)",
    "sincos": "sin(x), cos(x)",
    "sinpi": "sin(pi * x)",
    "tgamma": "gamma(x)",
}
_SHORTEST_WITH_GAP = 6  # a shorter name that lacks a letter is likely to be another function


def _slips(name: str) -> Iterable[str]:
    """What the name becomes if a letter is doubled or left out, or two change places."""
    for k in range(len(name)):
        yield name[: k + 1] + name[k:]
        yield name[:k] + name[k + 1 : k + 2] + name[k] + name[k + 2 :]
        if len(name) >= _SHORTEST_WITH_GAP:
            yield name[:k] + name[k + 1 :]


def about_function(name: str, known: Collection[str]) -> str:
    """Advice on a function that is not among the known ones, or else an empty string."""
    if name in vars(np) or name in vars(math):
        return "It is not part of the language"
    stem = re.sub("^__", "", name)
    for spelling in stem, stem.removesuffix("f"):
        if spelling in _CUDA_FUNCTIONS:
            return f"Write {_CUDA_FUNCTIONS[spelling]}"
        if spelling in known:
            return f"Did you mean '{spelling}'?"
    meant = [each for each in known if name.lower() in (each, *_slips(each))]
    return f"Did you mean '{meant[0]}'?" if len(meant) == 1 else ""


def about_name(name: str, own_names: Iterable[str]) -> str:
    """The same for a value, among the names that the user has given."""
    if name in _INDEX_NAMES:
        return f"An element has no index of its own: {INSTEAD_OF_INDEX}"
    if name in _C_CONSTANTS:
        return f"Write {_C_CONSTANTS[name]}"
    nearest = difflib.get_close_matches(name, list(own_names), n=1, cutoff=0.6)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""
