// The C++ source of a kernel. Only names from our own tables, and numbers, go in.
#ifndef PYGPURED_SOURCE_H
#define PYGPURED_SOURCE_H

#include "jit/spec.h"

// The source, as bytes. There is a routine for each of the spec's calls.
PyObject *source_of_kernel(const Spec *spec, const Routine *const *routines, bool for_gpu);

#endif
