// A shortcut for the commonest wait, which is for one number. The kernel that computes it also
// posts it to pinned memory, where the host finds it sooner than a copy would arrive.
#ifndef PYGPURED_READBACK_H
#define PYGPURED_READBACK_H

#include "core/base.h"

// Says that the next launch writes one item at `data`. Gives `post` slots if it should post it.
bool readback_expect(const void *data, i64 bytes, GridScratch *post);

// The backend calls this before each launch.
void readback_note_launch(void);

// Call this when device memory may change other than by a launch of ours.
void readback_discard(void);

// Whether the item at `data` was posted, is still current, and has now been copied to `host`.
bool readback_collect(void *host, const void *data, i64 bytes);

#endif
