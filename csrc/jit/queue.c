// The device gets launches in the order of their calls, except that one may overtake those with
// which it has no conflict. Two conflict if they touch one block of memory and either writes it.
// So a thread waits only for the compiles that its own result needs.
//
// No thread serves the queue. Each later launch, read or wait advances it.
//
// A launch is stuck if its compile has failed or a signal has stopped it. It stays in the queue,
// and holds up what conflicts with it, until a read tries it again or its results are all freed.
#include "jit/queue.h"

#include "device/memory.h"

enum { FULL_LENGTH = 512, FULL_BYTES = 256 * MIB, SHARE_OF_MEMORY = 4 };

typedef struct {
    Block *block;
    bool writes;
} Use;

typedef struct Entry {
    struct Entry *earlier, *later;
    u64 number;
    unsigned long thread;
    Build *build;
    Launch launch; // with its own copy of the parameters
    bool has_failed;
    int use_count;
    Use uses[];
} Entry;

static Entry *first, *last;
static i64 length;
static u64 newest_number;
static u64 builds_seen; // builds_ended, when the queue last advanced

#define EACH_USE(use, entry)                                                                       \
    for (const Use *use = (entry)->uses; (use) < (entry)->uses + (entry)->use_count; (use)++)

// The blocks' marks sum up the entries that have been marked, so that one look finds a conflict.
static void mark(const Entry *entry) {
    EACH_USE (use, entry) {
        if (use->writes) use->block->is_written = true;
        else use->block->is_read = true;
    }
}

static void unmark(const Entry *entry) {
    EACH_USE (use, entry) use->block->is_read = use->block->is_written = false;
}

static void unmark_all(void) {
    for (const Entry *entry = first; entry; entry = entry->later) unmark(entry);
}

static bool meets_marks(const Use *uses, int count) {
    for (const Use *use = uses; use < uses + count; use++)
        if (use->block->is_written || (use->writes && use->block->is_read)) return true;
    return false;
}

static void discard(Entry *entry) {
    *(entry->earlier ? &entry->earlier->later : &first) = entry->later;
    *(entry->later ? &entry->later->earlier : &last) = entry->earlier;
    length--;
    entry->build->queued--;
    EACH_USE (use, entry) memory_unpin(use->block);
    free(entry->launch.params);
    free(entry);
}

static bool is_stuck(const Entry *entry) { return entry->has_failed || entry->build->error; }

// From the last entry back, the marks show what a later one still uses.
static void discard_unwanted(void) {
    unmark_all();
    for (Entry *entry = last, *earlier = NULL; entry; entry = earlier) {
        earlier = entry->earlier;
        bool is_wanted = !build_is_ready(entry->build) && !is_stuck(entry);
        EACH_USE (use, entry)
            is_wanted |= use->writes &&
                         (!use->block->is_freed || use->block->is_read || use->block->is_written);
        if (is_wanted) mark(entry);
        else discard(entry);
    }
}

// Afterwards the marks are those of all the entries that are left.
static bool issue_all_ready(void) {
    builds_seen = builds_ended;
    bool any_is_stuck = false, has_issued = true;
    for (const Entry *entry = first; entry; entry = entry->later) any_is_stuck |= is_stuck(entry);
    if (any_is_stuck) discard_unwanted();
    unmark_all();
    for (Entry *entry = first, *later = NULL; entry; entry = later) {
        later = entry->later;
        if (has_issued && build_is_ready(entry->build) && !entry->has_failed &&
            !meets_marks(entry->uses, entry->use_count)) {
            has_issued = build_launch(entry->build, &entry->launch);
            entry->has_failed = !has_issued;
            if (has_issued) {
                discard(entry);
                continue;
            }
        }
        mark(entry);
    }
    if (!has_issued) builds_seen--; // so that the next call tries the rest
    return has_issued;
}

static bool conflicts(const Entry *entry, Use other) {
    EACH_USE (use, entry)
        if (use->block == other.block && (use->writes || other.writes)) return true;
    return false;
}

static Entry *last_needed(Need need) {
    const Use use = {memory_block_at(need.before.data), need.before.writes};
    Entry *entry = last;
    while (entry && !conflicts(entry, use) && entry->number > need.up_to &&
           !(need.own && entry->thread == PyThread_get_thread_ident()))
        entry = entry->earlier;
    return entry;
}

// The entry that holds this one up: itself, or an earlier one that it follows, however indirectly.
static Entry *find_cause(Entry *entry) {
    for (Entry *other = entry->earlier; other && build_is_ready(entry->build) && !entry->has_failed;
         other = other->earlier) {
        bool follows = false;
        EACH_USE (use, entry) follows |= conflicts(other, *use);
        if (follows) entry = other;
    }
    return entry;
}

Need queue_need_all(void) { return (Need){.up_to = newest_number}; }

bool queue_advance(Need need, Build **awaited) {
    *awaited = NULL;
    while (first) {
        if (!issue_all_ready()) return false;
        Entry *needed = last_needed(need);
        if (!needed) break;
        Entry *cause = find_cause(needed);
        cause->has_failed = false;
        if (build_is_ready(cause->build)) continue;
        *awaited = cause->build;
        return build_start(cause->build);
    }
    return true;
}

bool queue_flush(Need need) {
    Build *awaited = NULL;
    do {
        if (!queue_advance(need, &awaited)) return false;
    } while (awaited && build_wait(awaited));
    return !awaited;
}

static bool flush_all(void) { return queue_flush(queue_need_all()); }

static bool append(Build *build, const Launch *launch, const Use *uses, int count) {
    Entry *entry = calloc(1, sizeof *entry + count * sizeof *uses);
    void *params = aligned_alloc(PARAM_ALIGNMENT, launch->param_bytes);
    if (!entry || !params) {
        free(entry);
        free(params);
        return PyErr_NoMemory();
    }
    entry->use_count = count;
    memcpy(entry->uses, uses, count * sizeof *uses);
    entry->launch = *launch;
    entry->launch.params = memcpy(params, launch->params, launch->param_bytes);
    entry->build = build;
    entry->number = ++newest_number;
    entry->thread = PyThread_get_thread_ident();
    entry->earlier = last;
    *(last ? &last->later : &first) = entry;
    last = entry;
    length++;
    build->queued++;
    EACH_USE (use, entry) memory_pin(use->block, flush_all);
    mark(entry);
    return true;
}

static bool issue_in_turn(Build *build, Launch *launch, const Touch *touches, int count) {
    for (int k = 0; k < count; k++)
        if (!queue_flush((Need){.before = touches[k]})) return false;
    return build_wait(build) && build_launch(build, launch);
}

bool queue_is_open_to(const Build *build) { return !first && build_is_ready(build); }

bool queue_launch(Build *build, Launch *launch, const Touch *touches, int count) {
    if (first && builds_seen != builds_ended && !issue_all_ready()) return false;
    Use uses[count + 1];
    for (int k = 0; k < count; k++) {
        uses[k] = (Use){memory_block_at(touches[k].data), touches[k].writes};
        if (!uses[k].block || uses[k].block->is_shared)
            return issue_in_turn(build, launch, touches, count);
    }
    const bool may_overtake = build_is_ready(build) && !meets_marks(uses, count);
    return may_overtake ? build_launch(build, launch) : append(build, launch, uses, count);
}

bool queue_is_full(void) {
    return length >= FULL_LENGTH ||
           memory_use.withheld > least(FULL_BYTES, device.memory_limit / SHARE_OF_MEMORY);
}
