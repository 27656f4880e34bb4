// Views in another shape or dtype, and of the parts of complex numbers.
#ifndef PYGPURED_PYTHON_SHAPE_H
#define PYGPURED_PYTHON_SHAPE_H

#include "core/base.h"

// Methods of an array.
PyObject *shape_reshape(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *shape_ravel(PyObject *self, PyObject *args, PyObject *keywords);
PyObject *shape_transpose(PyObject *self, PyObject *args);
PyObject *shape_view(PyObject *self, PyObject *args, PyObject *keywords);

// The attributes T, real and imag. `imaginary` is NULL for the real part.
PyObject *shape_get_transposed(PyObject *self, void *unused);
PyObject *shape_get_part(PyObject *self, void *imaginary);
int shape_set_part(PyObject *self, PyObject *value, void *imaginary);

#endif
