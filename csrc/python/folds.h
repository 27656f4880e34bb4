// The arguments and results of reductions, scans and segments, for any reducer.
#ifndef PYGPURED_PYTHON_FOLDS_H
#define PYGPURED_PYTHON_FOLDS_H

#include "core/base.h"

// Primitives of the module, which pygpured/_core.pyi describes.
PyObject *folds_reduce(PyObject *module, PyObject *args);
PyObject *folds_scan(PyObject *module, PyObject *args);
PyObject *folds_segments(PyObject *module, PyObject *args);
PyObject *folds_spread(PyObject *module, PyObject *args);
PyObject *folds_offset_facts(PyObject *module, PyObject *args);

#endif
