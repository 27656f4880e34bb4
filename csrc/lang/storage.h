// Where local arrays lie (kernels/math/local.cuh). A short one is a value, which the compiler keeps
// in registers if its subscripts are constants. Longer ones lie on the thread's stack if that stays
// small, since the driver reserves a stack for every thread that could run. Otherwise they lie in a
// workspace, which only as many threads as it has room for use at a time.
#ifndef PYGPURED_LANG_STORAGE_H
#define PYGPURED_LANG_STORAGE_H

#include "lang/infer.h"

enum { SHORT_ARRAY = 64 }; // items

// The copies of an instruction's array that a routine needs. A PHI that must wait for others to be
// read has two, and what is no array or is never read has none.
int storage_copies(const Code *code, int index);

// The bytes of one of them, with padding.
i64 storage_bytes(const Types *types, int index);

// The bytes of workspace for each thread, or 0.
bool storage_measure(const Types *types, i64 *workspace_bytes);

#endif
