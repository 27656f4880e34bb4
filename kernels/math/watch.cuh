// How the long loops of a routine learn that the host wants them to end (csrc/device/stop.h).
//
// Reading the host's memory is slow, so a thread mostly looks at a flag in the device's, and only
// one look in RELAY goes to the host and passes its request on. Each warp counts from a different
// start, so some warps ask the host at their first look. That comes early, so that a launch of very
// many short elements ends soon too.
#pragma once
#include "math/table.cuh"

struct Watch {
    static constexpr u32 PERIOD = 1024, FIRST_LOOK = WARP > 1 ? 64 : 1, RELAY = WARP > 1 ? 16 : 1;
    u64 *flag;
    const u64 *request;
    u64 ticket;
    u32 turns;

    INLINE Watch(Table<i64> report, i64 request, i64 ticket, i64 position)
        : flag((u64 *)report.writable() + 1), request((const u64 *)request), ticket(ticket),
          turns(u32(position / WARP) * PERIOD - FIRST_LOOK) {}

    // Counts a turn of a loop as `weight` plain ones.
    INLINE bool stops(u32 weight) {
        turns += weight;
        if (turns % PERIOD >= weight) return false;
        if (turns / PERIOD % RELAY == 0 && read_host_slot(request) == ticket) write_slot(flag, 1);
        return read_slot(flag);
    }
};
