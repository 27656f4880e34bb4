// Adding nodes to the graph. The caller holds the engine's lock.
#ifndef PYGPURED_DEFER_H
#define PYGPURED_DEFER_H

#include "graph/graph.h"

// Gives an arranged view a pending buffer, whose node has room for `ndim` digits and has none yet.
// A result with no elements has no node. Add the digits, and then call defer_finish.
bool defer_begin(const Work *work, const Argument *arguments, int ndim, View *result);

// Keeps the graph beneath a new buffer within what one kernel can take, and starts work that reads
// shared memory.
bool defer_finish(Buffer *buffer);

// The nodes of a routine's results, which are not finished.
bool defer_call(PyObject *routine, const Argument *arguments, int arity, View *results, int count);

// A copy of a view, in the dtype and the layout of `result`. It stays pending even so.
bool defer_copy(const View *source, View *result);

#endif
