// Operations that read a contiguous table, which is passed whole instead of element by element.
#pragma once
#include "math/ops.cuh"

template <class T> struct Table {
    const Stored<T> *items;

    INLINE T at(i64 index) const { return cast<T>(items[index]); }
    INLINE Working<T> operator[](i64 index) const { return cast<Working<T>>(at(index)); }

    // For a routine that writes its own results.
    INLINE Stored<T> *writable() const { return const_cast<Stored<T> *>(items); }
    INLINE void put(i64 index, T value) const { writable()[index] = value; }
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

// Whether a value goes after the table's item, which it does on the RIGHT if they are equal.
template <bool RIGHT, class T, class V> INLINE bool passes(Table<T> table, i64 at, V value) {
    const V item = cast<V>(table[at]);
    return RIGHT ? !sorts_before(value, item) : sorts_before(item, value);
}

// Every thread takes the same steps.
template <bool RIGHT, class T, class N, class V>
INLINE N search(Table<T> table, N length, V value) {
    N low = 0;
    for (; length > 1; length -= length / 2)
        if (passes<RIGHT>(table, low + length / 2 - 1, value)) low += length / 2;
    return low + passes<RIGHT>(table, low, value);
}

// The same among the SEARCH_NODE - 1 items from `first`.
template <bool RIGHT, class T, class V> INLINE i64 search_node(Table<T> table, i64 first, V value) {
    const Table<T> node = {table.items + first};
    int low = 0;
    FOR_UNROLLED (int step = SEARCH_NODE / 2; step; step /= 2)
        if (passes<RIGHT>(node, low + step - 1, value)) low += step;
    return first + low;
}

template <class... A> INLINE auto search_left(A... all) { return search<false>(all...); }
template <class... A> INLINE auto search_right(A... all) { return search<true>(all...); }
template <class... A> INLINE auto search_node_left(A... all) { return search_node<false>(all...); }
template <class... A> INLINE auto search_node_right(A... all) { return search_node<true>(all...); }

} // namespace op
