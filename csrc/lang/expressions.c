// From the syntax tree of expressions to terms.
#include "lang/scope.h"

#include "core/typing.h"
#include "python/apply.h"
#include "python/ufunc.h"

// A class of the syntax tree, its operation, and its function in the module `operator`.
static const struct {
    const char *node;
    Op op;
    const char *function;
} OPERATORS[] = {
    {"Add", OP_add, "add"},
    {"Sub", OP_subtract, "sub"},
    {"Mult", OP_multiply, "mul"},
    {"Div", OP_divide, "truediv"},
    {"FloorDiv", OP_floor_divide, "floordiv"},
    {"Mod", OP_remainder, "mod"},
    {"Pow", OP_power, "pow"},
    {"LShift", OP_left_shift, "lshift"},
    {"RShift", OP_right_shift, "rshift"},
    {"BitAnd", OP_bitwise_and, "and_"},
    {"BitOr", OP_bitwise_or, "or_"},
    {"BitXor", OP_bitwise_xor, "xor"},
    {"USub", OP_negative, "neg"},
    {"UAdd", OP_positive, "pos"},
    {"Invert", OP_invert, "invert"},
    {"Eq", OP_equal, "eq"},
    {"NotEq", OP_not_equal, "ne"},
    {"Lt", OP_less, "lt"},
    {"LtE", OP_less_equal, "le"},
    {"Gt", OP_greater, "gt"},
    {"GtE", OP_greater_equal, "ge"},
    {"Not", OP_logical_not, NULL},
    {"And", OP_logical_and, NULL},
    {"Or", OP_logical_or, NULL},
};

static bool emit_function(Scope *scope, PyObject *node, Term term) {
    term.kind = TERM_FUNCTION;
    return (term.object = numpy_ufunc(term.op)) && emit(scope, node, term);
}

bool emit_operator(Scope *scope, TermKind kind, PyObject *symbol, PyObject *node) {
    for (size_t k = 0; k < Py_ARRAY_LENGTH(OPERATORS); k++) {
        if (!is_a(symbol, OPERATORS[k].node)) continue;
        if (!OPERATORS[k].function)
            return emit_function(scope, node, (Term){.op = OPERATORS[k].op});
        PyObject *function = keep(scope, import_name("operator", OPERATORS[k].function));
        return function && EMIT(node, kind, .op = OPERATORS[k].op, .object = function);
    }
    return REFUSE(node, "the operator %s is not element-wise arithmetic", class_of(symbol));
}

static bool lower_all(Scope *scope, PyObject *nodes) {
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(nodes); k++)
        if (!lower(scope, PyList_GET_ITEM(nodes, k))) return false;
    return true;
}

// Lowers a node that is computed only under a condition which is `below` values down the stack.
static bool lower_under(Scope *scope, TermKind condition, int below, PyObject *node) {
    Code *code = scope->code;
    const int first = code->term_count;
    if (!EMIT(node, condition, .count = below) || !lower(scope, node)) return false;
    // A graph computes both sides, and a power of integers could fail on the one not taken.
    for (const Term *term = code->terms + first + 1; term < code->terms + code->term_count; term++)
        code->needs_routine |= term->op == OP_power && term[-1].kind != TERM_NUMBER;
    return EMIT(node, TERM_END);
}

static bool lower_name(Scope *scope, PyObject *node) {
    PyObject *name = is_a(node, "Name") ? field(node, "id") : NULL;
    PyObject *variable = name ? PyDict_GetItem(scope->variables, name) : NULL;
    if (!variable) return emit_parameter(scope, node, node, (Term){.kind = TERM_NAME});
    if (!PySet_Contains(scope->set, name)) {
        if (!scope->seeds)
            return raise_returned(PyObject_CallMethod(scope->source, "unset", "O", node));
        if (PyList_Append(scope->seeds, node) < 0 || PySet_Add(scope->set, name) < 0) return false;
    }
    return EMIT(node, TERM_LOAD, .index = (int)PyLong_AsLong(variable));
}

static bool is_shape(PyObject *node) {
    return is_a(node, "Attribute") &&
           PyUnicode_CompareWithASCIIString(field(node, "attr"), "shape") == 0;
}

static bool lower_extent(Scope *scope, PyObject *node) {
    PyObject *axis = field(node, "slice");
    const bool negated = is_a(axis, "UnaryOp") && is_a(field(axis, "op"), "USub");
    if (negated) axis = field(axis, "operand");
    int beyond = 0;
    const long number = is_a(axis, "Constant") && PyLong_CheckExact(field(axis, "value"))
                            ? PyLong_AsLongAndOverflow(field(axis, "value"), &beyond)
                            : -1;
    if (number < 0 || number > MAX_DIMS)
        return REFUSE(node, "write the axis as a number, as in a.shape[0]");
    return emit_parameter(scope, node, field(field(node, "value"), "value"),
                          (Term){.kind = TERM_EXTENT, .count = (int)(negated ? -number : number)});
}

static bool lower_read(Scope *scope, PyObject *node) {
    PyObject *subscript = field(node, "slice"),
             *indices = is_a(subscript, "Tuple") ? field(subscript, "elts") : NULL;
    return (indices ? lower_all(scope, indices) : lower(scope, subscript)) &&
           emit_parameter(
               scope, node, field(node, "value"),
               (Term){.kind = TERM_READ, .count = indices ? (int)PyList_GET_SIZE(indices) : 1});
}

static bool lower_call(Scope *scope, PyObject *node, int *count) {
    PyObject *function = NULL, *detail = NULL, *name = NULL, *arguments = field(node, "args");
    PyObject *found = keep(scope, PyObject_CallMethod(scope->source, "callee", "O", node));
    if (!found || !PyArg_ParseTuple(found, "OOO", &function, &detail, &name)) return false;
    if (PyUnicode_Check(function))
        return emit_parameter(scope, node, PyList_GET_ITEM(arguments, 0),
                              (Term){.kind = TERM_EXTENT});
    if (PyDict_Check(detail)) return lower_inlined(scope, node, function, detail, count);
    Term term = {.kind = TERM_CAST,
                 .manner = (Manner)PyLong_AsLong(detail),
                 .name = name == Py_None ? NULL : name,
                 .object = function};
    if (PyType_Check(function) ? !dtype_from_object(function, &term.dtype)
                               : !ufunc_find_operation(function, &term.op))
        return false;
    if (PyList_GET_SIZE(arguments) != OPS[term.op].arity)
        return fail_at(scope->source, node, PyExc_TypeError,
                       "this takes %d argument(s), but %zd were given", OPS[term.op].arity,
                       PyList_GET_SIZE(arguments));
    scope->code->needs_routine |= term.manner == GIVES_PYTHON_INT;
    return lower_all(scope, arguments) &&
           (PyType_Check(function) ? emit(scope, node, term) : emit_function(scope, node, term));
}

// `a < b < c` is `a < b and b < c`.
static bool lower_comparison(Scope *scope, PyObject *node) {
    PyObject *symbols = field(node, "ops"), *sides = field(node, "comparators");
    const Py_ssize_t count = PyList_GET_SIZE(symbols);
    bool done = lower(scope, field(node, "left"));
    for (Py_ssize_t k = 0; done && k < count; k++)
        done = (!k || (deepen(scope, node) && EMIT(node, TERM_IF, .count = 1))) &&
               lower(scope, PyList_GET_ITEM(sides, k)) &&
               emit_operator(scope, k + 1 < count ? TERM_LINK : TERM_OPERATOR,
                             PyList_GET_ITEM(symbols, k), node);
    for (Py_ssize_t k = 1; done && k < count; k++, scope->depth--)
        done = EMIT(node, TERM_END) && emit_function(scope, node, (Term){.op = OP_logical_and});
    return done;
}

static bool lower_logic(Scope *scope, PyObject *node) {
    PyObject *values = field(node, "values"), *symbol = field(node, "op");
    bool done = lower(scope, PyList_GET_ITEM(values, 0));
    for (Py_ssize_t k = 1; done && k < PyList_GET_SIZE(values); k++)
        done = lower_under(scope, is_a(symbol, "And") ? TERM_IF : TERM_UNLESS, 0,
                           PyList_GET_ITEM(values, k)) &&
               emit_operator(scope, TERM_OPERATOR, symbol, node);
    return done;
}

// `a + b + c + ...` is as deep a tree as it is long, so its left side does not count as nesting.
static bool lower_arithmetic(Scope *scope, PyObject *node) {
    OWNED PyObject *spine = PyList_New(0);
    for (; spine && is_a(node, "BinOp"); node = field(node, "left"))
        if (PyList_Append(spine, node) < 0) return false;
    if (!spine || !lower(scope, node)) return false;
    for (Py_ssize_t k = PyList_GET_SIZE(spine) - 1; k >= 0; k--) {
        node = PyList_GET_ITEM(spine, k);
        if (!lower(scope, field(node, "right")) ||
            !emit_operator(scope, TERM_OPERATOR, field(node, "op"), node))
            return false;
    }
    return true;
}

static bool lower_value(Scope *scope, PyObject *node) {
    if (is_a(node, "Name") || is_a(node, "Attribute")) return lower_name(scope, node);
    if (is_a(node, "BinOp")) return lower_arithmetic(scope, node);
    if (is_a(node, "Compare")) return lower_comparison(scope, node);
    if (is_a(node, "BoolOp")) return lower_logic(scope, node);
    if (is_a(node, "Subscript"))
        return is_shape(field(node, "value")) ? lower_extent(scope, node) : lower_read(scope, node);
    if (is_a(node, "UnaryOp"))
        return lower(scope, field(node, "operand")) &&
               emit_operator(scope, TERM_OPERATOR, field(node, "op"), node);
    if (is_a(node, "IfExp"))
        return lower(scope, field(node, "test")) &&
               lower_under(scope, TERM_IF, 0, field(node, "body")) &&
               lower_under(scope, TERM_UNLESS, 1, field(node, "orelse")) &&
               emit_function(scope, node, (Term){.op = OP_where, .manner = GIVES_PYTHON});
    if (!is_a(node, "Constant"))
        return REFUSE(node,
                      "%s is not part of the language: write numbers, names, operators, `a if c "
                      "else b`, `table[j]` and NumPy's functions",
                      class_of(node));
    PyObject *value = field(node, "value");
    if (!is_weak(value) && !PyBool_Check(value) && !PyArray_IsScalar(value, Number))
        return REFUSE(node, "%R is not a number", value);
    return EMIT(node, TERM_NUMBER, .object = value);
}

static bool lower_shape(Scope *scope, PyObject *node, int ndim) {
    PyObject *implied = keep(scope, PyLong_FromLong(ndim));
    bool done = implied;
    for (int axis = 0; done && axis < ndim; axis++)
        done = emit_parameter(scope, node, field(node, "value"),
                              (Term){.kind = TERM_EXTENT, .count = axis, .object = implied});
    return done;
}

bool lower_several(Scope *scope, PyObject *node, int wanted, int *count) {
    PyObject *items = items_of(node);
    const bool unpacks_shape = wanted && is_shape(node);
    *count = items ? (int)PyList_GET_SIZE(items) : unpacks_shape ? wanted : 0;
    if (!deepen(scope, node) || (items && !*count && !REFUSE(node, "this has no values")))
        return false;
    const bool done = items                ? lower_all(scope, items)
                      : unpacks_shape      ? lower_shape(scope, node, wanted)
                      : is_a(node, "Call") ? lower_call(scope, node, count)
                                           : lower_value(scope, node);
    return scope->depth--, done;
}

bool lower(Scope *scope, PyObject *node) {
    int count = 0;
    return lower_several(scope, node, 0, &count) &&
           (!count ||
            REFUSE(node, "these are several values: assign them to as many names, or return them"));
}
