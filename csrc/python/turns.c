#include "python/turns.h"

#include "python/host.h"
#include "python/protocols.h"

static bool is_device_array(PyObject *operand) {
    if (PyArray_Check(operand)) return false;
    return protocols_find(Py_TYPE(operand), PROTOCOL_DLPACK) ||
           protocols_find(Py_TYPE(operand), PROTOCOL_CUDA_ARRAY_INTERFACE);
}

// NumPy's older protocol, which astropy's units and SciPy's sparse matrices use.
static bool has_priority(PyObject *operand) {
    return protocols_find(Py_TYPE(operand), PROTOCOL_ARRAY_PRIORITY) &&
           PyArray_GetPriority(operand, NPY_PRIORITY) > NPY_PRIORITY;
}

Turn turns_look_up(PyObject *operand) {
    const bool is_subclass = PyArray_Check(operand) && !PyArray_CheckExact(operand);
    if ((host_is_plain(operand) && !is_subclass) || is_device_array(operand)) return TURN_NONE;
    PyObject *method = protocols_find(Py_TYPE(operand), PROTOCOL_ARRAY_UFUNC);
    if (!method) return has_priority(operand) ? TURN_REFLECTED : TURN_NONE;
    if (method == Py_None) return TURN_REFLECTED;
    if (method == protocols_find(&PyArray_Type, PROTOCOL_ARRAY_UFUNC)) return TURN_NONE;
    const bool is_masked = is_subclass && PyObject_HasAttrString(operand, "mask");
    return is_masked ? TURN_NONE : TURN_UFUNC; // reading a masked array is an error
}

PyObject *turns_offer(const char *name, PyObject *left, PyObject *right, PyObject *out) {
    if (out) return call_python("numpy", name, "(OOO)", left, right, out);
    return call_python("numpy", name, "(OO)", left, right);
}
