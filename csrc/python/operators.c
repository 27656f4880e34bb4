#include "python/operators.h"

#include "core/hooks.h"
#include "engine/foreign.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/host.h"
#include "python/value.h"

// A wrapper of arrays, such as Dask's or xarray's, decides what an operation with it means. So does
// an object that refuses ufuncs.
bool operators_yield_to(PyObject *object) {
    if (is_array(object) || host_is_plain(object)) return false;
    OWNED PyObject *method = PyObject_GetAttrString((PyObject *)Py_TYPE(object), "__array_ufunc__");
    PyErr_Clear();
    return method == Py_None ||
           (method && PyObject_HasAttrString((PyObject *)Py_TYPE(object), "__dask_graph__"));
}

static PyObject *binary(Op op, PyObject *left, PyObject *right) {
    if (operators_yield_to(left) || operators_yield_to(right)) Py_RETURN_NOTIMPLEMENTED;
    return apply_operator(op, (PyObject *[]){left, right});
}

static PyObject *in_place(Op op, PyObject *self, PyObject *other) {
    HOLD_BACK;
    return assign_deliver(apply_operator(op, (PyObject *[]){self, other}), self, OPS[op].name);
}

// X(slot, operation)
// clang-format off
#define BINARY_OPERATORS(X)                                                                        \
    X(add, add) X(subtract, subtract) X(multiply, multiply) X(true_divide, divide)                 \
    X(floor_divide, floor_divide) X(remainder, remainder) X(lshift, left_shift)                    \
    X(rshift, right_shift) X(and, bitwise_and) X(or, bitwise_or) X(xor, bitwise_xor)
// clang-format on
#define UNARY_OPERATORS(X) X(negative) X(positive) X(absolute) X(invert)

#define X(slot, op)                                                                                \
    static PyObject *binary_##slot(PyObject *left, PyObject *right) {                              \
        return binary(OP_##op, left, right);                                                       \
    }                                                                                              \
    static PyObject *in_place_##slot(PyObject *self, PyObject *other) {                            \
        return in_place(OP_##op, self, other);                                                     \
    }
BINARY_OPERATORS(X)
#undef X

#define X(op)                                                                                      \
    static PyObject *unary_##op(PyObject *self) { return apply_op(OP_##op, &self, NULL); }
UNARY_OPERATORS(X)
#undef X

static PyObject *binary_power(PyObject *base, PyObject *exponent, PyObject *modulus) {
    return modulus == Py_None ? binary(OP_power, base, exponent) : Py_NewRef(Py_NotImplemented);
}

static PyObject *in_place_power(PyObject *self, PyObject *exponent, PyObject *Py_UNUSED(modulus)) {
    return in_place(OP_power, self, exponent);
}

static PyObject *binary_divmod(PyObject *left, PyObject *right) {
    PyObject *quotient = binary_floor_divide(left, right);
    if (!quotient || quotient == Py_NotImplemented) return quotient;
    return Py_BuildValue("(NN)", quotient, binary_remainder(left, right));
}

static PyObject *binary_matmul(PyObject *left, PyObject *right) {
    if (operators_yield_to(left) || operators_yield_to(right)) Py_RETURN_NOTIMPLEMENTED;
    return hook_call(HOOK_matmul, "(OO)", left, right);
}

PyNumberMethods operators_as_number = {.nb_matrix_multiply = binary_matmul,
                                       .nb_power = binary_power,
                                       .nb_inplace_power = in_place_power,
                                       .nb_divmod = binary_divmod,
                                       .nb_bool = value_as_bool,
                                       .nb_int = value_as_int,
                                       .nb_float = value_as_float,
                                       .nb_index = value_as_index,
#define BINARY(slot, op) .nb_##slot = binary_##slot, .nb_inplace_##slot = in_place_##slot,
#define UNARY(op) .nb_##op = unary_##op,
                                       BINARY_OPERATORS(BINARY) UNARY_OPERATORS(UNARY)};

PyObject *operators_compare(PyObject *self, PyObject *other, int comparison) {
    static const Op OPS_BY_COMPARISON[] = {[Py_LT] = OP_less,    [Py_LE] = OP_less_equal,
                                           [Py_EQ] = OP_equal,   [Py_NE] = OP_not_equal,
                                           [Py_GT] = OP_greater, [Py_GE] = OP_greater_equal};
    PyObject *result = binary(OPS_BY_COMPARISON[comparison], self, other);
    if (result || (comparison != Py_EQ && comparison != Py_NE) || PyArray_Check(other) ||
        !PyErr_ExceptionMatches(PyExc_TypeError))
        return result;
    PyErr_Clear(); // `x == None` is a fair question, and so is one that `other` can answer
    Py_RETURN_NOTIMPLEMENTED;
}

int operators_compare_any(PyObject *left, PyObject *right, int comparison) {
    OWNED PyObject *matches = PyObject_RichCompare(left, right, comparison);
    OWNED PyObject *count = matches && is_array(matches) ? PyObject_CallMethod(matches, "sum", NULL)
                                                         : Py_XNewRef(matches);
    return count ? PyObject_IsTrue(count) : -1;
}
