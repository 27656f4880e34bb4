// Turns the graph beneath a view into one Program, and stores whatever should not or cannot be part
// of it. The caller holds the engine's lock.
#ifndef PYGPURED_FUSE_H
#define PYGPURED_FUSE_H

#include "graph/graph.h"

// The program that reads `source` and any `places`, broadcast to the shape of `over`. It lacks its
// output, and is good until the next call here.
Program *fuse(const View *source, const View *places, const View *over);

// Stores parts of the graph beneath a new node, if one program cannot take it all.
bool fuse_bound(Buffer *buffer);

// Computes a buffer into memory of its own, unless it is stored.
bool buffer_store(Buffer *buffer);

// Readies a buffer to be written where it lies: stores it, and its held readers but `spared`.
bool buffer_detach_readers(Buffer *buffer, const Buffer *spared);

// The source, as bytes, of the kernel that would store it.
PyObject *buffer_explain(Buffer *buffer);

#endif
