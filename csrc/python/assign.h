// Writes into existing arrays: assignment, and `out=`.
#ifndef PYGPURED_PYTHON_ASSIGN_H
#define PYGPURED_PYTHON_ASSIGN_H

#include "engine/engine.h"

// Whether a value broadcasts to the target. If it is assigned, it may also have extra leading axes.
bool assign_check_fit(const View *value, const View *target, bool assigns);

// Reads a value that is to be broadcast and cast into `target`. The result keeps `argument` valid.
PyObject *assign_read_value(PyObject *value, const View *target, Argument *argument);

// target[...] = value
bool assign_into(View *target, PyObject *value);

// Takes the reference to a result, which may be NULL. Returns it, or else `out` with its values.
// A 0-d result becomes a scalar. The cast must be of the same kind, unless `operation`, its name
// for errors, is NULL.
PyObject *assign_deliver(PyObject *result, PyObject *out, const char *operation);

// The same for a tuple of results, which is not taken. `outs` is None, or a tuple as long.
PyObject *assign_deliver_several(PyObject *results, PyObject *outs);

// Methods of an array.
PyObject *assign_set(PyObject *self, PyObject *value);
PyObject *assign_fill(PyObject *self, PyObject *value);

#endif
