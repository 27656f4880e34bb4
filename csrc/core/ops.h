// The element-wise operations. Each row has a function of the same name in kernels/ops.cuh, and
// takes its dtypes from NumPy's ufunc of that name.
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
    X(arccosh, 1, 40)      X(arctanh, 1, 35)       X(where, 3, 1)
// clang-format on

typedef enum __attribute__((packed)) {
#define X(name, arity, weight) OP_##name,
    OPERATIONS(X)
#undef X
        OP_COUNT
} Op;

typedef struct {
    const char *name;
    int arity, weight;
} OpInfo;

extern const OpInfo OPS[OP_COUNT];

static inline int op_is_comparison(Op op) { return op >= OP_equal && op <= OP_greater_equal; }

#endif
