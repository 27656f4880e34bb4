// Runs a grid of GPU threads on fibers. Kernels call it through platform.cuh.
#ifndef STANDIN_SIMULATOR_H
#define STANDIN_SIMULATOR_H

enum { SHARED_BYTES = 48 * 1024, PARAM_BYTES = 4096 };

#ifdef __cplusplus
extern "C" {
#endif

typedef void SimulatedKernel(const void *params, void *shared, unsigned block);

// Returns 0 if the threads stop making progress.
int simulate(SimulatedKernel *kernel, const void *params, unsigned blocks, int threads);

extern int simulated_thread;
void simulated_barrier(void);
unsigned simulated_shuffle(unsigned word, int lane);
void simulated_pause(void);

#ifdef __cplusplus
}
#endif

#endif
