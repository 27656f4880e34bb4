// A few blocks are resident at once. They start in no particular order, and their threads take
// turns in an order that changes at every barrier, so that a kernel which relies on either goes
// wrong. While all the resident blocks spin, more are started, up to one for each multiprocessor:
// that is as many as a kernel may count on.
#undef _FORTIFY_SOURCE // its longjmp refuses to change stacks
#include "simulator.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { FEWEST_RESIDENT = 3, WARP = 32 };
enum { STACK_BYTES = 256 * 1024 + 4096 + 64 }; // the excess spreads the stacks over the cache

// All in sweeps of one block.
enum {
    SPIN_PERIOD = 16,   // the longest turn of a spin loop, which may have barriers in it
    SPINS_TO_GROW = 8,  // then more blocks start
    IDLE_TO_FAIL = 400, // with no thread reaching a barrier or its end
};

typedef struct {
    int expected, arrived;
    unsigned round, votes[2];
} Barrier;

typedef struct {
    jmp_buf resume;
    bool made, running;
    const Barrier *barrier; // that it waits at, in this round
    unsigned round, words[2];
} Fiber;

typedef struct {
    _Alignas(16) char shared[MAX_SHARED];
    char *stacks;
    unsigned index;
    int spins_for; // the sweeps for which it still counts as spinning
    Barrier all, warps[MAX_BLOCK_THREADS / WARP];
    Fiber fibers[MAX_BLOCK_THREADS];
} Block;

int simulated_thread;
static Block blocks[MAX_UNITS], *block;
static jmp_buf scheduler;
static const SimulatedKernel *kernel_now;
static const void *params_now;
static int idle_sweeps;

static unsigned draw(void) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 33;
}

static void yield(void) {
    if (!_setjmp(block->fibers[simulated_thread].resume)) _longjmp(scheduler, 1);
}

void simulated_pause(void) {
    block->spins_for = SPIN_PERIOD;
    yield();
}

static void open_if_full(Barrier *barrier) {
    idle_sweeps = 0;
    if (barrier->arrived != barrier->expected) return;
    barrier->arrived = 0;
    barrier->round++;
}

static void wait_at(Barrier *barrier) {
    Fiber *fiber = &block->fibers[simulated_thread];
    fiber->barrier = barrier;
    fiber->round = barrier->round;
    barrier->arrived++;
    open_if_full(barrier);
    yield();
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

// Like the words of a shuffle, the votes of one round stay until the round after the next.
unsigned simulated_ballot(int vote) {
    Barrier *warp = &block->warps[simulated_thread / WARP];
    unsigned *votes = &warp->votes[warp->round % 2];
    if (!warp->arrived) *votes = 0;
    *votes |= (unsigned)vote << simulated_thread % WARP;
    wait_at(warp);
    return *votes;
}

static void serve(void) {
    for (;;) {
        kernel_now->run_thread(params_now, block->shared, block->index);
        block->fibers[simulated_thread].running = false;
        block->all.expected--;
        open_if_full(&block->all);
        yield();
    }
}

static void resume(Fiber *fiber) {
    if (_setjmp(scheduler)) return;
    if (fiber->made) _longjmp(fiber->resume, 1);
    static ucontext_t start;
    getcontext(&start);
    char *stack = block->stacks + (size_t)simulated_thread * STACK_BYTES;
    start.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&start, serve, 0);
    fiber->made = true;
    setcontext(&start);
}

// Only the pages that are touched take memory.
static char *make_stacks(void) {
    const size_t bytes = (size_t)MAX_BLOCK_THREADS * STACK_BYTES;
    char *stacks = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED) abort();
    madvise(stacks, bytes, MADV_NOHUGEPAGE);
    return stacks;
}

static void start_block(unsigned index, int threads) {
    if (!block->stacks) block->stacks = make_stacks();
    memset(block->shared, 0xfb, kernel_now->shared_bytes);
    block->spins_for = 0;
    block->index = index;
    block->all = (Barrier){.expected = threads};
    for (int thread = 0; thread < threads; thread++) {
        block->warps[thread / WARP] = (Barrier){.expected = WARP};
        block->fibers[thread].running = true;
        block->fibers[thread].barrier = NULL;
    }
}

// Any odd step visits every number below a power of two.
static void sweep_block(int threads) {
    const unsigned first = draw(), step = draw() | 1;
    unsigned span = 1;
    while (span < (unsigned)threads) span *= 2;
    for (unsigned k = 0; k < span; k++) {
        simulated_thread = (int)((first + k * step) % span);
        if (simulated_thread >= threads) continue;
        Fiber *fiber = &block->fibers[simulated_thread];
        const bool waits = fiber->barrier && fiber->barrier->round == fiber->round;
        if (!fiber->running || waits) continue;
        fiber->barrier = NULL;
        resume(fiber);
    }
}

int simulate(const SimulatedKernel *kernel, const void *params, unsigned count, int threads,
             int units) {
    kernel_now = kernel;
    params_now = params;
    idle_sweeps = 0;
    int resident = FEWEST_RESIDENT, spinning_sweeps = 0;
    const unsigned first = draw() % count, backwards = draw() % 2;
    for (unsigned started = 0, finished = 0; finished < count;) {
        if (idle_sweeps++ > IDLE_TO_FAIL * resident) return 0;
        if (spinning_sweeps > SPINS_TO_GROW * resident && resident < units) {
            resident = 2 * resident < units ? 2 * resident : units;
            spinning_sweeps = 0;
        }
        block = &blocks[draw() % resident];
        if (!block->all.expected) {
            if (started == count) continue;
            start_block((first + (backwards ? count - started : started)) % count, threads);
            started++;
        }
        sweep_block(threads);
        finished += !block->all.expected;
        if (block->spins_for) {
            block->spins_for--;
            spinning_sweeps++;
        } else {
            spinning_sweeps = 0;
        }
    }
    return 1;
}
