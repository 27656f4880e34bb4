// For work that runs at the call in several launches, whose families write their own outputs.
#ifndef PYGPURED_ENGINE_STAGES_H
#define PYGPURED_ENGINE_STAGES_H

#include "engine/engine.h"
#include "engine/lower.h"

// Stores an operand, or NULL, if it costs too much to compute in each launch.
bool stages_store_if_costly(const View *view);

// `scratch` starts with no buffer.
bool stages_allocate(i64 bytes, bool is_zeroed, View *scratch);

// `step` is what plan.h has for that kind. The indices, or NULL, broadcast to the terms. All the
// launches share one lowering, which the caller has begun, so that they count as one use of the
// work that they fuse.
bool stages_launch(Lowering *lowering, ProgramKind kind, const void *step, const View *terms,
                   const View *indices);

#endif
