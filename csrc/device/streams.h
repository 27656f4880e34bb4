// Order between our work and that of other libraries. On the CPU, all of this is trivially so.
#ifndef PYGPURED_STREAMS_H
#define PYGPURED_STREAMS_H

#include "core/base.h"

// Streams are numbered as in DLPack: the driver's handles, of which ours is 1.
enum { OUR_STREAM = 1 };

// Makes stream `then` wait for the work that stream `first` has so far.
bool streams_order(i64 first, i64 then);

// Raises if memory shared now would be used in another context on our GPU, which has no order with
// ours. If `data` is not NULL, it must be on our GPU.
bool streams_check_context(const void *data);

// These cannot raise, and are false where the driver refuses. Once the context is unusable, all
// work counts as over. A mark stands for our work so far, and is NULL if that is over.
bool streams_mark(void **mark);

// Whether the work before the mark is over, and the mark now NULL.
bool streams_pass_mark(void **mark, bool waits);

// Waits for every stream.
bool streams_drain(void);

#endif
