// An array as a Python value. Where it has one element, NumPy's array of that element answers.
#ifndef PYGPURED_PYTHON_VALUE_H
#define PYGPURED_PYTHON_VALUE_H

#include "core/base.h"

// Methods and slots of an array.
PyObject *value_item(PyObject *self, PyObject *args);
PyObject *value_tolist(PyObject *self, PyObject *unused);
PyObject *value_as_numpy(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *value_as_int(PyObject *self);
PyObject *value_as_float(PyObject *self);
PyObject *value_as_index(PyObject *self);
PyObject *value_as_complex(PyObject *self, PyObject *unused);
int value_as_bool(PyObject *self);
Py_hash_t value_hash(PyObject *self);
PyObject *value_format(PyObject *self, PyObject *specification);
PyObject *value_round(PyObject *self, PyObject *args);
PyObject *value_reduce(PyObject *self, PyObject *unused);
PyObject *value_repr(PyObject *self);
PyObject *value_str(PyObject *self);

#endif
