// Numbers on the host: Python's bool, int, float and complex, and NumPy's scalars.
#ifndef PYGPURED_NUMBER_H
#define PYGPURED_NUMBER_H

#include "core/interval.h"

// Whether it is one of Python's four types, and no subclass.
bool number_is_pythons(PyObject *object);

// The kind (core/typing.h) of a number. A NumPy scalar that no array can hold is a TypeError.
bool number_kind(PyObject *number, int *kind);

// A Python number takes this dtype, and a NumPy scalar keeps its own. An int that does not fit is
// an OverflowError.
bool number_to_scalar(PyObject *number, DType dtype, Scalar *scalar);

// The number itself if it is an integer, and the integers beside it if it is a Python float.
Interval number_bounds(PyObject *number);

#endif
