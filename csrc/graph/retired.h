// Buffers that the graph is done with, but whose memory the device may still be using: imports,
// and exports that may be on other streams. Freeing those takes a wait, which must not happen in
// the middle of a change to the graph, so they are set aside until the engine's lock is free.
#ifndef PYGPURED_RETIRED_H
#define PYGPURED_RETIRED_H

#include "graph/graph.h"

// Where a buffer's memory is another library's.
struct Import {
    PyObject *owner;
    i64 stream;
    void *mark; // once retired, the end of our work on it (device/streams.h)
};

// Takes a buffer that nothing holds or reads. It neither waits nor fails.
void retired_add(Buffer *buffer);

// Makes the waits that are due, and lets go of the owners of imports whose work is over, which can
// run any Python code. Call it without the lock, until it gives NULL. Each buffer that it gives is
// an export that is now ours alone, with one holder, for the caller to drop.
Buffer *retired_collect(void);

// Only lets go of those owners.
void retired_release_owners(void);

#endif
