// The GPUArray type: a view that holds its buffer.
#ifndef PYGPURED_ARRAY_H
#define PYGPURED_ARRAY_H

#include "engine/engine.h"

// An array is allocated with room for its own dims only.
typedef struct {
    PyObject_VAR_HEAD PyObject *weak_references;
    View view;
} Array;

extern PyTypeObject ArrayType;

static inline bool is_array(PyObject *object) { return Py_IS_TYPE(object, &ArrayType); }
static inline View *view_of(PyObject *array) { return &((Array *)array)->view; }

// A function with keywords, as a table of methods holds it.
#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define KEYWORDS(function) AS_METHOD(function), METH_VARARGS | METH_KEYWORDS

// A new array, which holds the view's buffer.
PyObject *array_share(const View *view);

// The same for a result that the caller holds, and gives up. If `made` is false, it gives NULL.
PyObject *array_adopt(const View *result, bool made);

#endif
