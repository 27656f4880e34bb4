// The CPU device: a block is one thread, and one call runs a range of blocks.
#pragma once
#include "platform/host.cuh"

extern "C" int sched_yield();

constexpr int WARP = 1;

INLINE int thread_index() { return 0; }
INLINE void sync_block() {}
INLINE unsigned shuffle(unsigned word, int) { return word; }
INLINE unsigned lanes_that_agree(unsigned, unsigned) { return 1; }
INLINE void sync_warp() {}
INLINE void pause_briefly() { sched_yield(); }

#define ENTRY_POINT                                                                                \
    extern "C" void kernel(const void *bytes, unsigned first, unsigned end) {                      \
        const Params params = *(const Params *)bytes;                                              \
        Shared shared;                                                                             \
        for (unsigned block = first; block < end; block++)                                         \
            run(params.args, params.program, shared, block);                                       \
    }
