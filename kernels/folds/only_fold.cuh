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
