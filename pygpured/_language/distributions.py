"""Each distribution as code in the language, which turns random `bits` into one draw.

An array of draws and a draw in a kernel run the same code, and differ only in where their bits come
from. Each draw takes one word: of 32 bits for float16 and float32, and otherwise of 64.
"""

import math
from typing import Any, NamedTuple

import numpy as np


class Distribution(NamedTuple):
    check: str  # raises for parameters that NumPy refuses
    formula: str
    is_long: bool  # it takes 64 bits


def _floats(name: str, dtype: np.dtype[Any]) -> Distribution:
    is_long = dtype.itemsize == 8
    real, width = ("float64", 64) if is_long else ("float32", 32)

    def below_one(digits: int) -> str:
        return f"{real}(bits & {2**width - 2 ** (width - digits)}) * {2.0**-width}"

    has_scale = 'require(np.logical_not(scale < 0), "scale < 0")'
    check, steps, value = {
        "random": ("", "", below_one(np.finfo(dtype).nmant + 1)),
        "uniform": (
            f"require((low <= high) & np.isfinite({real}(high) - {real}(low)), "
            '"high - low must be finite, and not negative")',
            f"u = {below_one(np.finfo(real).nmant + 1)}\n",
            f"{real}(low) + ({real}(high) - {real}(low)) * u",
        ),
        "standard_normal": ("", "", "random_normal(bits)"),
        "normal": (has_scale, "", f"{real}(loc) + {real}(scale) * random_normal(bits)"),
        "exponential": (
            has_scale,
            f"u = ({real}(bits) + 0.5) * {2.0**-width}\n",
            f"{real}(scale) * (0 - log(u))",
        ),
    }[name]
    return Distribution(check, f"{steps}return {dtype.name}({value})", is_long)


def _integers(dtype: np.dtype[Any]) -> Distribution:
    """From `low` to `last`, which is `high` or one less. Wide ranges take `extra` bits."""
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    wide = "uint64" if dtype == np.uint64 else "int64"
    return Distribution(
        'require((low <= last) & (last <= high), "low >= high")\n'
        f'require((low >= {least}) & (last <= {most}), "low or high is out of bounds for {dtype}")',
        f"span = uint64({wide}(last)) - uint64({wide}(low))\n"
        "offset = random_up_to(bits, extra if span >> 32 else uint64(0), span)\n"
        f"return np.{dtype.name}({wide}(low) + {wide}(offset))",
        True,
    )


def _poisson(dtype: np.dtype[Any]) -> Distribution:
    most = min(np.iinfo(dtype).max, 2**63)
    return Distribution(
        f"require((lam >= 0) & (lam <= {most - 10 * math.sqrt(most)}), "
        f'"lam is negative, NaN, or too large for {dtype}")',
        f"return {dtype.name}(random_poisson(bits, float64(lam)))",
        True,
    )


def describe(name: str, dtype: np.dtype[Any]) -> Distribution:
    """For a method of the generator."""
    if dtype.kind not in {"integers": "biu", "poisson": "iu"}.get(name, "f") or dtype.itemsize > 8:
        raise TypeError(f"{name}() cannot draw {dtype}")
    if name == "integers":
        return _integers(dtype)
    return _poisson(dtype) if name == "poisson" else _floats(name, dtype)


def in_kernel(name: str, dtype: np.dtype[Any]) -> str:
    """The code of a draw from the element's stream of the generator `self`."""
    check, formula, is_long = describe(name, dtype)
    lines = [check, f"bits = draw_{'long' if is_long else 'word'}(self)", formula]
    if name == "integers":
        lines.insert(0, "last = python_int(high) - (1 - endpoint)")
        lines.insert(-1, "extra = draw_extra(self)")
    return "\n".join(lines)
