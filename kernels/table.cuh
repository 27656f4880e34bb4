// Operations that read a contiguous table, which is passed whole instead of element by element.
#pragma once
#include "ops.cuh"

template <class T> struct Table {
    const Stored<T> *items;

    INLINE Working<T> operator[](i64 place) const {
        return cast<Working<T>>(cast<T>(items[place]));
    }
};

namespace op {

template <class T> INLINE T advance(T place, T index, T stride) {
    return add(place, multiply(index, stride));
}

// Indices are checked before they get here, but a race must not take the device down.
template <class T> INLINE T gather(Table<T> table, i64 length, i64 place) {
    return cast<T>(table.items[u64(place) < u64(length) ? place : 0]);
}

// NumPy's sorted order, in which NaNs come last.
template <class T> INLINE bool sorts_before(T a, T b) {
    if constexpr (is_complex<T>) {
        const int kind_a = 2 * isnan(a.re) + isnan(a.im), kind_b = 2 * isnan(b.re) + isnan(b.im);
        if (kind_a != kind_b) return kind_a < kind_b;
        return a.re < b.re || (!(b.re < a.re) && a.im < b.im);
    } else return a < b || (isnan(b) && !isnan(a));
}

// How many items at the start of the table pass the test. Every thread takes the same steps.
template <class N, class Test> INLINE N count_leading(N length, Test passes) {
    N low = 0;
    for (; length > 1; length -= length / 2)
        if (passes(low + length / 2 - 1)) low += length / 2;
    return low + passes(low);
}
template <class T, class N, class V> INLINE N search_left(Table<T> table, N length, V value) {
    return count_leading(length, [&](N at) { return sorts_before(cast<V>(table[at]), value); });
}
template <class T, class N, class V> INLINE N search_right(Table<T> table, N length, V value) {
    return count_leading(length, [&](N at) { return !sorts_before(value, cast<V>(table[at])); });
}

// The same among the 16 items from `first`.
template <class T, class V> INLINE i64 search_16_left(Table<T> table, i64 first, V value) {
    return first + search_left(Table<T>{table.items + first}, 16, value);
}
template <class T, class V> INLINE i64 search_16_right(Table<T> table, i64 first, V value) {
    return first + search_right(Table<T>{table.items + first}, 16, value);
}

} // namespace op
