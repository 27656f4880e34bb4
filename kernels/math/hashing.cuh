// A set of keys in a hash table, which pygpured/_folds/distinct.py fills and reads.
#pragma once
#include "math/table.cuh"

namespace op {

// The slot that has a key. If none does yet, the key claims one, so this gives the same slot
// however often it runs. The table starts as zeros, which mark free slots. After a power of two of
// slots, it has one more that is set for the key 0, and one that is set when a key finds no room.
template <class T, class N> INLINE i32 claim_slot(Table<T> table, N length, T key) {
    constexpr u32 MOST_PROBES = 32, PROBES_IN_VAIN = 4;
    T *items = table.writable();
    const u32 slots = u32(length) - 2, overflow = slots + 1;
    u32 hash = (u32(key) ^ u32(u64(key) * 0xff51afd7ed558ccdULL >> 32)) * GOLDEN_RATIO;
    hash = (hash ^ hash >> 15) * GOLDEN_RATIO;
    u32 slot = key ? multiply_high(hash, slots) : slots;
    const T mark = key ? key : 1;
    FOR_ROLLED (u32 probe = 1; probe <= MOST_PROBES; slot = (slot + probe++) & (slots - 1)) {
        // A slot changes only once, so a cache can be wrong only in saying that it is free.
        T found = items[slot];
        if (!found) found = swap_if(items + slot, T(0), mark);
        if (!found || found == mark) return i32(slot);
        if (probe == PROBES_IN_VAIN && items[overflow]) return 0;
    }
    swap_if(items + overflow, T(0), T(1));
    return 0;
}

} // namespace op
