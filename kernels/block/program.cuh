// The fused expression that feeds a kernel.
//
// The generated source defines Value, the expression's type, and these lists:
//   OUTPUT      the arguments of the output's Operand
//   INPUTS(X)   X(step, arguments of its Operand)
//   SCALARS(X)  X(step, type)
//   STEPS(X)    X(step, type, function, ARG(type, step)...)
//   LAST, PLACE the steps that give the value and, for some reducers, its place
// A kernel fetches a batch of packs before it computes any, so that all the loads are in flight.
#pragma once
#include "block/operand.cuh"
#include "math/routine.cuh"

#define ARG(type, step) argument<type>(v##step)

struct Placed {
    Value value;
    i64 place;
};

template <int N> struct Fetched {
#define X(step, ...) Pack<Operand<__VA_ARGS__>::Item, N> in##step;
    INPUTS(X)
#undef X
};

struct alignas(16) Program {
    Space space;
    Operand<OUTPUT> output;
#define X(step, ...) Operand<__VA_ARGS__> in##step;
    INPUTS(X)
#undef X
#define X(step, type) alignas(greatest<int>(8, sizeof(type))) Stored<type> scalar##step;
    SCALARS(X)
#undef X

#define X(...) +1
    static constexpr int INPUT_COUNT = 0 INPUTS(X);
#undef X

    // Calls visit(operand, its member of Fetched<N>) for each input.
    template <int N, class Visit> INLINE void each_input(Visit visit) const {
#define X(step, ...) visit(in##step, &Fetched<N>::in##step);
        INPUTS(X)
#undef X
    }

    template <int N> INLINE Fetched<N> fetch(Index major, Index minor) const {
        Fetched<N> fetched;
#define X(step, ...) fetched.in##step = in##step.load<N>(space, major, minor);
        INPUTS(X)
#undef X
        return fetched;
    }

    template <int N> INLINE Placed compute_placed(const Fetched<N> &fetched, int k) const {
#define X(step, ...) const auto v##step = in##step.value(fetched.in##step[k]);
        INPUTS(X)
#undef X
#define X(step, type) const auto v##step = cast<type>(scalar##step);
        SCALARS(X)
#undef X
#define X(step, type, function, ...) const auto v##step = cast<type>(op::function(__VA_ARGS__));
        STEPS(X)
#undef X
        return {cast<Value>(LAST), cast<i64>(PLACE)};
    }

    template <int N> INLINE Value compute(const Fetched<N> &fetched, int k) const {
        return compute_placed(fetched, k).value;
    }

    INLINE Value value_at(Index major, Index minor) const {
        return compute(fetch<1>(major, minor), 0);
    }

    // Writes element(0) to element(N - 1), cast to the output's type.
    template <int N, class Element>
    INLINE void store(Index major, Index minor, Element element) const {
        output.store<N>(space, major, minor, element);
    }

    template <int N>
    INLINE void compute_and_store(const Fetched<N> &fetched, Index major, Index minor) const {
        store<N>(major, minor, [&](int k) { return compute(fetched, k); });
    }
};
