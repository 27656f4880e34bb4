// What a routine needs, which is a function that was generated from code (csrc/lang/emit.c).
#pragma once
#include "math/checks.cuh"
#include "math/fixed_point.cuh"
#include "math/hashing.cuh"
#include "math/local.cuh"
#include "math/order.cuh"
#include "math/random.cuh"
#include "math/record.cuh"
#include "math/watch.cuh"

INLINE u64 range_length(i64 start, i64 stop, i64 step) {
    if (step > 0) return start < stop ? (u64(stop) - start - 1) / step + 1 : 0;
    return start > stop ? (u64(start) - stop - 1) / (0 - u64(step)) + 1 : 0;
}

// Python's `//` and `%`, where n > 0. The complement of a negative `a` has the complement of its
// quotient, so one unsigned division serves both signs.
template <class T> INLINE T quotient_by_positive(T a, T n) {
    const T sign = a >> (8 * sizeof(T) - 1);
    return T(Wrapping<T>(a ^ sign) / Wrapping<T>(n)) ^ sign;
}
template <class T> INLINE T remainder_by_positive(T a, T n) {
    return op::subtract(a, op::multiply(quotient_by_positive(a, n), n));
}
// The same where -n <= a < 2n. As unsigned numbers, the wrong candidates are the greater.
template <class T> INLINE T wrap_once(T a, T n) {
    const Wrapping<T> word = a, period = n;
    return T(least(least(word, word + period), word - period));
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
