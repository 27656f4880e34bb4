// Views with axes added, removed, moved, reversed or repeated, and whether two views overlap.
#ifndef PYGPURED_PYTHON_AXES_H
#define PYGPURED_PYTHON_AXES_H

#include "core/base.h"

// Primitives of the module, which pygpured/_core.pyi describes.
PyObject *axes_squeeze(PyObject *module, PyObject *args);
PyObject *axes_expand_dims(PyObject *module, PyObject *args);
PyObject *axes_moveaxis(PyObject *module, PyObject *args);
PyObject *axes_swapaxes(PyObject *module, PyObject *args);
PyObject *axes_flip(PyObject *module, PyObject *args);
PyObject *axes_broadcast_to(PyObject *module, PyObject *args);
PyObject *axes_restride(PyObject *module, PyObject *args);
PyObject *axes_may_share(PyObject *module, PyObject *args);

#endif
