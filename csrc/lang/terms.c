// What a graph and a routine both do with terms: errors, names, and arithmetic on constants.
#include "lang/terms.h"

#include "core/hooks.h"
#include "python/apply.h"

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

bool point_at(const Term *term) {
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    raise_returned(PyObject_CallMethod(term->source, "locate", "OO", error, term->node));
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return false;
}

// An operand is converted when it is first used, and only then.
PyObject *look_up(const Code *code, const Term *term, PyObject *operands) {
    PyObject *name = code->parameters[term->index].name, *given = PyDict_GetItem(operands, name);
    if (!given && term->kind == TERM_NAME && term->object) return Py_NewRef(term->object);
    if (!given)
        return raise_returned(
                   PyObject_CallMethod(term->source, "unknown_name", "OO", term->node, operands)),
               NULL;
    OWNED PyObject *operand = operand_from(given);
    if (operand && (operand == given || PyDict_SetItem(operands, name, operand) == 0))
        return Py_NewRef(operand);
    return point_at(term), NULL;
}

bool check_not_hidden(const Term *term, PyObject *operands) {
    if (!term->name || !PyDict_GetItem(operands, term->name)) return true;
    return fail_at(term->source, term->node, PyExc_TypeError,
                   "%R is an operand here, so write np.%U for the function", term->name,
                   term->name);
}

PyObject *operate_on_host(const Term *term, PyObject *const *values) {
    const int count = term_arity(term);
    bool plain = term->kind == TERM_OPERATOR || term->kind == TERM_LINK;
    for (int k = 0; k < count; k++) plain = plain && is_weak(values[k]);
    // Only these two can make a Python integer too large to compute.
    if (plain && term->op != OP_power && term->op != OP_left_shift)
        return PyObject_Vectorcall(term->object, values, count, NULL);
    OWNED PyObject *scalars = PyTuple_New(count);
    for (int k = 0; scalars && k < count; k++) PyTuple_SET_ITEM(scalars, k, Py_NewRef(values[k]));
    return scalars ? hook_call(HOOK_compute_on_host, "(OOi)", term->object, scalars, term->manner)
                   : NULL;
}
