// The scheduler cuts the graph into kernels, and launches them in order. The caller holds the
// engine's lock, and the buffers that it passes.
#ifndef PYGPURED_SCHEDULE_H
#define PYGPURED_SCHEDULE_H

#include "engine/lower.h"

// Computes these buffers into memory of their own, unless they are stored.
bool schedule_store(Buffer *const *buffers, i64 count);

// Lowers a goal until it is ready to launch, after storing whatever it cannot compute itself.
bool schedule_prepare(Lowering *lowering, const Goal *goal);

// Launches a ready program. A goal that stores no buffer writes at `target`, which is where the
// buffer of its output starts.
bool schedule_launch(Lowering *lowering, char *target);

// Where to cut the graph beneath a pending buffer, so that less of it is left. This is the buffer
// itself if there is nothing pending beneath it.
Buffer *schedule_choose_cut(Buffer *buffer, Survey beneath);

// A list with the text of each kernel that schedule_store would launch.
PyObject *schedule_explain(Buffer *const *buffers, i64 count);

#endif
