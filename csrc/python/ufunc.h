// The element-wise functions, as pg.sin and as np.sin.
#ifndef PYGPURED_PYTHON_UFUNC_H
#define PYGPURED_PYTHON_UFUNC_H

#include "engine/engine.h"

// Adds the type `ufunc` to the module, and a function for each public operation.
bool ufunc_add_all(PyObject *module);

// GPUArray.__array_ufunc__
PyObject *ufunc_dispatch(PyObject *self, PyObject *args, PyObject *keywords);

#endif
