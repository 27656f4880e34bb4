// A few blocks are resident at once. They start in no particular order, and their threads take
// turns in an order that changes at every barrier, so that a kernel which relies on either goes
// wrong.
#undef _FORTIFY_SOURCE // its longjmp refuses to change stacks
#include "simulator.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { RESIDENT = 3, MAX_THREADS = 512, WARP = 32, STACK_BYTES = 64 * 1024, PATIENCE = 1000 };

typedef struct {
    int expected, arrived;
    unsigned round;
} Barrier;

typedef struct {
    jmp_buf resume;
    bool made, running;
    const Barrier *barrier; // that it waits at, in this round
    unsigned round, words[2];
} Fiber;

typedef struct {
    _Alignas(16) char shared[SHARED_BYTES];
    unsigned index;
    Barrier all, warps[MAX_THREADS / WARP];
    Fiber fibers[MAX_THREADS];
} Block;

int simulated_thread;
static Block blocks[RESIDENT], *block;
static jmp_buf scheduler;
static SimulatedKernel *kernel_now;
static const void *params_now;
static int idle_sweeps;

static unsigned draw(void) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 33;
}

void simulated_pause(void) {
    if (!_setjmp(block->fibers[simulated_thread].resume)) _longjmp(scheduler, 1);
}

static void open_if_full(Barrier *barrier) {
    idle_sweeps = 0;
    if (barrier->arrived == barrier->expected) barrier->arrived = 0, barrier->round++;
}

static void wait_at(Barrier *barrier) {
    Fiber *fiber = &block->fibers[simulated_thread];
    fiber->barrier = barrier, fiber->round = barrier->round;
    barrier->arrived++;
    open_if_full(barrier);
    simulated_pause();
}

void simulated_barrier(void) { wait_at(&block->all); }

// A whole warp must take part: a thread that has left is never counted out of its warp.
unsigned simulated_shuffle(unsigned word, int lane) {
    Barrier *warp = &block->warps[simulated_thread / WARP];
    const unsigned side = warp->round % 2;
    block->fibers[simulated_thread].words[side] = word;
    wait_at(warp);
    return block->fibers[simulated_thread / WARP * WARP + (lane & (WARP - 1))].words[side];
}

static void serve(void) {
    for (;;) {
        kernel_now(params_now, block->shared, block->index);
        block->fibers[simulated_thread].running = false;
        block->all.expected--;
        open_if_full(&block->all);
        simulated_pause();
    }
}

static void resume(Fiber *fiber) {
    if (_setjmp(scheduler)) return;
    if (fiber->made) _longjmp(fiber->resume, 1);
    static ucontext_t start;
    getcontext(&start);
    start.uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    makecontext(&start, serve, 0);
    fiber->made = true;
    setcontext(&start);
}

static void start_block(unsigned index, int threads) {
    memset(block->shared, 0xfb, sizeof block->shared);
    block->index = index, block->all = (Barrier){.expected = threads};
    for (int thread = 0; thread < threads; thread++) {
        block->warps[thread / WARP] = (Barrier){.expected = WARP};
        block->fibers[thread].running = true, block->fibers[thread].barrier = NULL;
    }
}

// `threads` is a power of two, so any odd step visits them all.
static void sweep_block(int threads) {
    const unsigned first = draw(), step = draw() | 1;
    for (int k = 0; k < threads; k++) {
        simulated_thread = (int)((first + k * step) % threads);
        Fiber *fiber = &block->fibers[simulated_thread];
        if (fiber->running && !(fiber->barrier && fiber->barrier->round == fiber->round))
            fiber->barrier = NULL, resume(fiber);
    }
}

int simulate(SimulatedKernel *kernel, const void *params, unsigned count, int threads) {
    kernel_now = kernel, params_now = params, idle_sweeps = 0;
    const unsigned first = draw() % count, backwards = draw() % 2;
    for (unsigned started = 0, finished = 0; finished < count;) {
        if (idle_sweeps++ > PATIENCE) return 0;
        block = &blocks[draw() % RESIDENT];
        if (!block->all.expected) {
            if (started == count) continue;
            start_block((first + (backwards ? count - started : started)) % count, threads);
            started++;
        }
        sweep_block(threads);
        finished += !block->all.expected;
    }
    return 1;
}
