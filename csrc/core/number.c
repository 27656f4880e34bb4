#include "core/number.h"

#include "core/typing.h"

bool number_is_pythons(PyObject *object) {
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
           PyComplex_CheckExact(object);
}

static bool dtype_of_numpy_scalar(PyObject *number, DType *dtype) {
    OWNED PyArray_Descr *descr = PyArray_DescrFromScalar(number);
    return descr && dtype_from_descr(descr, dtype);
}

bool number_kind(PyObject *number, int *kind) {
    DType dtype = F64;
    if (PyFloat_CheckExact(number)) *kind = WEAK_FLOAT;
    else if (PyLong_CheckExact(number)) *kind = WEAK_INT;
    else if (PyBool_Check(number)) *kind = WEAK_BOOL;
    else if (PyComplex_CheckExact(number)) *kind = WEAK_COMPLEX;
    else if (dtype_of_numpy_scalar(number, &dtype)) *kind = dtype;
    else return false;
    return true;
}

// A float too large for its dtype becomes infinite with no warning, so NumPy packs only integers.
bool number_to_scalar(PyObject *number, DType dtype, Scalar *scalar) {
    if (!number_is_pythons(number)) {
        if (!dtype_of_numpy_scalar(number, &scalar->dtype)) return false;
        PyArray_ScalarAsCtype(number, scalar->bytes);
        return true;
    }
    scalar->dtype = dtype == F16 ? F64 : dtype; // the kernel rounds it
    if (!dtype_is_inexact(dtype))
        return PyArray_Pack(dtype_descr(dtype), scalar->bytes, number) == 0;
    const Py_complex value = PyFloat_CheckExact(number) ? (Py_complex){PyFloat_AS_DOUBLE(number), 0}
                                                        : PyComplex_AsCComplex(number);
    if (dtype == F32 || dtype == C64) {
        scalar->f32[0] = (float)value.real;
        scalar->f32[1] = (float)value.imag;
    } else {
        scalar->f64[0] = value.real;
        scalar->f64[1] = value.imag;
    }
    return value.real != -1 || !PyErr_Occurred();
}

static Interval bounds_of_int(PyObject *number) {
    int beyond = 0;
    const i64 value = PyLong_AsLongLongAndOverflow(number, &beyond);
    if (!beyond) return interval_at(value);
    const u64 unsigned_value = PyLong_AsUnsignedLongLong(number);
    if (!PyErr_Occurred()) return interval_at(unsigned_value);
    PyErr_Clear();
    return interval_at(beyond * WIDE_LIMIT);
}

Interval number_bounds(PyObject *number) {
    if (PyFloat_CheckExact(number)) {
        const double value = PyFloat_AS_DOUBLE(number);
        if (!(fabs(value) < 0x1p62)) return INTERVAL_ANY;
        const i64 whole = (i64)value;
        return (Interval){whole - (value < (double)whole), whole + (value > (double)whole)};
    }
    if (PyLong_Check(number)) return bounds_of_int(number);
    Scalar scalar = {0};
    if (PyComplex_CheckExact(number) || !number_to_scalar(number, I64, &scalar))
        return INTERVAL_ANY;
    return interval_of_scalar(&scalar);
}
