// Memory for results. The caller holds the engine's lock.
#ifndef PYGPURED_PRESSURE_H
#define PYGPURED_PRESSURE_H

#include "graph/graph.h"

// Deferred work keeps its inputs alive, as in `total = total + to_gpu(chunk)`. Before memory is
// taken for `result`, this computes the arrays, other than `spared`, that are smaller than what
// they alone keep.
bool relieve_pressure(const View *result, const Buffer *spared);

// Gives an arranged view a stored buffer.
bool allocate_result(View *result);

#endif
