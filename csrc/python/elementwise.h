// The entry points of the language (lang/lang.h).
#ifndef PYGPURED_PYTHON_ELEMENTWISE_H
#define PYGPURED_PYTHON_ELEMENTWISE_H

#include "core/base.h"

// elementwise(expr, /, *, out=None, **operands). If `self` is an array, it is the operand x.
PyObject *elementwise_text(PyObject *self, PyObject *const *args, Py_ssize_t count,
                           PyObject *names);

// For vectorize: _lower(source) gives the code, and _call(code, names, operands, out) runs it.
PyObject *elementwise_lower(PyObject *module, PyObject *source);
PyObject *elementwise_call(PyObject *module, PyObject *const *args, Py_ssize_t count);

#endif
