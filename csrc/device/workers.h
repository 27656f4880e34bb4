// A pool of host threads, for the CPU device's blocks and for large copies.
// It is our own because OpenMP's does not survive a fork.
#ifndef PYGPURED_WORKERS_H
#define PYGPURED_WORKERS_H

#include "core/base.h"

enum { MAX_WORKERS = 64 };

// Handles items `first` to `end - 1`. No two running calls have the same `worker`.
typedef void Chore(void *context, int worker, i64 first, i64 end);

// The threads that this process may use, the caller's included.
int workers_available(void);

// Hands out `count` items in order, `chunk` at a time, to at most `workers` threads, and waits.
// It takes one caller at a time, which is worker 0 and need not hold the GIL.
void workers_run(Chore *chore, void *context, i64 count, i64 chunk, int workers);

#endif
