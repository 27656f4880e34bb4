// The linear recurrence y = a * y + b, as a scan of the maps y -> factor * y + value.
//
// A factor is the product of very many terms. Rounding each product of factors near 1 would always
// err the same way, so a factor keeps its rounding error in a second number (Dekker's product). It
// also has an exponent of its own, so it neither overflows nor underflows where y does not.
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

template <class T> INLINE auto size_of(T x) {
    if constexpr (is_complex<T>) return op::maximum(op::fabs(x.re), op::fabs(x.im));
    else return op::fabs(x);
}

template <class T> INLINE T scaled(T x, int exponent) {
    if constexpr (is_complex<T>) return {scaled(x.re, exponent), scaled(x.im, exponent)};
    else return op::ldexp(x, exponent);
}

// The number (high + low) * 2^exponent. The exponent is a float so that it cannot wrap.
template <class T> struct Factor {
    T high, low;
    f32 exponent;

    static constexpr f32 SMALL = 0x1p-60F, LARGE = 0x1p60F; // `high` stays between these
    static constexpr f32 VANISHES = sizeof(size_of(T{})) == 4 ? -400 : -2200;

    INLINE Factor normalized() const {
        const int shift = op::frexp_exponent(size_of(high));
        return {scaled(high, -shift), scaled(low, -shift), exponent + f32(shift)};
    }

    static INLINE Factor plain_product(Factor a, Factor b) {
        const Wide<T> first = exact_product(a.high, b.high);
        const T rest = plus(first.low, plus(times(a.high, b.low), times(a.low, b.high)));
        const T sum = plus(first.high, rest);
        return {sum, op::subtract(rest, op::subtract(sum, first.high)), a.exponent + b.exponent};
    }

    static OUTLINE Factor careful_product(Factor a, Factor b) {
        if (!op::isfinite(a.high) || !op::isfinite(b.high)) return {times(a.high, b.high), {}, 0};
        return plain_product(a.normalized(), b.normalized());
    }

    static INLINE Factor product(Factor a, Factor b) {
        const Factor plain = plain_product(a, b);
        const auto size = size_of(plain.high);
        if (size >= SMALL && size <= LARGE) return plain;
        return size == 0 && (size_of(a.high) == 0 || size_of(b.high) == 0) ? plain
                                                                           : careful_product(a, b);
    }

    static OUTLINE T careful_times(Factor factor, T y) {
        constexpr f32 FAR = 9999;
        const Factor whole = careful_product(factor, {y, {}, 0});
        return scaled(whole.high, int(greatest(least(whole.exponent, FAR), -FAR)));
    }

    INLINE T apply(T y) const {
        const T first = times(high, y);
        if (op::isfinite(first) && exponent == 0) return plus(first, times(low, y));
        return op::isfinite(first) && exponent < VANISHES ? T{} : careful_times(*this, y);
    }
};

// Integers wrap, and need no such care.
template <> struct Factor<i64> {
    i64 high;

    static INLINE Factor product(Factor a, Factor b) { return {times(a.high, b.high)}; }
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

    static INLINE T a(Term term) { return field_of<T, sizeof(T), 0>(term); }
    static INLINE T b(Term term) { return field_of<T, sizeof(T), 1>(term); }

    template <class> static INLINE State identity() { return cast<State>(Map{{cast<T>(1)}, {}}); }
    template <class> static INLINE State lift(Term term, i64) {
        return cast<State>(Map{{a(term)}, b(term)});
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
