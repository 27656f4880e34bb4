#include "lang/lower.h"

#include "core/number.h"
#include "lang/known.h"
#include "lang/local.h"

static const struct {
    const char *node;
    Op op;
} OPERATORS[] = {
    {"Add", OP_add},
    {"Sub", OP_subtract},
    {"Mult", OP_multiply},
    {"Div", OP_divide},
    {"FloorDiv", OP_floor_divide},
    {"Mod", OP_remainder},
    {"Pow", OP_power},
    {"LShift", OP_left_shift},
    {"RShift", OP_right_shift},
    {"BitAnd", OP_bitwise_and},
    {"BitOr", OP_bitwise_or},
    {"BitXor", OP_bitwise_xor},
    {"USub", OP_negative},
    {"UAdd", OP_positive},
    {"Invert", OP_invert},
    {"Not", OP_logical_not},
    {"Eq", OP_equal},
    {"NotEq", OP_not_equal},
    {"Lt", OP_less},
    {"LtE", OP_less_equal},
    {"Gt", OP_greater},
    {"GtE", OP_greater_equal},
};

static int lower_product(Scope *scope, PyObject *node, int left, int right) {
    Values sides = {.count = 2, {left, right}};
    for (int k = 0; k < 2; k++) {
        sides.items[k] = local_computed(scope, node, sides.items[k]);
        if (sides.items[k] == NONE) return NONE;
    }
    const Compound *a = scope_array(scope, sides.items[0]), *b = scope_array(scope, sides.items[1]);
    if (!a || !b || a->ndim > 2 || b->ndim > 2 ||
        a->axes[a->ndim - 1].extent != b->axes[0].extent) {
        ir_fail(scope_locate(scope, node), PyExc_ValueError,
                a && b ? "@ takes vectors and matrices whose inner lengths agree"
                       : "@ takes local arrays and rows: for all of a table, write t[:]");
        return NONE;
    }
    PyObject *source =
        ir_keep(scope->code, PyObject_CallMethod(scope->source, "product", "ii", a->ndim, b->ndim));
    Values results;
    return source && lower_function(scope, node, source, node_field(source, "local_names"), &sides,
                                    &results)
               ? results.items[0]
               : NONE;
}

int lower_operator(Scope *scope, PyObject *node, PyObject *symbol, int left, int right) {
    if (left == NONE || right == NONE) return NONE;
    if (node_is(symbol, "MatMult")) return lower_product(scope, node, left, right);
    for (size_t k = 0; k < Py_ARRAY_LENGTH(OPERATORS); k++) {
        const Op op = OPERATORS[k].op;
        if (!node_is(symbol, OPERATORS[k].node)) continue;
        const Instruction operation = {.opcode = IR_OPERATION, .op = op, .manner = MANNER_PYTHON};
        return local_apply(scope, node, operation, (int[]){left, right}, OPS[op].arity);
    }
    scope_refuse(scope, node, "the operator %s is not element-wise arithmetic", node_class(symbol));
    return NONE;
}

static int emit_dtype(Scope *scope, PyObject *node, i64 dtype) {
    const Compound type = {SORT_DTYPE, .base = NONE, .operation.kind = (int)dtype};
    return scope_add_compound(scope, node, &type);
}

static int emit_constant(Scope *scope, PyObject *node, PyObject *number) {
    DType dtype = F64;
    if (!number) return NONE;
    if (PyArray_DescrCheck(number)) {
        if (dtype_from_object(number, &dtype)) return emit_dtype(scope, node, dtype);
        ir_locate_error(scope_locate(scope, node));
        return NONE;
    }
    if (number_is_pythons(number) || PyArray_IsScalar(number, Number) ||
        PyArray_IsScalar(number, Bool))
        return scope_emit(scope, node, (Instruction){.opcode = IR_CONSTANT, .number = number}, NULL,
                          0);
    scope_refuse(scope, node, "%R is not a number", number);
    return NONE;
}

// The Python int that a node writes with digits and perhaps a sign, borrowed; or else NULL.
static PyObject *integer_literal(Scope *scope, PyObject *node) {
    PyObject *sign = node_is(node, "UnaryOp") ? node_field(node, "op") : NULL;
    PyObject *digits = sign ? node_field(node, "operand") : node;
    PyObject *number = node_is(digits, "Constant") ? node_field(digits, "value") : NULL;
    if (!number || !PyLong_CheckExact(number)) return NULL;
    if (!sign || node_is(sign, "UAdd")) return number;
    return node_is(sign, "USub") ? ir_keep(scope->code, PyNumber_Negative(number)) : NULL;
}

static int lower_unary(Scope *scope, PyObject *node) {
    PyObject *literal = integer_literal(scope, node);
    if (literal || PyErr_Occurred()) return emit_constant(scope, node, literal);
    PyObject *symbol = node_field(node, "op"), *operand = node_field(node, "operand");
    const int value = node_is(symbol, "Not")
                          ? scope_cast(scope, node, lower_condition(scope, operand), WEAK_BOOL)
                          : lower_value(scope, operand);
    return lower_operator(scope, node, symbol, value, value);
}

// Notes that the operand which a node names is read there.
static int read_operand(Scope *scope, PyObject *node) {
    Code *code = scope->code;
    PyObject *name = NULL, *constant = NULL;
    PyObject *found = ir_keep(code, PyObject_CallMethod(scope->source, "operand", "O", node));
    if (!found || !PyArg_ParseTuple(found, "OO", &name, &constant)) return NONE;
    if (name == Py_None) return emit_constant(scope, node, constant);
    const int value = scope_parameter(scope, node, name);
    if (value == NONE) return NONE;
    Parameter *parameter = &code->parameters[code->instructions[value].parameter];
    if (!parameter->location.node) parameter->location = scope_locate(scope, node);
    parameter->fallback = constant == Py_None ? NULL : constant;
    const bool fixes = node_field(code->source, "fixes_numbers") == Py_True;
    return fixes && !known_fix_number(scope, code->instructions[value].parameter) ? NONE : value;
}

static int lower_name(Scope *scope, PyObject *node) {
    const Binding *variable = scope_variable(scope, node_field(node, "id"));
    if (!variable) return read_operand(scope, node);
    if (!variable->is_set && scope->caller) {
        ir_raise(PyObject_CallMethod(scope->source, "unset", "O", node));
        return NONE;
    }
    if (!variable->is_set && read_operand(scope, node) == NONE) return NONE;
    const bool is_usable =
        scope_is_compound(variable->value) || scope_check_number(scope, node, variable->value);
    return is_usable ? variable->value : NONE;
}

static bool is_attribute(PyObject *node, const char *name) {
    return node_is(node, "Attribute") &&
           PyUnicode_CompareWithASCIIString(node_field(node, "attr"), name) == 0;
}

// An operand's dtype is asked for here, so that a table can give it too.
static int lower_dtype(Scope *scope, PyObject *node) {
    const int value = lower_value(scope, node_field(node, "value"));
    if (value == NONE) return NONE;
    if (scope_is_compound(value) || scope->code->instructions[value].opcode != IR_PARAMETER)
        return local_dtype_of(scope, node, value);
    const int parameter = scope->code->instructions[value].parameter;
    i64 dtype = 0;
    if (!scope_check_given(scope, parameter) ||
        !known_fact(scope, parameter, FACT_DTYPE, 0, &dtype))
        return NONE;
    if (dtype >= 0) return emit_dtype(scope, node, dtype);
    ir_fail(scope_locate(scope, node), PyExc_TypeError, "a Python number has no dtype");
    return NONE;
}

static int lower_attribute(Scope *scope, PyObject *node) {
    if (is_attribute(node, "dtype")) return lower_dtype(scope, node);
    if (!is_attribute(node, "size") && !is_attribute(node, "T")) return read_operand(scope, node);
    int value = lower_value(scope, node_field(node, "value"));
    if (is_attribute(node, "T")) value = local_computed(scope, node, value);
    const Compound *array = scope_array(scope, value);
    if (value != NONE && !array)
        scope_refuse(scope, node,
                     "this takes a local array or a row: for all of a table, write t[:]");
    if (!array) return NONE;
    if (is_attribute(node, "size")) return scope_integer(scope, node, compound_size(array));
    Compound transposed = *array;
    for (int k = 0; k < array->ndim; k++) transposed.axes[k] = array->axes[array->ndim - 1 - k];
    return scope_add_compound(scope, node, &transposed);
}

// A helper may change one item of a tuple while a later one is lowered, and so may an assignment.
static bool lower_items(Scope *scope, PyObject *node, PyObject *items, Values *values) {
    if (PyList_GET_SIZE(items) > MAX_DIMS)
        return scope_refuse(scope, node, "there are over %d values here", MAX_DIMS);
    values->count = (int)PyList_GET_SIZE(items);
    for (int k = 0; k < values->count; k++) {
        values->items[k] =
            local_computed(scope, node, lower_value(scope, PyList_GET_ITEM(items, k)));
        if (values->items[k] == NONE) return false;
    }
    return true;
}

static int lower_subscript(Scope *scope, PyObject *node) {
    PyObject *subscripted = node_field(node, "value"), *index = node_field(node, "slice");
    i64 axis = 0;
    Compound window;
    if (!is_attribute(subscripted, "shape"))
        return lower_window(scope, subscripted, index, &window) ? local_read(scope, node, &window)
                                                                : NONE;
    if (!known_integer(scope, index, lower_value(scope, index), "the axis", &axis)) return NONE;
    return lower_extent(scope, node, node_field(subscripted, "value"), axis);
}

// A choice is an IF that gives one value. Its sides are lowered between these calls.
static bool begin_choice(Scope *scope, PyObject *node, int condition, Join *join) {
    return join_open(scope, node, (Instruction){.opcode = IR_IF}, &condition, join);
}

static bool end_first_side(Scope *scope, PyObject *node, int value, Join *join) {
    value = local_own(scope, node, value);
    return value != NONE && join_add(scope, node, join, &(Binding){value, true}, 1) &&
           join_else(scope, node, join);
}

static int end_choice(Scope *scope, PyObject *node, int value, Join *join) {
    Binding chosen = {local_own(scope, node, value), true};
    const bool closed = chosen.value != NONE && join_add(scope, node, join, &chosen, 1) &&
                        join_close(scope, node, join, &chosen);
    return closed ? chosen.value : NONE;
}

static int lower_choice(Scope *scope, PyObject *node) {
    SCOPED_JOIN Join join = {0};
    if (!begin_choice(scope, node, lower_condition(scope, node_field(node, "test")), &join) ||
        !end_first_side(scope, node, lower_value(scope, node_field(node, "body")), &join))
        return NONE;
    return end_choice(scope, node, lower_value(scope, node_field(node, "orelse")), &join);
}

// `a and b` is `b if a else a`, and `a or b` is `a if a else b`.
static int lower_logic(Scope *scope, PyObject *node, int (*lower_side)(Scope *, PyObject *)) {
    PyObject *sides = node_field(node, "values");
    const bool is_and = node_is(node_field(node, "op"), "And");
    int left = lower_side(scope, PyList_GET_ITEM(sides, 0));
    for (Py_ssize_t k = 1; k < PyList_GET_SIZE(sides); k++) {
        PyObject *right = PyList_GET_ITEM(sides, k);
        SCOPED_JOIN Join join = {0};
        if (!begin_choice(scope, node, left, &join) ||
            !end_first_side(scope, node, is_and ? lower_side(scope, right) : left, &join))
            return NONE;
        left = end_choice(scope, node, is_and ? left : lower_side(scope, right), &join);
    }
    return left;
}

// In a condition, the sides of `and` and `or` become bools, so that their types need not meet.
static int lower_truth(Scope *scope, PyObject *node) {
    const int value = lower_condition(scope, node);
    if (node_is(node, "Compare") || node_is(node, "BoolOp")) return value;
    return scope_cast(scope, node, value, BOOL);
}

int lower_condition(Scope *scope, PyObject *node) {
    if (!node_is(node, "BoolOp")) return lower_value(scope, node);
    if (!scope_deepen(scope, node)) return NONE;
    const int value = lower_logic(scope, node, lower_truth);
    scope->depth--;
    return value;
}

// `a < b < c` is `a < b and b < c`. This lowers the chain from its k-th comparison on.
static int lower_comparisons(Scope *scope, PyObject *node, Py_ssize_t k, int left) {
    if (left == NONE) return NONE;
    PyObject *symbols = node_field(node, "ops");
    const int right = lower_value(scope, PyList_GET_ITEM(node_field(node, "comparators"), k));
    const int holds = lower_operator(scope, node, PyList_GET_ITEM(symbols, k), left, right);
    if (k + 1 == PyList_GET_SIZE(symbols)) return holds;
    SCOPED_JOIN Join join = {0};
    if (!begin_choice(scope, node, holds, &join) || !scope_deepen(scope, node) ||
        !end_first_side(scope, node, lower_comparisons(scope, node, k + 1, right), &join))
        return NONE;
    scope->depth--;
    return end_choice(scope, node, holds, &join);
}

// `a + b + c + ...` is as deep a tree as it is long, so its left side does not count as nesting.
static int lower_arithmetic(Scope *scope, PyObject *node) {
    OWNED PyObject *spine = PyList_New(0);
    if (!spine) return NONE;
    for (; node_is(node, "BinOp"); node = node_field(node, "left"))
        if (PyList_Append(spine, node) < 0) return NONE;
    int left = lower_value(scope, node);
    for (Py_ssize_t k = PyList_GET_SIZE(spine) - 1; k >= 0 && left != NONE; k--) {
        node = PyList_GET_ITEM(spine, k);
        PyObject *symbol = node_field(node, "op");
        const int right = lower_value(scope, node_field(node, "right"));
        left = lower_operator(scope, node, symbol, left, right);
    }
    return left;
}

static int lower_single(Scope *scope, PyObject *node) {
    if (node_is(node, "Name")) return lower_name(scope, node);
    if (node_is(node, "Attribute")) return lower_attribute(scope, node);
    if (node_is(node, "Constant")) return emit_constant(scope, node, node_field(node, "value"));
    if (node_is(node, "BinOp")) return lower_arithmetic(scope, node);
    if (node_is(node, "UnaryOp")) return lower_unary(scope, node);
    if (node_is(node, "BoolOp")) return lower_logic(scope, node, lower_value);
    if (node_is(node, "IfExp")) return lower_choice(scope, node);
    if (node_is(node, "Subscript")) return lower_subscript(scope, node);
    if (node_is(node, "Compare"))
        return lower_comparisons(scope, node, 0, lower_value(scope, node_field(node, "left")));
    scope_refuse(scope, node,
                 "%s is not part of the language: write numbers, names, operators, `a if c else "
                 "b`, `table[j]` and NumPy's functions",
                 node_class(node));
    return NONE;
}

static bool lower_nested(Scope *scope, PyObject *node, Values *values) {
    PyObject *items = node_items(node);
    values->count = 1;
    values->is_tuple = items;
    values->is_measured = false;
    if (items && !PyList_GET_SIZE(items)) return scope_refuse(scope, node, "this has no values");
    if (items) return lower_items(scope, node, items, values);
    if (is_attribute(node, "shape"))
        return lower_shape(scope, node, node_field(node, "value"), values);
    if (node_is(node, "Call")) return lower_call(scope, node, values);
    values->items[0] = lower_single(scope, node);
    return values->items[0] != NONE;
}

bool lower_values(Scope *scope, PyObject *node, Values *values) {
    if (!scope_deepen(scope, node) || !lower_nested(scope, node, values)) return false;
    scope->depth--;
    return true;
}

int lower_value(Scope *scope, PyObject *node) {
    Values values;
    if (!lower_values(scope, node, &values)) return NONE;
    if (values.count && !values.is_tuple) return values.items[0];
    scope_refuse(scope, node,
                 values.count
                     ? "these are several values: assign them to as many names, or return them"
                     : "this returns no value");
    return NONE;
}
