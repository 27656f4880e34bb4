#include "lang/lower.h"

#include "core/number.h"
#include "core/typing.h"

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

int lower_operator(Scope *scope, PyObject *node, PyObject *symbol, int left, int right) {
    if (left == NONE || right == NONE) return NONE;
    for (size_t k = 0; k < Py_ARRAY_LENGTH(OPERATORS); k++) {
        const Op op = OPERATORS[k].op;
        if (!node_is(symbol, OPERATORS[k].node)) continue;
        const Instruction operation = {.opcode = IR_OPERATION, .op = op, .manner = MANNER_PYTHON};
        return scope_emit(scope, node, operation, (int[]){left, right}, OPS[op].arity);
    }
    scope_refuse(scope, node, "the operator %s is not element-wise arithmetic", node_class(symbol));
    return NONE;
}

static int emit_cast(Scope *scope, PyObject *node, int value, int kind) {
    const Instruction cast = {.opcode = IR_CAST, .op = OP_positive, .kind = kind};
    return scope_emit(scope, node, cast, &value, 1);
}

static int emit_constant(Scope *scope, PyObject *node, PyObject *number) {
    if (!number) return NONE;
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
                          ? emit_cast(scope, node, lower_condition(scope, operand), WEAK_BOOL)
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
    return value;
}

static int lower_name(Scope *scope, PyObject *node) {
    const Binding *variable =
        node_is(node, "Name") ? scope_variable(scope, node_field(node, "id")) : NULL;
    if (!variable) return read_operand(scope, node);
    if (variable->is_set) return variable->value;
    if (!scope->caller) return read_operand(scope, node) == NONE ? NONE : variable->value;
    ir_raise(PyObject_CallMethod(scope->source, "unset", "O", node));
    return NONE;
}

// Emits an EXTENT or a READ of the operand that `table` gives.
static int emit_on_table(Scope *scope, PyObject *node, PyObject *table, Instruction instruction,
                         const Values *subscripts) {
    Code *code = scope->code;
    const int value = lower_value(scope, table);
    if (value == NONE) return NONE;
    if (code->instructions[value].opcode != IR_PARAMETER) {
        scope_refuse(scope, table, "only an operand can be subscripted or measured");
        return NONE;
    }
    instruction.parameter = code->instructions[value].parameter;
    code->parameters[instruction.parameter].is_table = true;
    if (!subscripts) return scope_emit(scope, node, instruction, NULL, 0);
    code->parameters[instruction.parameter].is_read = true;
    code->is_straight = false;
    return scope_emit(scope, node, instruction, subscripts->items, subscripts->count);
}

static int emit_extent(Scope *scope, PyObject *node, PyObject *table, int axis, int ndim) {
    const Instruction extent = {.opcode = IR_EXTENT, .axis = axis, .ndim = ndim};
    return emit_on_table(scope, node, table, extent, NULL);
}

static bool is_shape(PyObject *node) {
    return node_is(node, "Attribute") &&
           PyUnicode_CompareWithASCIIString(node_field(node, "attr"), "shape") == 0;
}

static bool lower_items(Scope *scope, PyObject *node, PyObject *items, Values *values) {
    if (PyList_GET_SIZE(items) > MAX_DIMS)
        return scope_refuse(scope, node, "there are over %d values here", MAX_DIMS);
    values->count = (int)PyList_GET_SIZE(items);
    for (int k = 0; k < values->count; k++) {
        values->items[k] = lower_value(scope, PyList_GET_ITEM(items, k));
        if (values->items[k] == NONE) return false;
    }
    return true;
}

static int lower_subscript(Scope *scope, PyObject *node) {
    PyObject *subscripted = node_field(node, "value"), *index = node_field(node, "slice");
    if (is_shape(subscripted)) {
        PyObject *literal = integer_literal(scope, index);
        const Interval axis = literal ? number_bounds(literal) : INTERVAL_ANY;
        if (interval_within(axis, (Interval){-MAX_DIMS, MAX_DIMS}))
            return emit_extent(scope, node, node_field(subscripted, "value"), (int)axis.low, 0);
        if (!PyErr_Occurred())
            scope_refuse(scope, node, "write the axis as a number, as in a.shape[0]");
        return NONE;
    }
    Values subscripts = {.count = 1};
    if (!node_is(index, "Tuple")) subscripts.items[0] = lower_value(scope, index);
    else if (!lower_items(scope, node, node_field(index, "elts"), &subscripts)) return NONE;
    if (subscripts.items[0] == NONE) return NONE;
    return emit_on_table(scope, node, subscripted, (Instruction){.opcode = IR_READ}, &subscripts);
}

// The forms of a call, which pygpured/_language/functions.py describes.
typedef enum { FORM_OPERATION, FORM_CAST, FORM_LENGTH, FORM_INLINE } Form;

static bool read_cast_kind(PyObject *type, int *kind) {
    DType dtype = F64;
    if (type == (PyObject *)&PyBool_Type) *kind = WEAK_BOOL;
    else if (type == (PyObject *)&PyLong_Type) *kind = WEAK_INT;
    else if (type == (PyObject *)&PyComplex_Type) *kind = WEAK_COMPLEX;
    else if (dtype_from_object(type, &dtype)) *kind = dtype;
    else return false;
    return true;
}

static int lower_primitive(Scope *scope, PyObject *node, Form form, PyObject *what, Manner manner) {
    PyObject *nodes = node_field(node, "args");
    Instruction instruction = {.opcode = IR_CAST, .op = OP_positive};
    int arity = 1;
    if (form == FORM_OPERATION) {
        const Op op = op_named(PyUnicode_AsUTF8(what));
        instruction = (Instruction){.opcode = IR_OPERATION, .op = op, .manner = manner};
        arity = OPS[op].arity;
    } else if (form == FORM_CAST && !read_cast_kind(what, &instruction.kind)) return NONE;
    if (PyList_GET_SIZE(nodes) != arity) {
        ir_fail(scope_locate(scope, node), PyExc_TypeError,
                "this takes %d argument(s), but %zd were given", arity, PyList_GET_SIZE(nodes));
        return NONE;
    }
    if (form == FORM_LENGTH) return emit_extent(scope, node, PyList_GET_ITEM(nodes, 0), 0, 0);
    Values arguments;
    if (!lower_items(scope, node, nodes, &arguments)) return NONE;
    return scope_emit(scope, node, instruction, arguments.items, arity);
}

static bool lower_call(Scope *scope, PyObject *node, Values *results) {
    int form = 0;
    PyObject *what = NULL, *detail = NULL, *name = NULL;
    PyObject *found = ir_keep(scope->code, PyObject_CallMethod(scope->source, "callee", "O", node));
    if (!found || !PyArg_ParseTuple(found, "iOOO", &form, &what, &detail, &name)) return false;
    if (name != Py_None && !scope->caller && !PyDict_SetDefault(scope->code->called, name, node))
        return false;
    if (form == FORM_INLINE) return lower_inlined(scope, node, what, detail, results);
    results->items[0] = lower_primitive(scope, node, form, what, (Manner)PyLong_AsLong(detail));
    return results->items[0] != NONE;
}

// A choice is an IF that gives one value. Its sides are lowered between these calls.
static bool begin_choice(Scope *scope, PyObject *node, int condition, Join *join) {
    return join_open(scope, node, (Instruction){.opcode = IR_IF}, &condition, join);
}

static bool end_first_side(Scope *scope, PyObject *node, int value, Join *join) {
    return value != NONE && join_add(scope, node, join, &(Binding){value, true}, 1) &&
           join_else(scope, node, join);
}

static int end_choice(Scope *scope, PyObject *node, int value, Join *join) {
    Binding chosen = {value, true};
    const bool closed = value != NONE && join_add(scope, node, join, &chosen, 1) &&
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
    return emit_cast(scope, node, value, BOOL);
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
    if (node_is(node, "Name") || node_is(node, "Attribute")) return lower_name(scope, node);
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

static bool lower_shape(Scope *scope, PyObject *node, int ndim, Values *extents) {
    extents->is_tuple = true;
    extents->count = (int)least(ndim, MAX_DIMS);
    for (int axis = 0; axis < extents->count; axis++) {
        extents->items[axis] = emit_extent(scope, node, node_field(node, "value"), axis, ndim);
        if (extents->items[axis] == NONE) return false;
    }
    return true;
}

static bool lower_nested(Scope *scope, PyObject *node, int wanted, Values *values) {
    PyObject *items = node_items(node);
    values->count = 1;
    values->is_tuple = items;
    if (items && !PyList_GET_SIZE(items)) return scope_refuse(scope, node, "this has no values");
    if (items) return lower_items(scope, node, items, values);
    if (wanted && is_shape(node)) return lower_shape(scope, node, wanted, values);
    if (node_is(node, "Call")) return lower_call(scope, node, values);
    values->items[0] = lower_single(scope, node);
    return values->items[0] != NONE;
}

bool lower_values(Scope *scope, PyObject *node, int wanted, Values *values) {
    if (!scope_deepen(scope, node) || !lower_nested(scope, node, wanted, values)) return false;
    scope->depth--;
    return true;
}

int lower_value(Scope *scope, PyObject *node) {
    Values values;
    if (!lower_values(scope, node, 0, &values)) return NONE;
    if (!values.is_tuple) return values.items[0];
    scope_refuse(scope, node,
                 "these are several values: assign them to as many names, or return them");
    return NONE;
}
