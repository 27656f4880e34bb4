// Deferred work keeps its inputs alive. These calls bound how much, and every allocation for an
// array comes after one of them. The caller holds the engine's lock.
#ifndef PYGPURED_PRESSURE_H
#define PYGPURED_PRESSURE_H

#include "graph/graph.h"

// Before `request` bytes are taken, this computes arrays, other than `spared`, that are smaller
// than what they keep alive.
bool pressure_relieve(i64 request, const Buffer *spared);

// Stores buffers that the caller holds, as schedule_store does.
bool pressure_store(Buffer *const *buffers, i64 count);

// Gives an arranged view a stored buffer.
bool pressure_allocate(View *result);

#endif
