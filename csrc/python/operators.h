// Python's operators.
#ifndef PYGPURED_PYTHON_OPERATORS_H
#define PYGPURED_PYTHON_OPERATORS_H

#include "core/base.h"

extern PyNumberMethods operators_as_number;

PyObject *operators_compare(PyObject *self, PyObject *other, int comparison);

// Whether the comparison holds for any element, or -1 on an error.
int operators_compare_any(PyObject *left, PyObject *right, int comparison);

#endif
