// The element-wise operations and the reducers. Each row has a definition of the same name in
// kernels/. An operation takes its dtypes from NumPy's ufunc of that name.
#ifndef PYGPURED_OPS_H
#define PYGPURED_OPS_H

enum { MAX_ARITY = 3, COSTLY_WEIGHT = 8 };

// X(name, operands, weight). A weight is roughly the instructions for one float32 element.
// clang-format off
#define OPERATIONS(X)                                                                              \
    X(positive, 1, 0)      X(negative, 1, 1)       X(absolute, 1, 1)     X(fabs, 1, 1)             \
    X(add, 2, 1)           X(subtract, 2, 1)       X(multiply, 2, 1)     X(square, 1, 1)           \
    X(divide, 2, 8)        X(reciprocal, 1, 8)     X(floor_divide, 2, 40)                          \
    X(remainder, 2, 40)    X(power, 2, 60)         X(conjugate, 1, 1)    X(copysign, 2, 1)         \
    X(floor, 1, 1)         X(ceil, 1, 1)           X(trunc, 1, 1)        X(rint, 1, 1)             \
    X(equal, 2, 1)         X(not_equal, 2, 1)      X(less, 2, 1)         X(less_equal, 2, 1)       \
    X(greater, 2, 1)       X(greater_equal, 2, 1)  X(minimum, 2, 2)      X(maximum, 2, 2)          \
    X(logical_not, 1, 1)   X(logical_and, 2, 1)    X(logical_or, 2, 1)   X(logical_xor, 2, 1)      \
    X(invert, 1, 1)        X(bitwise_and, 2, 1)    X(bitwise_or, 2, 1)   X(bitwise_xor, 2, 1)      \
    X(left_shift, 2, 2)    X(right_shift, 2, 2)    X(isnan, 1, 1)        X(isinf, 1, 1)            \
    X(isfinite, 1, 1)      X(sqrt, 1, 8)           X(hypot, 2, 25)       X(exp, 1, 10)             \
    X(expm1, 1, 20)        X(log, 1, 20)           X(log2, 1, 25)        X(log10, 1, 25)           \
    X(log1p, 1, 25)        X(sin, 1, 25)           X(cos, 1, 25)         X(tan, 1, 30)             \
    X(arcsin, 1, 25)       X(arccos, 1, 25)        X(arctan, 1, 25)      X(arctan2, 2, 40)         \
    X(sinh, 1, 25)         X(cosh, 1, 20)          X(tanh, 1, 20)        X(arcsinh, 1, 40)         \
    X(arccosh, 1, 40)      X(arctanh, 1, 35)       X(where, 3, 1)        X(exp2, 1, 10)            \
    X(cbrt, 1, 20)         X(sign, 1, 3)           X(signbit, 1, 1)      X(heaviside, 2, 4)        \
    X(fmin, 2, 2)          X(fmax, 2, 2)           X(fmod, 2, 30)        X(float_power, 2, 90)     \
    X(logaddexp, 2, 40)    X(logaddexp2, 2, 40)    X(deg2rad, 1, 1)      X(rad2deg, 1, 1)          \
    X(radians, 1, 1)       X(degrees, 1, 1)        X(gcd, 2, 200)        X(lcm, 2, 200)            \
    X(bitwise_count, 1, 2) X(ldexp, 2, 10)         X(nextafter, 2, 7)    X(spacing, 1, 7)          \
    X(erf, 1, 25)          X(erfc, 1, 45)          X(real, 1, 0)         X(imag, 1, 0)

// Those for composed functions, whose callers give the dtypes. From gather on, they read a table.
#define INNER_OPERATIONS(X)                                                                        \
    X(half_nextafter, 2, 7) X(half_spacing, 1, 7)  X(from_parts, 2, 0)   X(frexp_exponent, 1, 7)   \
    X(advance, 3, 2)       X(gather, 3, 4)         X(search_left, 3, 60) X(search_right, 3, 60)    \
    X(search_node_left, 3, 30)                     X(search_node_right, 3, 30)

#define REDUCERS(X)                                                                                \
    X(add) X(multiply) X(minimum) X(maximum) X(fmin) X(fmax) X(bitwise_and) X(bitwise_or)          \
    X(bitwise_xor) X(gcd) X(lcm) X(hypot) X(logaddexp) X(logaddexp2) X(mean) X(variance) X(argmin) \
    X(argmax) X(deviation) X(overwrite)
// clang-format on

typedef enum __attribute__((packed)) {
#define X(name, arity, weight) OP_##name,
    OPERATIONS(X) INNER_OPERATIONS(X)
#undef X
        OP_COUNT,
    OP_routine, // a generated function of any number of operands (jit/spec.h)
} Op;

// Outside text, real and imag are views and not ufuncs.
enum { UFUNC_COUNT = OP_real, PUBLIC_OP_COUNT = OP_half_nextafter };

typedef enum __attribute__((packed)) {
#define X(name) REDUCER_##name,
    REDUCERS(X)
#undef X
        REDUCER_COUNT
} Reducer;

extern const char *const REDUCER_NAMES[REDUCER_COUNT];

typedef struct {
    const char *name;
    int arity, weight;
} OpInfo;

extern const OpInfo OPS[OP_COUNT];

static inline int op_arity(Op op) {
    const int arity = OPS[op].arity;
    if (arity < 1 || arity > MAX_ARITY || (op == OP_power && arity != 2)) __builtin_unreachable();
    return arity;
}

// As its first operand.
static inline int op_reads_table(Op op) { return op >= OP_gather; }
static inline int finds_spread(Reducer reducer) {
    return reducer == REDUCER_variance || reducer == REDUCER_deviation;
}
static inline int finds_place(Reducer reducer) {
    return reducer == REDUCER_argmin || reducer == REDUCER_argmax;
}
static inline int op_is_comparison(Op op) { return op >= OP_equal && op <= OP_greater_equal; }

#endif
