// The primitives behind indexing: flat indices into a buffer, and reads and writes at them.
// The callers, in Python, have checked what users gave them.
#ifndef PYGPURED_PYTHON_INDICES_H
#define PYGPURED_PYTHON_INDICES_H

#include "core/base.h"

// Primitives of the module, which pygpured/_core.pyi describes.
PyObject *indices_numbered(PyObject *module, PyObject *args);
PyObject *indices_pick(PyObject *module, PyObject *args);
PyObject *indices_facts(PyObject *module, PyObject *args);
PyObject *indices_bounds(PyObject *module, PyObject *args);
PyObject *indices_know_bounds(PyObject *module, PyObject *args);
PyObject *indices_token(PyObject *module, PyObject *args);
PyObject *indices_step(PyObject *module, PyObject *args);
PyObject *indices_select(PyObject *module, PyObject *args);
PyObject *indices_scatter(PyObject *module, PyObject *args);
PyObject *indices_sums(PyObject *module, PyObject *args);

#endif
