// The expression language. Text is parsed by CPython and lowered to terms, which then build the
// same graph that operators do. It is never executed, and no part of it reaches a kernel's source.
#ifndef PYGPURED_TEXT_H
#define PYGPURED_TEXT_H

#include "core/base.h"

// elementwise(expr, /, *, out=None, **operands). If `self` is an array, it is the operand x.
PyObject *text_evaluate(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names);

#endif
