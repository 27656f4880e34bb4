// Launches that wait for a compile, and those that must follow them. The caller holds the engine's
// lock.
#ifndef PYGPURED_QUEUE_H
#define PYGPURED_QUEUE_H

#include "jit/build.h"

// Memory that something reads or writes, by any address in its block.
typedef struct {
    const void *data;
    bool writes;
} Touch;

// Whether a launch of this build can go straight to the device, whatever it touches.
bool queue_is_open_to(const Build *build);

// Gives the device a launch, whose kernel is the build's, or else queues a copy of it. One that
// touches memory which another library can reach is never queued, so it may wait.
bool queue_launch(Build *build, Launch *launch, const Touch *touches, int count);

// The queued launches that a caller must see go to the device. Exactly one field is set.
typedef struct {
    Touch before; // those that must come before this
    u64 up_to;    // all up to this number
    bool own;     // those of this thread
} Need;

// The need for everything that is queued now.
Need queue_need_all(void);

// Gives the device all that it can. Sets *awaited to NULL if that meets the need, and otherwise to
// a build that is in the way, for build_wait. One that has failed is started again.
bool queue_advance(Need need, Build **awaited);

// Waits until the need is met, with the lock held.
bool queue_flush(Need need);

// Whether the queue has so many launches, or keeps so much memory, that it should grow no further.
bool queue_is_full(void);

#endif
