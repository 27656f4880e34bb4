// A caching allocator. Sizes are rounded up to GRAIN, and a freed block becomes a spare, which
// serves the next request of its rounded size. When the device is full, the spares go back to it.
#include "device/memory.h"

enum { GRAIN = 512, SPARE_BLOCKS = 64, SPARE_BYTES = 256 * MIB };

MemoryUse memory_use;

static i64 notes; // pins, and shared blocks: while there are none, freeing looks nothing up
static bool (*reclaim)(void);

// Blocks freed lately, oldest first. The device works in order, so a block can be reused at once.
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

static void give_back(void *data) {
    blocks_remove(data);
    device.backend->free(data);
}

static void keep_spares_within(int count, i64 bytes) {
    while (spare_count > 0 && (spare_count > count || spare_bytes > bytes))
        give_back(take_spare(0));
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

// Leaves *data NULL if the device is full.
static bool take_from_device(i64 bytes, void **data) {
    if (!device.backend->allocate(bytes, data)) return false;
    if (!*data || blocks_add(*data, bytes)) return true;
    device.backend->free(*data);
    return false;
}

static i64 room(void) { return device.memory_limit - memory_use.in_use - memory_use.withheld; }

void *scratch_allocate(i64 bytes) {
    const i64 rounded = round_up(bytes, GRAIN);
    if (memory_use.withheld && bytes > room() && !reclaim()) return NULL;
    for (int at = spare_count - 1; at >= 0; at--)
        if (spares[at].bytes == rounded) return take_spare(at);
    keep_spares_within(SPARE_BLOCKS, room() - bytes);
    void *data = NULL;
    if (!take_from_device(rounded, &data)) return NULL;
    if (data) return data;
    if ((memory_use.withheld && !reclaim()) || !memory_release()) return NULL;
    if (!take_from_device(rounded, &data)) return NULL;
    return data ? data : out_of_memory(bytes);
}

static void recycle(void *data, i64 rounded) {
    if (rounded > SPARE_BYTES) {
        give_back(data);
        return;
    }
    keep_spares_within(SPARE_BLOCKS - 1, SPARE_BYTES - rounded);
    spares[spare_count].data = data;
    spares[spare_count].bytes = rounded;
    spare_count++;
    spare_bytes += rounded;
}

void scratch_free(void *data, i64 bytes) {
    Block *block = notes ? blocks_find(data) : NULL;
    if (block) {
        notes -= block->is_shared;
        block->is_shared = false;
        block->is_freed = block->pins;
    }
    if (block && block->is_freed) memory_use.withheld += block->bytes;
    else recycle(data, round_up(bytes, GRAIN));
}

Block *memory_block_at(const void *address) {
    Block *block = blocks_find(address);
    for (int at = 0; block && at < spare_count; at++)
        if (spares[at].data == block->data) return NULL;
    return block;
}

void memory_pin(Block *block, bool (*unpin_all)(void)) {
    reclaim = unpin_all;
    block->pins++;
    notes++;
}

void memory_unpin(Block *block) {
    notes--;
    if (--block->pins || !block->is_freed) return;
    block->is_freed = false;
    memory_use.withheld -= block->bytes;
    recycle(block->data, block->bytes);
}

void memory_share(const void *data) {
    Block *block = blocks_find(data);
    if (!block || block->is_shared) return;
    block->is_shared = true;
    notes++;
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
