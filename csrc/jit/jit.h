// From a Spec to the build of its kernel: in memory, on disk, or under way.
#ifndef PYGPURED_JIT_H
#define PYGPURED_JIT_H

#include "jit/build.h"
#include "jit/spec.h"

// A build that has been started. It lasts until the next call, or while it has queued launches.
Build *jit_build(const Spec *spec, const Routine *const *routines);

i64 jit_loaded_count(void);

#endif
