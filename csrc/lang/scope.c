#include "lang/scope.h"

enum { MAX_DEPTH = 100, MAX_TERMS = 1 << 17 };

const char *class_of(PyObject *node) {
    const char *name = Py_TYPE(node)->tp_name, *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

bool is_a(PyObject *node, const char *name) { return strcmp(class_of(node), name) == 0; }

PyObject *field(PyObject *node, const char *name) {
    OWNED PyObject *value = PyObject_GetAttrString(node, name);
    return value;
}

PyObject *items_of(PyObject *node) {
    return is_a(node, "Tuple") || is_a(node, "List") ? field(node, "elts") : NULL;
}

PyObject *keep(Scope *scope, PyObject *object) {
    OWNED PyObject *owned = object;
    return owned && PyList_Append(scope->code->kept, owned) == 0 ? object : NULL;
}

// An array has room up to the next power of two.
static bool make_room(void **items, int count, size_t size) {
    if (count & (count - 1)) return true;
    void *grown = PyMem_Realloc(*items, (count ? 2UL * count : 1) * size);
    return grown ? (*items = grown, true) : (PyErr_NoMemory(), false);
}

bool emit(Scope *scope, PyObject *node, Term term) {
    Code *code = scope->code;
    if (code->term_count == MAX_TERMS)
        return REFUSE(node, "with the functions that it calls, this is over %d steps long",
                      MAX_TERMS);
    if (!make_room((void **)&code->terms, code->term_count, sizeof term)) return false;
    term.source = scope->source, term.node = node;
    code->terms[code->term_count++] = term;
    code->needs_routine |= term.kind >= TERM_DROP;
    return true;
}

bool deepen(Scope *scope, PyObject *node) {
    return ++scope->depth <= MAX_DEPTH || REFUSE(node, "this is nested over %d deep", MAX_DEPTH);
}

static int find_parameter(Code *code, PyObject *name) {
    for (int k = 0; k < code->parameter_count; k++)
        if (PyUnicode_Compare(code->parameters[k].name, name) == 0) return k;
    if (!make_room((void **)&code->parameters, code->parameter_count, sizeof(Parameter))) return -1;
    code->parameters[code->parameter_count] = (Parameter){.name = name, .term = code->term_count};
    return code->parameter_count++;
}

bool emit_parameter(Scope *scope, PyObject *node, PyObject *named, Term term) {
    const bool is_name = is_a(named, "Name");
    PyObject *alias = is_name ? PyDict_GetItem(scope->aliases, field(named, "id")) : NULL;
    if (alias)
        return term.kind == TERM_NAME ? lower(scope->caller, alias)
                                      : emit_parameter(scope->caller, alias, alias, term);
    if (term.kind != TERM_NAME &&
        (!is_name || PyDict_GetItem(scope->variables, field(named, "id"))))
        return REFUSE(named,
                      "only an operand that is never assigned can be subscripted or measured");
    PyObject *name = NULL, *constant = NULL,
             *found = keep(scope, PyObject_CallMethod(scope->source, "operand", "O", named));
    if (!found || !PyArg_ParseTuple(found, "UO", &name, &constant) ||
        (term.index = find_parameter(scope->code, name)) < 0)
        return false;
    Parameter *parameter = &scope->code->parameters[term.index];
    if (term.kind == TERM_NAME)
        parameter->is_element = true, term.object = constant == Py_None ? NULL : constant;
    else parameter->is_table = true, parameter->is_read |= term.kind == TERM_READ;
    if (parameter->is_element && parameter->is_table)
        return REFUSE(
            named,
            "this is used both whole and element by element: pass it twice, under two names");
    return emit(scope, term.kind == TERM_READ ? node : named, term);
}
