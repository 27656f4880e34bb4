// A fork-join pool. The caller opens a job with some seats, and works on it too. Each helper that
// wakes takes a seat, and everyone draws chunks from one atomic counter. Whoever finds no chunk
// left closes the seats, so the caller waits only for helpers that joined, and never for one to
// wake.
#include "device/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t opened, finished;
    int threads;
    int seats, joined, busy; // helpers that may join the job, that have, and that still work on it
    Chore *chore;
    void *context;
    i64 count, chunk;
    atomic_llong next;
} Pool;

static Pool pool;

static void empty_pool(void) {
    pool = (Pool){.mutex = PTHREAD_MUTEX_INITIALIZER,
                  .opened = PTHREAD_COND_INITIALIZER,
                  .finished = PTHREAD_COND_INITIALIZER};
}

int workers_available(void) {
    static int available;
    if (!available) {
        cpu_set_t allowed;
        available = sched_getaffinity(0, sizeof allowed, &allowed)
                        ? MAX_WORKERS
                        : (int)least(CPU_COUNT(&allowed), MAX_WORKERS);
        empty_pool();
        pthread_atfork(NULL, NULL, empty_pool);
    }
    return available;
}

static void work(int worker) {
    for (;;) {
        const i64 first = atomic_fetch_add(&pool.next, pool.chunk);
        if (first >= pool.count) return;
        pool.chore(pool.context, worker, first, least(first + pool.chunk, pool.count));
    }
}

static void *serve(void *Py_UNUSED(nothing)) {
    pthread_mutex_lock(&pool.mutex);
    for (;;) {
        while (pool.joined >= pool.seats) pthread_cond_wait(&pool.opened, &pool.mutex);
        const int worker = ++pool.joined;
        pool.busy++;
        pthread_mutex_unlock(&pool.mutex);
        work(worker);
        pthread_mutex_lock(&pool.mutex);
        pool.seats = 0;
        if (--pool.busy == 0) pthread_cond_signal(&pool.finished);
    }
    return NULL;
}

// Where the system refuses a thread, the job is shared among fewer.
static void start_helpers(int helpers) {
    for (; pool.threads < helpers; pool.threads++) {
        pthread_t thread = 0;
        if (pthread_create(&thread, NULL, serve, NULL)) return;
        pthread_detach(thread);
    }
}

void workers_run(Chore *chore, void *context, i64 count, i64 chunk, int workers) {
    const int helpers =
        (int)least(least(workers, workers_available()), divide_up(count, chunk)) - 1;
    pthread_mutex_lock(&pool.mutex);
    start_helpers(helpers);
    pool.chore = chore;
    pool.context = context;
    pool.count = count;
    pool.chunk = chunk;
    pool.joined = 0;
    pool.seats = helpers;
    pool.next = 0;
    pthread_mutex_unlock(&pool.mutex);
    for (int helper = 0; helper < helpers; helper++) pthread_cond_signal(&pool.opened);
    work(0);
    pthread_mutex_lock(&pool.mutex);
    pool.seats = 0;
    while (pool.busy) pthread_cond_wait(&pool.finished, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
}
