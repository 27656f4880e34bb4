// Computes, on the host, the values that are the same for every element.
#ifndef PYGPURED_LANG_HOST_H
#define PYGPURED_LANG_HOST_H

#include "lang/state.h"

// Fills in call->host for the values of one stage. An error of arithmetic is not raised here, since
// its branch may never be taken.
bool host_evaluate(const Call *call, Stage stage);

// Python's own operation. With no exception set, NULL means that it has none.
PyObject *host_python_operation(Op op, PyObject *a, PyObject *b);

// Raises the error that host_evaluate met at a site.
bool host_raise(const Call *call, int site);

#endif
