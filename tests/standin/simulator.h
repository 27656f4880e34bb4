// Runs a grid of GPU threads on fibers. Kernels call it through platform/gpu.cuh.
#ifndef STANDIN_SIMULATOR_H
#define STANDIN_SIMULATOR_H

enum {
    MAX_STATIC_SHARED = 48 * 1024,
    MAX_DYNAMIC_SHARED = 228 * 1024,
    MAX_BLOCK_THREADS = 1024,
    PARAM_BYTES = 4096,
};

#ifdef __cplusplus
extern "C" {
#endif

// What a kernel's library exports as `kernel`.
typedef struct {
    void (*run_thread)(const void *params, void *shared, unsigned block);
    int max_threads, static_shared;
    int opted_in_shared; // the driver's limit on dynamic shared memory, where one was set
} SimulatedKernel;

// Returns 0 if the threads stop making progress.
int simulate(const SimulatedKernel *kernel, const void *params, unsigned blocks, int threads,
             unsigned dynamic_bytes);

extern int simulated_thread;
void simulated_barrier(void);
unsigned simulated_shuffle(unsigned word, int lane);
void simulated_pause(void);
char *simulated_dynamic_shared(void);

#ifdef __cplusplus
}
#endif

#endif
