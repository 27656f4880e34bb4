// A device function that was generated from users' code, and what one kernel can pass to it.
#ifndef PYGPURED_JIT_ROUTINE_H
#define PYGPURED_JIT_ROUTINE_H

#include "core/base.h"

enum { MAX_INPUTS = 32, MAX_SCALARS = 64, MAX_ROUTINE_ARITY = MAX_INPUTS + MAX_SCALARS };

typedef struct {
    u64 serial; // never used for another
    // Bytes that define `run`, whose first argument is a dummy. It returns its one result, or a
    // struct of them, with the fields r0, r1 and so on. That of a custom fold also defines
    // `Operation`.
    PyObject *text;
    int weight; // of its code, however often that runs
    bool loops;
    bool fills_registers; // with a long local array
} Routine;

static inline const Routine *routine_of(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, NULL);
}

#endif
