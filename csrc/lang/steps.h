// Runs straight code by adding a step to the graph for each operation, as operators do. Both sides
// of a choice are computed, which is safe because nothing in them can fail.
#ifndef PYGPURED_LANG_STEPS_H
#define PYGPURED_LANG_STEPS_H

#include "lang/state.h"

// Whether an instruction becomes a step.
bool steps_includes(const Types *types, int index);

bool steps_defer(const Call *call, const View *shape, View *result);

#endif
