// One fold of a program: a monoid, and the types in which it runs.
#pragma once
#include "block/fragment.cuh"
#include "block/grid_scratch.cuh"
#include "folds/recurrence.cuh"

enum FoldFlags {
    TREE_ORDER = 0, // rounding makes the order of the terms matter (tree.cuh)
    ANY_ORDER = 1,  // every order gives the same bits
    EXCLUSIVE = 2,  // a scan that leaves out each element's own term
    RESCANS = 4,    // a scan that combines as seldom as it can, and need not be monotone
};

// A term is lifted to a Part, in which a fragment or a tile is combined; anything longer is
// combined as a Total. They differ for sums of integers under 32 bits, whose short sums need no
// 64-bit arithmetic.
template <int NUMBER, class MONOID, class PART, class TOTAL, class RESULT, int FLAGS> struct Fold {
    using Monoid = MONOID;
    using Term = typename Monoid::Term;
    using Part = PART;
    using Total = TOTAL;
    using Result = RESULT;
    static constexpr int number = NUMBER;
    static constexpr bool any_order = FLAGS & ANY_ORDER, exclusive = FLAGS & EXCLUSIVE;
    static constexpr bool rescans = FLAGS & RESCANS;

    Pick<same<Term, f64>, f64, f32> lost = 0; // degrees of freedom, for a variance

    template <class T> static INLINE T identity() { return Monoid::template identity<T>(); }
    template <class Value> static INLINE Part lift(Value value, i64 index) {
        return Monoid::template lift<Part>(cast<Term>(value), index);
    }
    template <class T> static INLINE T combine(T a, T b) { return Monoid::combine(a, b); }
    template <class T> static INLINE T merge(T a, T b) {
        if constexpr (Monoid::HAS_MERGE) return Monoid::merge(a, b);
        else return combine(a, b);
    }
    template <class T> static INLINE Result settle(T running) {
        return cast<Result>(Monoid::settle(cast<Total>(running)));
    }
    template <class T, class N> INLINE Result finish(T total, N count) const {
        return cast<Result>(Monoid::finish(cast<Total>(total), count, lost));
    }

    // What an exclusive scan starts with. Unlike the identity of a sum, it is +0.0.
    static INLINE Part empty() { return lift(Fold{}.finish(identity<Total>(), 0), 0); }

    // Combines term(first) to term(last) in turn. Each is a Term, perhaps in a wider type, and the
    // index of term(k) is origin + k.
    template <class Each>
    static INLINE Part combine_run(i64 origin, int first, int last, Each term) {
        if constexpr (Monoid::COMBINES_RUNS) return Monoid::combine_run(first, last, term);
        else if constexpr (Monoid::FINDS_INDEX) {
            int best = first;
            auto extreme = cast<Working<Term>>(term(first));
            for (int k = first + 1; k <= last; k++) {
                const auto value = cast<Working<Term>>(term(k));
                if (!Monoid::beats(value, extreme)) continue;
                extreme = value;
                best = k;
            }
            return Monoid::template lift<Part>(extreme, origin + best);
        } else {
            Part total = identity<Part>();
            for (int k = first; k <= last; k++)
                total = combine(total, Monoid::template lift<Part>(term(k), origin + k));
            return total;
        }
    }
};

// The folds whose terms a program's `compute` hands over, and whose totals its `finish` takes.
template <class... F> struct FoldList {
    static constexpr int count = sizeof...(F);
    template <class Own> static constexpr int position = ((F::number < Own::number) + ... + 0);
};

// The index that goes with each term of a fold that needs none.
struct NoIndex {
    INLINE i64 operator()(At) const { return 0; }
};
