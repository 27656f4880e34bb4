// The less usual element-wise operations, and those on the parts of a float.
#pragma once
#include "math/ops.cuh"

namespace op {

template <class T> INLINE T float_power(T a, T b) { return power(a, b); }
template <class T> INLINE T deg2rad(T a) { return a * (T(HALF_PI) / 90); }
template <class T> INLINE T rad2deg(T a) { return a * (90 / T(HALF_PI)); }
template <class T> INLINE T radians(T a) { return deg2rad(a); }
template <class T> INLINE T degrees(T a) { return rad2deg(a); }
template <class T> INLINE T fmin(T a, T b) { return where(isnan(b), a, where(less(a, b), a, b)); }
template <class T> INLINE T fmax(T a, T b) { return where(isnan(b), a, where(less(b, a), a, b)); }
template <class T> INLINE T heaviside(T a, T at_zero) {
    return a == 0 ? at_zero : isnan(a) ? a : T(a > 0);
}
template <class T> INLINE bool signbit(T a) {
    return reinterpret<Wrapping<T>>(a) >> (8 * sizeof(T) - 1);
}
template <class T> INLINE Complex<T> from_parts(T re, T im) { return {re, im}; }
template <class T> INLINE c128 exp2(Complex<T> z) { return exp(c128{z.re * LN_2, z.im * LN_2}); }

template <class T> INLINE auto real(T a) {
    if constexpr (is_complex<T>) return a.re;
    else return a;
}
template <class T> INLINE auto imag(T a) {
    if constexpr (is_complex<T>) return a.im;
    else return T{};
}

template <class T> INLINE T sign(T a) {
    if constexpr (is_complex<T>) {
        if (isinf(a.re) && isinf(a.im)) return cast<T>(c128{not_a_number(), not_a_number()});
        if (isinf(a.re)) return {sign(a.re), 0};
        if (isinf(a.im)) return {0, sign(a.im)};
        const auto norm = absolute(a);
        return norm == 0 ? T{} : T{a.re / norm, a.im / norm};
    } else return isnan(a) ? a : T(less(T(0), a) - less(a, T(0)));
}

template <class T> COSTLY T logaddexp(T a, T b) {
    return a == b ? a + T(LN_2) : maximum(a, b) + log1p(exp(-fabs(a - b)));
}
template <class T> COSTLY T logaddexp2(T a, T b) {
    return a == b ? a + 1 : maximum(a, b) + log1p(exp2(-fabs(a - b))) * T(1 / LN_2);
}

template <class T> COSTLY T sinc(T a) {
    const T angle = a * T(2 * HALF_PI);
    return a == 0 ? 1 : sin(angle) / angle;
}

// A negative argument is reflected, and a small one is stepped up to where the asymptotic series
// holds.
template <class T> COSTLY T digamma(T a) {
    constexpr T PI = 2 * HALF_PI, LARGE = same<T, f32> ? 4 : 12;
    constexpr T SERIES[] = {-691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12};
    T steps = 0;
    if (a < 0) {
        if (a == floor(a)) return T(not_a_number());
        steps = PI / tan(PI * (a - rint(a)));
        a = 1 - a;
    }
    for (; a < LARGE; a++) steps += 1 / a;
    T series = 0;
    FOR_UNROLLED (const T term : SERIES) series = (series + term) * (1 / (a * a));
    return log(a) - T(0.5) / a - series - steps;
}

// The whole part of the square root of an integer that is not negative.
template <class T> INLINE T isqrt(T a) {
    const u64 root = u64(sqrt(f64(a)));
    return T(root - (root * root > u64(a)));
}

template <class T> INLINE Wrapping<T> magnitude(T a) {
    return less(a, T(0)) ? 0 - Wrapping<T>(a) : Wrapping<T>(a);
}
template <class T> INLINE T fmod(T a, T b) {
    return b == 0 || (is_signed<T> && b == T(-1)) ? 0 : a % b;
}
template <class T> COSTLY T common_divisor(T a, T b) {
    while (a) {
        const T rest = b % a;
        b = a, a = rest;
    }
    return b;
}
template <class T> INLINE T gcd(T a, T b) { return T(common_divisor(magnitude(a), magnitude(b))); }
template <class T> INLINE T lcm(T a, T b) {
    return a == 0 ? 0 : T(magnitude(a) / common_divisor(magnitude(a), magnitude(b)) * magnitude(b));
}
template <class T> INLINE int bitwise_count(T a) { return count_bits(u64(magnitude(a))); }

// Integers are rounded exactly, to a multiple of 10^digits, with ties to even.
template <class T> INLINE T round_integer(T a, u64 digits) {
    if (digits > 19) return 0;
    const u64 size = magnitude(a), unit = whole_power(u64(10), digits);
    const u64 units = size / unit, rest = size % unit;
    const bool up = rest > unit - rest || (rest == unit - rest && units % 2);
    const u64 rounded = (units + up) * unit;
    return T(less(a, T(0)) ? 0 - rounded : rounded);
}

// NumPy's method, but a value with no digit that far down stays as it is, where scaling it would
// overflow or disturb it.
template <class T> INLINE T round_real(T a, i64 decimals) {
    constexpr T WHOLE = 0x1p53;
    constexpr u64 MOST_DIGITS = 308; // a greater power of ten is applied in two parts
    const u64 digits = least<u64>(magnitude(decimals), 2 * MOST_DIGITS);
    const T scale = whole_power(T(10), least(digits, MOST_DIGITS));
    if (decimals < 0) {
        const T scaled = digits > MOST_DIGITS ? a * 0 : a / scale;
        return fabs(scaled) < WHOLE ? rint(scaled) * scale : a;
    }
    if (digits <= MOST_DIGITS) return fabs(a * scale) < WHOLE ? rint(a * scale) / scale : a;
    const T rest = whole_power(T(10), digits - MOST_DIGITS), scaled = a * scale * rest;
    return fabs(scaled) < WHOLE ? rint(scaled) / rest / scale : a;
}

// float32 is scaled in float64, where its own rounding could move it across a tie.
template <class T> COSTLY T round(T a, i64 decimals) {
    if constexpr (is_complex<T>) return {round(a.re, decimals), round(a.im, decimals)};
    else if constexpr (is_integer<T>)
        return decimals < 0 ? round_integer(a, magnitude(decimals)) : a;
    else return decimals ? T(round_real<f64>(a, decimals)) : rint(a);
}

template <class T> INLINE T clip(T a, T low, T high) { return minimum(high, maximum(low, a)); }

// pow(a, 0.5), which differs from a square root at -0.0 and -inf.
template <class T> INLINE T half_power(T a) { return a == -T(infinity()) ? -a : sqrt(a) + T(0); }

// A power of a whole number, which is exact where float64 can hold it. CUDA's pow is not.
template <class T> COSTLY T integer_base_power(T base, T exponent) {
    if (exponent >= 0 && exponent < 64 && exponent == trunc(exponent) && base == trunc(base)) {
        const T product = whole_power(base, u64(exponent));
        if (fabs(product) <= T(0x1p53)) return product;
    }
    return power(base, exponent);
}

template <class T, class N> COSTLY T ldexp(T a, N exponent) {
    const int bounded = int(greatest<N>(least<N>(exponent, 9999), -9999));
    if constexpr (same<T, f32>) return LIBM(ldexpf)(a, bounded);
    else return LIBM(ldexp)(a, bounded);
}
template <class T> INLINE int frexp_exponent(T a) {
    int exponent = 0;
    if constexpr (same<T, f32>) LIBM(frexpf)(a, &exponent);
    else LIBM(frexp)(a, &exponent);
    return isfinite(a) ? exponent : 0;
}

// The neighbour of `a`, in the type S, on the side of `toward`.
template <class S, class T> INLINE T neighbour(T a, T toward) {
    using Bits = Pick<sizeof(S) == 2, u16, Wrapping<S>>;
    if (isnan(a) || isnan(toward)) return a + toward;
    if (a == toward) return toward;
    if (a == 0) return copysign(cast<T>(reinterpret<S>(Bits(1))), toward);
    return cast<T>(
        reinterpret<S>(Bits(reinterpret<Bits>(cast<S>(a)) + ((a < toward) == (a > 0) ? 1 : -1))));
}
template <class T> INLINE T nextafter(T a, T b) { return neighbour<T>(a, b); }
template <class T> INLINE T spacing(T a) {
    return neighbour<T>(a, T(a < 0 ? -infinity() : infinity())) - a;
}
template <class T> INLINE T half_nextafter(T a, T b) { return neighbour<f16>(a, b); }
template <class T> INLINE T half_spacing(T a) {
    return isinf(a) ? a * 0 : neighbour<f16>(a, T(infinity())) - a;
}

} // namespace op
