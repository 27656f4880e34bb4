// From a Spec to a loaded kernel: from memory, from disk, or by compiling.
#ifndef PYGPURED_JIT_H
#define PYGPURED_JIT_H

#include "device/device.h"
#include "jit/spec.h"

// The kernel stays loaded until the next call at least.
bool jit_kernel(const Spec *spec, const Routine *const *routines, Kernel *kernel);

// The compiler's description, as a borrowed str.
PyObject *jit_compiler(void);

i64 jit_loaded_count(void);

#endif
