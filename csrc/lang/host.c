// Python computes its own numbers, so its ints are exact here, and need fit only where they are
// passed to the kernel. NumPy computes the rest.
#include "lang/host.h"

#include "core/hooks.h"
#include "core/number.h"
#include "lang/failure.h"

enum { MOST_BITS = 1024 }; // of an int, which float64 can then hold

static bool is_within(PyObject *number, Wide low, Wide high) {
    return interval_within(number_bounds(number), (Interval){low, high});
}

// Python would take all its memory and time to compute a large enough one.
static PyObject *fail_as_too_large(void) {
    return PyErr_Format(PyExc_OverflowError, "the integer is too large");
}

static PyObject *python_power(PyObject *base, PyObject *exponent) {
    if (PyLong_Check(base) && PyLong_Check(exponent) && !is_within(base, -1, 1) &&
        number_bounds(exponent).low > MOST_BITS)
        return fail_as_too_large();
    return PyNumber_Power(base, exponent, Py_None);
}

static PyObject *python_left_shift(PyObject *number, PyObject *count) {
    if (!is_within(number, 0, 0) && number_bounds(count).low > MOST_BITS)
        return fail_as_too_large();
    return PyNumber_Lshift(number, count);
}

static PyObject *python_extreme(PyObject *a, PyObject *b, int comparison) {
    if (!PyLong_CheckExact(a) || !PyLong_CheckExact(b)) return NULL;
    return Py_NewRef(PyObject_RichCompareBool(a, b, comparison) ? a : b);
}

PyObject *host_python_operation(Op op, PyObject *a, PyObject *b) {
    switch (op) {
    case OP_positive: return PyNumber_Positive(a);
    case OP_negative: return PyNumber_Negative(a);
    case OP_absolute: return PyNumber_Absolute(a);
    case OP_invert: return PyLong_CheckExact(a) ? PyNumber_Invert(a) : NULL;
    case OP_logical_not: return PyBool_FromLong(a == Py_False);
    case OP_add: return PyNumber_Add(a, b);
    case OP_subtract: return PyNumber_Subtract(a, b);
    case OP_multiply: return PyNumber_Multiply(a, b);
    case OP_divide: return PyNumber_TrueDivide(a, b);
    case OP_floor_divide: return PyNumber_FloorDivide(a, b);
    case OP_remainder: return PyNumber_Remainder(a, b);
    case OP_power:
    case OP_integer_base_power: return python_power(a, b);
    case OP_left_shift: return python_left_shift(a, b);
    case OP_right_shift: return PyNumber_Rshift(a, b);
    case OP_bitwise_and: return PyNumber_And(a, b);
    case OP_bitwise_or: return PyNumber_Or(a, b);
    case OP_bitwise_xor: return PyNumber_Xor(a, b);
    case OP_equal: return PyObject_RichCompare(a, b, Py_EQ);
    case OP_not_equal: return PyObject_RichCompare(a, b, Py_NE);
    case OP_less: return PyObject_RichCompare(a, b, Py_LT);
    case OP_less_equal: return PyObject_RichCompare(a, b, Py_LE);
    case OP_greater: return PyObject_RichCompare(a, b, Py_GT);
    case OP_greater_equal: return PyObject_RichCompare(a, b, Py_GE);
    case OP_minimum: return python_extreme(a, b, Py_LT);
    case OP_maximum: return python_extreme(a, b, Py_GT);
    default: return NULL;
    }
}

static PyObject *operand_of(const Call *call, int use) {
    return call->host.numbers[call->code->uses[use].value];
}

// Like host_python_operation. NULL with no exception also leaves division by zero, and a float that
// overflows, to NumPy.
static PyObject *compute_in_python(const Call *call, int index) {
    const Instruction *instruction = &call->code->instructions[index];
    const ValueType *type = &call->types->values[index];
    const int last = instruction->first_use + instruction->use_count - 1;
    PyObject *a = operand_of(call, instruction->first_use), *b = operand_of(call, last);
    if (call->types->uses[last].rule == RULE_COUNT && number_bounds(b).low < 0) {
        failure_of_use(call, last, b, false);
        return NULL;
    }
    OWNED PyObject *result = host_python_operation(type->op, a, b);
    if (!result) {
        if (PyErr_ExceptionMatches(PyExc_ZeroDivisionError) ||
            (type->kind != WEAK_INT && PyErr_ExceptionMatches(PyExc_OverflowError)))
            PyErr_Clear();
        return NULL;
    }
    if (type->kind == WEAK_FLOAT && PyComplex_CheckExact(result)) {
        failure_of_operation(type->kind);
        return NULL;
    }
    if (type->kind == WEAK_INT && PyLong_AsDouble(result) == -1 && PyErr_Occurred())
        return fail_as_too_large();
    return Py_NewRef(result);
}

// `function` is None for a cast.
static PyObject *compute_in_numpy(const Call *call, int index, PyObject *function) {
    const Instruction *instruction = &call->code->instructions[index];
    const int kind = call->types->values[index].kind;
    OWNED PyObject *operands = function ? PyTuple_New(instruction->use_count) : NULL;
    if (!operands) return NULL;
    for (int k = 0; k < instruction->use_count; k++) {
        const int use = instruction->first_use + k;
        const UseType *type = &call->types->uses[use];
        PyObject *dtype = type->rule == RULE_CLAMP ? Py_None : (PyObject *)dtype_descr(type->dtype);
        PyObject *pair = PyTuple_Pack(2, operand_of(call, use), dtype);
        if (!pair) return NULL;
        PyTuple_SET_ITEM(operands, k, pair);
    }
    return hook_call(HOOK_compute_on_host, "(OOOi)", function, operands,
                     dtype_descr(kind_dtype(kind)), kind_is_weak(kind));
}

static PyObject *compute_cast(const Call *call, int index) {
    PyObject *number = operand_of(call, call->code->instructions[index].first_use);
    const int kind = call->types->values[index].kind;
    if (call->code->instructions[index].kind == KIND_WORKING && kind_is_weak(kind))
        return Py_NewRef(number);
    if (kind == WEAK_BOOL) return PyBool_FromLong(PyObject_IsTrue(number));
    if (kind == WEAK_INT) {
        const bool is_finite = PyLong_Check(number) || isfinite(PyFloat_AsDouble(number));
        return is_finite ? PyNumber_Long(number) : PyLong_FromLong(0);
    }
    if (kind_is_weak(kind) || kind == F16 || !number_is_pythons(number))
        return compute_in_numpy(call, index, Py_None);
    Scalar scalar = {0};
    if (!number_to_scalar(number, kind, &scalar)) return NULL;
    return PyArray_Scalar(scalar.bytes, dtype_descr(kind), NULL);
}

static PyObject *compute_operation(const Call *call, int index) {
    const Instruction *instruction = &call->code->instructions[index];
    const ValueType *type = &call->types->values[index];
    if (kind_is_weak(type->kind) &&
        (instruction->manner == MANNER_PYTHON || type->op == OP_positive)) {
        PyObject *result = compute_in_python(call, index);
        if (result || PyErr_Occurred()) return result;
    }
    const Op op = op_has(type->op, OP_IN_NUMPY) ? type->op : instruction->op;
    return compute_in_numpy(call, index, numpy_ufunc(op));
}

// NULL with no exception set means that an operand failed.
static PyObject *compute(const Call *call, int index) {
    const Instruction *instruction = &call->code->instructions[index];
    if (instruction->opcode == IR_CONSTANT) return Py_NewRef(instruction->number);
    if (instruction->opcode == IR_PARAMETER)
        return Py_NewRef(call->operands[instruction->parameter].number);
    if (instruction->opcode == IR_EXTENT) {
        const View *table = call->operands[instruction->parameter].view;
        return PyLong_FromLongLong(table->dims[instruction->axis].extent);
    }
    for (int k = 0; k < instruction->use_count; k++)
        if (!operand_of(call, instruction->first_use + k)) return NULL;
    return instruction->opcode == IR_CAST ? compute_cast(call, index)
                                          : compute_operation(call, index);
}

static bool convert(const Call *call, int use, Scalar *scalar) {
    PyObject *number = operand_of(call, use);
    const UseType *type = &call->types->uses[use];
    if (!number) return false;
    if (type->rule == RULE_WRAP) return number_to_scalar(number, type->dtype, scalar);
    const Interval limits = interval_of_dtype(type->dtype);
    Wide value = number_bounds(number).low;
    if (rule_clamps_low(type->rule)) value = wide_greatest(value, limits.low);
    if (rule_clamps_high(type->rule)) value = wide_least(value, limits.high);
    if (!interval_within(interval_at(value), limits) || (type->rule == RULE_COUNT && value < 0) ||
        (type->rule == RULE_STEP && value == 0))
        return failure_of_use(call, use, number, false);
    scalar->integer = (i64)value;
    return true;
}

static bool put_off_error(void) {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_ArithmeticError) &&
        !PyErr_ExceptionMatches(PyExc_ValueError) && !PyErr_ExceptionMatches(PyExc_TypeError))
        return false;
    PyErr_Clear();
    return true;
}

bool host_evaluate(const Call *call, Stage stage) {
    const Types *types = call->types;
    for (int index = 0; index < call->code->count; index++) {
        if (types->values[index].stage != stage) continue;
        call->host.numbers[index] = compute(call, index);
        if (!call->host.numbers[index] && !put_off_error()) return false;
    }
    for (int use = 0; use < call->code->use_count; use++) {
        if (types_of_use(types, use)->stage != stage || !types_is_passed(types, use)) continue;
        Passed *passed = &call->host.passed[use];
        passed->is_valid = convert(call, use, &passed->scalar);
        if (!passed->is_valid) passed->scalar = (Scalar){0};
        passed->scalar.dtype = types_passed_dtype(types, use);
        if (!passed->is_valid && !put_off_error()) return false;
    }
    return true;
}

bool host_raise(const Call *call, int site) {
    const Code *code = call->code;
    const bool is_use = site < code->use_count;
    const int index = is_use ? code->uses[site].user : site - code->use_count;
    if (is_use) convert(call, site, &(Scalar){0});
    else Py_XDECREF(compute(call, index));
    assert(PyErr_Occurred());
    return ir_locate_error(code->instructions[index].location);
}
