// The GPUArray type: a view that holds its buffer.
#ifndef PYGPURED_ARRAY_H
#define PYGPURED_ARRAY_H

#include "engine/engine.h"

// An array is allocated with room for its own dims only.
//
// A 0-d array that stands where NumPy gives a scalar is marked `is_scalar`. Its value never
// changes: it is no target of a write, and what would be a view of it is a copy.
typedef struct {
    PyObject_VAR_HEAD PyObject *weak_references;
    bool is_scalar;
    View view;
} Array;

extern PyTypeObject ArrayType;

static inline bool is_array(PyObject *object) { return Py_IS_TYPE(object, &ArrayType); }
static inline View *view_of(PyObject *array) { return &((Array *)array)->view; }
static inline bool is_scalar(PyObject *object) {
    return is_array(object) && ((Array *)object)->is_scalar;
}

// A function with keywords, as a table of methods holds it.
#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define KEYWORDS(function) AS_METHOD(function), METH_VARARGS | METH_KEYWORDS

// A new array, which holds the view's buffer.
PyObject *array_share(const View *view);

// The same for a result that the caller holds, and gives up. If `made` is false, it gives NULL.
PyObject *array_adopt(const View *result, bool made);

// Marks a new result as a scalar if it is 0-d, and returns it. It may be NULL.
static inline PyObject *array_as_scalar(PyObject *result) {
    if (result) ((Array *)result)->is_scalar = view_of(result)->ndim == 0;
    return result;
}

// The same for a new result of a method of `source`, but only if that is a scalar.
static inline PyObject *array_as_source(PyObject *result, PyObject *source) {
    return is_scalar(source) ? array_as_scalar(result) : result;
}

// A new array with this view of the buffer of `source`. Of a scalar, it is a copy.
PyObject *array_view(PyObject *source, const View *view);

// Raises a TypeError for a scalar.
bool array_check_mutable(PyObject *array);

#endif
