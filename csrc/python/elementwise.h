// The entry points of the language (lang/lang.h).
#ifndef PYGPURED_PYTHON_ELEMENTWISE_H
#define PYGPURED_PYTHON_ELEMENTWISE_H

#include "core/base.h"

// elementwise(expr, /, *, out=None, **operands). If `self` is an array, it is the operand x.
PyObject *elementwise_text(PyObject *self, PyObject *const *args, Py_ssize_t count,
                           PyObject *names);

// _monoid(variants, names, operands, identity) and _call(variants, names, operands, out), where the
// variants are as lang_select takes them.
PyObject *elementwise_monoid(PyObject *module, PyObject *args);
PyObject *elementwise_call(PyObject *module, PyObject *const *args, Py_ssize_t count);

// The base class of vectorize, which makes its usual calls. _core.pyi describes it.
extern PyTypeObject VectorizedType;

#endif
