// Runs a grid of GPU threads on fibers. Kernels call it through platform/gpu.cuh.
#ifndef STANDIN_SIMULATOR_H
#define STANDIN_SIMULATOR_H

enum {
    MAX_SHARED = 227 * 1024,
    MAX_BLOCK_THREADS = 1024,
    MAX_UNITS = 132,
    PARAM_BYTES = 4096,
};

#ifdef __cplusplus
extern "C" {
#endif

// What a kernel's library exports as `kernel`.
typedef struct {
    void (*run_thread)(const void *params, void *shared, unsigned block);
    int max_threads, shared_bytes;
    int requested_bytes; // the part of those that a launch must ask for
    int allowed_bytes;   // and the most that it may
} SimulatedKernel;

// `units` is the most blocks that may wait for each other. Returns 0 if threads stop making
// progress.
int simulate(const SimulatedKernel *kernel, const void *params, unsigned blocks, int threads,
             int units);

extern int simulated_thread;
void simulated_barrier(void);
unsigned simulated_shuffle(unsigned word, int lane);
unsigned simulated_ballot(int vote);
void simulated_pause(void);

#ifdef __cplusplus
}
#endif

#endif
