// Finds sliding windows in the source of a reduction. They need no mark: in a read-only view, a
// reduced axis that has the stride of a kept one slides along that. So the order of such a fold,
// like any other's, follows from the view alone.
#ifndef PYGPURED_ENGINE_WINDOWS_H
#define PYGPURED_ENGINE_WINDOWS_H

#include "engine/folds.h"

// As engine_reduce, but at a cost that does not grow with the length of a window.
bool windows_reduce(Folding *folding, u64 axes, View *result);

#endif
