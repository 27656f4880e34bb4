// The entry points. A plain expression runs on a stack of operands, and so builds a graph.
#include "lang/text.h"

#include "core/hooks.h"
#include "engine/foreign.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/create.h"
#include "python/host.h"
#include "python/parse.h"

enum { EXPRESSIONS_KEPT = 256 };

static PyObject *find_expression(PyObject *text) {
    static PyObject *known;
    if (!known && !(known = PyDict_New())) return NULL;
    PyObject *hit = PyDict_GetItemWithError(known, text);
    if (hit || PyErr_Occurred()) return Py_XNewRef(hit);
    OWNED PyObject *source = hook_call(HOOK_Source, "(O)", text);
    OWNED PyObject *lowered = source ? lower_source(source) : NULL;
    if (PyDict_GET_SIZE(known) >= EXPRESSIONS_KEPT) PyDict_Clear(known);
    return lowered && PyDict_SetItem(known, text, lowered) == 0 ? Py_NewRef(lowered) : NULL;
}

static PyObject *operate(const Term *term, PyObject *const *values) {
    bool on_host = true;
    for (int k = 0; k < term_arity(term); k++) on_host = on_host && !is_array(values[k]);
    if (on_host) return operate_on_host(term, values);
    if (term->kind == TERM_CAST) return create_cast(view_of(values[0]), term->dtype, NPY_KEEPORDER);
    return term->kind == TERM_FUNCTION ? apply_to_objects(term->op, values, NULL)
                                       : apply_operator(term->op, values);
}

static bool run_term(const Code *code, const Term *term, PyObject *operands, PyObject *stack) {
    if (term->kind >= TERM_IF) return true;
    if (term->kind == TERM_NUMBER) return PyList_Append(stack, term->object) == 0;
    if (term->kind == TERM_NAME) {
        OWNED PyObject *operand = look_up(code, term, operands);
        return operand && PyList_Append(stack, operand) == 0;
    }
    if (!check_not_hidden(term, operands)) return false;
    const Py_ssize_t top = PyList_GET_SIZE(stack), first = top - term_arity(term);
    PyObject *result = operate(term, PySequence_Fast_ITEMS(stack) + first);
    if (!result) return point_at(term);
    PyList_SetItem(stack, first, result);
    return term->kind == TERM_LINK || PyList_SetSlice(stack, first + 1, top, NULL) == 0;
}

// Text that uses no array gives its value in the shape of the arrays that came with it.
static PyObject *spread(PyObject *value, PyObject *operands) {
    OWNED PyArrayObject *host = host_array(value, NULL);
    View result;
    if (!host || !host_view(host, &result)) return NULL;
    PyObject *operand = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(operands, &at, NULL, &operand);)
        if (is_array(operand) && !view_broadcast_with(&result, view_of(operand))) return NULL;
    return view_arrange(&result, NULL) ? create_filled(&result, (PyObject *)host) : NULL;
}

static PyObject *run_expression(const Code *code, PyObject *operands) {
    OWNED PyObject *stack = PyList_New(0);
    for (int k = 0; stack && k < code->term_count; k++)
        if (!run_term(code, &code->terms[k], operands, stack)) return NULL;
    if (!stack) return NULL;
    PyObject *value = PyList_GET_ITEM(stack, 0);
    if (!is_array(value)) return spread(value, operands);
    return code->term_count == 1 ? create_cast(view_of(value), view_of(value)->dtype, NPY_KEEPORDER)
                                 : Py_NewRef(value);
}

static PyObject *run_code(PyObject *capsule, PyObject *operands, PyObject *out) {
    const Code *code = PyCapsule_GetPointer(capsule, NULL);
    HOLD_BACK;
    if (!code || code->needs_routine) return code ? call_routine(code, operands, out) : NULL;
    return parse_out(out, &out) ? assign_deliver(run_expression(code, operands), out, "elementwise")
                                : NULL;
}

PyObject *module_lower(PyObject *Py_UNUSED(module), PyObject *source) {
    return lower_source(source);
}

PyObject *module_call(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule = NULL, *operands = NULL, *out = NULL;
    return PyArg_ParseTuple(args, "OO!O", &capsule, &PyDict_Type, &operands, &out)
               ? run_code(capsule, operands, out)
               : NULL;
}

PyObject *text_evaluate(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    if (count != 1 || !PyUnicode_Check(args[0]))
        return PyErr_Format(PyExc_TypeError,
                            "elementwise() takes the expression as a string, and then operands by "
                            "name: elementwise('a * b', a=..., b=...)");
    OWNED PyObject *operands = PyDict_New();
    PyObject *out = Py_None;
    for (Py_ssize_t k = 0; operands && names && k < PyTuple_GET_SIZE(names); k++) {
        PyObject *name = PyTuple_GET_ITEM(names, k);
        if (is_array(self) && PyUnicode_CompareWithASCIIString(name, "x") == 0)
            return PyErr_Format(PyExc_TypeError,
                                "x is the array itself, so no other operand can have that name");
        if (PyUnicode_CompareWithASCIIString(name, "out") == 0) out = args[1 + k];
        else if (PyDict_SetItem(operands, name, args[1 + k]) < 0) return NULL;
    }
    if (!operands || (is_array(self) && PyDict_SetItemString(operands, "x", self) < 0)) return NULL;
    OWNED PyObject *capsule = find_expression(args[0]);
    return capsule ? run_code(capsule, operands, out) : NULL;
}
