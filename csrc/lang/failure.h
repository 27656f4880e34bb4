// The errors of code that fails on its values, whether the host or a kernel finds them.
#ifndef PYGPURED_LANG_FAILURE_H
#define PYGPURED_LANG_FAILURE_H

#include "lang/state.h"

// Raises the error of a use whose rule refuses `number`, or one beyond it. It has no caret yet.
bool failure_of_use(const Call *call, int use, PyObject *number, bool or_beyond);

// The same for an operation on Python's numbers, whose result should have been of this kind.
bool failure_of_operation(int kind);

// Raises the error that a kernel reported (kernels/math/routine.cuh).
bool failure_raise(const Call *call, i64 report);

#endif
