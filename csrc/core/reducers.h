// The table of folds. Each row has a monoid of the same name in kernels/folds.
#ifndef PYGPURED_REDUCERS_H
#define PYGPURED_REDUCERS_H

#include "core/dtype.h"

typedef enum {
    REDUCER_IS_UFUNC = 1,     // it is the `reduce` of NumPy's ufunc of that name
    REDUCER_WIDENS = 2,       // it combines integers in 64 bits, unless a dtype is given
    REDUCER_AVERAGES = 4,     // it gives float64 for integers
    REDUCER_ADDS = 8,         // its state is a sum
    REDUCER_SELECTS = 16,     // its result is one of the terms
    REDUCER_FINDS_INDEX = 32, // each term comes with an index, and the result is one of those
    REDUCER_DISPERSES = 64,   // its state is Moments, and it takes degrees of freedom
    REDUCER_OVERFLOWS = 128,  // even for integers, the order matters once it overflows
    REDUCER_RESCANS = 256,    // it folds records, and its scans combine as seldom as they can
    REDUCER_SLIDES = 512,     // over sliding windows, it has an order and a kernel of its own
} ReducerFlags;

// X(name, weight, flags). A weight is roughly the instructions for one float32 term.
// clang-format off
#define REDUCERS(X)                                                                                \
    X(add,         1,   REDUCER_IS_UFUNC | REDUCER_WIDENS | REDUCER_ADDS | REDUCER_SLIDES)         \
    X(multiply,    10,  REDUCER_IS_UFUNC | REDUCER_WIDENS)                                         \
    X(minimum,     1,   REDUCER_IS_UFUNC | REDUCER_SELECTS | REDUCER_SLIDES)                       \
    X(maximum,     1,   REDUCER_IS_UFUNC | REDUCER_SELECTS | REDUCER_SLIDES)                       \
    X(fmin,        4,   REDUCER_IS_UFUNC | REDUCER_SELECTS | REDUCER_SLIDES)                       \
    X(fmax,        4,   REDUCER_IS_UFUNC | REDUCER_SELECTS | REDUCER_SLIDES)                       \
    X(bitwise_and, 1,   REDUCER_IS_UFUNC | REDUCER_SLIDES)                                         \
    X(bitwise_or,  1,   REDUCER_IS_UFUNC | REDUCER_SLIDES)                                         \
    X(bitwise_xor, 1,   REDUCER_IS_UFUNC)                                                          \
    X(gcd,         200, REDUCER_IS_UFUNC)                                                          \
    X(lcm,         200, REDUCER_IS_UFUNC | REDUCER_OVERFLOWS)                                      \
    X(hypot,       25,  REDUCER_IS_UFUNC)                                                          \
    X(logaddexp,   40,  REDUCER_IS_UFUNC)                                                          \
    X(logaddexp2,  40,  REDUCER_IS_UFUNC)                                                          \
    X(mean,        1,   REDUCER_AVERAGES | REDUCER_ADDS | REDUCER_SLIDES)                          \
    X(variance,    10,  REDUCER_AVERAGES | REDUCER_DISPERSES | REDUCER_SLIDES)                     \
    X(nanvariance, 20,  REDUCER_AVERAGES | REDUCER_DISPERSES | REDUCER_SLIDES)                     \
    X(argmin,      8,   REDUCER_FINDS_INDEX)                                                       \
    X(argmax,      8,   REDUCER_FINDS_INDEX)                                                       \
    X(recurrence,  25,  REDUCER_RESCANS)                                                           \
    X(custom,      4,   REDUCER_RESCANS)                                                           \
    X(overwrite,   0,   0)
// clang-format on

typedef enum __attribute__((packed)) {
#define X(name, ...) REDUCER_##name,
    REDUCERS(X)
#undef X
        REDUCER_COUNT
} Reducer;

typedef struct {
    const char *name;
    int weight, flags;
} ReducerInfo;

extern const ReducerInfo REDUCER_TABLE[REDUCER_COUNT];

static inline bool reducer_has(Reducer reducer, int flag) {
    return REDUCER_TABLE[reducer].flags & flag;
}

// A reducer in its types. kernels/folds/fold.cuh says what each is for.
typedef struct {
    Reducer reducer;
    DType term, part, total, result;
    bool any_order; // every order of the terms gives the same bits
    bool exclusive; // of a scan
    bool rescans;   // likewise
    bool is_steady; // of a recurrence: every term has the same factor
    uint8_t call;   // in a program, the number of the routine that a custom fold combines with
} Fold;

// The dtype of the result, where none is given.
DType reducer_default_dtype(Reducer reducer, DType values);

// The fold that reduces values of one dtype to a result of another. Its indices are below `length`.
Fold reducer_fold(Reducer reducer, DType values, DType result, i64 length);

#endif
