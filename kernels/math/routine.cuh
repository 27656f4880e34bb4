// What a routine needs, which is a function that was generated from code (csrc/lang/emit.c).
#pragma once
#include "math/checks.cuh"
#include "math/fixed_point.cuh"
#include "math/local.cuh"
#include "math/order.cuh"
#include "math/random.cuh"
#include "math/record.cuh"
#include "math/watch.cuh"

INLINE u64 range_length(i64 start, i64 stop, i64 step) {
    if (step > 0) return start < stop ? (u64(stop) - start - 1) / step + 1 : 0;
    return start > stop ? (u64(start) - stop - 1) / (0 - u64(step)) + 1 : 0;
}

// Whether an index lies within an axis, counting from its start or from its end.
INLINE bool is_subscript(i64 index, i64 extent) { return u64(index) + extent < 2 * u64(extent); }

// Such an index, counted from the start. Word is unsigned, and holds twice the extent.
template <class Word> INLINE i64 from_start(i64 index, i64 extent) {
    return i64(least(Word(index), Word(Word(index) + Word(extent))));
}

// Of all failures, the host learns the greatest: at which site, and with what value.
template <class Word> OUTLINE void report_failure(Table<Word> report, i64 site, i64 value) {
    constexpr i64 HALF = 1LL << (FAILURE_VALUE_BITS - 1);
    raise_to(report.writable(),
             ((site + 1) << FAILURE_VALUE_BITS) + least(greatest(value, -HALF), HALF - 1) + HALF);
}

template <class Result, class T> INLINE Result fail(Table<i64> report, i64 site, T value) {
    report_failure(report, site, clamp_to<i64>(value));
    return {};
}
