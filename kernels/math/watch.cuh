// How the long loops of a routine learn that the host wants them to end (csrc/device/stop.h).
//
// A GPU reads the host's memory for one thread at a time, in about a microsecond each. So threads
// look at a word in the device's memory, which holds STOPPED or the tick in which the host was last
// asked, and only the first to see a new tick asks again. A thread's first look comes early, so
// that a launch of very many short elements ends soon too.
#pragma once
#include "math/table.cuh"

struct Watch {
    static constexpr int PERIOD = 1024, FIRST_LOOK = WARP > 1 ? 64 : 1; // in turns
    static constexpr int TICK_BITS = 24;                                // of nanoseconds
    static constexpr u64 STOPPED = ~0ULL;
    u64 *relay;
    const u64 *request;
    u64 ticket;
    int left = FIRST_LOOK;

    INLINE Watch(Table<i64> report, i64 request, i64 ticket)
        : relay((u64 *)report.writable() + 1), request((const u64 *)request), ticket(ticket) {}

    INLINE bool is_requested() const { return read_host_slot(request) == ticket; }

    INLINE bool look() const {
        if (WARP == 1) return is_requested();
        const u64 seen = read_slot(relay), tick = nanoseconds() >> TICK_BITS;
        if (seen != STOPPED && seen != tick && swap_if(relay, seen, tick) == seen && is_requested())
            write_slot(relay, STOPPED);
        return seen == STOPPED;
    }

    INLINE bool stops(int turns) {
        left -= turns;
        if (left > 0) return false;
        left = PERIOD;
        return look();
    }
};

// A range that is watched once for each stretch of turns. The loop over a stretch is then free of
// polls, so the compiler can unroll it and start its loads early.
template <class Counter> struct Stretches {
    Counter k;
    u64 left;
    int turns = 0; // of the current stretch

    INLINE bool next(int most) {
        turns = int(least<u64>(left, most));
        left -= turns;
        return turns;
    }
};
