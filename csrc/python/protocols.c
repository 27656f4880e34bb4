#include "python/protocols.h"

static const char *const NAMES[PROTOCOL_COUNT] = {
    [PROTOCOL_ARRAY_PRIORITY] = "__array_priority__",
    [PROTOCOL_ARRAY_UFUNC] = "__array_ufunc__",
    [PROTOCOL_CUDA_ARRAY_INTERFACE] = "__cuda_array_interface__",
    [PROTOCOL_DLPACK] = "__dlpack__",
    [PROTOCOL_IS_CONJ] = "is_conj",
    [PROTOCOL_IS_NEG] = "is_neg",
    [PROTOCOL_NULL_COUNT] = "null_count",
};

static PyObject *names[PROTOCOL_COUNT];

bool protocols_start(void) {
    for (int protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
        names[protocol] = PyUnicode_InternFromString(NAMES[protocol]);
        if (!names[protocol]) return false;
    }
    return true;
}

// Most types lack most of these, and getattr would take far longer to raise its error.
PyObject *protocols_find(PyTypeObject *type, Protocol protocol) {
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(type->tp_mro); k++) {
        PyObject *members = ((PyTypeObject *)PyTuple_GET_ITEM(type->tp_mro, k))->tp_dict;
        if (!members) continue; // one of Python's own types, which have none of these
        PyObject *value = PyDict_GetItem(members, names[protocol]);
        if (value) return value;
    }
    return NULL;
}
