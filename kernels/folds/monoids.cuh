// The monoids that reductions, scans, segments and scatters fold with. Each has a row in
// csrc/core/reducers.c, which chooses the types of its state.
//
//   lift(term, index)     the state of one term
//   identity()            the state of none. Combining with it changes no bit, so a kernel may pad
//                         a row with it to any length
//   combine(a, b)         the state of a's terms and then b's
//   merge(a, b)           the same, but it may prefer either of two equal values. Reductions use it
//   settle(state)         the value of a running total
//   finish(state, n, k)   the value of a total of n terms, with k degrees of freedom lost
//   advance(value, term)  the next value of a running total, for a scan that RESCANS (fold.cuh)
//   combine_run(i, j, f)  the state of terms f(i) to f(j), in place of `lift` if it COMBINES_RUNS
#pragma once
#include "math/order.cuh"
#include "math/record.cuh"
#include "math/special.cuh"

template <class T> INLINE T highest() {
    if constexpr (is_signed<T>) return T(~0ULL >> (65 - 8 * sizeof(T)));
    else if constexpr (is_unsigned<T>) return T(~0ULL);
    else return cast<T>(c128{op::infinity(), is_complex<T> ? op::infinity() : 0});
}
template <class T> INLINE T lowest() {
    if constexpr (is_integer<T> || same<T, bool>) return op::invert(highest<T>());
    else return cast<T>(op::negative(cast<Working<T>>(highest<T>())));
}
template <class T> INLINE T nan_or(T integer) {
    return is_integer<T> || same<T, bool> ? integer : cast<T>(op::not_a_number());
}
template <class T> INLINE auto bits_of(T real) { return reinterpret<Wrapping<T>>(real); }

// States that are more than one value. Their sizes are in csrc/core/dtype.c.
template <int N> struct Rank {
    u64 words[N];
};
template <class T> struct Moments {
    T count, pivot, mean, squares;
};
struct alignas(8) FloatPair {
    f32 high, low;
};

namespace fold {

// What the others start from. By itself, it keeps the last term.
template <class TERM> struct overwrite {
    using Term = TERM;
    static constexpr bool COMMUTES = false, HAS_MERGE = false, FINDS_INDEX = false;
    static constexpr bool COMBINES_RUNS = false;
    template <class T, class V> static INLINE T lift(V term, i64) { return cast<T>(term); }
    template <class T> static INLINE T identity() { return {}; }
    template <class T> static INLINE T combine(T, T later) { return later; }
    template <class T> static INLINE T settle(T total) { return total; }
    template <class T, class N, class K> static INLINE T finish(T total, N, K) { return total; }
};

// A monoid that is one of the element-wise operations. `lifted` is an expression in `x`.
#define OPERATION_MONOID(name, nothing, lifted)                                                    \
    template <class Term> struct name : overwrite<Term> {                                          \
        template <class T> static INLINE T identity() { return cast<T>(nothing); }                 \
        template <class T> static INLINE T combine(T a, T b) { return op::name(a, b); }            \
        template <class T, class V> static INLINE T lift(V term, i64) {                            \
            const T x = cast<T>(term);                                                             \
            return lifted;                                                                         \
        }                                                                                          \
    };
OPERATION_MONOID(bitwise_and, -1, x)
OPERATION_MONOID(bitwise_or, 0, x)
OPERATION_MONOID(bitwise_xor, 0, x)
OPERATION_MONOID(gcd, 0, op::absolute(x))
OPERATION_MONOID(lcm, 1, op::absolute(x))
OPERATION_MONOID(hypot, 0, op::absolute(x))
OPERATION_MONOID(logaddexp, -op::infinity(), x + T(0))
OPERATION_MONOID(logaddexp2, -op::infinity(), x + T(0))

// Of two zeros, `combine` takes the one that NumPy does, and `merge` goes by their signs.
template <class Term, bool LEAST, bool SKIPS_NAN> struct extreme : overwrite<Term> {
    static constexpr bool HAS_MERGE = is_real<Working<Term>>;

    template <class T> static INLINE T identity() {
        const Term bound = LEAST ? highest<Term>() : lowest<Term>();
        return cast<T>(SKIPS_NAN ? nan_or(bound) : bound);
    }
    template <class T> static INLINE T combine(T a, T b) {
        // GCC 12 crashes on a vectorized maximum of bytes widened to u64, so those compare as i64.
        constexpr u64 TOP = 1ULL << 63;
        if constexpr (same<T, u64>) return u64(combine(i64(a ^ TOP), i64(b ^ TOP))) ^ TOP;
        else if constexpr (SKIPS_NAN) return LEAST ? op::fmin(a, b) : op::fmax(a, b);
        else return LEAST ? op::minimum(a, b) : op::maximum(a, b);
    }
    template <class T> static INLINE T merge(T a, T b) {
#ifdef HAS_MIN_OR_NAN
        if constexpr (same<T, f32> && !SKIPS_NAN)
            return LEAST ? min_or_nan(a, b) : max_or_nan(a, b);
#endif
        const T tied = reinterpret<T>(LEAST ? bits_of(a) | bits_of(b) : bits_of(a) & bits_of(b));
        return a == b ? tied : combine(a, b);
    }
};
template <class Term> using minimum = extreme<Term, true, false>;
template <class Term> using maximum = extreme<Term, false, false>;
template <class Term> using fmin = extreme<Term, true, true>;
template <class Term> using fmax = extreme<Term, false, true>;

// For floats the identity is -0.0, which changes no value. NumPy starts a whole sum from +0.0.
template <class Term> struct add : overwrite<Term> {
    static constexpr bool COMMUTES = true;
    template <class T> static INLINE T identity() { return op::negative(T{}); }
    template <class T> static INLINE T combine(T a, T b) { return op::add(a, b); }
    template <class T, class N, class K> static INLINE T finish(T total, N, K) {
        return op::add(T{}, total);
    }
};

template <class Term> struct mean : add<Term> {
    template <class T, class N, class K> static INLINE auto finish(T total, N count, K lost) {
        const T sum = add<Term>::finish(total, count, lost);
        if constexpr (is_integer<T>) return f64(sum) / f64(count);
        else if constexpr (is_real<T>) return sum / T(count);
        else return T{finish(sum.re, count, lost), finish(sum.im, count, lost)};
    }
};

// A partial product that overflows becomes a marked NaN. Unlike an infinity, it gives way to a
// zero.
struct Overflow {
    template <class T> static INLINE T mark() {
        if constexpr (same<T, f32>) return reinterpret<T>(0x7fedcba9U);
        else return reinterpret<T>(0x7ffedcba98765432ULL);
    }
    template <class T> static INLINE T unmark(T value, f64 size) {
        if constexpr (is_complex<T>) return {unmark(value.re, size), value.im};
        if constexpr (is_real<T>)
            if (bits_of(value) << 1 == bits_of(mark<T>()) << 1) return op::copysign(T(size), value);
        return value;
    }
    template <class T> static INLINE T marked(T product) {
        if constexpr (is_complex<T>) return {marked(product.re), 0};
        else return reinterpret<T>(bits_of(op::copysign(T(0), product)) | bits_of(mark<T>()));
    }
    // The product of two values, where the plain one is not finite.
    template <class T> static OUTLINE T multiply(T a, T b) {
        a = unmark(a, 1);
        b = unmark(b, 1);
        const T product = op::multiply(a, b);
        const bool overflowed = op::isfinite(a) && op::isfinite(b) && cast<bool>(product);
        return overflowed ? marked(product) : product;
    }
};

// Rounding the products of many factors near 1 always errs the same way, so float32 keeps each
// rounding error in a second float (Dekker's product). Multiplying by 1 can change a complex
// number's zeros and infinities, so the complex identity is 1 - 0j, and is skipped.
template <class Term> struct multiply : overwrite<Term> {
    template <class T, class V> static INLINE T lift(V term, i64) {
        if constexpr (same<T, FloatPair>) return {cast<f32>(term), 0};
        else return cast<T>(term);
    }
    template <class T> static INLINE T identity() {
        if constexpr (same<T, FloatPair>) return {1, 0};
        else if constexpr (is_complex<T>) return {1, -0.0F};
        else return 1;
    }
    template <class T> static INLINE bool is_identity(T z) {
        return z.re == 1 && bits_of(z.im) == bits_of(identity<T>().im);
    }

    static INLINE FloatPair combine(FloatPair a, FloatPair b) {
        const f32 product = a.high * b.high;
        const f32 error = LIBM(fmaf)(a.high, b.high, -product) + (a.high * b.low + a.low * b.high);
        const f32 high = op::copysign(product + error, product);
        if (!op::isfinite(high)) return {Overflow::multiply(a.high, b.high), 0};
        return {high, error - (high - product)};
    }
    template <class T> static INLINE T combine(T a, T b) {
        if constexpr (is_complex<T>) {
            if (is_identity(a)) return b;
            if (is_identity(b)) return a;
        }
        const T product = op::multiply(a, b);
        if constexpr (is_integer<T>) return product;
        else return op::isfinite(product) ? product : Overflow::multiply(a, b);
    }

    template <class T> static INLINE auto settle(T total) {
        if constexpr (same<T, FloatPair>) return settle(total.high);
        else return Overflow::unmark(total, op::infinity());
    }
    template <class T, class N, class K> static INLINE auto finish(T total, N, K) {
        if constexpr (is_complex<T>) return is_identity(total) ? T{1, 0} : settle(total);
        else return settle(total);
    }
};

// Chan's update of the sum of squared distances from the mean. The mean is measured from a pivot,
// which is one of the terms, so a large mean costs no accuracy.
template <class Term, bool SKIPS_NAN> struct dispersion : overwrite<Term> {
    using Real = Working<Term>;
    using State = Moments<Real>;

    // Adding -0.0 takes no instruction.
    template <class T> static INLINE State identity() { return {0, 0, -0.0F, -0.0F}; }
    template <class T, class V> static INLINE State lift(V term, i64) {
        const Real value = cast<Real>(term);
        const Real zero_or_nan = value - value; // NOLINT(misc-redundant-expression)
        if (SKIPS_NAN && op::isnan(value)) return identity<T>();
        return {1, value, -0.0F, zero_or_nan};
    }
    static INLINE Real share(Real part, Real whole) {
        if constexpr (same<Real, f32>) return quick_divide(part, whole);
        else return part / whole;
    }
    static INLINE State combine(State a, State b) {
        const Real count = a.count + b.count;
        const Real pivot = a.count ? a.pivot : b.pivot;
        const Real gap = b.count ? b.pivot - pivot + b.mean - a.mean : 0;
        const Real shift = gap * (a.count == b.count ? Real(0.5) : share(b.count, count));
        return {count, pivot, a.mean + shift, a.squares + b.squares + a.count * shift * gap};
    }
    template <class N> static INLINE Real finish(State total, N, Real lost) {
        return total.squares / greatest<Real>(total.count - lost, 0);
    }
};
template <class Term> using variance = dispersion<Term, false>;
template <class Term> using nanvariance = dispersion<Term, true>;

// The greatest Rank wins: a NaN, or else the extreme value, and among those the first index.
template <class Term, bool LEAST> struct extreme_index : overwrite<Term> {
    static constexpr bool FINDS_INDEX = true;

    // An unsigned integer that is greater for a better value. Both zeros give the same.
    template <class T> static INLINE auto key(T value, bool is_nan) {
        return is_nan ? ~Wrapping<T>(0) : op::sort_key<LEAST>(value);
    }
    template <class T, class V> static INLINE T lift(V term, i64 index) {
        const auto value = cast<Working<Term>>(term);
        const bool is_nan = op::isnan(value);
        if constexpr (is_complex<Term>)
            return {key(value.re, is_nan), key(value.im, is_nan), 0, ~u64(index)};
        else if constexpr (sizeof(T) == 8) return {u64(key(value, is_nan)) << 32 | ~u32(index)};
        else return {key(value, is_nan), ~u64(index)};
    }
    template <class T> static INLINE bool beats(T later, T earlier) {
        return !op::isnan(earlier) &&
               !(LEAST ? op::less_equal(earlier, later) : op::less_equal(later, earlier));
    }
    template <class T> static INLINE T combine(T a, T b) {
        bool later_wins = false;
        FOR_UNROLLED (int w = sizeof(T) / 8 - 1; w >= 0; w--)
            later_wins = a.words[w] == b.words[w] ? later_wins : a.words[w] < b.words[w];
        return later_wins ? b : a;
    }
    template <class T, class N, class K> static INLINE i64 finish(T total, N, K) {
        const u64 index = ~total.words[sizeof(T) / 8 - 1]; // -1 where there were no terms
        return sizeof(T) == 8 ? i32(index) : i64(index);
    }
};
template <class Term> using argmin = extreme_index<Term, true>;
template <class Term> using argmax = extreme_index<Term, false>;

// A user's function of two records, which csrc/lang/monoid.c has written as an Operation. Its own
// identity may change bits, as 0 * inf does, so that is skipped.
template <class Term, class Operation> struct custom : overwrite<Term> {
    template <class> static INLINE Term identity() { return Operation::identity(); }
    static INLINE Term combine(Term a, Term b) {
        const Term nothing = Operation::identity(), both = Operation::combine(a, b);
        return same_bits(a, nothing) ? b : same_bits(b, nothing) ? a : both;
    }
    static INLINE Term advance(Term running, Term term) { return combine(running, term); }
};

} // namespace fold
