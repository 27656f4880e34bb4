// The memory through which the blocks of a launch talk (GridScratch in kernels/args.h).
#include "device/memory.h"
#include "plan/launch.h"

enum { SMALLEST_BYTES = 64 * KIB };

typedef struct {
    void *data;
    i64 bytes;
} Region;

static Region slots, counters;
static uint32_t epoch;

static void region_free(Region *region) {
    if (region->data) scratch_free(region->data, region->bytes);
    *region = (Region){0};
}

// A region starts as zeros.
static bool region_reserve(Region *region, i64 bytes) {
    if (bytes <= region->bytes) return true;
    region_free(region);
    bytes = round_up(bytes, greatest(SMALLEST_BYTES, power_below(bytes) / 8));
    if (!(region->data = scratch_allocate(bytes))) return false;
    region->bytes = bytes;
    if (device.backend->clear(region->data, bytes)) return true;
    region_free(region);
    return false;
}

void grid_scratch_release(void) {
    region_free(&slots);
    region_free(&counters);
}

bool grid_scratch_prepare(i64 slot_count, i64 counter_count, GridScratch *scratch) {
    if (++epoch == 0) {
        grid_scratch_release();
        epoch = 1;
    }
    if (!region_reserve(&slots, slot_count * (i64)sizeof(u64)) ||
        !region_reserve(&counters, counter_count * (i64)sizeof(unsigned)))
        return false;
    *scratch = (GridScratch){slots.data, counters.data, epoch};
    return true;
}

bool grid_scratch_is_at(const void *data) { return data == slots.data || data == counters.data; }

void grid_scratch_describe(Launch *launch) {
    launch->counters = counters.data;
    launch->counter_bytes = counters.bytes;
}
