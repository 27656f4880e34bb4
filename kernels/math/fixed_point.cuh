// Floats as integers, whose sums are the same in any order (pygpured/_functions/float_sums.py).
#pragma once
#include "math/special.cuh"

namespace op {

// A fixed-point sum is scaled by `top`, its largest magnitude. Limb k counts units of
// 2 ** (Scale::exponent + 1 - (k + 1) * width).
template <class T> struct Scale {
    static constexpr int FRACTION_BITS = same<T, f32> ? 23 : 52, BIAS = same<T, f32> ? 127 : 1023;
    int exponent;

    INLINE explicit Scale(T top)
        : exponent(greatest(int(reinterpret<Wrapping<T>>(top) >> FRACTION_BITS), 1) - BIAS) {}

    static INLINE T power(int n) { return reinterpret<T>(Wrapping<T>(n + BIAS) << FRACTION_BITS); }
};

// Gives the limbs of one term in turn. A sum with an infinity counts the positive ones in its first
// limb, and the negative ones in its second.
template <class T> struct Limbs {
    T rest, unit;

    INLINE Limbs(T term, T top, int width) : unit(Scale<T>::power(width)) {
        if (top < T(infinity()))
            rest = term * Scale<T>::power(1 - Scale<T>(top).exponent) * (unit * T(0.25));
        else rest = isfinite(term) ? 0 : term > 0 ? 1 : Scale<T>::power(-width);
    }

    INLINE i64 next() {
        const T whole = trunc(rest);
        rest = (rest - whole) * unit;
        return i64(whole);
    }
};

// What a limb's sum adds to the total. `place` is its number times LIMB_PLACES, plus its width.
template <class T> INLINE f64 limb_value(i64 sum, T top, i64 place) {
    const int number = int(place) / LIMB_PLACES, width = int(place) % LIMB_PLACES;
    if (!top || isnan(top)) return -f64(top);
    if (!isfinite(top)) return !sum ? 0 : number ? -infinity() : infinity();
    return ldexp(f64(sum), Scale<T>(top).exponent + 1 - (number + 1) * width);
}

// A float32 needs no scale: there is a limb for each eight exponents, and a term goes whole into
// one of them, as at most 31 bits. Three more limbs count inf, -inf and NaN.
constexpr int FINITE_LIMBS = EXACT_LIMBS - 3;

INLINE i32 exact_limb(f32 term) {
    const i32 special = FINITE_LIMBS + (term > 0 ? 0 : term < 0 ? 1 : 2);
    return isfinite(term) ? reinterpret<i32>(term) >> 26 & 31 : special;
}

// The term in its limb's units. For that, only the last three bits of its exponent stay.
INLINE i32 exact_bits(f32 term) {
    constexpr u32 KEPT = 0x83ffffff, WHOLE = 150 << 23;
    const f32 normal = reinterpret<f32>((reinterpret<u32>(term) & KEPT) + WHOLE);
    const f32 scaled = fabs(term) < 0x1p-126F ? term * 0x1p75F * 0x1p75F : normal;
    return isnan(term) ? 1 : i32(scaled);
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
