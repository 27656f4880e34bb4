// Buffers that another library can read and write. Such a buffer never moves, has no pending reader
// once a call has returned, and has no facts.
#ifndef PYGPURED_FOREIGN_H
#define PYGPURED_FOREIGN_H

#include "graph/view.h"

// Gives a view, whose shape and strides are set, the memory at `data`, as a result (engine.h).
// `owner` is kept alive until our work on that memory is over. That work follows
// `stream`'s so far.
bool foreign_import(View *view, char *data, PyObject *owner, i64 stream);

// Computes the view, and makes `stream` wait for that. Other libraries may then use *data, on
// that stream or, where `stream` is negative, on any.
bool foreign_export(const View *view, i64 stream, char **data);

// Whether writing one view could change the other.
bool foreign_may_alias(const View *a, const View *b);

// The same, and the ranges of memory between their ends overlap too.
bool foreign_spans_overlap(const View *a, const View *b);

// Within a scope marked HOLD_BACK, work on shared buffers is deferred so that it can fuse.
// The caller must pass what it returns to foreign_start, or consume it.
extern _Thread_local int foreign_held_back;
static inline void foreign_resume(const int *Py_UNUSED(unused)) { foreign_held_back--; }
#define HOLD_BACK const int held_back __attribute__((cleanup(foreign_resume))) = foreign_held_back++
bool foreign_start(const View *view);

#endif
