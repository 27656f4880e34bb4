// One thread at a time works on the graph and the device. The GIL is not enough, because copying
// and every call to the driver release it.
#ifndef PYGPURED_LOCK_H
#define PYGPURED_LOCK_H

#include "jit/queue.h"

// Prepares the lock for forks and for the interpreter's exit. Called once, at import.
bool engine_install_lock(void);

// Waiting here cannot be interrupted.
bool engine_lock(void);

// Frees what died meanwhile, which can wait for the device and run any Python code.
void engine_unlock(void);

// Takes the lock and opens the device. A signal handler can interrupt the wait. If anything
// fails, the lock is free again.
bool engine_enter(void);

static inline void engine_leave(const bool *entered) {
    if (*entered) engine_unlock();
}

// Holds the lock until the scope ends:
//     SCOPED_LOCK const bool locked = engine_enter();
//     if (!locked) return false;
#define SCOPED_LOCK __attribute__((cleanup(engine_leave)))

// Lets no other thread have the lock until the scope ends, or this one waits for the device. So the
// scope must run none of the user's code, which might wait for another thread.
//     KEPT_TURN const bool is_kept = engine_keep_turn();
bool engine_keep_turn(void);
void engine_end_turn(const bool *is_kept);
#define KEPT_TURN __attribute__((cleanup(engine_end_turn)))

// Waits for the device's work so far, and lets other threads have the lock meanwhile. The caller
// has the lock before and after, even on failure, but must look at the graph afresh.
bool engine_wait_unlocked(void);

// The same for the queued launches that the caller needs, which wait for compiles.
bool engine_flush_unlocked(Need need);

#endif
