#include "python/outer.h"

// A borrowed reference, or NULL if the name is unbound.
static PyObject *find_name(PyObject *function, PyObject *name) {
    PyObject *cells = PyFunction_GET_CLOSURE(function);
    OWNED PyObject *free_names =
        cells ? PyCode_GetFreevars((PyCodeObject *)PyFunction_GET_CODE(function)) : NULL;
    for (Py_ssize_t k = 0; free_names && k < PyTuple_GET_SIZE(free_names); k++)
        if (PyUnicode_Compare(PyTuple_GET_ITEM(free_names, k), name) == 0)
            return PyCell_GET(PyTuple_GET_ITEM(cells, k));
    PyObject *global = PyDict_GetItem(PyFunction_GET_GLOBALS(function), name);
    return global ? global : PyDict_GetItem(((PyFunctionObject *)function)->func_builtins, name);
}

static PyObject *follow(PyObject *function, PyObject *path) {
    if (!PyFunction_Check(function) || !PyTuple_Check(path) || !PyTuple_GET_SIZE(path))
        return PyErr_Format(PyExc_TypeError, "this takes a function and a tuple of names");
    PyObject *value = find_name(function, PyTuple_GET_ITEM(path, 0));
    for (Py_ssize_t k = 1; value && k < PyTuple_GET_SIZE(path); k++)
        value = PyModule_Check(value)
                    ? PyDict_GetItem(PyModule_GetDict(value), PyTuple_GET_ITEM(path, k))
                    : NULL;
    return PyErr_Occurred() ? NULL : Py_NewRef(value ? value : Py_Ellipsis);
}

PyObject *outer_look_up(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *function = NULL, *path = NULL;
    return PyArg_ParseTuple(args, "OO", &function, &path) ? follow(function, path) : NULL;
}

// 1 if it holds, 0 if not, and -1 for an error. An operand's value is appended to `operands`.
static int check(PyObject *assumption, PyObject *operands) {
    if (!PyTuple_Check(assumption) || PyTuple_GET_SIZE(assumption) != 3) {
        PyErr_SetString(PyExc_TypeError, "an assumption has three parts");
        return -1;
    }
    PyObject *owner = PyTuple_GET_ITEM(assumption, 0), *place = PyTuple_GET_ITEM(assumption, 1);
    PyObject *expected = PyTuple_GET_ITEM(assumption, 2);
    const bool is_attribute = PyUnicode_Check(place);
    OWNED PyObject *value = is_attribute ? PyObject_GetAttr(owner, place) : follow(owner, place);
    if (!value) return -1;
    if (is_attribute || !PyTuple_Check(expected)) return value == expected;
    const int is_operand = PyObject_IsInstance(value, expected);
    return is_operand == 1 && PyList_Append(operands, value) < 0 ? -1 : is_operand;
}

PyObject *outer_operands(PyObject *Py_UNUSED(module), PyObject *assumptions) {
    if (!PyTuple_Check(assumptions)) return PyErr_Format(PyExc_TypeError, "this takes a tuple");
    OWNED PyObject *operands = PyList_New(0);
    if (!operands) return NULL;
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(assumptions); k++) {
        const int holds = check(PyTuple_GET_ITEM(assumptions, k), operands);
        if (holds != 1) return holds ? NULL : Py_NewRef(Py_None);
    }
    return PyList_AsTuple(operands);
}
