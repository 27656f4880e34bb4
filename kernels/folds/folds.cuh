// Reducers: the monoids that reductions, scans, segments and scatters are written against.
//
// A term is lifted to Part, in which a batch or a tile is combined; anything longer is combined as
// Total. They differ for sums of integers under 32 bits, whose short sums need no 64-bit
// arithmetic. `settle` gives the value of a running total, and `finish` that of a total of `count`
// terms.
#pragma once
#include "block/program.cuh"

template <class T> INLINE T highest() {
    if constexpr (is_signed<T>) return T(~0ULL >> (65 - 8 * sizeof(T)));
    else if constexpr (is_unsigned<T>) return T(~0ULL);
    else return cast<T>(c128{op::infinity(), is_complex<T> ? op::infinity() : 0});
}
template <class T> INLINE T lowest() {
    if constexpr (is_integer<T> || same<T, bool>) return op::invert(highest<T>());
    else return cast<T>(op::negative(cast<Working<T>>(highest<T>())));
}

// An unsigned integer that orders as the real or integer value does. Both zeros give the same.
template <class T> INLINE auto order_key(T value) {
    using Key = Wrapping<T>;
    constexpr Key TOP = Key(1) << (8 * sizeof(Key) - 1);
    if constexpr (is_real<T>) {
        const Key bits = reinterpret<Key>(value + T(0));
        return bits ^ (bits & TOP ? ~Key(0) : TOP);
    } else return Key(value) ^ (is_signed<T> ? TOP : 0);
}

// Joins each(0) to each(N - 1) in a balanced tree. N is a power of two.
template <int N, class Each, class Join> INLINE auto join_all(Each each, Join join) {
    if constexpr (N == 1) return each(0);
    else {
        decltype(each(0)) halves[N / 2];
        FOR_UNROLLED (int k = 0; k < N / 2; k++) halves[k] = join(each(k), each(k + N / 2));
        return join_all<N / 2>([&](int k) { return halves[k]; }, join);
    }
}

namespace fold {

struct overwrite {
    template <class T, class V> static INLINE T lift(V value, i64) { return cast<T>(value); }
    template <class T> static INLINE T identity() { return {}; }
    template <class T> static INLINE T combine(T, T later) { return later; }
    template <class T> static INLINE T settle(T total) { return total; }
    template <class T, class N> static INLINE T finish(T total, N) { return total; }
};

#define COMBINES(name, ...)                                                                        \
    template <class T> static INLINE T identity() { return cast<T>(__VA_ARGS__); }                 \
    template <class T> static INLINE T combine(T earlier, T later) {                               \
        return op::name(earlier, later);                                                           \
    }
#define PLAIN_REDUCER(name, ...)                                                                   \
    struct name : overwrite {                                                                      \
        COMBINES(name, __VA_ARGS__)                                                                \
    };

template <class T> INLINE T nan_or(T integer) {
    return is_integer<T> || same<T, bool> ? integer : cast<T>(op::not_a_number());
}

PLAIN_REDUCER(minimum, highest<Value>())
PLAIN_REDUCER(maximum, lowest<Value>())
PLAIN_REDUCER(fmin, nan_or(highest<Value>()))
PLAIN_REDUCER(fmax, nan_or(lowest<Value>()))
PLAIN_REDUCER(bitwise_and, -1)
PLAIN_REDUCER(bitwise_or, 0)
PLAIN_REDUCER(bitwise_xor, 0)
PLAIN_REDUCER(gcd, 0)
PLAIN_REDUCER(lcm, 1)
PLAIN_REDUCER(hypot, 0)
PLAIN_REDUCER(logaddexp, -op::infinity())
PLAIN_REDUCER(logaddexp2, -op::infinity())

// For floats the identity is -0.0, which changes no value. NumPy starts a whole sum from +0.0.
struct add : overwrite {
    COMBINES(add, op::negative(T{}))
    template <class T, class N> static INLINE T finish(T total, N) { return op::add(T{}, total); }
};

struct mean : add {
    template <class T, class N> static INLINE auto finish(T total, N count) {
        const T sum = add::finish(total, count);
        if constexpr (is_integer<T>) return f64(sum) / f64(count);
        else if constexpr (is_real<T>) return sum / T(count);
        else return T{finish(sum.re, count), finish(sum.im, count)};
    }
};

// A partial product that overflows becomes a marked NaN. Unlike an infinity, it gives way to a
// zero.
struct multiply : overwrite {
    template <class T> static INLINE T mark() {
        if constexpr (same<T, f32>) return reinterpret<T>(0x7fedcba9U);
        else return reinterpret<T>(0x7ffedcba98765432ULL);
    }
    template <class T> static INLINE T unmark(T value, f64 size) {
        if constexpr (is_complex<T>) return {unmark(value.re, size), value.im};
        if constexpr (is_real<T>)
            if (reinterpret<Wrapping<T>>(value) << 1 == reinterpret<Wrapping<T>>(mark<T>()) << 1)
                return op::copysign(T(size), value);
        return value;
    }
    template <class T> static INLINE T marked(T product) {
        if constexpr (is_complex<T>) return {marked(product.re), 0};
        else
            return reinterpret<T>(reinterpret<Wrapping<T>>(op::copysign(T(0), product)) |
                                  reinterpret<Wrapping<T>>(mark<T>()));
    }
    template <class T> static OUTLINE T mend(T a, T b) {
        a = unmark(a, 1), b = unmark(b, 1);
        const T product = op::multiply(a, b);
        return op::isfinite(a) && op::isfinite(b) && cast<bool>(product) ? marked(product)
                                                                         : product;
    }

    template <class T> static INLINE T identity() { return cast<T>(1); }
    template <class T> static INLINE T combine(T earlier, T later) {
        const T product = op::multiply(earlier, later);
        if constexpr (is_integer<T>) return product;
        else return op::isfinite(product) ? product : mend(earlier, later);
    }
    template <class T> static INLINE T settle(T total) { return unmark(total, op::infinity()); }
    template <class T, class N> static INLINE T finish(T total, N) { return settle(total); }
};

// The sum of squared distances from the mean. The mean is measured from a pivot, which is one of
// the terms, so a large mean costs no accuracy. A term whose place is true is left out, and in
// place of a count, `finish` takes the degrees of freedom that are lost.
struct variance : overwrite {
    // Adding -0.0 takes no instruction.
    template <class T> static INLINE T identity() { return {0, 0, -0.0F, -0.0F}; }
    template <class T, class V> static INLINE T lift(V value, i64 left_out) {
        return left_out ? identity<T>() : T{1, cast<decltype(T::mean)>(value), -0.0F, -0.0F};
    }
    // Any number of parts take one division.
    template <int N, class Each> static INLINE auto merge(Each each) {
        using T = decltype(each(0));
        using Real = decltype(T::count);
        auto sum = [](auto terms) {
            return join_all<N>(terms, [](Real a, Real b) { return a + b; });
        };
        T parts[N];
        FOR_UNROLLED (int k = 0; k < N; k++) parts[k] = each(k);
        Real pivot = parts[N - 1].pivot;
        FOR_UNROLLED (int k = N - 2; k >= 0; k--) pivot = parts[k].count ? parts[k].pivot : pivot;
        auto own_mean = [&](int k) { return parts[k].pivot - pivot + parts[k].mean; };
        const Real count = sum([&](int k) { return parts[k].count; });
        const Real mean =
            sum([&](int k) { return parts[k].count * own_mean(k); }) / greatest<Real>(count, 1);
        return T{count, pivot, mean, sum([&](int k) {
                     const Real gap = own_mean(k) - mean;
                     return parts[k].squares + parts[k].count * gap * gap;
                 })};
    }
    template <class T> static INLINE T combine(T a, T b) {
        return merge<2>([&](int k) { return k ? b : a; });
    }
    template <class T, class N> static INLINE auto finish(T total, N lost) {
        using Real = decltype(T::count);
        return total.squares / greatest<Real>(total.count - Real(lost), 0);
    }
};

struct deviation : variance {
    template <class T, class N> static INLINE auto finish(T total, N lost) {
        return op::sqrt(variance::finish(total, lost));
    }
};

// The greatest Rank wins: a NaN, or else the extreme value, and among those the first place.
template <bool LEAST> struct extreme_place : overwrite {
    template <class V> static INLINE auto key(V part, bool is_nan) {
        const auto key = order_key(part);
        return is_nan ? ~decltype(key)(0) : LEAST ? ~key : key;
    }
    template <class T, class V> static INLINE T lift(V given, i64 place) {
        const auto value = cast<Working<V>>(given);
        const bool is_nan = op::isnan(value);
        if constexpr (is_complex<V>)
            return {key(value.re, is_nan), key(value.im, is_nan), 0, ~u64(place)};
        else if constexpr (sizeof(T) == 8) return {u64(key(value, is_nan)) << 32 | ~u32(place)};
        else return {key(value, is_nan), ~u64(place)};
    }
    template <class V> static INLINE bool beats(V later, V earlier) {
        return !op::isnan(earlier) &&
               !(LEAST ? op::less_equal(earlier, later) : op::less_equal(later, earlier));
    }
    template <class T> static INLINE T combine(T a, T b) {
        bool later_wins = false;
        FOR_UNROLLED (int w = sizeof(T) / 8 - 1; w >= 0; w--)
            later_wins = a.words[w] == b.words[w] ? later_wins : a.words[w] < b.words[w];
        return later_wins ? b : a;
    }
    template <class T, class N> static INLINE i64 finish(T total, N) {
        const u64 place = ~total.words[sizeof(T) / 8 - 1]; // -1 where there were no terms
        return sizeof(T) == 8 ? i32(place) : i64(place);
    }
};
using argmin = extreme_place<true>;
using argmax = extreme_place<false>;

} // namespace fold

using Reducer = fold::REDUCER;

template <class T> INLINE T identity() { return Reducer::identity<T>(); }
template <class T> INLINE T combine(T earlier, T later) { return Reducer::combine(earlier, later); }

// What an exclusive scan starts with.
template <class T = Part> INLINE T empty_total() { return Reducer::finish(identity<T>(), 0); }

template <int N> INLINE Part term(const Program &program, const Fetched<N> &fetched, int k) {
    const Placed placed = program.compute_placed(fetched, k);
    return Reducer::lift<Part>(placed.value, placed.place);
}
INLINE Part term_at(const Program &program, Index major, Index minor) {
    return term(program, program.fetch<1>(major, minor), 0);
}

// Combines the values each(first) to each(last) in turn. That of each(k) is at place `origin + k`.
template <class R = Reducer, class Each>
INLINE Part combine_values(i64 origin, int first, int last, Each each) {
    if constexpr (same<R, fold::argmin> || same<R, fold::argmax>) {
        auto best = each(first);
        for (int k = first + 1; k <= last; k++)
            if (R::beats(each(k), best)) best = each(k), first = k;
        return R::template lift<Part>(best, origin + first);
    } else {
        Part total = identity<Part>();
        for (int k = first; k <= last; k++)
            total = combine(total, R::template lift<Part>(each(k), origin + k));
        return total;
    }
}

template <int N, class Each> INLINE Part combine_all(Each each) {
    if constexpr (N > 1 && same<Part, Moments<Value>>) return fold::variance::merge<N>(each);
    else return join_all<N>(each, [](Part a, Part b) { return combine(a, b); });
}
