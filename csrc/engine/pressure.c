// An orphan is a stored array that the user has let go of, and that only pending work still reads.
// Losing its last holder only marks it: in `x = softmax(x)` the old x is an orphan at once, and
// nothing should run yet. Orphans are dealt with when more memory is wanted, in two ways:
//
//   - If all that reads one is much smaller than it, as a sum or an element is, those are computed.
//   - If they pile up, as in `total = total + to_gpu(chunk)`, or memory is short, then so is every
//     array that is smaller than the orphans beneath it.
//
// Each search waits until the orphans have doubled since the last, so its cost stays in proportion.
#include "engine/pressure.h"

#include "device/memory.h"
#include "engine/schedule.h"

enum {
    MUCH_SMALLER = 4,
    IGNORED_BYTES = MIB,
    // An expression over a few fresh arrays is left whole, and so is one over small arrays.
    FREE_ORPHANS = 2,
    FREE_BYTES = 8 * MIB,
    SMALL_REQUEST = 64 * KIB,
};

// These arrays were not asked for, so it is no error if there is no room for them.
static bool store_if_room(Buffer *const *buffers, i64 count) {
    if (schedule_store(buffers, count)) return true;
    if (!PyErr_ExceptionMatches(PyExc_MemoryError)) return false;
    PyErr_Clear();
    return true;
}

static bool store_small_readers(const Buffer *spared) {
    HELD_LIST BufferList readers = {0};
    for (Buffer *orphan = orphans.first; orphan; orphan = orphan->next_orphan) {
        const i64 count = readers.count;
        const i64 most_bytes = readers.bytes + buffer_bytes(orphan) / MUCH_SMALLER;
        if (!walk_to_held_readers(orphan, NULL, most_bytes, &readers)) return false;
        bool frees_it = readers.bytes <= most_bytes;
        for (i64 k = count; k < readers.count; k++) frees_it &= readers.items[k] != spared;
        if (!frees_it) buffer_list_truncate(&readers, count);
    }
    if (!readers.count) return true;
    // In a loop, the oldest have the least to replay.
    buffer_list_sort(&readers);
    return store_if_room(readers.items, readers.count);
}

static bool store_all_smaller(const Buffer *spared) {
    HELD_LIST BufferList held = {0};
    for (const Node *node = oldest_node; node; node = node->newer)
        if (node->result->holders && node->result != spared &&
            !buffer_list_add(&held, node->result))
            return false;
    for (i64 k = 0; k < held.count; k++) {
        const Buffer *buffer = held.items[k];
        if (buffer->node && walk_beneath(buffer).orphan_bytes > buffer_bytes(buffer) &&
            !store_if_room(&held.items[k], 1))
            return false;
    }
    return true;
}

bool pressure_relieve(i64 request, const Buffer *spared) {
    static i64 after_small, after_all; // the orphans' bytes that each search has left
    after_small = least(after_small, orphans.bytes);
    after_all = least(after_all, orphans.bytes);
    if (!orphans.count) return true;

    const bool is_tight = request > (device.memory_limit - memory_use.in_use) / 2;
    if (is_tight || orphans.bytes >= greatest(IGNORED_BYTES, 2 * after_small)) {
        if (!store_small_readers(spared)) return false;
        after_small = orphans.bytes;
    }
    const bool is_piling = request >= SMALL_REQUEST && orphans.count > FREE_ORPHANS &&
                           orphans.bytes > greatest(FREE_BYTES, 2 * after_all);
    if (orphans.count && (is_tight || is_piling)) {
        if (!store_all_smaller(spared)) return false;
        after_all = orphans.bytes;
    }
    return true;
}

// What the buffers' blockers take is not known beforehand, so running out is the last sign.
bool pressure_store(Buffer *const *buffers, i64 count) {
    i64 request = 0;
    for (i64 k = 0; k < count; k++)
        if (buffers[k]->node) request = greatest(request, buffer_bytes(buffers[k]));
    if (!request) return true;
    if (!pressure_relieve(request, count == 1 ? buffers[0] : NULL)) return false;
    if (schedule_store(buffers, count)) return true;
    if (!orphans.count || !PyErr_ExceptionMatches(PyExc_MemoryError)) return false;
    PyErr_Clear();
    return pressure_relieve(LLONG_MAX, NULL) && schedule_store(buffers, count);
}

bool pressure_allocate(View *result) {
    return pressure_relieve(view_size(result) * dtype_size(result->dtype), NULL) &&
           buffer_allocate(result);
}
