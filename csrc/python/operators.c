#include "python/operators.h"

#include "core/hooks.h"
#include "engine/foreign.h"
#include "engine/lock.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/protocols.h"
#include "python/turns.h"
#include "python/value.h"

// At most one operand of an operator is not ours.
static Turn whose_turn(PyObject *left, PyObject *right) {
    return turns_of(is_array(left) ? right : left);
}

static PyObject *give_turn(Turn turn, const char *ufunc, PyObject *left, PyObject *right) {
    if (turn == TURN_REFLECTED) Py_RETURN_NOTIMPLEMENTED;
    return turns_offer(ufunc, left, right, NULL);
}

// As with NumPy's scalars, `[0] * x.sum()` repeats the list.
static bool repeats_sequence(PyObject *count, PyObject *sequence) {
    return is_scalar(count) && dtype_is_integer(view_of(count)->dtype) &&
           (PyList_Check(sequence) || PyTuple_Check(sequence) || PyUnicode_Check(sequence) ||
            PyBytes_Check(sequence));
}

static PyObject *binary(Op op, PyObject *left, PyObject *right) {
    if (op == OP_multiply && (repeats_sequence(left, right) || repeats_sequence(right, left)))
        Py_RETURN_NOTIMPLEMENTED;
    const Turn turn = whose_turn(left, right);
    if (turn != TURN_NONE) return give_turn(turn, OPS[op].name, left, right);
    return apply_operator(op, (PyObject *[]){left, right});
}

// A scalar declines, so Python binds the name to the result of the binary operator.
static PyObject *in_place(Op op, PyObject *self, PyObject *other) {
    if (is_scalar(self)) Py_RETURN_NOTIMPLEMENTED;
    if (turns_of(other) != TURN_NONE) return turns_offer(OPS[op].name, self, other, self);
    HOLD_BACK;
    OWNED PyObject *operand = operand_from(other);
    KEPT_TURN const bool is_kept = operand && engine_keep_turn();
    if (!is_kept) return NULL;
    return assign_deliver(apply_operator(op, (PyObject *[]){self, operand}), self, OPS[op].name);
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
    const Turn turn = whose_turn(left, right);
    if (turn != TURN_NONE) return give_turn(turn, "divmod", left, right);
    PyObject *quotient = binary_floor_divide(left, right);
    if (!quotient) return NULL;
    return Py_BuildValue("(NN)", quotient, binary_remainder(left, right));
}

static PyObject *binary_matmul(PyObject *left, PyObject *right) {
    const Turn turn = whose_turn(left, right);
    if (turn != TURN_NONE) return give_turn(turn, "matmul", left, right);
    return hook_call(HOOK_matmul, "(OO)", left, right);
}

static PyObject *in_place_matmul(PyObject *self, PyObject *other) {
    if (turns_of(other) != TURN_NONE) return turns_offer("matmul", self, other, self);
    return hook_call(HOOK_matmul, "(OOO)", self, other, self);
}

PyNumberMethods operators_as_number = {.nb_matrix_multiply = binary_matmul,
                                       .nb_inplace_matrix_multiply = in_place_matmul,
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
    if (result || (comparison != Py_EQ && comparison != Py_NE) ||
        !PyErr_ExceptionMatches(PyExc_TypeError))
        return result;
    if (protocols_find(Py_TYPE(other), PROTOCOL_ARRAY_UFUNC)) return NULL; // it has had its turn
    PyErr_Clear(); // `x == None` is a fair question, and so is one that `other` can answer
    Py_RETURN_NOTIMPLEMENTED;
}

int operators_compare_any(PyObject *left, PyObject *right, int comparison) {
    OWNED PyObject *matches = PyObject_RichCompare(left, right, comparison);
    OWNED PyObject *count = matches && is_array(matches) ? PyObject_CallMethod(matches, "sum", NULL)
                                                         : Py_XNewRef(matches);
    return count ? PyObject_IsTrue(count) : -1;
}
