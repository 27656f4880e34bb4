// Most calls repeat an earlier one, as far as host.c and intervals.c can tell: they have the same
// numbers, the same extents of tables and the same bounds of integers. What those passes found is
// kept, since finding it takes longer than a small kernel's launch.
#ifndef PYGPURED_LANG_PRECEDENT_H
#define PYGPURED_LANG_PRECEDENT_H

#include "lang/state.h"

// Bytes with all that the passes read of a call, or None if a number is too large to go in them.
PyObject *precedent_key(const Call *call);

// Points the call's findings into a precedent, and returns that for the caller to hold. NULL means
// that there is none, and is no error.
PyObject *precedent_follow(Call *call, PyObject *key);

bool precedent_keep(const Call *call, PyObject *key);

#endif
