// For the families whose program has exactly one fold.
#pragma once
#include "folds/fold.cuh"

template <class F> F only_fold(FoldList<F>);
using Reducer = decltype(only_fold(Folds{}));
using Part = Reducer::Part;
using Total = Reducer::Total;

template <class T> INLINE T identity() { return Reducer::identity<T>(); }
template <class T> INLINE T combine(T earlier, T later) { return Reducer::combine(earlier, later); }

// A fragment that runs the program's `compute`, and keeps the fold's terms. The first KNOWN packs
// exist.
template <int PACKS, int ITEMS, int KNOWN = 1>
struct Terms : Fragment<1, PACKS, ITEMS, false, KNOWN> {
    Reducer reducer;
    Values<Reducer::Term, 1, PACKS, ITEMS> terms;
    Values<i64, 1, PACKS, ITEMS> indices;

    INLINE Terms(const Program &program, Steps packs)
        : Terms::Fragment{program.space, Steps::only(0), packs} {
        program.compute(*this);
    }

    template <class Term, class Tag = NoIndex>
    INLINE void fold(Reducer given, Term term, Tag index = {}) {
        reducer = given;
        terms = this->map([&](At at) { return cast<Reducer::Term>(term(at)); });
        indices = this->map([&](At at) { return cast<i64>(index(at)); });
    }
};

// For the thread's share of the terms from `begin` up to `end`, this calls visit(index - lowest,
// term) where that is from 0 to count - 1.
template <class Count, class Visit>
INLINE void each_term(const Program &program, Index begin, Index end, i64 lowest, Count count,
                      Visit visit) {
    const auto take = [&](const auto &loaded) {
        loaded.terms.each([&](At at) {
            const u64 index = u64(loaded.indices[at]) - u64(lowest);
            if (index < u64(count)) visit(Count(index), loaded.terms[at]);
        });
    };
    Index first = begin + thread_index();
    FOR_ROLLED (; first + (BATCH - 1) * THREADS < end; first += THREADS * BATCH)
        take(Terms<BATCH, 1, BATCH>(program, {first, THREADS}));
    FOR_ROLLED (; first < end; first += THREADS) take(Terms<1, 1>(program, Steps::only(first)));
}
