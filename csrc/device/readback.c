#include "device/readback.h"

#include "device/device.h"
#include "device/driver.h"

enum {
    MOST_WORDS = 4,
    POLLS = 1 << 17
}; // some tens of microseconds, after which a copy costs little

static u64 *slots;
static uint32_t epoch;
static struct {
    const void *data;
    i64 bytes, launches;
    bool posted, asked_for;
} latest;

// Posting slows a kernel, so it is done only if the number before was asked for.
bool readback_expect(const void *data, i64 bytes, GridScratch *board) {
    const bool posts = latest.asked_for;
    if (posts && !slots) {
        SCOPED_CONTEXT const ContextScope context = driver_enter_context();
        if (!context.usable) return driver_refuse();
        void *memory = NULL;
        if (!CALL(cuMemHostAlloc, &memory, MOST_WORDS * sizeof *slots, 0)) return false;
        slots = memory;
    }
    if (posts) {
        *board = (GridScratch){.slots = slots, .epoch = ++epoch};
        for (int w = 0; w < MOST_WORDS; w++)
            __atomic_store_n(slots + w, (u64)~epoch << 32, __ATOMIC_RELAXED);
    }
    latest = (__typeof__(latest)){data, bytes, device.launches + 1, posts, false};
    return true;
}

bool readback_collect(void *host, const void *data, i64 bytes) {
    if (data != latest.data || bytes != latest.bytes || device.launches != latest.launches)
        return false;
    latest.asked_for = true;
    uint32_t words[MOST_WORDS] = {0};
    for (int w = 0, polls = 0; latest.posted && polls < POLLS; polls++) {
        const u64 slot = __atomic_load_n(slots + w, __ATOMIC_RELAXED);
        if (slot >> 32 == epoch) words[w++] = (uint32_t)slot;
        if (w * (i64)sizeof *words >= bytes) {
            memcpy(host, words, bytes);
            return true;
        }
    }
    return false;
}

void readback_discard(void) { latest.data = NULL; }
