// The offsets of segments, which have the program's type Offset.
#pragma once
#include "math/numbers.cuh"

INLINE const Offset &offset_at(const Segments &segments, i64 k) {
    return ((const Offset *)segments.offsets)[k * segments.stride];
}

// The last of `low` to `high` at which `start` is at most `limit`, or else `low`. It never falls.
template <class Start> INLINE i64 last_at_most(i64 low, i64 high, i64 limit, Start start) {
    while (low < high) {
        const i64 middle = (low + high + 1) / 2;
        if (start(middle) <= limit) low = middle;
        else high = middle - 1;
    }
    return low;
}
