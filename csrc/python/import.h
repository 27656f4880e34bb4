// Other libraries' memory, through DLPack or __cuda_array_interface__.
#ifndef PYGPURED_PYTHON_IMPORT_H
#define PYGPURED_PYTHON_IMPORT_H

#include "core/base.h"

// An array on the memory of another library's device array. Anything else is returned as it is.
// Memory that cannot be shared as it lies is copied, or else is a BufferError.
PyObject *import_shared(PyObject *source, bool may_copy);

static inline PyObject *import_if_shared(PyObject *source) { return import_shared(source, true); }

// pygpured.from_dlpack
PyObject *import_from_dlpack(PyObject *module, PyObject *args, PyObject *keywords);

// Primitives of the module, which pygpured/_core.pyi describes.
PyObject *import_borrow(PyObject *module, PyObject *args);

#endif
