// Makes a function of two states the operation of a custom fold (kernels/folds/monoids.cuh).
#ifndef PYGPURED_LANG_MONOID_H
#define PYGPURED_LANG_MONOID_H

#include "lang/writer.h"

// Whether the code depends on nothing but the fields, and cannot fail or run for long.
bool monoid_can_fold(const Call *call);

// Writes `Operation`, after the routine.
void monoid_write(Writer *writer);

#endif
