"""The functions of the language: what each name means, in each of the modules that have it."""

import enum
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pygpured import _core
from pygpured._functions.pointwise import IS_CLOSE
from pygpured._functions.ufunc_options import SCIPY_NAMES
from pygpured._language import built_in


class Form(enum.IntEnum):
    """How a call is lowered. csrc/lang/lower_call.c has the same values."""

    OPERATION = 0  # `what` names a row of csrc/core/ops.h
    CAST = 1  # `what` is a type, or else "summed" or "working" (built_in.py)
    LENGTH = 2
    INLINE = 3  # `what` is code in the language, whose parameters are a, b, c and d
    INLINE_BY_DTYPE = 4  # `what` gives such code for the argument `dtype`
    ITEM = 5  # item(array, index)
    FULL = 6  # (shape, value), and perhaps a dtype
    ARRAY = 7  # (value or lists of them), and perhaps a dtype
    UPDATE = 8  # (table, index, value), where `what` names the operation
    DRAW = 9  # (generator), where `what` is a Draw of csrc/lang/ir.h
    REQUIRE = 10  # (condition, the message of a ValueError)


class Manner(enum.IntEnum):
    """Whose function it is. csrc/lang/ir.h has the same values, and says what they mean."""

    NUMPY = 0
    PYTHON = 1
    MATH = 2


class Function(NamedTuple):
    form: Form
    what: Any = None
    manner: Manner = Manner.NUMPY
    # A function with keywords has this. It takes their nodes, and lists the arguments of the form.
    arrange: Callable[..., list[Any]] | None = None


# A name has one function, or one for each number of arguments.
Namespace = dict[str, Function | dict[int, Function]]


def _operation(name: str, manner: Manner = Manner.PYTHON) -> Function:
    return Function(Form.OPERATION, name, manner)


def _cast(to: type | str, manner: Manner = Manner.NUMPY) -> Function:
    return Function(Form.CAST, to, manner)


def _inline(text: str) -> Function:
    return Function(Form.INLINE, text)


def _extreme(name: str, operation: str) -> dict[int, Function]:
    return {
        1: _inline(f"a.{name}()"),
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


def _filled(value: int) -> Function:
    return Function(
        Form.FULL, arrange=lambda shape, dtype=None: [shape, value, dtype or np.dtype(float)]
    )


def _like(value: int | None) -> Function:
    if value is None:
        return Function(
            Form.INLINE, _LIKE, arrange=lambda a, fill_value, dtype=None: [a, fill_value, dtype]
        )
    return Function(Form.INLINE, _LIKE, arrange=lambda a, dtype=None: [a, value, dtype])


# By the number of arguments.
_LIKE = {2: "np.full(a.shape, b, a.dtype)", 3: "np.full(a.shape, b, c)"}

_REDUCTIONS: Namespace = {
    "argmax": {1: _inline(built_in.EXTREME_INDEX.format(loses="<="))},
    "argmin": {1: _inline(built_in.EXTREME_INDEX.format(loses=">="))},
    "max": {1: _inline(built_in.EXTREME.format(extreme="maximum"))},
    "min": {1: _inline(built_in.EXTREME.format(extreme="minimum"))},
    "sum": {1: _inline(built_in.SUM)},
}
_ARRAYS: Namespace = _REDUCTIONS | {
    "array": Function(Form.ARRAY, arrange=lambda object, dtype=None: [object, dtype]),
    "copy": {1: Function(Form.ARRAY)},
    "dot": {2: _inline("a @ b")},
    "empty": _filled(0),
    "empty_like": _like(0),
    "full": Function(
        Form.FULL, arrange=lambda shape, fill_value, dtype=None: [shape, fill_value, dtype]
    ),
    "full_like": _like(None),
    "ones": _filled(1),
    "ones_like": _like(1),
    "zeros": _filled(0),
    "zeros_like": _like(0),
}

# Their first argument is the array.
METHODS: Namespace = _REDUCTIONS | {
    "astype": Function(Form.ARRAY, arrange=lambda a, dtype: [a, dtype]),
    "copy": _ARRAYS["copy"],
}
UPDATES = {name: Function(Form.UPDATE, name) for name in ("add", "minimum", "maximum")}
DRAWS = ("exponential", "integers", "normal", "poisson", "random", "standard_normal", "uniform")

_ROUND = {1: _operation("rint"), 2: _operation("round")}

NUMPY: Namespace = (
    _numpy_namespace()
    | _ARRAYS
    | {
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
)

BUILT_IN: Namespace = {
    "abs": _operation("absolute"),
    "bool": _cast(bool, Manner.PYTHON),
    "complex": {1: _cast(complex, Manner.PYTHON), 2: _operation("from_parts")},
    "divmod": {2: _inline("a // b, a % b")},
    "float": _cast(np.float64, Manner.PYTHON),
    "int": _cast(np.int64, Manner.PYTHON),
    "len": Function(Form.LENGTH),
    "max": _extreme("max", "maximum"),
    "min": _extreme("min", "minimum"),
    "pow": _operation("power"),
    "round": _ROUND,
}

_SAME_IN_MATH = """
    cbrt copysign cos cosh degrees erf erfc exp exp2 expm1 fabs fmod gamma gcd isfinite isinf isnan
    lcm ldexp lgamma log10 log1p log2 nextafter radians sin sinh sqrt tan tanh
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
    "isqrt": {
        1: _inline('require(a >= 0, "isqrt() argument must be nonnegative")\nreturn whole_root(a)')
    },
    "log": {1: _operation("log", Manner.MATH), 2: _inline("math.log(a) / math.log(b)")},
    "modf": {
        1: _inline(
            "a = math.copysign(a, a)\n"
            "return math.copysign(0 if math.isinf(a) else a - float_trunc(a), a), float_trunc(a)"
        )
    },
}

SCIPY: Namespace = {theirs: NUMPY[ours] for theirs, ours in SCIPY_NAMES.items()}

# A name with no module is Python's if Python has it, as in a def after `from numpy import ...`.
BARE: Namespace = NUMPY | BUILT_IN

# The code above may use these too.
INTERNAL: Namespace = BARE | {
    "draw_word": Function(Form.DRAW, 0),
    "draw_long": Function(Form.DRAW, 1),
    "draw_extra": Function(Form.DRAW, 2),
    "item": Function(Form.ITEM),
    "python_int": _cast(int, Manner.PYTHON),
    "random_normal": _operation("random_normal", Manner.NUMPY),
    "random_poisson": _operation("random_poisson", Manner.NUMPY),
    "random_up_to": _operation("random_up_to", Manner.NUMPY),
    "require": Function(Form.REQUIRE),
    "store_at": Function(Form.UPDATE, "positive"),
    "summed": _cast("summed"),
    "whole_root": _operation("isqrt", Manner.MATH),
    "working": _cast("working"),
}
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
