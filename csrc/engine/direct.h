// Routines that run at the call, exactly once for each element, and write their own results. Those
// that add into tables cannot be nodes, which may be computed again, and long ones must be
// stoppable.
#ifndef PYGPURED_ENGINE_DIRECT_H
#define PYGPURED_ENGINE_DIRECT_H

#include "device/stop.h"
#include "engine/engine.h"

typedef struct {
    PyObject *routine; // a capsule
    const Argument *arguments;
    int arity;
    const View *shape; // arranged. A thread takes the elements whose offsets are `threads` apart
    i64 threads;
    Stop stop;
} DirectRun;

// Fills in `threads` for a shape. Where each takes some bytes of workspace, it allocates that,
// which the caller then holds. For a routine that polls, it prepares `stop`.
bool direct_prepare(DirectRun *run, i64 bytes_each, View *workspace, bool polls);

bool direct_launch(const DirectRun *run);

#endif
