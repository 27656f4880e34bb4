// The order of sorts. Both zeros are equal, and NaN comes last in either direction.
#pragma once
#include "math/ops.cuh"

namespace op {

// An unsigned integer that rises in that order, and has no more bits than the value.
template <bool DESCENDING = false, class T> INLINE Wrapping<T> sort_key(T value) {
    using Key = Wrapping<T>;
    constexpr Key TOP = Key(1) << (8 * sizeof(T) - 1), ALL = TOP | (TOP - 1);
    if constexpr (same<T, f32>) {
        const i32 bits = reinterpret<i32>(canonical(DESCENDING ? -value : value));
        return Key(bits) ^ (Key(bits >> 31) | TOP);
    } else if constexpr (is_real<Working<T>>) {
        constexpr int FRACTION_BITS = same<T, f16> ? 10 : 52;
        constexpr Key INFINITE = (TOP - 1) >> FRACTION_BITS << FRACTION_BITS;
        const Key bits = reinterpret<Pick<same<T, f16>, u16, Key>>(value), size = bits & (TOP - 1);
        const bool is_low = size && (bits >= TOP) != DESCENDING;
        return size > INFINITE ? ALL : is_low ? TOP - 1 - size : TOP + size;
    } else return (Key(value) ^ (is_signed<T> ? TOP : 0) ^ (DESCENDING ? ALL : 0)) & ALL;
}

// The value that has an ascending sort key, in the type of the second argument.
template <class T> INLINE T from_sort_key(Wrapping<T> key, T) {
    constexpr Wrapping<T> TOP = Wrapping<T>(1) << (8 * sizeof(T) - 1);
    if constexpr (is_real<T>) return reinterpret<T>(key >= TOP ? key ^ TOP : ~key);
    else return T(is_signed<T> ? key ^ TOP : key);
}

// Whether `a` comes strictly before `b`.
template <bool DESCENDING, class T> INLINE bool precedes(T a, T b) {
    return !(DESCENDING ? a <= b : b <= a) && !isnan(a);
}

} // namespace op
