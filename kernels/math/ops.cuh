// One function for each element-wise operation, named as in NumPy.
// Arguments arrive in the dtypes of NumPy's loop, and the caller casts the result.
#pragma once
#include "math/complex.cuh"

namespace op {

template <class T> INLINE T positive(T a) { return a; }
template <class T> INLINE T where(bool condition, T a, T b) { return condition ? a : b; }

template <class T> INLINE T add(T a, T b) {
    if constexpr (is_complex<T>) return {a.re + b.re, a.im + b.im};
    else if constexpr (is_integer<T>) return T(Wrapping<T>(a) + Wrapping<T>(b));
    else return a + b;
}
template <class T> INLINE T subtract(T a, T b) {
    if constexpr (is_complex<T>) return {a.re - b.re, a.im - b.im};
    else if constexpr (is_integer<T>) return T(Wrapping<T>(a) - Wrapping<T>(b));
    else return a - b;
}
template <class T> INLINE T multiply(T a, T b) {
    if constexpr (is_complex<T>) return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    else if constexpr (is_real<T>) return a * b;
    else return T(Wrapping<T>(a) * Wrapping<T>(b));
}
template <class T> INLINE T negative(T a) {
    if constexpr (is_complex<T>) return {-a.re, -a.im};
    else if constexpr (is_integer<T>) return T(0 - Wrapping<T>(a));
    else return -a;
}
template <class T> INLINE T square(T a) { return multiply(a, a); }
template <class T> INLINE T conjugate(T a) {
    if constexpr (is_complex<T>) return {a.re, -a.im};
    else return a;
}

template <class T> COSTLY T divide(T a, T b) {
    if constexpr (is_complex<T>) { // Smith's method
        if (b.re == 0 && b.im == 0) return {a.re / fabs(b.re), a.im / fabs(b.im)};
        if (fabs(b.re) >= fabs(b.im)) {
            auto ratio = b.im / b.re, below = b.re + b.im * ratio;
            return {(a.re + a.im * ratio) / below, (a.im - a.re * ratio) / below};
        }
        auto ratio = b.re / b.im, below = b.im + b.re * ratio;
        return {(a.re * ratio + a.im) / below, (a.im * ratio - a.re) / below};
    } else return a / b;
}
template <class T> INLINE T reciprocal(T a) {
    if constexpr (is_integer<T>) return a == 1 || (is_signed<T> && a == T(-1)) ? a : 0;
    else if constexpr (is_complex<T>) {
        if (a.re == 0 && a.im == 0) return cast<T>(c128{not_a_number(), not_a_number()});
        return divide(T{1, 0}, a);
    } else return divide(T(1), a);
}

template <class T> struct Division {
    T quotient, remainder;
};
template <class T> COSTLY Division<T> divmod(T a, T b) {
    if constexpr (is_real<T>) {
        T rest = fmod(a, b);
        if (b == 0) return {a / b, rest};
        T exact = (a - rest) / b;
        if (rest == 0) rest = copysign(T(0), b);
        else if ((b < 0) != (rest < 0)) rest += b, exact -= 1;
        if (exact == 0) return {copysign(T(0), a / b), rest};
        T whole = floor(exact);
        return {exact - whole > T(0.5) ? whole + 1 : whole, rest};
    } else {
        if (b == 0) return {0, 0};
        if (is_signed<T> && b == T(-1)) return {negative(a), 0};
        T whole = a / b, rest = a % b;
        if constexpr (is_signed<T>)
            if (rest != 0 && (rest < 0) != (b < 0)) return {T(whole - 1), T(rest + b)};
        return {whole, rest};
    }
}
template <class T> INLINE T floor_divide(T a, T b) { return divmod(a, b).quotient; }
template <class T> INLINE T remainder(T a, T b) { return divmod(a, b).remainder; }

template <class T> INLINE T whole_power(T base, u64 exponent) {
    T result = cast<T>(1);
    for (bool first = true; exponent; exponent >>= 1, base = square(base))
        if (exponent & 1) result = first ? base : multiply(result, base), first = false;
    return result;
}
template <class T> COSTLY T power(T a, T b) {
    if constexpr (is_complex<T>) {
        c128 base = cast<c128>(a);
        if (!cast<bool>(b)) return {1, 0};
        if (!cast<bool>(a)) return b.re > 0 ? T{} : cast<T>(c128{not_a_number(), not_a_number()});
        if (b.im != 0 || fabs(b.re) >= 100 || b.re != trunc(b.re))
            return cast<T>(exp(multiply(cast<c128>(b), log(base))));
        c128 product = whole_power(base, u64(fabs(b.re)));
        return cast<T>(b.re < 0 ? divide(c128{1, 0}, product) : product);
    } else return whole_power(a, u64(b));
}

template <class T> INLINE auto absolute(T a) {
    if constexpr (is_complex<T>) return hypot(a.re, a.im);
    else if constexpr (is_real<T>) return fabs(a);
    else if constexpr (is_signed<T>) return a < 0 ? negative(a) : a;
    else return a;
}
template <class T> INLINE T floor(T integer) { return integer; }
template <class T> INLINE T ceil(T integer) { return integer; }
template <class T> INLINE T trunc(T integer) { return integer; }

// NumPy compares int64 with uint64 exactly, and complex numbers by real and then imaginary part.
// Python compares its ints with its floats exactly, which only matters where one rounds to the
// other.
template <class A, class B> INLINE bool equal(A a, B b) {
    if constexpr (is_complex<A>) return a.re == b.re && a.im == b.im;
    else if constexpr (same<A, B>) return a == b;
    else if constexpr (is_real<A>) return equal(b, a);
    else if constexpr (is_real<B>) return B(a) == b && b < 0x1p63 && a == A(b);
    else return u64(a) == u64(b) && i64(a) >= 0;
}
template <class A, class B> INLINE bool less(A a, B b) {
    if constexpr (is_complex<A>)
        return (a.re < b.re && !isnan(a.im) && !isnan(b.im)) || (a.re == b.re && a.im < b.im);
    else if constexpr (same<A, B>) return a < b;
    else if constexpr (is_real<A>) return a == A(b) ? a < 0x1p63 && B(a) < b : a < A(b);
    else if constexpr (is_real<B>) return B(a) == b ? b == 0x1p63 || a < A(b) : B(a) < b;
    else if constexpr (is_signed<A>) return a < 0 || u64(a) < b;
    else return b > 0 && a < u64(b);
}
template <class A, class B> INLINE bool not_equal(A a, B b) { return !equal(a, b); }
template <class A, class B> INLINE bool less_equal(A a, B b) { return less(a, b) || equal(a, b); }
template <class A, class B> INLINE bool greater(A a, B b) { return less(b, a); }
template <class A, class B> INLINE bool greater_equal(A a, B b) { return less_equal(b, a); }
template <class T> INLINE T minimum(T a, T b) {
    return where(isnan(a), a, where(less(a, b), a, b));
}
template <class T> INLINE T maximum(T a, T b) {
    return where(isnan(a), a, where(less(b, a), a, b));
}

template <class T> INLINE bool logical_not(T a) { return !cast<bool>(a); }
template <class T> INLINE bool logical_and(T a, T b) { return cast<bool>(a) && cast<bool>(b); }
template <class T> INLINE bool logical_or(T a, T b) { return cast<bool>(a) || cast<bool>(b); }
template <class T> INLINE bool logical_xor(T a, T b) { return cast<bool>(a) != cast<bool>(b); }

template <class T> INLINE T bitwise_and(T a, T b) { return a & b; }
template <class T> INLINE T bitwise_or(T a, T b) { return a | b; }
template <class T> INLINE T bitwise_xor(T a, T b) { return a ^ b; }
template <class T> INLINE T invert(T a) {
    if constexpr (same<T, bool>) return !a;
    else return ~a;
}
template <class T> INLINE T left_shift(T a, T b) {
    return u64(b) < 8 * sizeof(T) ? T(Wrapping<T>(a) << b) : 0;
}
template <class T> INLINE T right_shift(T a, T b) {
    return u64(b) < 8 * sizeof(T) ? T(a >> b) : T(less(a, T(0)) ? -1 : 0);
}

} // namespace op
