// What exports need of writes. The caller holds the engine's lock.
#ifndef PYGPURED_WRITE_H
#define PYGPURED_WRITE_H

#include "graph/graph.h"

// Readies a held buffer to be written where it lies: stores it, and leaves it with no held pending
// reader but `spared`.
bool write_detach_readers(Buffer *buffer, const Buffer *spared);

// The same, and no queued launch touches the buffer either, so that it may be used by other means.
// Other threads may have the lock meanwhile.
bool write_take_over(Buffer *buffer);

#endif
