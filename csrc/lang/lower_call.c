// Calls. A Source says which form each has, and gives its arguments as nodes.
#include "lang/lower.h"

#include "core/typing.h"
#include "lang/known.h"
#include "lang/local.h"

// pygpured/_language/functions.py has the same values, and describes them.
typedef enum {
    FORM_OPERATION,
    FORM_CAST,
    FORM_LENGTH,
    FORM_INLINE,
    FORM_INLINE_BY_DTYPE,
    FORM_ITEM,
    FORM_FULL,
    FORM_ARRAY,
    FORM_UPDATE,
    FORM_DRAW,
    FORM_REQUIRE,
} Form;

// One call.
typedef struct {
    Scope *scope;
    PyObject *node;
    PyObject *what, *arguments; // the latter is a list, or for a function in the language, a dict
    Manner manner;
} Site;

static PyObject *argument(const Site *site, int k) { return PyList_GET_ITEM(site->arguments, k); }

static bool check_arity(const Site *site, int arity) {
    return PyList_GET_SIZE(site->arguments) == arity ||
           ir_fail(scope_locate(site->scope, site->node), PyExc_TypeError,
                   "this takes %d argument(s), but %zd were given", arity,
                   PyList_GET_SIZE(site->arguments));
}

static int lower_operation(const Site *site) {
    const Op op = op_named(PyUnicode_AsUTF8(site->what));
    int operands[MAX_ARITY];
    if (!check_arity(site, OPS[op].arity)) return NONE;
    for (int k = 0; k < OPS[op].arity; k++) {
        operands[k] = lower_value(site->scope, argument(site, k));
        if (operands[k] == NONE) return NONE;
    }
    const Instruction operation = {.opcode = IR_OPERATION, .op = op, .manner = site->manner};
    const int value = local_apply(site->scope, site->node, operation, operands, OPS[op].arity);
    const bool is_view = op == OP_real || op == OP_imag;
    return is_view ? local_stand_in(site->scope, site->node, operands[0], value) : value;
}

static bool read_cast_kind(PyObject *type, int *kind) {
    DType dtype = F64;
    if (type == (PyObject *)&PyBool_Type) *kind = WEAK_BOOL;
    else if (type == (PyObject *)&PyLong_Type) *kind = WEAK_INT;
    else if (type == (PyObject *)&PyComplex_Type) *kind = WEAK_COMPLEX;
    else if (PyUnicode_Check(type))
        *kind = PyUnicode_CompareWithASCIIString(type, "summed") ? KIND_WORKING : KIND_SUMMED;
    else if (dtype_from_object(type, &dtype)) *kind = dtype;
    else return false;
    return true;
}

// Python's own types take no arrays.
static int lower_cast(const Site *site) {
    Instruction cast = {.opcode = IR_CAST, .op = OP_positive};
    if (!check_arity(site, 1) || !read_cast_kind(site->what, &cast.kind)) return NONE;
    const int value = lower_value(site->scope, argument(site, 0));
    if (site->manner == MANNER_PYTHON) return scope_emit(site->scope, site->node, cast, &value, 1);
    const int result = local_apply(site->scope, site->node, cast, &value, 1);
    return cast.kind < DTYPE_COUNT ? local_stand_in(site->scope, site->node, value, result)
                                   : result;
}

static int lower_item(const Site *site) {
    const int array = lower_value(site->scope, argument(site, 0));
    const int index = array == NONE ? NONE : lower_value(site->scope, argument(site, 1));
    return index == NONE ? NONE : local_item(site->scope, site->node, array, index);
}

// The k-th argument if there is one, or else NONE.
static bool lower_optional(const Site *site, int k, int *value) {
    *value =
        k < PyList_GET_SIZE(site->arguments) ? lower_value(site->scope, argument(site, k)) : NONE;
    return *value != NONE || !PyErr_Occurred();
}

static int lower_full(const Site *site) {
    Scope *scope = site->scope;
    Values extents;
    if (!lower_values(scope, argument(site, 0), &extents)) return NONE;
    Compound shape = {.ndim = extents.count};
    for (int k = 0; k < extents.count; k++) {
        i64 *extent = &shape.axes[k].extent;
        if (!known_integer(scope, argument(site, 0), extents.items[k], "the shape of a local array",
                           extent))
            return NONE;
        if (*extent > 0) continue;
        ir_fail_as_empty(scope_locate(scope, argument(site, 0)));
        return NONE;
    }
    int dtype = NONE;
    const int value = local_computed(scope, site->node, lower_value(scope, argument(site, 1)));
    if (value == NONE || !lower_optional(site, 2, &dtype)) return NONE;
    return local_filled(scope, site->node, &shape, value, dtype);
}

int lower_nested_list(Scope *scope, PyObject *node, int dtype) {
    PyObject *items = node_items(node);
    if (!items) return local_computed(scope, node, lower_value(scope, node));
    Values rows = {.count = (int)least(PyList_GET_SIZE(items), MAX_DIMS)};
    if (!rows.count || rows.count < PyList_GET_SIZE(items)) {
        scope_refuse(scope, node, "a list has 1 to %d items here: pass more as a table", MAX_DIMS);
        return NONE;
    }
    if (!scope_deepen(scope, node)) return NONE;
    for (int k = 0; k < rows.count; k++) {
        rows.items[k] = lower_nested_list(scope, PyList_GET_ITEM(items, k), dtype);
        if (rows.items[k] == NONE) return NONE;
    }
    scope->depth--;
    return local_stack(scope, node, &rows, dtype);
}

static int lower_array(const Site *site) {
    Scope *scope = site->scope;
    int dtype = NONE;
    if (node_items(argument(site, 0)))
        return lower_optional(site, 1, &dtype) ? lower_nested_list(scope, argument(site, 0), dtype)
                                               : NONE;
    const int value = lower_value(scope, argument(site, 0));
    if (value == NONE || !lower_optional(site, 1, &dtype)) return NONE;
    const Compound *array = scope_array(scope, value), *type = scope_compound(scope, dtype);
    if (!array && type && type->sort == SORT_DTYPE && type->base == NONE)
        return scope_cast(scope, site->node, value, type->operation.kind);
    return local_filled(scope, site->node, array ? array : &(Compound){0}, value, dtype);
}

static bool lower_update(const Site *site) {
    Scope *scope = site->scope;
    Compound window;
    if (!check_arity(site, 3) ||
        !lower_window(scope, argument(site, 0), argument(site, 1), &window))
        return false;
    const Instruction *base = &scope->code->instructions[window.base];
    if (base->opcode != IR_PARAMETER)
        return scope_refuse(scope, site->node, "this is a local array: write w[index] += value");
    const Instruction update = {.opcode = IR_UPDATE,
                                .op = op_named(PyUnicode_AsUTF8(site->what)),
                                .parameter = base->parameter};
    Parameter *table = &scope->code->parameters[update.parameter];
    if (table->is_updated && table->update != update.op)
        return scope_refuse(
            scope, site->node,
            "a call can update a table with only one function: pass a second table");
    table->is_updated = scope->code->has_updates = true;
    table->update = update.op;
    scope->code->is_straight = false;
    return local_each(scope, site->node, &window, lower_value(scope, argument(site, 2)), update);
}

static int lower_draw(const Site *site) {
    Scope *scope = site->scope;
    const int value = lower_value(scope, argument(site, 0));
    if (value == NONE) return NONE;
    if (scope_is_compound(value) || scope->code->instructions[value].opcode != IR_PARAMETER) {
        scope_refuse(scope, site->node, "only an operand or a global can be a random generator");
        return NONE;
    }
    const Instruction draw = {.opcode = IR_DRAW,
                              .parameter = scope->code->instructions[value].parameter,
                              .axis = (int)PyLong_AsLong(site->what)};
    scope->code->parameters[draw.parameter].is_generator = true;
    scope->code->is_straight = false;
    return scope_emit(scope, site->node, draw, NULL, 0);
}

static bool lower_requirement(const Site *site) {
    const int holds = lower_condition(site->scope, argument(site, 0));
    const char *message =
        holds == NONE ? NULL : PyUnicode_AsUTF8(node_field(argument(site, 1), "value"));
    return message && scope_require(site->scope, site->node, holds, PyExc_ValueError, message);
}

// `what` gives the function for a dtype, which is the argument of that name.
static bool lower_by_dtype(const Site *site, Values *results) {
    PyObject *node = PyDict_GetItemString(site->arguments, "dtype");
    const int value = lower_value(site->scope, node);
    const Compound *dtype = scope_compound(site->scope, value);
    if (value == NONE) return false;
    if (!dtype || dtype->sort != SORT_DTYPE || dtype->base != NONE)
        return scope_refuse(site->scope, node,
                            "write a dtype such as np.float32, or that of an operand");
    PyObject *source =
        ir_keep(site->scope->code,
                PyObject_CallOneArg(site->what, (PyObject *)dtype_descr(dtype->operation.kind)));
    if (!source) return ir_locate_error(scope_locate(site->scope, node));
    if (!lower_inlined(site->scope, site->node, source, site->arguments, results)) return false;
    return !scope_is_compound(results->items[0]) ||
           scope_refuse(site->scope, site->node,
                        "a draw is one number here: for several, fill a local array in a loop");
}

static int lower_primitive(const Site *site, Form form) {
    switch (form) {
    case FORM_OPERATION: return lower_operation(site);
    case FORM_CAST: return lower_cast(site);
    case FORM_ITEM: return lower_item(site);
    case FORM_FULL: return lower_full(site);
    case FORM_ARRAY: return lower_array(site);
    case FORM_DRAW: return lower_draw(site);
    default:
        return check_arity(site, 1) ? lower_extent(site->scope, site->node, argument(site, 0), 0)
                                    : NONE;
    }
}

bool lower_call(Scope *scope, PyObject *node, Values *results) {
    int form = 0, manner = 0;
    PyObject *name = NULL;
    Site site = {scope, node, .manner = MANNER_NUMPY};
    PyObject *found = ir_keep(scope->code, PyObject_CallMethod(scope->source, "callee", "O", node));
    if (!found ||
        !PyArg_ParseTuple(found, "iOiOO", &form, &site.what, &manner, &site.arguments, &name))
        return false;
    site.manner = manner;
    if (name != Py_None && !scope->caller && !PyDict_SetDefault(scope->code->called, name, node))
        return false;
    results->is_tuple = false;
    results->count = 0;
    if (form == FORM_INLINE) return lower_inlined(scope, node, site.what, site.arguments, results);
    if (form == FORM_INLINE_BY_DTYPE) return lower_by_dtype(&site, results);
    if (form == FORM_UPDATE) return lower_update(&site);
    if (form == FORM_REQUIRE) return lower_requirement(&site);
    results->items[results->count++] = lower_primitive(&site, form);
    return results->items[0] != NONE;
}
