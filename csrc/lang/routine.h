// Runs code as a generated function, which is one node of the graph or else is launched directly.
#ifndef PYGPURED_LANG_ROUTINE_H
#define PYGPURED_LANG_ROUTINE_H

#include "lang/state.h"

// A borrowed capsule of the Routine for this call's variant.
PyObject *routine_find(const Call *call);

// Code that can fail, or that is long, is computed at once, and waits.
bool routine_run(const Call *call, const View *shape, View *results);

#endif
