// Complex functions, with C99's branch cuts and special values.
// They work in float64, which gives complex64 its accuracy and its range.
#pragma once
#include "math/real.cuh"

namespace op {

constexpr f64 HALF_PI = 1.5707963267948966, LN_2 = 0.6931471805599453, LN_10 = 2.302585092994046;
constexpr f64 SQUARE_OVERFLOWS = 1e150, EXP_OVERFLOWS = 709;

INLINE c128 over_i(c128 z) { return {z.im, -z.re}; }

// scale * e^x * (cos y + i sin y), finite wherever the result is.
INLINE c128 polar_exp(f64 x, f64 y, f64 scale) {
    f64 first = exp(x < EXP_OVERFLOWS ? x : x / 2), second = x < EXP_OVERFLOWS ? 1 : first;
    return {scale * first * cos(y) * second, scale * first * sin(y) * second};
}

template <class T> INLINE f64 log_norm(Complex<T> z) {
    f64 a = fabs(z.re), b = fabs(z.im);
    if (a > 1e300 || b > 1e300) return log(hypot(a / 2, b / 2)) + LN_2;
    if (a < 1e-300 && b < 1e-300) return log(hypot(a * 0x1p64, b * 0x1p64)) - 64 * LN_2;
    f64 norm = hypot(a, b), big = greatest(a, b), small = least(a, b);
    return norm > 0.7 && norm < 1.5 ? log1p((big - 1) * (big + 1) + small * small) / 2 : log(norm);
}

template <class T> OUTLINE c128 sqrt(Complex<T> z) {
    f64 x = z.re, y = z.im;
    if (isinf(y)) return {infinity(), y};
    if (x == 0 && y == 0) return {0, y};
    if (isinf(x)) return x > 0 ? c128{x, copysign(y - y, y)} : c128{y - y, copysign(x, y)};
    f64 big = greatest(fabs(x), fabs(y)), scale = big > 1e300 ? 0.5 : big < 1e-300 ? 0x1p64 : 1;
    f64 a = fabs(x) * scale * scale;
    f64 root = sqrt((a + hypot(a, y * scale * scale)) / 2) / scale, other = fabs(y) / (2 * root);
    return x >= 0 ? c128{root, copysign(other, y)} : c128{other, copysign(root, y)};
}

template <class T> OUTLINE c128 exp(Complex<T> z) {
    f64 x = z.re, y = z.im;
    if (y == 0) return {exp(x), y};
    if (isinf(x) && !isfinite(y)) return x < 0 ? c128{0, 0} : c128{x, y - y};
    return polar_exp(x, y, 1);
}

template <class T> OUTLINE c128 expm1(Complex<T> z) {
    f64 x = z.re, y = z.im, half = sin(y / 2);
    return {expm1(x) * cos(y) - 2 * half * half, exp(x) * sin(y)};
}

template <class T> OUTLINE c128 log(Complex<T> z) {
    return {log_norm(z), arctan2(f64(z.im), f64(z.re))};
}
template <class T> INLINE c128 log_in_base(Complex<T> z, f64 log_of_base) {
    c128 w = log(z);
    return {w.re / log_of_base, w.im / log_of_base};
}
template <class T> INLINE c128 log2(Complex<T> z) { return log_in_base(z, LN_2); }
template <class T> INLINE c128 log10(Complex<T> z) { return log_in_base(z, LN_10); }

template <class T> OUTLINE c128 log1p(Complex<T> z) {
    f64 x = z.re, y = z.im;
    c128 w = log(c128{1 + x, y});
    return {fabs(x) < 0.5 && fabs(y) < 0.5 ? log1p(x * (2 + x) + y * y) / 2 : w.re, w.im};
}

template <class T> OUTLINE c128 sinh(Complex<T> z) {
    f64 x = z.re, y = z.im;
    if (y == 0) return {sinh(x), y};
    if (!isfinite(y) && (x == 0 || isinf(x))) return {x, y - y};
    if (fabs(x) < EXP_OVERFLOWS) return {sinh(x) * cos(y), cosh(x) * sin(y)};
    c128 w = polar_exp(fabs(x), y, 0.5);
    return {copysign(1.0, x) * w.re, w.im};
}

template <class T> OUTLINE c128 cosh(Complex<T> z) {
    f64 x = z.re, y = z.im;
    if (y == 0) return {cosh(x), copysign(0.0, x) * y};
    if (!isfinite(y) && (x == 0 || isinf(x))) return x == 0 ? c128{y - y, 0} : c128{x * x, y - y};
    if (fabs(x) < EXP_OVERFLOWS) return {cosh(x) * cos(y), sinh(x) * sin(y)};
    c128 w = polar_exp(fabs(x), y, 0.5);
    return {w.re, copysign(1.0, x) * w.im};
}

template <class T> OUTLINE c128 tanh(Complex<T> z) {
    f64 x = z.re, y = z.im;
    if (y == 0) return {tanh(x), y};
    if (x == 0) return {x, tan(y)};
    if (isinf(x) && !isfinite(y)) return {copysign(1.0, x), 0};
    f64 s = sin(y), c = cos(y);
    if (fabs(x) > 22 && isfinite(y)) return {copysign(1.0, x), 4 * s * c * exp(-2 * fabs(x))};
    f64 h = sinh(x), below = h * h + c * c;
    return {h * cosh(x) / below, s * c / below};
}

// The real parts of arcsin z and arccos z, and the imaginary part of arcsin z, by Kahan's formulas.
struct Arcs {
    f64 sine, cosine, height;
};
template <class T> OUTLINE Arcs arcs(Complex<T> z) {
    f64 x = z.re, y = z.im;
    if (x == 0) return {x, HALF_PI, arcsinh(y)};
    if (fabs(x) > SQUARE_OVERFLOWS || fabs(y) > SQUARE_OVERFLOWS)
        return {arctan2(x, fabs(y)), arctan2(fabs(y), x), copysign(log_norm(z) + LN_2, y)};
    c128 a = sqrt(c128{1 - x, -y}), b = sqrt(c128{1 + x, y});
    return {arctan2(x, a.re * b.re - a.im * b.im), 2 * arctan2(a.re, b.re),
            arcsinh(a.re * b.im - a.im * b.re)};
}
template <class T> INLINE c128 arcsin(Complex<T> z) {
    Arcs a = arcs(z);
    return {a.sine, a.height};
}
template <class T> INLINE c128 arccos(Complex<T> z) {
    Arcs a = arcs(z);
    return {a.cosine, -a.height};
}
template <class T> INLINE c128 arccosh(Complex<T> z) {
    Arcs a = arcs(z);
    return {fabs(a.height), copysign(a.cosine, f64(z.im))};
}

template <class T> OUTLINE c128 arctanh(Complex<T> z) {
    f64 x = z.re, y = z.im, a = fabs(x), b = fabs(y);
    if (x == 0) return {x, arctan(y)};
    if (a > SQUARE_OVERFLOWS || b > SQUARE_OVERFLOWS) {
        f64 norm = hypot(a / 2, b / 2);
        return {isinf(norm) ? copysign(0.0, x) : x / norm / 4 / norm,
                isnan(y) || (isnan(x) && isfinite(y)) ? not_a_number() : copysign(HALF_PI, y)};
    }
    f64 re =
        a == 1 && b < 1e-100 ? (LN_2 - log(b)) / 2 : log1p(4 * a / ((1 - a) * (1 - a) + b * b)) / 4;
    f64 across = a == 1 && b != 0 ? arctan2(copysign(2.0, y), -b)
                                  : arctan2(2 * y, (1 - a) * (1 + a) - b * b);
    return {copysign(re, x), across / 2};
}

template <class T> INLINE Complex<T> turned(Complex<T> z) { return {-z.im, z.re}; }
template <class T> INLINE c128 sin(Complex<T> z) { return over_i(sinh(turned(z))); }
template <class T> INLINE c128 cos(Complex<T> z) { return cosh(turned(z)); }
template <class T> INLINE c128 tan(Complex<T> z) { return over_i(tanh(turned(z))); }
template <class T> INLINE c128 arcsinh(Complex<T> z) { return over_i(arcsin(turned(z))); }
template <class T> INLINE c128 arctan(Complex<T> z) { return over_i(arctanh(turned(z))); }
template <class T> INLINE Complex<T> rint(Complex<T> z) { return {rint(z.re), rint(z.im)}; }

} // namespace op
