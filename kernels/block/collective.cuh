// Sums and extremes over a block's threads, all of which must call these. `totals` is shared, and
// the block must meet at another barrier before it uses the same ones again.
#pragma once
#include "block/grid_scratch.cuh"

constexpr int WARPS = THREADS / WARP;

// The sum of the values of all earlier threads.
template <class T> INLINE T sum_before(T own, T (&totals)[WARPS]) {
    const int lane = thread_index() % WARP, warp = thread_index() / WARP;
    T running = own;
    FOR_UNROLLED (int distance = 1; distance < WARP; distance *= 2) {
        const T earlier = shuffle_value(running, lane - distance);
        if (lane >= distance) running += earlier;
    }
    if (WARPS > 1 && lane == WARP - 1) totals[warp] = running;
    sync_block();
    FOR_UNROLLED (int w = 0; w < WARPS - 1; w++)
        if (w < warp) running += totals[w];
    return running - own;
}

template <class T> INLINE T least_in_warp(T value) {
    FOR_UNROLLED (int distance = 1; distance < WARP; distance *= 2)
        value = least(value, shuffle_value(value, thread_index() ^ distance));
    return value;
}

// Every thread gets the least of each of the values.
template <class T, int N> INLINE void keep_least(T (&values)[N], T (&totals)[WARPS][N]) {
    FOR_UNROLLED (int k = 0; k < N; k++) {
        values[k] = least_in_warp(values[k]);
        if (WARPS > 1 && thread_index() % WARP == 0) totals[thread_index() / WARP][k] = values[k];
    }
    if constexpr (WARPS > 1) {
        sync_block();
        FOR_UNROLLED (const auto &of_warp : totals)
            FOR_UNROLLED (int k = 0; k < N; k++) values[k] = least(values[k], of_warp[k]);
    }
}
