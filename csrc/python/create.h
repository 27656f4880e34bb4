// New arrays: empty, filled, copied, cast and joined.
#ifndef PYGPURED_PYTHON_CREATE_H
#define PYGPURED_PYTHON_CREATE_H

#include "graph/view.h"

// A deferred copy.
PyObject *create_cast(const View *view, DType dtype, NPY_ORDER order);

// An array with the layout of `result`, which is arranged, and a value that is broadcast to it.
PyObject *create_filled(View *result, PyObject *value);

// A function's argument as an array, with the `dtype` and `copy` of asarray. Unlike asarray, it
// refuses what host_array refuses, and leaves a scalar as it is.
PyObject *create_converted(PyObject *source, PyObject *type, PyObject *copy);

// The same in the data's own dtype.
PyObject *create_from(PyObject *source);

// Methods of an array.
PyObject *create_astype(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *create_copy(PyObject *self, PyObject *args, PyObject *keywords);

// Functions of the module.
PyObject *create_asarray(PyObject *module, PyObject *args, PyObject *keywords);
PyObject *create_by_type(PyTypeObject *type, PyObject *args, PyObject *keywords);
PyObject *create_to_gpu(PyObject *module, PyObject *source);
PyObject *create_empty(PyObject *module, PyObject *args, PyObject *keywords);
PyObject *create_full(PyObject *module, PyObject *args, PyObject *keywords);

// Primitives of the module, which pygpured/_core.pyi describes.
PyObject *create_read(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *create_like(PyObject *module, PyObject *args);
PyObject *create_join(PyObject *module, PyObject *args);

#endif
