// An index of the memory that the device has given us, for launches that are still queued.
#ifndef PYGPURED_BLOCKS_H
#define PYGPURED_BLOCKS_H

#include "core/base.h"

typedef struct {
    char *data;
    i64 bytes;
    bool is_shared; // another library can reach it
    bool is_freed;  // by its owner, while it was pinned
    int pins;       // which keep it from being used again
    // For jit/queue.c: what the queued launches so far do to it.
    bool is_read, is_written;
} Block;

bool blocks_add(void *data, i64 bytes);
void blocks_remove(void *data);

// The block that holds this address, or NULL if it is none of ours.
Block *blocks_find(const void *address);

#endif
