// How the terms at the margins of a window join the total of its core (families/windows.cuh).
//
//   run_total<N>(term)       the total of term(0) to term(N - 1)
//   (core, first, end, term) the margins of windows that all have this core, and terms first to end
//   start(), lift(term)      the state of the core, and of one more term
//   total(state, n)          the total of a window of n terms
#pragma once
#include "folds/fold.cuh"

// Most folds need nothing but their own states.
template <class F, class Monoid> struct MarginsOf {
    using State = typename F::Total;
    State core;

    template <int N, class Each> static INLINE State run_total(Each term) {
        State total = lift(term(0));
        FOR_UNROLLED (int j = 1; j < N; j++) total = merge(total, lift(term(j)));
        return total;
    }

    template <class Each> INLINE MarginsOf(State core, int, int, Each) : core(core) {}

    INLINE State start() const { return core; }
    template <class T> static INLINE State lift(T term) { return F::lift(term, 0); }
    static INLINE State merge(State a, State b) { return F::merge(a, b); }
    static INLINE State total(State state, i64) { return state; }
};

// A variance adds up distances from the mean of terms that all the windows share, and their
// squares, which is far cheaper than Chan's update. Those terms are at least a quarter of each
// window (csrc/plan/windows.c), so the final subtraction cancels at most two bits.
template <class F, class Term> struct MarginsOf<F, fold::variance<Term>> {
    using Real = Working<Term>;
    struct State {
        Real sum, squares;
    };
    Moments<Real> core;

    // The mean of some terms, from the first as pivot, with no squares as yet.
    template <class Each> static INLINE Moments<Real> centre(int first, int end, Each term) {
        const Real pivot = term(first), count = Real(end - first);
        Real sum = 0;
        for (int k = first + 1; k < end; k++) sum += Real(term(k)) - pivot;
        return {count, pivot, sum * (1 / count), 0};
    }

    template <int N, class Each> static INLINE Moments<Real> run_total(Each term) {
        MarginsOf run(centre(0, N, term));
        FOR_UNROLLED (int j = 0; j < N; j++) run.core.squares += run.lift(term(j)).squares;
        return run.core;
    }

    INLINE explicit MarginsOf(Moments<Real> core) : core(core) {}
    template <class Each>
    INLINE MarginsOf(Moments<Real> core, int first, int end, Each term)
        : core(core.count ? core : centre(first, end, term)) {}

    INLINE State start() const { return {0, core.squares}; }
    INLINE State lift(Real term) const {
        const Real distance = term - core.pivot - core.mean;
        return {distance, distance * distance};
    }
    static INLINE State merge(State a, State b) { return {a.sum + b.sum, a.squares + b.squares}; }
    static INLINE Moments<Real> total(State state, i64 count) {
        return {Real(count), 0, 0, state.squares - state.sum * (1 / Real(count)) * state.sum};
    }
};
