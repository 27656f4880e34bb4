// A shortcut for the commonest wait, which is for one number. The kernel that computes it also
// posts it to pinned memory, where the host finds it sooner than a copy would arrive.
#ifndef PYGPURED_MAIL_H
#define PYGPURED_MAIL_H

#include "core/base.h"

// Says that the next launch writes one item at `data`. Gives `board` slots if it should post it.
bool mail_expect(const void *data, i64 bytes, Board *board);

// Whether the item at `data` was posted, is still current, and has now been copied to `host`.
bool mail_collect(void *host, const void *data, i64 bytes);

// Call this when device memory may be written other than by a launch.
void mail_discard(void);

#endif
