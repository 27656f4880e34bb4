// The reducer: addition as a monoid.
//
// A batch or a tile of terms is combined as Part, and anything longer as Total. They differ for
// integers under 32 bits, whose short sums need no 64-bit arithmetic.
#pragma once
#include "program.cuh"

// For floats this is -0.0, which changes no value, not even -0.0.
template <class T> INLINE T identity() { return op::negative(T{}); }
template <class T> INLINE T combine(T earlier, T later) { return op::add(earlier, later); }

// NumPy starts a sum from +0.0.
template <class T> INLINE T finish_reduction(T total) { return combine(T{}, total); }

// Combines term(0) to term(N - 1) in a balanced tree. N is a power of two.
template <int N, class Term> INLINE auto combine_all(Term term) {
    if constexpr (N == 1) return term(0);
    else {
        decltype(term(0)) halves[N / 2];
        FOR_UNROLLED (int k = 0; k < N / 2; k++) halves[k] = combine(term(k), term(k + N / 2));
        return combine_all<N / 2>([&](int k) { return halves[k]; });
    }
}
