// The CPU device: a block is one thread, and one call runs a range of blocks.
#pragma once
#include "platform/host.cuh"

extern "C" int sched_yield();

constexpr int WARP = 1;

INLINE int thread_index() { return 0; }
INLINE void sync_block() {}
INLINE unsigned shuffle(unsigned word, int) { return word; }
INLINE void pause_briefly() { sched_yield(); }

static thread_local char *launch_shared;
INLINE char *dynamic_shared() { return launch_shared; }

#define ENTRY_POINT                                                                                \
    extern "C" void kernel(const void *bytes, char *dynamic, unsigned first, unsigned end) {       \
        launch_shared = dynamic;                                                                   \
        const Params params = *(const Params *)bytes;                                              \
        Shared shared;                                                                             \
        for (unsigned block = first; block < end; block++)                                         \
            run(params.args, params.program, shared, block);                                       \
    }
