// Between NumPy's arrays and the device's. Either side keeps its order of axes in memory.
#ifndef PYGPURED_PYTHON_HOST_H
#define PYGPURED_PYTHON_HOST_H

#include "graph/view.h"

// Whether the object is a number, a list, a tuple, or one of NumPy's arrays or scalars.
bool host_is_plain(PyObject *source);

// Host data as a NumPy array in native byte order. `dtype` is NULL to keep the data's own.
// It refuses data that is more than numbers: text, dates, and types with arithmetic of their own.
PyArrayObject *host_array(PyObject *source, const DType *dtype);

// The same, but it refuses only masked arrays and missing values.
PyArrayObject *host_convert(PyObject *source, const DType *dtype);

// The layout of a NumPy array, with no buffer.
bool host_view(PyArrayObject *host, View *view);

// The first element of a NumPy array.
bool host_scalar(PyArrayObject *host, Scalar *scalar);

// A copy on the device.
PyObject *host_upload(PyArrayObject *host);

// GPUArray.get: a copy on the host.
PyObject *host_get(PyObject *self, PyObject *unused);

#endif
