// Device memory for arrays: counted, held to the limit, and reused without a call to the driver.
#ifndef PYGPURED_MEMORY_H
#define PYGPURED_MEMORY_H

#include "device/blocks.h"
#include "device/device.h"

typedef struct {
    i64 in_use, peak;
    i64 withheld; // freed, but still pinned
} MemoryUse;

extern MemoryUse memory_use;

// `bytes` is above zero. The result is aligned for any access.
void *memory_allocate(i64 bytes);
void memory_free(void *data, i64 bytes);

// The same for the library's own small tables, which do not count as array memory.
void *scratch_allocate(i64 bytes);
void scratch_free(void *data, i64 bytes);

// The block that is in use at this address, or NULL if there is none.
Block *memory_block_at(const void *address);

// A pinned block is not used again, even if it is freed. If memory runs short meanwhile, the
// allocator calls `unpin_all`.
void memory_pin(Block *block, bool (*unpin_all)(void));
void memory_unpin(Block *block);

// Notes that another library can reach this memory, until it is freed.
void memory_share(const void *data);

// Gives back everything that is kept for reuse.
bool memory_release(void);

#endif
