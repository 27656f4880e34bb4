// Device memory for arrays: counted, held to the limit, and reused without a call to the driver.
#ifndef PYGPURED_MEMORY_H
#define PYGPURED_MEMORY_H

#include "device/device.h"

typedef struct {
    i64 in_use, peak;
} MemoryUse;

extern MemoryUse memory_use;

// `bytes` is above zero. The result is aligned for any access.
void *memory_allocate(i64 bytes);
void memory_free(void *data, i64 bytes);

// The same for the library's own small tables, which do not count as array memory.
void *scratch_allocate(i64 bytes);
void scratch_free(void *data, i64 bytes);

// Gives back everything that is kept for reuse.
bool memory_release(void);

#endif
