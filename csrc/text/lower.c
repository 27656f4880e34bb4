// From CPython's syntax tree to terms. Whatever has no rule here is refused.
#include "text/terms.h"

#include "array/array.h"
#include "expr/typing.h"

enum { MAX_DEPTH = 100 };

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

bool raise_returned(PyObject *error) {
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return false;
}

bool fail_at(PyObject *source, PyObject *node, PyObject *type, const char *format, ...) {
    va_list values;
    va_start(values, format);
    OWNED PyObject *message = PyUnicode_FromFormatV(format, values);
    va_end(values);
    return message &&
           raise_returned(PyObject_CallMethod(source, "error", "OOO", type, message, node));
}

#define REFUSE(node, ...) fail_at(expression->source, node, PyExc_SyntaxError, __VA_ARGS__)

static const char *class_of(PyObject *node) {
    const char *name = Py_TYPE(node)->tp_name, *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static bool is_a(PyObject *node, const char *name) { return strcmp(class_of(node), name) == 0; }

// A borrowed reference, which the tree keeps alive. The parser fills in every field.
static PyObject *field(PyObject *node, const char *name) {
    OWNED PyObject *value = PyObject_GetAttrString(node, name);
    return value;
}

// A term owns its `object`. The tree owns its `name` and `node`.
static bool emit(Expression *expression, Term term) {
    if (expression->count == expression->capacity) {
        Term *grown =
            PyMem_Realloc(expression->terms, (2 * expression->capacity + 8UL) * sizeof term);
        if (!grown) return PyErr_NoMemory(), false;
        expression->terms = grown, expression->capacity = 2 * expression->capacity + 8;
    }
    Py_XINCREF(term.object);
    expression->terms[expression->count++] = term;
    return true;
}

static bool emit_function(Expression *expression, Op op, PyObject *name, PyObject *node) {
    PyObject *function = numpy_ufunc(op);
    return function && emit(expression, (Term){.kind = TERM_FUNCTION,
                                               .op = op,
                                               .name = name,
                                               .object = function,
                                               .node = node});
}

static bool emit_operator(Expression *expression, TermKind kind, PyObject *symbol, PyObject *node) {
    for (size_t k = 0; k < Py_ARRAY_LENGTH(OPERATORS); k++) {
        if (!is_a(symbol, OPERATORS[k].node)) continue;
        if (!OPERATORS[k].function) return emit_function(expression, OPERATORS[k].op, NULL, node);
        OWNED PyObject *function = import_name("operator", OPERATORS[k].function);
        return function &&
               emit(expression,
                    (Term){.kind = kind, .op = OPERATORS[k].op, .object = function, .node = node});
    }
    return REFUSE(node, "the operator %s is not element-wise arithmetic", class_of(symbol));
}

static bool lower(Expression *expression, PyObject *node, int depth);

// The name in `sin` or `np.sin`, borrowed; or NULL, with no exception, for any other node.
static PyObject *name_in(PyObject *node) {
    if (is_a(node, "Name")) return field(node, "id");
    if (!is_a(node, "Attribute") || !is_a(field(node, "value"), "Name")) return NULL;
    PyObject *module = field(field(node, "value"), "id");
    return PyUnicode_CompareWithASCIIString(module, "np") &&
                   PyUnicode_CompareWithASCIIString(module, "numpy")
               ? NULL
               : field(node, "attr");
}

static bool lower_name(Expression *expression, PyObject *node) {
    PyObject *name = name_in(node);
    if (!name) return REFUSE(node, "attributes are not part of the language, except as in np.sin");
    OWNED PyObject *constant = PyObject_CallMethod(expression->source, "constant", "O", name);
    if (!constant) return false;
    return emit(expression, (Term){.kind = TERM_NAME,
                                   .name = is_a(node, "Name") ? name : NULL,
                                   .object = constant == Py_None ? NULL : constant,
                                   .node = node});
}

static bool lower_call(Expression *expression, PyObject *node, int depth) {
    PyObject *callee = field(node, "func"), *name = name_in(callee),
             *arguments = field(node, "args");
    if (!name)
        return REFUSE(callee, "only NumPy's functions can be called, as sin(x) or np.sin(x)");
    if (PyList_GET_SIZE(field(node, "keywords")))
        return REFUSE(node, "%U() takes no keywords here", name);
    OWNED PyObject *function =
        PyObject_CallMethod(expression->source, "function", "OO", name, callee);
    if (!function) return false;
    Term cast = {.kind = TERM_CAST,
                 .name = is_a(callee, "Name") ? name : NULL,
                 .object = function,
                 .node = node};
    Op op = OP_positive;
    if (PyType_Check(function) ? !dtype_from_object(function, &cast.dtype)
                               : !find_operation(function, &op))
        return false;
    if (PyList_GET_SIZE(arguments) != OPS[op].arity)
        return fail_at(expression->source, node, PyExc_TypeError,
                       "%U() takes %d argument(s), but %zd were given", name, OPS[op].arity,
                       PyList_GET_SIZE(arguments));
    for (int k = 0; k < OPS[op].arity; k++)
        if (!lower(expression, PyList_GET_ITEM(arguments, k), depth)) return false;
    return PyType_Check(function) ? emit(expression, cast)
                                  : emit_function(expression, op, cast.name, node);
}

// `a < b < c` is `a < b and b < c`.
static bool lower_comparison(Expression *expression, PyObject *node, int depth) {
    PyObject *symbols = field(node, "ops"), *sides = field(node, "comparators");
    const Py_ssize_t count = PyList_GET_SIZE(symbols);
    bool done = lower(expression, field(node, "left"), depth);
    for (Py_ssize_t k = 0; done && k < count; k++)
        done = lower(expression, PyList_GET_ITEM(sides, k), depth) &&
               emit_operator(expression, k + 1 < count ? TERM_LINK : TERM_OPERATOR,
                             PyList_GET_ITEM(symbols, k), node);
    for (Py_ssize_t k = 1; done && k < count; k++)
        done = emit_function(expression, OP_logical_and, NULL, node);
    return done;
}

static bool lower_logic(Expression *expression, PyObject *node, int depth) {
    PyObject *values = field(node, "values");
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(values); k++)
        if (!lower(expression, PyList_GET_ITEM(values, k), depth) ||
            (k && !emit_operator(expression, TERM_OPERATOR, field(node, "op"), node)))
            return false;
    return true;
}

// `a + b + c + ...` is as deep a tree as it is long, so its left side does not count as nesting.
static bool lower_arithmetic(Expression *expression, PyObject *node, int depth) {
    OWNED PyObject *spine = PyList_New(0);
    for (; spine && is_a(node, "BinOp"); node = field(node, "left"))
        if (PyList_Append(spine, node) < 0) return false;
    if (!spine || !lower(expression, node, depth)) return false;
    for (Py_ssize_t k = PyList_GET_SIZE(spine) - 1; k >= 0; k--) {
        node = PyList_GET_ITEM(spine, k);
        if (!lower(expression, field(node, "right"), depth) ||
            !emit_operator(expression, TERM_OPERATOR, field(node, "op"), node))
            return false;
    }
    return true;
}

static bool lower(Expression *expression, PyObject *node, int depth) {
    if (++depth > MAX_DEPTH)
        return REFUSE(node, "the expression is nested over %d deep", MAX_DEPTH);
    if (is_a(node, "Name") || is_a(node, "Attribute")) return lower_name(expression, node);
    if (is_a(node, "BinOp")) return lower_arithmetic(expression, node, depth);
    if (is_a(node, "Call")) return lower_call(expression, node, depth);
    if (is_a(node, "Compare")) return lower_comparison(expression, node, depth);
    if (is_a(node, "BoolOp")) return lower_logic(expression, node, depth);
    if (is_a(node, "UnaryOp"))
        return lower(expression, field(node, "operand"), depth) &&
               emit_operator(expression, TERM_OPERATOR, field(node, "op"), node);
    if (is_a(node, "IfExp"))
        return lower(expression, field(node, "test"), depth) &&
               lower(expression, field(node, "body"), depth) &&
               lower(expression, field(node, "orelse"), depth) &&
               emit_function(expression, OP_where, NULL, node);
    if (!is_a(node, "Constant"))
        return REFUSE(node,
                      "%s is not part of the language, which has numbers, operands, operators, `a "
                      "if c else b` and NumPy's functions",
                      class_of(node));
    PyObject *value = field(node, "value");
    if (!is_weak(value) && !PyBool_Check(value)) return REFUSE(node, "%R is not a number", value);
    return emit(expression, (Term){.kind = TERM_NUMBER, .object = value, .node = node});
}

static void free_expression(PyObject *capsule) {
    Expression *expression = PyCapsule_GetPointer(capsule, NULL);
    for (int k = 0; k < expression->count; k++) Py_XDECREF(expression->terms[k].object);
    Py_XDECREF(expression->source);
    PyMem_Free(expression->terms);
    PyMem_Free(expression);
}

PyObject *lower_text(PyObject *text) {
    Expression *expression = PyMem_Calloc(1, sizeof *expression);
    if (!expression) return PyErr_NoMemory();
    OWNED PyObject *capsule = PyCapsule_New(expression, NULL, free_expression);
    if (!capsule) return PyMem_Free(expression), NULL;
    expression->source = call_python("pygpured._source", "Source", "(O)", text);
    return expression->source && lower(expression, field(expression->source, "tree"), 0)
               ? Py_NewRef(capsule)
               : NULL;
}
