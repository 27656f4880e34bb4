// Takes the place of kernels/platform/gpu.cuh: the GPU's geometry, on the simulator's fibers.
#pragma once
#include "platform/host.cuh"
#include "simulator.h"

constexpr int WARP = 32;

INLINE int thread_index() { return simulated_thread; }
INLINE void sync_block() { simulated_barrier(); }
INLINE unsigned shuffle(unsigned word, int lane) { return simulated_shuffle(word, lane); }
INLINE unsigned lanes_that_agree(unsigned word, unsigned bit) {
    const unsigned votes = simulated_ballot((word & bit) != 0);
    return word & bit ? votes : ~votes;
}
INLINE void sync_warp() { simulated_shuffle(0, 0); }
INLINE void pause_briefly() { simulated_pause(); }

#define ENTRY_POINT                                                                                \
    static_assert(sizeof(Shared) <= MAX_SHARED && sizeof(Params) <= PARAM_BYTES);                  \
    static void run_thread(const void *bytes, void *shared, unsigned block) {                      \
        const Params &params = *(const Params *)bytes;                                             \
        run(params.args, params.program, *(Shared *)shared, block);                                \
    }                                                                                              \
    SimulatedKernel kernel = {run_thread, THREADS, __is_empty(Shared) ? 0 : sizeof(Shared),        \
                              sizeof(Shared) > MAX_STATIC_SHARED ? sizeof(Shared) : 0};
