#include "python/elementwise.h"

#include "core/hooks.h"
#include "core/number.h"
#include "engine/foreign.h"
#include "engine/lock.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/outer.h"
#include "python/parse.h"
#include "python/updates.h"

enum { TEXTS_KEPT = 256 };

// Takes over the results, whether or not they were made.
static PyObject *deliver_several(View *results, int count, bool made, PyObject *outs) {
    OWNED PyObject *arrays = made ? PyTuple_New(count) : NULL;
    bool adopted = arrays;
    for (int k = 0; k < count; k++) {
        PyObject *array = array_adopt(&results[k], adopted);
        if (arrays && array) PyTuple_SET_ITEM(arrays, k, array);
        adopted = array;
    }
    return adopted ? assign_deliver_several(arrays, outs) : NULL;
}

static PyObject *run(Binding *binding, PyObject *out) {
    if (!binding_match(binding)) return NULL;
    Code *code = binding->code;
    const int count = ir_result(code)->use_count;
    if (!code->gives_tuple && !parse_out(out, &out)) return NULL;
    if (!count && out) return PyErr_Format(PyExc_TypeError, "this code returns nothing for `out`");
    View results[MAX_RESULTS];
    for (int k = 0; k < count; k++) results[k].buffer = NULL;
    HOLD_BACK;
    KEPT_TURN const bool is_kept = out && out != Py_None && engine_keep_turn();
    if (PyErr_Occurred()) return NULL;
    const bool made = code->has_updates
                          ? updates_run(binding, results)
                          : lang_call(code, binding->operands, &binding->shape, results);
    if (!count) return made ? Py_NewRef(Py_None) : NULL;
    if (code->gives_tuple) return deliver_several(results, count, made, out);
    return assign_deliver(array_adopt(results, made), out, "elementwise");
}

// See lang_select.
static PyObject *find_variants(PyObject *text) {
    static PyObject *known;
    if (!known) known = PyDict_New();
    if (!known) return NULL;
    PyObject *hit = PyDict_GetItemWithError(known, text);
    if (hit || PyErr_Occurred()) return Py_XNewRef(hit);
    OWNED PyObject *variants = Py_BuildValue("[N]", hook_call(HOOK_Source, "(O)", text));
    if (PyDict_GET_SIZE(known) >= TEXTS_KEPT) PyDict_Clear(known);
    return variants && PyDict_SetItem(known, text, variants) == 0 ? Py_NewRef(variants) : NULL;
}

static bool bind_self(Binding *binding, PyObject *self) {
    static PyObject *name;
    if (!name) name = PyUnicode_InternFromString("x");
    return name && binding_add(binding, name, self);
}

PyObject *elementwise_text(PyObject *self, PyObject *const *args, Py_ssize_t count,
                           PyObject *names) {
    if (count != 1 || !PyUnicode_Check(args[0]))
        return PyErr_Format(PyExc_TypeError,
                            "elementwise() takes the expression as a string, and then operands by "
                            "name: elementwise('a * b', a=..., b=...)");
    OWNED PyObject *variants = find_variants(args[0]);
    if (!variants) return NULL;
    const Py_ssize_t keywords = names ? PyTuple_GET_SIZE(names) : 0;
    SCOPED_BINDING binding;
    if (!binding_begin(&binding, variants, keywords + 1) ||
        (is_array(self) && !bind_self(&binding, self)))
        return NULL;
    PyObject *out = Py_None;
    for (Py_ssize_t k = 0; k < keywords; k++) {
        PyObject *name = PyTuple_GET_ITEM(names, k);
        if (is_array(self) && PyUnicode_CompareWithASCIIString(name, "x") == 0)
            return PyErr_Format(PyExc_TypeError,
                                "x is the array itself, so no other operand can have that name");
        if (PyUnicode_CompareWithASCIIString(name, "out") == 0) out = args[1 + k];
        else if (!binding_add(&binding, name, args[1 + k])) return NULL;
    }
    return run(&binding, out);
}

static bool bind_all(Binding *binding, PyObject *variants, PyObject *names, PyObject *operands) {
    const bool are_tuples = PyTuple_Check(names) && PyTuple_Check(operands);
    const Py_ssize_t count = are_tuples ? PyTuple_GET_SIZE(names) : 0;
    if (!binding_begin(binding, variants, count)) return false;
    if (!are_tuples || PyTuple_GET_SIZE(operands) != count || !PyList_Check(variants) ||
        !PyList_GET_SIZE(variants))
        return FAIL(PyExc_TypeError,
                    "this takes a list with a Source, names, and as many operands");
    for (Py_ssize_t k = 0; k < count; k++)
        if (!binding_add(binding, PyTuple_GET_ITEM(names, k), PyTuple_GET_ITEM(operands, k)))
            return false;
    return true;
}

PyObject *elementwise_call(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 4) return PyErr_Format(PyExc_TypeError, "_call takes four arguments");
    SCOPED_BINDING binding;
    return bind_all(&binding, args[0], args[1], args[2]) ? run(&binding, args[3]) : NULL;
}

// The first fields of a Lowered (pygpured/_language/vectorize.py).
enum { LOWERED_ASSUMPTIONS, LOWERED_OPERAND_NAMES, LOWERED_CODE, LOWERED_FIELDS };

// None, unless the function has been lowered, and all its outer names mean what they meant.
static PyObject *outer_operands_of(PyObject *lowered) {
    if (!PyTuple_Check(lowered) || PyTuple_GET_SIZE(lowered) < LOWERED_FIELDS) Py_RETURN_NONE;
    return outer_operands(NULL, PyTuple_GET_ITEM(lowered, LOWERED_ASSUMPTIONS));
}

static PyObject *call_vectorized(PyObject *self, PyObject *args, PyObject *keywords) {
    static PyObject *name;
    if (!name) name = PyUnicode_InternFromString("_lowered");
    OWNED PyObject *lowered = name ? PyObject_GetAttr(self, name) : NULL;
    if (!lowered) return NULL;
    OWNED PyObject *outer = keywords ? Py_NewRef(Py_None) : outer_operands_of(lowered);
    if (!outer) return NULL;
    PyObject *names = outer == Py_None ? NULL : PyTuple_GET_ITEM(lowered, LOWERED_OPERAND_NAMES);
    if (!names || !PyTuple_Check(names) ||
        PyTuple_GET_SIZE(names) != PyTuple_GET_SIZE(args) + PyTuple_GET_SIZE(outer)) {
        OWNED PyObject *general = PyObject_GetAttrString(self, "_bind_and_call");
        return general ? PyObject_Call(general, args, keywords) : NULL;
    }
    OWNED PyObject *operands = PySequence_Concat(args, outer);
    if (!operands) return NULL;
    PyObject *const given[] = {PyTuple_GET_ITEM(lowered, LOWERED_CODE), names, operands, Py_None};
    return elementwise_call(NULL, given, Py_ARRAY_LENGTH(given));
}

PyTypeObject VectorizedType = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "pygpured._core._Vectorized",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_call = call_vectorized,
};

PyObject *elementwise_monoid(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *variants = NULL, *names = NULL, *operands = NULL, *identity = NULL;
    if (!PyArg_ParseTuple(args, "OOOO!", &variants, &names, &operands, &PyTuple_Type, &identity))
        return NULL;
    SCOPED_BINDING binding;
    if (!bind_all(&binding, variants, names, operands) || !binding_match(&binding)) return NULL;
    LangMonoid monoid = {.count = (int)PyTuple_GET_SIZE(identity)};
    if (monoid.count > MAX_FIELDS || 2 * monoid.count > binding.given.count)
        return PyErr_Format(PyExc_TypeError,
                            "the operands must start with the fields of two states");
    for (int k = 0; k < 2 * monoid.count; k++) monoid.fields[k] = binding.given.items[k].view;
    for (int k = 0; k < monoid.count; k++)
        if (!number_to_scalar(PyTuple_GET_ITEM(identity, k), F64, &monoid.identity[k])) return NULL;
    return lang_monoid(binding.code, binding.operands, &monoid);
}
