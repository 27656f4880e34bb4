// One element-wise operation on Python objects: typing, scalars and broadcasting.
#ifndef PYGPURED_PYTHON_APPLY_H
#define PYGPURED_PYTHON_APPLY_H

#include "engine/engine.h"

// An operand is an array, a Python int, float or complex, or a 0-d NumPy array.
PyObject *operand_from(PyObject *object);
bool is_weak(PyObject *operand);
int kind_of(PyObject *operand); // see core/typing.h

// A deferred array for one typed step. The arguments are broadcast.
PyObject *apply_step(const Step *step, const Argument *arguments, int count);

// An operation on operands. `wanted` is a ufunc's `dtype=`, or NULL.
PyObject *apply_op(Op op, PyObject *const *operands, const DType *wanted);

// The same for objects of any kind, and with the one difference between ** and power.
PyObject *apply_to_objects(Op op, PyObject *const *objects, const DType *wanted);
PyObject *apply_operator(Op op, PyObject *const *objects);

// A power that is wanted only where `mask` is true. Elsewhere a negative exponent is no error.
PyObject *apply_power_where(PyObject *const *objects, const DType *wanted, PyObject *mask);

#endif
