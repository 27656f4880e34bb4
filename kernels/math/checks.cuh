// The tests that a routine makes where intervals could not prove that Python's numbers are safe.
// A Python int is an i64, and NAME_fails says whether the operation NAME would give a wrong one.
// These are templates so that a kernel which makes no test spends no time compiling them.
#pragma once
#include "math/special.cuh"

template <class T>
constexpr T GREATEST_OF = T(~0ULL >> (64 - 8 * sizeof(T) + (is_signed<T> ? 1 : 0)));
template <class T> constexpr T LEAST_OF = T(~GREATEST_OF<T>);

// Whether an integer type holds the value. A float counts without its fraction, and one that is
// not finite has no integer to be wrong about.
template <class T, class From> INLINE bool fits(From value) {
    if constexpr (is_real<From>) {
        const From whole = op::trunc(value), above = 2 * From((GREATEST_OF<T> >> 1) + 1);
        return (whole >= From(LEAST_OF<T>) && whole < above) || !op::isfinite(value);
    } else if constexpr (is_signed<From>) {
        return value < 0 ? i64(value) >= i64(LEAST_OF<T>) : u64(value) <= u64(GREATEST_OF<T>);
    } else return u64(value) <= u64(GREATEST_OF<T>);
}

// The nearest integer that the type holds.
template <class T, class From> INLINE T clamp_to(From value) {
    if (fits<T>(value)) return T(value);
    return op::less(value, From(0)) ? LEAST_OF<T> : GREATEST_OF<T>;
}

template <class T> INLINE bool negative_fails(T a) { return a == LEAST_OF<T>; }
template <class T> INLINE bool absolute_fails(T a) { return a == LEAST_OF<T>; }
template <class T> INLINE bool floor_divide_fails(T a, T b) { return a == LEAST_OF<T> && b == -1; }

// A sum has overflowed if its sign is that of neither term.
template <class T> INLINE bool add_fails(T a, T b) {
    const T sum = op::add(a, b);
    return ((a ^ sum) & (b ^ sum)) < 0;
}
template <class T> INLINE bool subtract_fails(T a, T b) {
    return ((a ^ b) & (a ^ op::subtract(a, b))) < 0;
}

// Whether a product of magnitudes, with this sign, lies beyond i64.
INLINE bool product_fails(u64 a, u64 b, bool is_negative) {
    return multiply_high(a, b) || a * b > u64(GREATEST_OF<i64>) + is_negative;
}
template <class T> INLINE bool multiply_fails(T a, T b) {
    return product_fails(op::magnitude(a), op::magnitude(b), (a < 0) != (b < 0));
}
template <class T> INLINE bool left_shift_fails(T a, T count) {
    return op::right_shift(op::left_shift(a, count), count) != a;
}

// Python makes this power of floats a complex number.
INLINE bool power_fails(f64 base, f64 exponent) {
    return base < 0 && base > -op::infinity() && op::fabs(exponent - op::trunc(exponent)) > 0;
}

// Squaring stops with the last bit of the exponent, so no step overflows unless the power does.
template <class T> INLINE bool power_fails(T base, T exponent) {
    for (T result = 1; exponent; base *= base) {
        if (exponent & 1) {
            if (multiply_fails(result, base)) return true;
            result *= base;
        }
        exponent >>= 1;
        if (!exponent) break;
        if (multiply_fails(base, base)) return true;
    }
    return false;
}

template <class T> INLINE bool gcd_fails(T a, T b) { return op::gcd(a, b) < 0; }
template <class T> INLINE bool lcm_fails(T a, T b) {
    return a && product_fails(op::magnitude(a) / u64(op::gcd(a, b)), op::magnitude(b), false);
}

// Rounding at most doubles a magnitude, so one that overflows changes sign.
template <class T> INLINE bool round_fails(T a, T decimals) {
    const T rounded = op::round(a, decimals);
    return rounded && (rounded < 0) != (a < 0);
}
