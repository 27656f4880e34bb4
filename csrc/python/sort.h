// The primitive beneath sorts, quantiles and groups, which pygpured/_core.pyi describes.
#ifndef PYGPURED_PYTHON_SORT_H
#define PYGPURED_PYTHON_SORT_H

#include "core/base.h"

PyObject *sort_rows(PyObject *module, PyObject *args);
PyObject *sort_at_rank(PyObject *module, PyObject *args);

#endif
