// The math library, overloaded for float32 and float64.
#pragma once
#include "math/numbers.cuh"

// A long program calls its costly functions instead of inlining them, which keeps compiles short.
#if CALLS_COSTLY
#define COSTLY OUTLINE
#else
#define COSTLY INLINE
#endif

namespace op {

#define LIBM_UNARY(linkage, name, c_name)                                                          \
    static linkage f32 name(f32 x) { return LIBM(c_name##f)(x); }                                  \
    static linkage f64 name(f64 x) { return LIBM(c_name)(x); }
// The same for one that only CUDA's library has, and platform/host_math.cuh.
#define CUDA_UNARY(name, c_name)                                                                   \
    static COSTLY f32 name(f32 x) { return ::c_name##f(x); }                                       \
    static COSTLY f64 name(f64 x) { return ::c_name(x); }
#define LIBM_BINARY(linkage, name, c_name)                                                         \
    static linkage f32 name(f32 x, f32 y) { return LIBM(c_name##f)(x, y); }                        \
    static linkage f64 name(f64 x, f64 y) { return LIBM(c_name)(x, y); }

LIBM_UNARY(INLINE, fabs, fabs)
LIBM_UNARY(INLINE, floor, floor)
LIBM_UNARY(INLINE, ceil, ceil)
LIBM_UNARY(INLINE, trunc, trunc)
LIBM_UNARY(INLINE, rint, rint)
LIBM_UNARY(COSTLY, sqrt, sqrt)
LIBM_UNARY(COSTLY, cbrt, cbrt)
LIBM_UNARY(COSTLY, erf, erf)
LIBM_UNARY(COSTLY, erfc, erfc)
LIBM_UNARY(COSTLY, exp, exp)
LIBM_UNARY(COSTLY, exp2, exp2)
LIBM_UNARY(COSTLY, expm1, expm1)
LIBM_UNARY(COSTLY, log, log)
LIBM_UNARY(COSTLY, log2, log2)
LIBM_UNARY(COSTLY, log10, log10)
LIBM_UNARY(COSTLY, log1p, log1p)
LIBM_UNARY(COSTLY, sin, sin)
LIBM_UNARY(COSTLY, cos, cos)
LIBM_UNARY(COSTLY, tan, tan)
LIBM_UNARY(COSTLY, arcsin, asin)
LIBM_UNARY(COSTLY, arccos, acos)
LIBM_UNARY(COSTLY, arctan, atan)
LIBM_UNARY(COSTLY, sinh, sinh)
LIBM_UNARY(COSTLY, cosh, cosh)
LIBM_UNARY(COSTLY, tanh, tanh)
LIBM_UNARY(COSTLY, arcsinh, asinh)
LIBM_UNARY(COSTLY, arccosh, acosh)
LIBM_UNARY(COSTLY, arctanh, atanh)
LIBM_UNARY(COSTLY, gamma, tgamma)
LIBM_UNARY(COSTLY, lgamma, lgamma)
CUDA_UNARY(erfinv, erfinv)
CUDA_UNARY(erfcinv, erfcinv)
CUDA_UNARY(ndtr, normcdf)
CUDA_UNARY(ndtri, normcdfinv)
CUDA_UNARY(i0, cyl_bessel_i0)
LIBM_BINARY(INLINE, copysign, copysign)
LIBM_BINARY(COSTLY, fmod, fmod)
LIBM_BINARY(COSTLY, power, pow)
LIBM_BINARY(INLINE, raw_hypot, hypot)
LIBM_BINARY(COSTLY, arctan2, atan2)

INLINE f64 infinity() { return reinterpret<f64>(0x7ffULL << 52); }
INLINE f64 not_a_number() { return reinterpret<f64>(0xfffULL << 51); }

// CUDA's float64 hypot overflows at the largest float, where the result is finite.
template <class T> COSTLY T hypot(T x, T y) {
    const T norm = raw_hypot(x, y);
    if (same<T, f32> || norm != T(infinity()) || x != x || y != y) return norm;
    const T big = greatest(fabs(x), fabs(y));
    return least(fabs(x), fabs(y)) < big * T(1e-9) ? big : norm;
}

template <class T> INLINE bool isnan(T x) {
    if constexpr (is_complex<T>) return isnan(x.re) || isnan(x.im);
    else return x != x;
}
template <class T> INLINE bool isinf(T x) {
    if constexpr (is_complex<T>) return isinf(x.re) || isinf(x.im);
    else if constexpr (is_real<T>) return fabs(x) == T(infinity());
    else return false;
}
template <class T> INLINE bool isfinite(T x) { return !isnan(x) && !isinf(x); }

} // namespace op
