// A post is a few slots, each with 32 bits of the item below the launch's epoch. So the host needs
// no fence to know that an item is whole, and a late post of an earlier launch is never taken.
//
// A post stands for the item's memory only while its launch is the last thing that the device was
// given. Any later launch, upload, clear or allocation ends that, whatever it touches. Other
// libraries write unseen, so the engine discards the post before it reads memory shared with them.
#include "device/readback.h"

#include "device/device.h"

enum {
    MOST_WORDS = 4,
    POLLS = 1 << 17, // some tens of microseconds, after which a copy costs little
};

static u64 *slots;
static uint32_t epoch;

typedef struct {
    enum { OUTDATED, EXPECTED, CURRENT } state;
    const void *data;
    i64 bytes;
    bool posted, asked_for;
} Item;

static Item latest;

// Posting slows a kernel, so it is done only if the number before was asked for.
bool readback_expect(const void *data, i64 bytes, GridScratch *post) {
    const bool posts = latest.asked_for && bytes <= MOST_WORDS * (i64)sizeof epoch;
    if (posts) {
        if (!slots && !device.backend->map_host(MOST_WORDS * sizeof *slots, (void **)&slots))
            return false;
        epoch++;
        *post = (GridScratch){.slots = slots, .epoch = epoch};
        for (int w = 0; w < MOST_WORDS; w++)
            __atomic_store_n(slots + w, (u64)~epoch << 32, __ATOMIC_RELAXED);
    }
    latest = (Item){.state = EXPECTED, .data = data, .bytes = bytes, .posted = posts};
    return true;
}

// Where the expected launch never happened, another takes its place here, but posts nothing.
void readback_note_launch(void) { latest.state = latest.state == EXPECTED ? CURRENT : OUTDATED; }

void readback_discard(void) {
    if (latest.state == CURRENT) latest.state = OUTDATED;
}

static bool poll_slots(uint32_t *words, i64 count) {
    i64 arrived = 0;
    for (int polls = 0; polls < POLLS && arrived < count; polls++) {
        const u64 slot = __atomic_load_n(slots + arrived, __ATOMIC_RELAXED);
        if (slot >> 32 == epoch) words[arrived++] = (uint32_t)slot;
    }
    return arrived == count;
}

bool readback_collect(void *host, const void *data, i64 bytes) {
    if (latest.state != CURRENT || data != latest.data || bytes != latest.bytes) return false;
    latest.asked_for = true;
    if (!latest.posted) return false;
    uint32_t words[MOST_WORDS] = {0};
    bool arrived = false;
    WITHOUT_GIL(arrived = poll_slots(words, divide_up(bytes, sizeof *words)));
    if (arrived) memcpy(host, words, bytes);
    return arrived;
}
