// The names that a vectorized function takes from outside itself. They are read again at each call,
// which is why this is in C. _core.pyi describes both functions.
#ifndef PYGPURED_OUTER_H
#define PYGPURED_OUTER_H

#include "core/base.h"

PyObject *outer_look_up(PyObject *module, PyObject *args);
PyObject *outer_operands(PyObject *module, PyObject *assumptions);

#endif
