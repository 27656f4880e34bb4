// A caching allocator. Sizes are rounded up to GRAIN, and a freed block becomes a spare, which
// serves the next request of its rounded size. When the device is full, the spares go back to it.
#include "device/memory.h"

enum { GRAIN = 512, SPARE_BLOCKS = 64, SPARE_BYTES = 256 * MIB };

MemoryUse memory_use;

// Blocks freed lately, oldest first. All work is in one queue, so a block can be reused at once.
static struct {
    void *data;
    i64 bytes;
} spares[SPARE_BLOCKS];
static int spare_count;
static i64 spare_bytes;

static void *take_spare(int at) {
    void *data = spares[at].data;
    spare_bytes -= spares[at].bytes;
    spare_count--;
    memmove(spares + at, spares + at + 1, (spare_count - at) * sizeof *spares);
    return data;
}

static void keep_spares_within(int count, i64 bytes) {
    while (spare_count > 0 && (spare_count > count || spare_bytes > bytes))
        device.backend->free(take_spare(0));
}

bool memory_release(void) {
    keep_spares_within(0, 0);
    return device.backend->trim();
}

static void *out_of_memory(i64 bytes) {
    return PyErr_Format(
        PyExc_MemoryError,
        "cannot allocate %lld bytes on %s: arrays hold %lld bytes, and the limit is %lld", bytes,
        device.name, memory_use.in_use, device.memory_limit);
}

void *scratch_allocate(i64 bytes) {
    const i64 rounded = round_up(bytes, GRAIN);
    for (int at = spare_count - 1; at >= 0; at--)
        if (spares[at].bytes == rounded) return take_spare(at);
    keep_spares_within(SPARE_BLOCKS, device.memory_limit - memory_use.in_use - bytes);
    void *data = NULL;
    if (!device.backend->allocate(rounded, &data)) return NULL;
    if (data) return data;
    if (!memory_release()) return NULL;
    if (!device.backend->allocate(rounded, &data)) return NULL;
    return data ? data : out_of_memory(bytes);
}

void scratch_free(void *data, i64 bytes) {
    const i64 rounded = round_up(bytes, GRAIN);
    if (rounded > SPARE_BYTES) {
        device.backend->free(data);
        return;
    }
    keep_spares_within(SPARE_BLOCKS - 1, SPARE_BYTES - rounded);
    spares[spare_count].data = data;
    spares[spare_count].bytes = rounded;
    spare_count++;
    spare_bytes += rounded;
}

void *memory_allocate(i64 bytes) {
    if (bytes > device.memory_limit - memory_use.in_use) return out_of_memory(bytes);
    void *data = scratch_allocate(bytes);
    if (!data) return NULL;
    memory_use.in_use += bytes;
    memory_use.peak = greatest(memory_use.peak, memory_use.in_use);
    return data;
}

void memory_free(void *data, i64 bytes) {
    memory_use.in_use -= bytes;
    scratch_free(data, bytes);
}
