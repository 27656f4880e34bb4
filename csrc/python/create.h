// New arrays: empty, filled, copied, cast and joined.
#ifndef PYGPURED_PYTHON_CREATE_H
#define PYGPURED_PYTHON_CREATE_H

#include "graph/view.h"

// A deferred copy.
PyObject *create_cast(const View *view, DType dtype, NPY_ORDER order);

// An array with the layout of `result`, which is arranged, and a value that is broadcast to it.
PyObject *create_filled(View *result, PyObject *value);

// asarray, with its `dtype` and `copy` arguments.
PyObject *create_converted(PyObject *source, PyObject *type, PyObject *copy);

// An array as it is, or else anything that asarray reads.
PyObject *create_from(PyObject *source);

// Methods of an array.
PyObject *create_astype(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *create_copy(PyObject *self, PyObject *args, PyObject *keywords);

// Functions of the module.
PyObject *create_asarray(PyObject *module, PyObject *args, PyObject *keywords);
PyObject *create_to_gpu(PyObject *module, PyObject *source);
PyObject *create_empty(PyObject *module, PyObject *args, PyObject *keywords);
PyObject *create_full(PyObject *module, PyObject *args, PyObject *keywords);

// Primitives of the module, which pygpured/_core.pyi describes.
PyObject *create_like(PyObject *module, PyObject *args);
PyObject *create_join(PyObject *module, PyObject *args);

#endif
