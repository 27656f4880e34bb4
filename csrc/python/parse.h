// Reads the arguments that many methods share, with NumPy's errors.
#ifndef PYGPURED_PYTHON_PARSE_H
#define PYGPURED_PYTHON_PARSE_H

#include "engine/engine.h"

// A NULL-terminated list of the names of a function's parameters.
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

// PyArg_ParseTupleAndKeywords, for a list of NAMES.
bool parse_arguments(PyObject *args, PyObject *keywords, const char *format,
                     const char *const *names, ...);

// One of `ndim` axes. A negative one counts from the end.
bool parse_axis(PyObject *object, int ndim, int *axis);

// Distinct axes, both as a list and as one bit each.
bool parse_axes(PyObject *tuple, int ndim, int *axes, u64 *bits);

// None for all axes, an integer or a tuple.
bool parse_summed_axes(PyObject *object, int ndim, u64 *bits);

// Raises `error` for a count of axes that no array can have.
bool parse_check_ndim(i64 ndim, PyObject *error);

// A converter for PyArg_ParseTuple.
int parse_reducer(PyObject *name, Reducer *reducer);

// A converter that only checks a `device=` argument: None, or the name of this process's device.
int parse_device(PyObject *name, void *unused);

// An integer or a sequence, as the view's extents. Negative ones stay.
bool parse_extents(PyObject *object, View *view);

// One stride for each of the view's axes.
bool parse_strides(PyObject *object, View *view);

// The shape of a new array, which is then arranged in this order.
bool parse_layout(PyObject *shape, NPY_ORDER order, View *view);

// An `out=` argument, which leaves *out NULL or borrowed.
bool parse_out(PyObject *object, PyObject **out);

#endif
