// The language of elementwise and vectorize. Text is parsed by CPython and lowered to terms. Those
// of a plain expression build the graph that operators do, and any others become a routine, which
// is one node. Text is never executed, and no part of it reaches a kernel's source.
#ifndef PYGPURED_TEXT_H
#define PYGPURED_TEXT_H

#include "lang/terms.h"

// elementwise(expr, /, *, out=None, **operands). If `self` is an array, it is the operand x.
PyObject *text_evaluate(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names);

// For vectorize: _lower(source) gives the code, and _call(code, operands, out) runs it.
PyObject *module_lower(PyObject *module, PyObject *source);
PyObject *module_call(PyObject *module, PyObject *args);

// `operands` is a dict, and `out` is as the user gave it.
PyObject *call_routine(const Code *code, PyObject *operands, PyObject *out);

#endif
