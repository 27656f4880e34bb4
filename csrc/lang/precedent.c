#include "lang/precedent.h"

#include "core/number.h"
#include "graph/facts.h"

enum { MOST_PRECEDENTS = 16 }; // of one typing. A number that keeps changing soon fills them

// The contents of a bytes object. The variant follows `passed`.
typedef struct {
    PyObject *routine;
    int all_marks;
    Interval results[MAX_RESULTS];
    Passed passed[];
} Precedent;

_Static_assert(offsetof(PyBytesObject, ob_sval) % _Alignof(Precedent) == 0, "misaligned");

// The signature has the kind, so the bytes need only tell apart the numbers of one.
static bool describe_number(PyObject *number, Scalar *scalar) {
    if (!PyLong_CheckExact(number)) return number_to_scalar(number, C128, scalar);
    int overflow = 0;
    scalar->integer = PyLong_AsLongLongAndOverflow(number, &overflow);
    return !overflow;
}

static char *append(char *end, const void *value, size_t size) {
    return (char *)memcpy(end, value, size) + size;
}

static int extents_in_key(const Call *call, int parameter) {
    return call->types->signatures[parameter].ndim;
}

PyObject *precedent_key(const Call *call) {
    const int count = call->code->parameter_count;
    size_t size = sizeof call->size + count * sizeof(Interval);
    for (int k = 0; k < count; k++) size += extents_in_key(call, k) * sizeof(i64);
    OWNED PyObject *key = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (!key) return NULL;
    char *end = append(PyBytes_AS_STRING(key), &call->size, sizeof call->size);
    for (int k = 0; k < count; k++) {
        const LangOperand *operand = &call->operands[k];
        Interval values = operand->view ? facts_bounds(operand->view) : interval_at(0);
        if (operand->number) {
            Scalar scalar = {.bytes = {0}};
            if (!describe_number(operand->number, &scalar))
                return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
            memcpy(&values, scalar.bytes, sizeof scalar.bytes);
        }
        end = append(end, &values, sizeof values);
        for (int axis = 0; axis < extents_in_key(call, k); axis++)
            end = append(end, &operand->view->dims[axis].extent, sizeof(i64));
    }
    return Py_NewRef(key);
}

PyObject *precedent_follow(Call *call, PyObject *key) {
    PyObject *kept = PyDict_GetItemWithError(call->typed->precedents, key);
    if (!kept) return NULL;
    Precedent *precedent = (Precedent *)PyBytes_AS_STRING(kept);
    call->routine = precedent->routine;
    call->all_marks = precedent->all_marks;
    call->results = precedent->results;
    call->host.passed = precedent->passed;
    call_place_variant(call, precedent->passed + call->code->use_count);
    return Py_NewRef(kept);
}

bool precedent_keep(const Call *call, PyObject *key) {
    if (key == Py_None) return true;
    const Code *code = call->code;
    const size_t passed_size = code->use_count * sizeof(Passed);
    OWNED PyObject *kept = PyBytes_FromStringAndSize(
        NULL, (Py_ssize_t)(sizeof(Precedent) + passed_size + variant_size(code)));
    if (!kept) return false;
    Precedent *precedent = (Precedent *)PyBytes_AS_STRING(kept);
    precedent->routine = call->routine;
    precedent->all_marks = call->all_marks;
    memcpy(precedent->results, call->results, ir_result(code)->use_count * sizeof(Interval));
    memcpy(append((char *)precedent->passed, call->host.passed, passed_size), call->marks,
           variant_size(code));
    PyObject *precedents = call->typed->precedents;
    if (PyDict_GET_SIZE(precedents) >= MOST_PRECEDENTS) PyDict_Clear(precedents);
    return PyDict_SetItem(precedents, key, kept) == 0;
}
