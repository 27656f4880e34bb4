// Asking a running kernel to end. Its long loops look at a word of the host's memory now and then
// (kernels/math/watch.cuh), and return once that holds their launch's ticket.
#ifndef PYGPURED_STOP_H
#define PYGPURED_STOP_H

#include "core/base.h"

typedef struct {
    u64 *word;
    u64 ticket;
} Stop;

// For one launch. The device is open.
bool stop_prepare(Stop *stop);

// This does not wait, and does nothing for a Stop of zeros.
void stop_request(const Stop *stop);

#endif
