// Our memory, for other libraries. pygpured/_interop/exchange.py has the protocols' options.
#ifndef PYGPURED_PYTHON_EXPORT_H
#define PYGPURED_PYTHON_EXPORT_H

#include "core/base.h"

// Primitives of the module, which pygpured/_core.pyi describes.
PyObject *export_address(PyObject *module, PyObject *args);
PyObject *export_capsule(PyObject *module, PyObject *args);
PyObject *export_host_capsule(PyObject *module, PyObject *args);

#endif
