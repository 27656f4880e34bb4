// The local arrays of a routine. csrc/lang/storage.h says which lies where.
#pragma once
#include "math/table.cuh"

template <class T, int N> struct ShortArray {
    T items[N];

    INLINE T &operator[](i64 k) { return items[int(k)]; }
};

template <class T, int N, int STRIDE> struct LongArray {
    T *items;

    INLINE T &operator[](i64 k) const { return items[int(k) * STRIDE]; }
};

template <class To, class From, int N>
INLINE void copy_items(ShortArray<To, N> &to, ShortArray<From, N> &from) {
    FOR_UNROLLED (int k = 0; k < N; k++) to[k] = cast<To>(from[k]);
}
template <class To, class From, int N, int STRIDE>
INLINE void copy_items(LongArray<To, N, STRIDE> &to, LongArray<From, N, STRIDE> &from) {
    for (int k = 0; k < N; k++) to[k] = cast<To>(from[k]);
}

// For a source whose items are not wanted afterwards. Long arrays of one type change places.
template <class To, class From> INLINE void move_items(To &to, From &from) { copy_items(to, from); }
template <class T, int N, int STRIDE>
INLINE void move_items(LongArray<T, N, STRIDE> &to, LongArray<T, N, STRIDE> &from) {
    T *spare = to.items;
    to.items = from.items;
    from.items = spare;
}

// One thread's part of a workspace. The threads of a warp interleave their items, so that they
// share cache lines when they use the same subscript.
struct Workspace {
    u8 *of_warp;
    int lane;

    INLINE Workspace(Table<u8> all, i64 thread, i64 bytes_each)
        : of_warp(all.writable() + (thread & -WARP) * bytes_each), lane(int(thread % WARP)) {}

    template <class T, int N> INLINE LongArray<T, N, WARP> array(i64 offset) const {
        return {(T *)(of_warp + offset * WARP) + lane};
    }
};
