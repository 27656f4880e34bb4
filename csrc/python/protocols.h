// The attributes by which the types of other libraries say what they are.
#ifndef PYGPURED_PYTHON_PROTOCOLS_H
#define PYGPURED_PYTHON_PROTOCOLS_H

#include "core/base.h"

typedef enum {
    PROTOCOL_ARRAY_PRIORITY,
    PROTOCOL_ARRAY_UFUNC,
    PROTOCOL_CUDA_ARRAY_INTERFACE,
    PROTOCOL_DLPACK,
    PROTOCOL_IS_CONJ,    // PyTorch's
    PROTOCOL_IS_NEG,     // PyTorch's
    PROTOCOL_NULL_COUNT, // Arrow's
    PROTOCOL_COUNT
} Protocol;

// Call it once, before the other.
bool protocols_start(void);

// The attribute as the type or one of its bases defines it, borrowed; or NULL, with no error.
PyObject *protocols_find(PyTypeObject *type, Protocol protocol);

#endif
