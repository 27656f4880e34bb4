#include "python/turns.h"

#include "python/host.h"

static PyObject *type_attribute(PyTypeObject *type, const char *name) {
    PyObject *value = PyObject_GetAttrString((PyObject *)type, name);
    if (!value) PyErr_Clear();
    return value;
}

static bool is_device_array(PyObject *operand) {
    PyObject *type = (PyObject *)Py_TYPE(operand);
    if (PyArray_Check(operand)) return false;
    return PyObject_HasAttrString(type, "__dlpack__") ||
           PyObject_HasAttrString(type, "__cuda_array_interface__");
}

// NumPy's older protocol, which astropy's units and SciPy's sparse matrices use.
static bool has_priority(PyObject *operand) {
    OWNED PyObject *priority = type_attribute(Py_TYPE(operand), "__array_priority__");
    if (!priority || !(PyFloat_Check(priority) || PyLong_Check(priority))) return false;
    return PyArray_GetPriority(operand, NPY_PRIORITY) > NPY_PRIORITY;
}

Turn turns_look_up(PyObject *operand) {
    const bool is_plain =
        PyArray_Check(operand) ? PyArray_CheckExact(operand) : host_is_plain(operand);
    if (is_plain || is_array(operand) || is_device_array(operand)) return TURN_NONE;
    OWNED PyObject *method = type_attribute(Py_TYPE(operand), "__array_ufunc__");
    if (!method) return has_priority(operand) ? TURN_REFLECTED : TURN_NONE;
    if (method == Py_None) return TURN_REFLECTED;
    OWNED PyObject *inherited = type_attribute(&PyArray_Type, "__array_ufunc__");
    if (method == inherited) return TURN_NONE;
    const bool is_masked = PyArray_Check(operand) && PyObject_HasAttrString(operand, "mask");
    return is_masked ? TURN_NONE : TURN_UFUNC; // reading a masked array is an error
}

PyObject *turns_offer(const char *name, PyObject *left, PyObject *right, PyObject *out) {
    if (out) return call_python("numpy", name, "(OOO)", left, right, out);
    return call_python("numpy", name, "(OO)", left, right);
}
