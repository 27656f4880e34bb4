// Sorting networks on registers. They are not stable.
#pragma once
#include "math/numbers.cuh"

template <int N> INLINE void order_pair(u32 (&keys)[N], int low, int high) {
    const u32 lesser = least(keys[low], keys[high]);
    keys[high] = greatest(keys[low], keys[high]);
    keys[low] = lesser;
}

// Batcher's odd-even merge sort of the keys from FIRST up to END. It is the network for a power of
// two, WIDTH, less the pairs that reach beyond END.
template <int FIRST, int END, int WIDTH, int STEP = 1, int N>
INLINE void merge_odd_even(u32 (&keys)[N]) {
    if constexpr (FIRST + STEP >= END) return;
    else if constexpr (2 * STEP >= WIDTH) order_pair(keys, FIRST, FIRST + STEP);
    else {
        merge_odd_even<FIRST, END, WIDTH, 2 * STEP>(keys);
        merge_odd_even<FIRST + STEP, END, WIDTH, 2 * STEP>(keys);
        FOR_UNROLLED (int j = FIRST + STEP; j + STEP < END; j += 2 * STEP)
            order_pair(keys, j, j + STEP);
    }
}

template <int FIRST, int END, int WIDTH = 32, int N> INLINE void sort_keys(u32 (&keys)[N]) {
    static_assert(END - FIRST <= WIDTH);
    constexpr int MIDDLE = FIRST + WIDTH / 2;
    if constexpr (END - FIRST < 2) return;
    else if constexpr (END <= MIDDLE) sort_keys<FIRST, END, WIDTH / 2>(keys);
    else {
        sort_keys<FIRST, MIDDLE, WIDTH / 2>(keys);
        sort_keys<MIDDLE, END, WIDTH / 2>(keys);
        merge_odd_even<FIRST, END, WIDTH>(keys);
    }
}

// For keys that rise and then fall, or a rotation of such keys.
template <int FIRST, int END, int N> INLINE void sort_bitonic(u32 (&keys)[N]) {
    constexpr int HALF = (END - FIRST) / 2;
    if constexpr ((END - FIRST) % 2) sort_keys<FIRST, END>(keys);
    else {
        FOR_UNROLLED (int j = FIRST; j < FIRST + HALF; j++) order_pair(keys, j, j + HALF);
        sort_bitonic<FIRST, FIRST + HALF>(keys);
        sort_bitonic<FIRST + HALF, END>(keys);
    }
}
