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

// These cannot raise, and count any failure as the end of the work.
// A mark stands for our work so far, and is NULL if that is over.
void *streams_mark(void);
bool streams_have_passed(void *mark);
void streams_finish_mark(void *mark); // waits for it, and frees it
void streams_drain(void);             // waits for every stream

#endif
