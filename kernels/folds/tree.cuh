// The aligned pairwise tree, which is the order of every reduction and of short scans.
//
// Terms 2k and 2k + 1 combine, then those results in pairs, and so on. Seven terms give
// ((a + b) + (c + d)) + ((e + f) + g). Any aligned run of 2^n terms is a subtree, so a thread, a
// warp, a block or the CPU can each take such a run, padded with the identity, and all get the same
// bits. That is why neither fusion nor the device changes a sum.
#pragma once
#include "folds/fold.cuh"

// The tree of each(0) to each(N - 1), within a thread. Where any order will do, it pairs the two
// halves, which a CPU does in vectors with no shuffles.
template <class F, int N, class Each> INLINE auto thread_tree(Each each) {
    if constexpr (N == 1) return each(0);
    else {
        decltype(each(0)) pairs[(N + 1) / 2];
        FOR_UNROLLED (int k = 0; k < N / 2; k++)
            pairs[k] = F::any_order ? F::merge(each(k), each(k + N / 2))
                                    : F::merge(each(2 * k), each(2 * k + 1));
        if constexpr (N % 2 == 1) pairs[N / 2] = each(N - 1);
        return thread_tree<F, (N + 1) / 2>([&](int k) { return pairs[k]; });
    }
}

// A short fold inside an expression. Its terms are term(0) to term(N - 1).
template <int N, class F, class Term> INLINE auto fold_short(F fold, Term term) {
    return fold.finish(thread_tree<F, N>([&](int k) { return F::lift(term(k), k); }), N);
}

// Merges this lane's value with one from the lane that differs in `bit`, the lower lane's first.
template <class F, class T> INLINE T merge_lanes(T own, T other, int bit) {
    if constexpr (F::any_order || F::Monoid::COMMUTES) return F::merge(own, other);
    else {
        const bool upper = thread_index() & bit;
        return F::merge(upper ? other : own, upper ? own : other);
    }
}

// The tree over LANES neighbouring threads, where term j * LANES + lane is each(j). Every lane gets
// the total. A step that merges neighbouring lanes also halves the values that a lane holds: the
// lower lane goes on with the even ones, and the upper with the odd. So N values take about N
// shuffles, and not N log LANES.
template <class F, int LANES, int N, int BIT = 1, class Each> INLINE auto lane_tree(Each each) {
    using T = decltype(each(0));
    if constexpr (LANES == 1) return thread_tree<F, N>(each);
    else if constexpr (N == 1) {
        T total = each(0);
        FOR_UNROLLED (int step = 1; step < LANES; step *= 2) {
            const int bit = BIT * step < LANES ? BIT * step : BIT * step / LANES;
            total = merge_lanes<F>(total, shuffle_value(total, thread_index() ^ bit), bit);
        }
        return total;
    } else {
        const bool upper = thread_index() & BIT;
        T halves[(N + 1) / 2];
        FOR_UNROLLED (int k = 0; k < (N + 1) / 2; k++) {
            const T even = each(2 * k);
            const T odd = 2 * k + 1 < N ? each(2 * k + 1) : F::template identity<T>();
            const T other = shuffle_value(upper ? even : odd, thread_index() ^ BIT);
            halves[k] = F::Monoid::COMMUTES ? F::merge(upper ? odd : even, other)
                                            : F::merge(upper ? other : even, upper ? odd : other);
        }
        constexpr int NEXT_BIT = 2 * BIT < LANES ? 2 * BIT : 1;
        return lane_tree<F, LANES, (N + 1) / 2, NEXT_BIT>([&](int k) { return halves[k]; });
    }
}

// Sklansky's scan of N blocks within a thread: from the shortest subtrees up, each block in a right
// subtree is given the total of the left one, through carry(block, total). Returns the whole total.
// An element that takes its carries in this order holds the tree of the terms up to its own. A
// carry is then the value of the element before the subtree, so rounding keeps a scan monotone.
template <class F, int N, int WIDTH = 1, class T, class Carry>
INLINE T thread_scan(T (&totals)[N], Carry carry) {
    if constexpr (WIDTH >= N) return totals[0];
    else {
        FOR_UNROLLED (int left = 0; left + WIDTH < N; left += 2 * WIDTH) {
            FOR_UNROLLED (int k = 0; k < WIDTH; k++)
                if (left + WIDTH + k < N) carry(left + WIDTH + k, totals[left]);
            totals[left] = F::combine(totals[left], totals[left + WIDTH]);
        }
        return thread_scan<F, N, 2 * WIDTH>(totals, carry);
    }
}

// The same for one block in each of LANES neighbouring threads. A block in a left subtree is given
// the identity.
template <class F, int LANES, class T, class Carry> INLINE T lane_scan(T total, Carry carry) {
    FOR_UNROLLED (int bit = 1; bit < LANES; bit *= 2) {
        const bool upper = thread_index() & bit;
        const T other = shuffle_value(total, thread_index() ^ bit);
        carry(upper ? other : F::template identity<T>());
        total = F::Monoid::COMMUTES ? F::combine(total, other)
                                    : F::combine(upper ? other : total, upper ? total : other);
    }
    return total;
}
