// The arguments and results of reductions, scans and segments, for any reducer.
#ifndef PYGPURED_PYTHON_FOLDS_H
#define PYGPURED_PYTHON_FOLDS_H

#include "plan/offsets.h"

// Methods of an array, for METH_FASTCALL | METH_KEYWORDS. Their plainest calls stay in C, and the
// others go to the package's function of the same name.
PyObject *folds_sum(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names);
PyObject *folds_cumsum(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names);
PyObject *folds_segmented_sum(PyObject *self, PyObject *const *args, Py_ssize_t count,
                              PyObject *names);

// Primitives of the module, which pygpured/_core.pyi describes.
PyObject *folds_reduce(PyObject *module, PyObject *args);
PyObject *folds_scan(PyObject *module, PyObject *args);
PyObject *folds_segments(PyObject *module, PyObject *args);
PyObject *folds_tuples(PyObject *module, PyObject *args);
PyObject *folds_spread(PyObject *module, PyObject *args);
PyObject *folds_offset_facts(PyObject *module, PyObject *args);

// Offsets as a vector of integers on the device.
PyObject *folds_parse_offsets(PyObject *object);

// Raises a ValueError if their check found a bad one.
bool folds_check_facts(const OffsetFacts *facts, PyObject *offsets, i64 length);

#endif
