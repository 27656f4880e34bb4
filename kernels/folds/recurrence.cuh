// The linear recurrence y = a * y + b, as a scan of the maps y -> factor * y + value.
//
// A factor is the product of very many terms. Rounding each product of factors near 1 would always
// err the same way, so a factor keeps its rounding error in a second number (Dekker's product). It
// also has an exponent of its own, so it neither overflows nor underflows where y does not.
// A scan waits for long chains of these products, so none of them branches.
#pragma once
#include "folds/monoids.cuh"

namespace affine {

// The number high + low, where low is at most a rounding error of high.
template <class T> struct Wide {
    T high, low;
};

// Knuth's sum, which is exact.
template <class T> INLINE Wide<T> exact_sum(T a, T b) {
    const T sum = a + b, part = sum - a;
    return {sum, (a - (sum - part)) + (b - part)};
}

template <class T> INLINE Wide<T> exact_product(T a, T b) {
    if constexpr (same<T, f32>) return {a * b, LIBM(fmaf)(a, b, -(a * b))};
    else return {a * b, LIBM(fma)(a, b, -(a * b))};
}

template <class T> INLINE Wide<Complex<T>> exact_product(Complex<T> a, Complex<T> b) {
    auto sum = [](Wide<T> x, Wide<T> y) {
        const Wide<T> highs = exact_sum(x.high, y.high);
        return Wide<T>{highs.high, highs.low + (x.low + y.low)};
    };
    const Wide<T> re = sum(exact_product(a.re, b.re), exact_product(-a.im, b.im));
    const Wide<T> im = sum(exact_product(a.re, b.im), exact_product(a.im, b.re));
    return {{re.high, im.high}, {re.low, im.low}};
}

template <class T> INLINE T times(T a, T b) { return cast<T>(op::multiply(a, b)); }
template <class T> INLINE T plus(T a, T b) { return op::add(a, b); }

// The exponents of a real type, or of a complex one's parts.
template <class Real> struct Exponents {
    static constexpr int FRACTION_BITS = sizeof(Real) == 4 ? 23 : 52;
    static constexpr int BIAS = sizeof(Real) == 4 ? 127 : 1023;

    static INLINE Real power_of_two(int exponent) {
        return reinterpret<Real>(Wrapping<Real>(exponent + BIAS) << FRACTION_BITS);
    }
    // What brings a number to between 0.5 and 1, as nearly as a normal power of two can.
    static INLINE int shift_for(Real x) {
        return greatest(BIAS - 1 - int(bits_of(x) << 1 >> (FRACTION_BITS + 1)), 1 - BIAS);
    }
    static INLINE int shift_for(Complex<Real> z) { return least(shift_for(z.re), shift_for(z.im)); }
};
template <class Real> struct Exponents<Complex<Real>> : Exponents<Real> {};

template <class T, class Real> INLINE T scaled(T x, Real scale) {
    if constexpr (is_complex<T>) return {x.re * scale, x.im * scale};
    else return x * scale;
}

// The number (high + low) * 2^exponent, where `high` is near 1 unless it is zero or not finite.
template <class T> struct Factor {
    using Range = Exponents<T>;
    static constexpr int FAR = 1 << 29; // exponents stop here, so that no sum of two wraps

    T high, low;
    int exponent;

    INLINE Factor normalized() const {
        const int shift = Range::shift_for(high);
        const auto scale = Range::power_of_two(shift);
        return {scaled(high, scale), scaled(low, scale), exponent - shift};
    }

    static INLINE Factor of(T a) { return Factor{a, {}, 0}.normalized(); }

    // Over the few terms of a run, `low` stays small without being folded into `high`.
    INLINE Factor times_term(T a) const {
        const Factor next = of(a);
        const Wide<T> first = exact_product(high, next.high);
        return {first.high, plus(first.low, times(low, next.high)), exponent + next.exponent};
    }

    // The same number, with `high` as near to it as it can be.
    INLINE Factor tidied() const {
        const T sum = op::isfinite(high) ? plus(high, low) : high;
        const T rest = op::subtract(low, op::subtract(sum, high));
        const int bounded = cast<bool>(sum) ? greatest(least(exponent, FAR), -FAR) : -FAR;
        return Factor{sum, rest, bounded}.normalized();
    }

    static INLINE Factor product(Factor a, Factor b) {
        const Wide<T> first = exact_product(a.high, b.high);
        const T rest = plus(first.low, plus(times(a.high, b.low), times(a.low, b.high)));
        return Factor{first.high, rest, a.exponent + b.exponent}.tidied();
    }

    // Three steps span the whole range. They all go the same way, so none leaves it too soon.
    INLINE T apply(T y) const {
        constexpr int REACH = Range::BIAS * 5 / 2;
        const int whole = greatest(least(exponent - 1, REACH), -REACH), third = whole / 3;
        const auto step = Range::power_of_two(third);
        const T last = scaled(high, Range::power_of_two(whole - 2 * third + 1));
        return times(last, scaled(scaled(y, step), step));
    }
};

// Integers wrap, and need no such care.
template <> struct Factor<i64> {
    i64 high;

    static INLINE Factor of(i64 a) { return {a}; }
    INLINE Factor times_term(i64 a) const { return {times(high, a)}; }
    INLINE Factor tidied() const { return *this; }
    static INLINE Factor product(Factor a, Factor b) { return a.times_term(b.high); }
    INLINE i64 apply(i64 y) const { return times(high, y); }
};

template <class T> struct Map {
    Factor<T> factor;
    T value;
};

} // namespace affine

namespace fold {

// A term is a record of a and b, and a state is one that holds a Map.
template <class Term, class T> struct recurrence : overwrite<Term> {
    using Map = affine::Map<T>;
    using Factor = affine::Factor<T>;
    using State = Record<2 * sizeof(Term)>;
    static constexpr bool COMBINES_RUNS = true;

    static INLINE T a(Term term) { return field_of<T, sizeof(T), 0>(term); }
    static INLINE T b(Term term) { return field_of<T, sizeof(T), 1>(term); }

    template <class> static INLINE State identity() { return cast<State>(Map{{cast<T>(1)}, {}}); }
    template <class Each> static INLINE State combine_run(int first, int last, Each term) {
        Map map = cast<Map>(identity<State>());
        for (int k = first; k <= last; k++)
            map = {map.factor.times_term(a(term(k))), advance(map.value, term(k))};
        return cast<State>(Map{map.factor.tidied(), map.value});
    }
    static INLINE State combine(State earlier, State later) {
        const Map first = cast<Map>(earlier), second = cast<Map>(later);
        return cast<State>(Map{Factor::product(first.factor, second.factor),
                               op::add(second.factor.apply(first.value), second.value)});
    }
    static INLINE T settle(State state) { return cast<Map>(state).value; }
    static INLINE T advance(T y, Term term) { return op::add(affine::times(a(term), y), b(term)); }
};

} // namespace fold
