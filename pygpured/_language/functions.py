"""The functions of the language: what each name means, in each of the modules that have it."""

import enum
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pygpured import _core
from pygpured._functions.pointwise import IS_CLOSE


class Form(enum.IntEnum):
    """How a call is lowered. csrc/lang/lower_expression.c has the same values."""

    OPERATION = 0  # `what` names a row of csrc/core/ops.h
    CAST = 1  # `what` is one of NumPy's types, or Python's bool, int or complex
    LENGTH = 2
    INLINE = 3  # `what` is code in the language, whose parameters are a, b, c and d


class Manner(enum.IntEnum):
    """Whose function it is. csrc/lang/ir.h has the same values, and says what they mean."""

    NUMPY = 0
    PYTHON = 1
    MATH = 2


class Function(NamedTuple):
    form: Form
    what: Any = None
    manner: Manner = Manner.NUMPY


# A name has one function, or one for each number of arguments.
Namespace = dict[str, Function | dict[int, Function]]


def _operation(name: str, manner: Manner = Manner.PYTHON) -> Function:
    return Function(Form.OPERATION, name, manner)


def _cast(to: type) -> Function:
    return Function(Form.CAST, to)


def _inline(text: str) -> Function:
    return Function(Form.INLINE, text)


def _extreme(name: str, operation: str) -> dict[int, Function]:
    return {
        2: _operation(operation),
        3: _inline(f"{name}({name}(a, b), c)"),
        4: _inline(f"{name}({name}(a, b, c), d)"),
    }


def _numpy_namespace() -> Namespace:
    ufuncs = [name for name, value in vars(_core).items() if type(value) is _core.ufunc]
    operations = {name: _operation(name, Manner.NUMPY) for name in ufuncs}
    known = {id(vars(np)[name]): operations[name] for name in ufuncs if name in vars(np)}
    known |= {id(np.dtype(code).type): _cast(np.dtype(code).type) for code in "?bhilqBHILQefdFD"}
    # Going by NumPy's own names brings in its aliases, such as abs and asin.
    aliases = {name: known[id(value)] for name, value in vars(np).items() if id(value) in known}
    return {**operations, **aliases}


_ROUND = {1: _operation("rint"), 2: _operation("round")}

NUMPY: Namespace = _numpy_namespace() | {
    "angle": {1: _inline("np.arctan2(np.imag(a), np.real(a))")},
    "around": _ROUND,
    "clip": _operation("clip"),
    "divmod": {2: _inline("np.floor_divide(a, b), np.remainder(a, b)")},
    "imag": _operation("imag"),
    "isclose": {2: _inline(f"atol, rtol = 1e-8, 1e-5\nreturn {IS_CLOSE}")},
    "modf": {
        1: _inline(
            "a = np.copysign(a, a)\n"  # as a float
            "return np.copysign(0 if np.isinf(a) else a - np.trunc(a), a), np.trunc(a)"
        )
    },
    "real": _operation("real"),
    "round": _ROUND,
}

BUILT_IN: Namespace = {
    "abs": _operation("absolute"),
    "bool": _cast(bool),
    "complex": {1: _cast(complex), 2: _operation("from_parts")},
    "divmod": {2: _inline("a // b, a % b")},
    "float": _cast(np.float64),
    "int": _cast(np.int64),
    "len": Function(Form.LENGTH),
    "max": _extreme("max", "maximum"),
    "min": _extreme("min", "minimum"),
    "pow": _operation("power"),
    "round": _ROUND,
}

_SAME_IN_MATH = """
    cbrt copysign cos cosh degrees erf erfc exp exp2 expm1 fabs fmod gcd isfinite isinf isnan lcm
    ldexp log10 log1p log2 nextafter radians sin sinh sqrt tan tanh
"""
_MATH_OPERATIONS = {name: name for name in _SAME_IN_MATH.split()} | {"pow": "power"}
_MATH_OPERATIONS |= {
    f"a{name}": f"arc{name}" for name in ("cos", "cosh", "sin", "sinh", "tan", "tan2", "tanh")
}
_ROUNDINGS = ("ceil", "floor", "trunc")

MATH: Namespace = {name: _operation(row, Manner.MATH) for name, row in _MATH_OPERATIONS.items()}
MATH |= {name: {1: _inline(f"python_int(float_{name}(a))")} for name in _ROUNDINGS}
MATH |= {
    "hypot": {2: _operation("hypot", Manner.MATH), 3: _inline("math.hypot(math.hypot(a, b), c)")},
    "isclose": {
        2: _inline(
            "a, b = float(a), float(b)\n"
            "is_near = abs(a - b) <= 1e-9 * max(abs(a), abs(b))\n"
            "return bool(a == b or is_near and math.isfinite(a) and math.isfinite(b))"
        )
    },
    "log": {1: _operation("log", Manner.MATH), 2: _inline("math.log(a) / math.log(b)")},
    "modf": {
        1: _inline(
            "a = math.copysign(a, a)\n"
            "return math.copysign(0 if math.isinf(a) else a - float_trunc(a), a), float_trunc(a)"
        )
    },
}

# A name with no module is Python's if Python has it, as in a def after `from numpy import ...`.
BARE: Namespace = NUMPY | BUILT_IN

# The code above may use these too.
INTERNAL: Namespace = BARE | {"python_int": _cast(int)}
INTERNAL |= {f"float_{name}": _operation(name, Manner.MATH) for name in _ROUNDINGS}

MODULES: dict[Any, Namespace] = {np: NUMPY, math: MATH}


def compute_on_host(
    function: Callable[..., Any] | None,
    operands: tuple[tuple[Any, np.dtype[Any] | None], ...],
    dtype: np.dtype[Any],
    gives_python_number: bool,
) -> Any:
    """NumPy's function of numbers, with no warnings. Each comes with the dtype that it takes first.

    With no function, it is a cast.
    """
    with np.errstate(all="ignore"):
        scalars = [number if to is None else _cast_scalar(number, to) for number, to in operands]
        result = dtype.type(function(*scalars) if function else scalars[0])
    return result.item() if gives_python_number else result


def _cast_scalar(number: Any, dtype: np.dtype[Any]) -> Any:
    drops_imaginary = isinstance(number, np.complexfloating) and dtype.kind in "iuf"
    return dtype.type(number.real if drops_imaginary else number)
