// Floats as integers, whose sums are the same in any order (pygpured/_functions/float_sums.py).
#pragma once
#include "math/special.cuh"

namespace op {

// One limb of a term in a fixed-point sum: the whole part of its scaled value, less the limbs
// above. `top` is the sum's largest magnitude, and `place` is the limb's number times LIMB_PLACES,
// plus the bits in a limb. A sum with an infinity counts the positive ones in its first limb, and
// the negative ones in the others.
template <class T, class N> INLINE i64 limb(T term, T top, N place) {
    const int number = int(place) / LIMB_PLACES, width = int(place) % LIMB_PLACES;
    if (!isfinite(top)) return term == T(number ? -infinity() : infinity());
    const T unit = T(1LL << width),
            scaled = ldexp(term, (number + 1) * width - frexp_exponent(top));
    return i64(trunc(scaled) - trunc(scaled * ldexp(T(1), -width)) * unit);
}

// A float32 needs no scale: there is a limb for each eight exponents, and a term goes whole into
// one of them, as at most 31 bits. Three more limbs count inf, -inf and NaN.
constexpr int FINITE_LIMBS = EXACT_LIMBS - 3;

INLINE i32 exact_limb(f32 term) {
    if (isfinite(term)) return i32(reinterpret<u32>(term) << 1 >> 27);
    return FINITE_LIMBS + (isnan(term) ? 2 : term < 0);
}

INLINE i32 exact_bits(f32 term) {
    const u32 bits = reinterpret<u32>(term), exponent = bits << 1 >> 24;
    const u32 digits = (bits & 0x7fffff) | (exponent ? 0x800000 : 0);
    const i32 size = i32(digits << greatest(exponent, 1U) % 8);
    return !isfinite(term) ? 1 : term < 0 ? -size : size;
}

INLINE f64 exact_value(i64 total, i64 limb) {
    constexpr int LEAST_EXPONENT = 1023 - 150; // as a float64 has it
    if (limb < FINITE_LIMBS)
        return f64(total) * reinterpret<f64>((LEAST_EXPONENT + 8 * limb) << 52);
    if (!total) return 0;
    return limb == FINITE_LIMBS       ? infinity()
           : limb == FINITE_LIMBS + 1 ? -infinity()
                                      : not_a_number();
}

} // namespace op
