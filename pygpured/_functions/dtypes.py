"""NumPy's dtypes and constants, and the questions about dtypes that may name an array."""

import builtins
from typing import Any

import numpy as np
from numpy import (
    bool,
    bool_,
    cdouble,
    complex64,
    complex128,
    complexfloating,
    csingle,
    double,
    dtype,
    e,
    euler_gamma,
    float16,
    float32,
    float64,
    floating,
    generic,
    half,
    inexact,
    inf,
    int8,
    int16,
    int32,
    int64,
    int_,
    intc,
    integer,
    intp,
    isdtype,
    issubdtype,
    nan,
    newaxis,
    number,
    pi,
    promote_types,
    signedinteger,
    single,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    uintc,
    uintp,
    unsignedinteger,
)  # fmt: skip

from pygpured._core import GPUArray
from pygpured._functions.arguments import Casting, dtype_if_ours, promoted

__all__ = [
    "bool", "bool_", "can_cast", "cdouble", "complex64", "complex128", "complexfloating", "csingle",
    "double", "dtype", "e", "euler_gamma", "finfo", "float16", "float32", "float64", "floating",
    "generic", "half", "iinfo", "inexact", "inf", "int8", "int16", "int32", "int64", "int_", "intc",
    "integer", "intp", "iscomplexobj", "isdtype", "isrealobj", "issubdtype", "nan", "newaxis",
    "number", "pi", "promote_types", "result_type", "signedinteger", "single", "uint", "uint8",
    "uint16", "uint32", "uint64", "uintc", "uintp", "unsignedinteger",
]  # fmt: skip


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The dtype to which arrays, dtypes and numbers promote. Python's numbers are weak.

    >>> pg.result_type(pg.ones(1, pg.float32), pg.int8, 1.5)
    dtype('float32')
    """
    return promoted(*arrays_and_dtypes)


def can_cast(from_: Any, to: Any, casting: Casting = "safe") -> builtins.bool:
    """Whether the casting rule lets a dtype, or that of an array, become another.

    >>> pg.can_cast(pg.arange(2), pg.int32)
    False
    """
    return np.can_cast(dtype_if_ours(from_), to, casting)


def finfo(dtype: Any) -> Any:
    """The limits of a floating-point dtype, or of an array's.

    >>> print(pg.finfo(pg.ones(1, pg.float16)).bits)
    16
    """
    return np.finfo(dtype_if_ours(dtype))


def iinfo(dtype: Any) -> Any:
    """The limits of an integer dtype, or of an array's.

    >>> pg.iinfo(pg.int8).max
    127
    """
    return np.iinfo(dtype_if_ours(dtype))


def iscomplexobj(x: Any) -> builtins.bool:
    """Whether the dtype is complex, whatever the values.

    >>> pg.iscomplexobj(pg.zeros(1, complex))
    True
    """
    return x.dtype.kind == "c" if isinstance(x, GPUArray) else np.iscomplexobj(x)


def isrealobj(x: Any) -> builtins.bool:
    """Whether the dtype is not complex.

    >>> pg.isrealobj(pg.zeros(1))
    True
    """
    return not iscomplexobj(x)
