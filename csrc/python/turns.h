// Operands of other libraries that decide what an operation with them means, as NEP 13 says.
#ifndef PYGPURED_PYTHON_TURNS_H
#define PYGPURED_PYTHON_TURNS_H

#include "python/array.h"

typedef enum {
    TURN_NONE,     // the operand is data, which we read
    TURN_UFUNC,    // it has its own __array_ufunc__
    TURN_REFLECTED // it asks for its reflected operator: by refusing ufuncs, or by its priority
} Turn;

// For an operand that is not ours.
Turn turns_look_up(PyObject *operand);

// For any operand, with the common ones decided inline. Neither fails.
static inline Turn turns_of(PyObject *operand) {
    if (is_array(operand) || PyFloat_CheckExact(operand) || PyLong_CheckExact(operand))
        return TURN_NONE;
    return turns_look_up(operand);
}

// Calls NumPy's ufunc of this name, which offers each operand its turn. `out` may be NULL.
PyObject *turns_offer(const char *name, PyObject *left, PyObject *right, PyObject *out);

#endif
