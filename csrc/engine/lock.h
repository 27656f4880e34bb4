// One thread at a time works on the graph and the device. The GIL is not enough, because compiling,
// copying and waiting release it.
#ifndef PYGPURED_LOCK_H
#define PYGPURED_LOCK_H

#include "core/base.h"

bool engine_lock(void);
void engine_unlock(void);

// Takes the lock and opens the device. If that fails, the lock is free again.
bool engine_enter(void);

static inline void engine_leave(const bool *entered) {
    if (*entered) engine_unlock();
}

// Holds the lock until the scope ends:
//     SCOPED_LOCK const bool locked = engine_enter();
//     if (!locked) return false;
#define SCOPED_LOCK __attribute__((cleanup(engine_leave)))

#define IN_ENGINE                                                                                  \
    const bool entered __attribute__((cleanup(engine_leave))) = engine_enter();                    \
    if (!entered) return false

#endif
