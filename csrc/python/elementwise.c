#include "python/elementwise.h"

#include "core/hooks.h"
#include "core/number.h"
#include "engine/foreign.h"
#include "lang/lang.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/parse.h"

enum { TEXTS_KEPT = 256 };

// The operands of one call, as they are matched with the code's parameters.
typedef struct {
    Code *code;
    LangOperand *operands; // for each parameter
    PyObject **names, **owned;
    int count;
    View shape;
} Binding;

static bool begin_binding(Binding *binding, PyObject *capsule, Py_ssize_t most) {
    binding->operands = NULL;
    binding->count = 0;
    memset(&binding->shape, 0, offsetof(View, dims));
    binding->code = PyCapsule_GetPointer(capsule, NULL);
    if (!binding->code) return false;
    const size_t size = binding->code->parameter_count * sizeof(LangOperand);
    binding->operands = PyMem_Calloc(1, size + 2 * most * sizeof(PyObject *));
    if (!binding->operands) return PyErr_NoMemory();
    binding->names = (PyObject **)((char *)binding->operands + size);
    binding->owned = binding->names + most;
    return true;
}

static void end_binding(Binding *binding) {
    for (int k = 0; k < binding->count; k++) Py_DECREF(binding->owned[k]);
    PyMem_Free(binding->operands);
}

// An array, or a number (core/number.h).
static PyObject *read_operand(PyObject *given) {
    if (is_array(given) || number_is_pythons(given)) return Py_NewRef(given);
    PyObject *operand = operand_from(given);
    return operand && PyArray_Check(operand) ? PyArray_Return((PyArrayObject *)operand) : operand;
}

// Every array but the tables is broadcast, whether it is used or not.
static bool bind(Binding *binding, PyObject *name, PyObject *given) {
    const Code *code = binding->code;
    PyObject *hidden = PyDict_GET_SIZE(code->called) ? PyDict_GetItem(code->called, name) : NULL;
    if (hidden)
        return ir_fail((Location){code->source, hidden}, PyExc_TypeError,
                       "%R is an operand here, so write np.%U for the function", name, name);
    PyObject *found = PyDict_GetItem(code->parameter_indices, name);
    const long index = found ? PyLong_AsLong(found) : NONE;
    const Parameter *parameter = found ? &code->parameters[index] : NULL;
    const bool is_read = parameter && parameter->location.node;
    PyObject *operand = read_operand(given);
    if (!operand) return is_read && ir_locate_error(parameter->location);
    binding->names[binding->count] = name;
    binding->owned[binding->count++] = operand;
    const View *view = is_array(operand) ? view_of(operand) : NULL;
    if (is_read) binding->operands[index] = (LangOperand){view, view ? NULL : operand};
    return !view || (is_read && parameter->is_table) || view_broadcast_with(&binding->shape, view);
}

static bool fail_as_unknown(const Binding *binding, Location location) {
    OWNED PyObject *names = PyTuple_New(binding->count);
    if (!names) return false;
    for (int k = 0; k < binding->count; k++)
        PyTuple_SET_ITEM(names, k, Py_NewRef(binding->names[k]));
    return ir_raise(
        PyObject_CallMethod(location.source, "unknown_name", "OO", location.node, names));
}

static bool bind_fallbacks(Binding *binding) {
    for (int k = 0; k < binding->code->parameter_count; k++) {
        const Parameter *parameter = &binding->code->parameters[k];
        LangOperand *operand = &binding->operands[k];
        if (!parameter->location.node || operand->view || operand->number) continue;
        if (!parameter->fallback) return fail_as_unknown(binding, parameter->location);
        operand->number = parameter->fallback;
    }
    return true;
}

// Takes over the results, whether or not they were made.
static PyObject *deliver_several(View *results, int count, bool made, PyObject *outs) {
    OWNED PyObject *arrays = made ? PyTuple_New(count) : NULL;
    bool adopted = arrays;
    for (int k = 0; k < count; k++) {
        PyObject *array = array_adopt(&results[k], adopted);
        if (array) PyTuple_SET_ITEM(arrays, k, array);
        adopted = array;
    }
    return adopted ? assign_deliver_several(arrays, outs) : NULL;
}

static PyObject *run(Binding *binding, PyObject *out) {
    Code *code = binding->code;
    if (!bind_fallbacks(binding) || (!code->gives_tuple && !parse_out(out, &out))) return NULL;
    const int count = ir_result(code)->use_count;
    View results[MAX_RESULTS];
    for (int k = 0; k < count; k++) results[k].buffer = NULL;
    HOLD_BACK;
    const bool made = lang_call(code, binding->operands, &binding->shape, results);
    if (code->gives_tuple) return deliver_several(results, count, made, out);
    return assign_deliver(array_adopt(results, made), out, "elementwise");
}

static PyObject *find_code(PyObject *text) {
    static PyObject *known;
    if (!known) known = PyDict_New();
    if (!known) return NULL;
    PyObject *hit = PyDict_GetItemWithError(known, text);
    if (hit || PyErr_Occurred()) return Py_XNewRef(hit);
    OWNED PyObject *source = hook_call(HOOK_Source, "(O)", text);
    OWNED PyObject *lowered = source ? lang_lower(source) : NULL;
    if (PyDict_GET_SIZE(known) >= TEXTS_KEPT) PyDict_Clear(known);
    return lowered && PyDict_SetItem(known, text, lowered) == 0 ? Py_NewRef(lowered) : NULL;
}

static bool bind_self(Binding *binding, PyObject *self) {
    static PyObject *name;
    if (!name) name = PyUnicode_InternFromString("x");
    return name && bind(binding, name, self);
}

PyObject *elementwise_text(PyObject *self, PyObject *const *args, Py_ssize_t count,
                           PyObject *names) {
    if (count != 1 || !PyUnicode_Check(args[0]))
        return PyErr_Format(PyExc_TypeError,
                            "elementwise() takes the expression as a string, and then operands by "
                            "name: elementwise('a * b', a=..., b=...)");
    OWNED PyObject *capsule = find_code(args[0]);
    if (!capsule) return NULL;
    const Py_ssize_t keywords = names ? PyTuple_GET_SIZE(names) : 0;
    __attribute__((cleanup(end_binding))) Binding binding;
    if (!begin_binding(&binding, capsule, keywords + 1) ||
        (is_array(self) && !bind_self(&binding, self)))
        return NULL;
    PyObject *out = Py_None;
    for (Py_ssize_t k = 0; k < keywords; k++) {
        PyObject *name = PyTuple_GET_ITEM(names, k);
        if (is_array(self) && PyUnicode_CompareWithASCIIString(name, "x") == 0)
            return PyErr_Format(PyExc_TypeError,
                                "x is the array itself, so no other operand can have that name");
        if (PyUnicode_CompareWithASCIIString(name, "out") == 0) out = args[1 + k];
        else if (!bind(&binding, name, args[1 + k])) return NULL;
    }
    return run(&binding, out);
}

PyObject *elementwise_lower(PyObject *Py_UNUSED(module), PyObject *source) {
    return lang_lower(source);
}

PyObject *elementwise_call(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 4 || !PyTuple_Check(args[1]) || !PyTuple_Check(args[2]) ||
        PyTuple_GET_SIZE(args[1]) != PyTuple_GET_SIZE(args[2]))
        return PyErr_Format(PyExc_TypeError, "_call takes code, names, as many operands, and out");
    __attribute__((cleanup(end_binding))) Binding binding;
    if (!begin_binding(&binding, args[0], PyTuple_GET_SIZE(args[1]))) return NULL;
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(args[1]); k++)
        if (!bind(&binding, PyTuple_GET_ITEM(args[1], k), PyTuple_GET_ITEM(args[2], k)))
            return NULL;
    return run(&binding, args[3]);
}
