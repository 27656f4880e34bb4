#include "python/apply.h"

#include "core/number.h"
#include "core/typing.h"
#include "engine/broadcast.h"
#include "python/array.h"
#include "python/host.h"
#include "python/import.h"
#include "python/operators.h"

bool is_weak(PyObject *operand) {
    return PyFloat_CheckExact(operand) || PyLong_CheckExact(operand) ||
           PyComplex_CheckExact(operand);
}

PyObject *operand_from(PyObject *given) {
    if (is_array(given) || is_weak(given)) return Py_NewRef(given);
    OWNED PyObject *object = import_if_shared(given);
    if (!object || is_array(object)) return Py_XNewRef(object);
    OWNED PyArrayObject *host = host_array(object, NULL);
    if (!host) return NULL;
    return PyArray_NDIM(host) ? host_upload(host) : PyArray_NewCopy(host, NPY_CORDER);
}

int kind_of(PyObject *operand) {
    if (is_array(operand)) return view_of(operand)->dtype;
    if (is_weak(operand))
        return PyFloat_CheckExact(operand)  ? WEAK_FLOAT
               : PyLong_CheckExact(operand) ? WEAK_INT
                                            : WEAK_COMPLEX;
    DType dtype = F64;
    dtype_from_descr(PyArray_DESCR((PyArrayObject *)operand), &dtype);
    return dtype;
}

static bool scalar_of_operand(PyObject *number, DType dtype, Scalar *scalar) {
    return is_weak(number) ? number_to_scalar(number, dtype, scalar)
                           : host_scalar((PyArrayObject *)number, scalar);
}

PyObject *apply_step(const Step *step, const Argument *arguments, int count) {
    View result;
    if (!broadcast_layout(arguments, count, step->result, &result)) return NULL;
    return array_as_scalar(array_adopt(&result, engine_defer(step, arguments, &result)));
}

// An integer beyond a dtype's range compares with every element as an infinity does.
static PyObject *compare_out_of_range(Op op, PyObject *const *operands, int which) {
    PyErr_Clear();
    int beyond = 0;
    const i64 value = PyLong_AsLongLongAndOverflow(operands[which], &beyond);
    OWNED PyObject *infinity =
        PyFloat_FromDouble((beyond ? beyond : value) < 0 ? -INFINITY : INFINITY);
    return infinity ? apply_op(op,
                               (PyObject *[]){which ? operands[0] : infinity,
                                              which ? infinity : operands[1]},
                               NULL)
                    : NULL;
}

static bool refuse_negative_exponent(PyObject *exponent) {
    OWNED PyObject *zero = PyLong_FromLong(0);
    const int found = zero ? operators_compare_any(exponent, zero, Py_LT) : -1;
    return found == 0 ||
           (found > 0 &&
            FAIL(PyExc_ValueError, "Integers to negative integer powers are not allowed."));
}

static double real_value(PyObject *operand) {
    return is_array(operand) || dtype_is_complex(kind_dtype(kind_of(operand)))
               ? NAN
               : PyFloat_AsDouble(operand);
}

// A few scalar exponents are operations of their own, as they are in NumPy.
static Op power_shortcut(PyObject *exponent) {
    const double value = real_value(exponent);
    PyErr_Clear(); // an integer too large for a float is no shortcut
    return op_for_exponent(value);
}

static PyObject *defer_power(Step *step, PyObject *exponent, Argument *arguments) {
    if (DTYPES[step->result].kind == 'i' && DTYPES[kind_dtype(kind_of(exponent))].kind == 'i' &&
        !refuse_negative_exponent(exponent))
        return NULL;
    step->op = power_shortcut(exponent);
    if (real_value(exponent) == 0) {
        step->op = OP_positive, arguments[1] = arguments[0];
        arguments[0] = (Argument){.scalar = {.integer = 1, .dtype = I64}};
    }
    return apply_step(step, arguments, 2);
}

PyObject *apply_op(Op op, PyObject *const *operands, const DType *wanted) {
    const int arity = op_arity(op);
    int kinds[MAX_ARITY] = {0};
    for (int k = 0; k < arity; k++) kinds[k] = kind_of(operands[k]);
    Step step;
    if (!type_step(op, kinds, wanted, &step)) return NULL;

    Argument arguments[MAX_ARITY] = {0};
    for (int k = 0; k < arity; k++) {
        if (is_array(operands[k])) arguments[k].view = view_of(operands[k]);
        else if (!scalar_of_operand(operands[k], step.types[k], &arguments[k].scalar))
            return arity == 2 && op_is_comparison(op) && dtype_is_integer(step.types[k])
                       ? compare_out_of_range(op, operands, k)
                       : NULL;
    }
    if (op == OP_power) return defer_power(&step, operands[1], arguments);
    if (swaps_operands(&step))
        return apply_step(&step, (Argument[]){arguments[1], arguments[0]}, 2);
    return apply_step(&step, arguments, arity);
}

PyObject *apply_to_objects(Op op, PyObject *const *objects, const DType *wanted) {
    const int arity = op_arity(op);
    PyObject *operands[MAX_ARITY] = {0};
    bool read = (operands[0] = operand_from(objects[0]));
    for (int k = 1; read && k < arity; k++) read = (operands[k] = operand_from(objects[k]));
    PyObject *result = read ? apply_op(op, operands, wanted) : NULL;
    for (int k = 0; k < MAX_ARITY; k++) Py_XDECREF(operands[k]);
    return result;
}

PyObject *apply_power_where(PyObject *const *objects, const DType *wanted, PyObject *mask) {
    OWNED PyObject *base = operand_from(objects[0]);
    OWNED PyObject *exponent = base ? operand_from(objects[1]) : NULL;
    if (!exponent) return NULL;
    Step step;
    if (!type_step(OP_power, (int[MAX_ARITY]){kind_of(base), kind_of(exponent)}, wanted, &step))
        return NULL;
    if (DTYPES[step.result].kind == 'i') {
        PyObject *const choices[] = {mask, exponent, Py_False};
        Py_SETREF(exponent, apply_to_objects(OP_where, choices, &step.result));
    }
    return exponent ? apply_op(OP_power, (PyObject *[]){base, exponent}, wanted) : NULL;
}

PyObject *apply_operator(Op op, PyObject *const *objects) {
    int beyond = 0;
    const bool squares = op == OP_power && PyLong_CheckExact(objects[1]) &&
                         PyLong_AsLongAndOverflow(objects[1], &beyond) == 2;
    return apply_to_objects(squares ? OP_square : op, objects, NULL);
}
