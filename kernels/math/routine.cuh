// What a routine needs, which is a function that was generated from statements (csrc/text).
#pragma once
#include PLATFORM
#include "math/special.cuh"
#include "math/table.cuh"

template <class T, class From> INLINE Working<T> argument(From value) {
    return cast<Working<T>>(cast<T>(value));
}
template <class T> INLINE Table<T> argument(Table<T> table) { return table; }

// The value with these bits.
template <class T> INLINE T constant(u64 low, u64 high = 0) {
    const u64 words[] = {low, high};
    Stored<T> value;
    memcpy(&value, words, sizeof value);
    return cast<T>(value);
}

INLINE u64 range_length(i64 start, i64 stop, i64 step) {
    if (step > 0) return start < stop ? (u64(stop) - start - 1) / step + 1 : 0;
    return start > stop ? (u64(start) - stop - 1) / (0 - u64(step)) + 1 : 0;
}

template <class T> INLINE i64 as_index(T index) {
    if constexpr (same<T, u64>) return i64(least(index, ~0ULL >> 1));
    else return index;
}

// Moves `place` along an axis, and says whether the index is in range.
INLINE bool locate(i64 &place, i64 index, i64 extent, i64 stride) {
    if (index < 0) index += extent;
    place = i64(u64(place) + u64(index) * u64(stride));
    return index >= 0 && index < extent;
}

// The same in fewer instructions, for an extent under 2^31. But a compiler cannot drop this check.
INLINE bool locate_short(i64 &place, i64 index, i64 extent, i64 stride) {
    place = i64(u64(place) + u64(least(u32(index), u32(index) + u32(extent))) * u64(stride));
    return u64(index) + extent < 2 * u64(extent);
}

// Of all failures, the host learns the greatest: which term failed, on which axis, with what value.
template <class Word> OUTLINE void fail(Table<Word> report, i64 term, i64 axis, i64 value) {
    constexpr i64 HALF = 1LL << (FAILURE_VALUE_BITS - 1);
    const i64 cause = ((term + 1) << FAILURE_AXIS_BITS) + axis;
    raise_to((i64 *)report.items,
             (cause << FAILURE_VALUE_BITS) + least(greatest(value, -HALF), HALF - 1) + HALF);
}

// Results after the first go straight to memory.
template <class T> INLINE void put(Table<T> results, i64 place, T value) {
    ((Stored<T> *)results.items)[place] = value;
}
