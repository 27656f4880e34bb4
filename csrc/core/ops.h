// The element-wise operations. Each row has a definition of the same name in kernels/math.
// An operation takes its dtypes from NumPy's ufunc of that name.
#ifndef PYGPURED_OPS_H
#define PYGPURED_OPS_H

#include "core/dtype.h"

enum { MAX_ARITY = 3, COSTLY_WEIGHT = 8 };

typedef enum {
    OP_IN_NUMPY = 1, // NumPy or math has a function of this name
    OP_EXPORTED = 2, // and so has pygpured
    OP_UFUNC = OP_IN_NUMPY | OP_EXPORTED,
    OP_COMPARES = 4,
    OP_READS_TABLE = 8, // its first operand, which is passed whole
    OP_SPECIAL = 16 |
        OP_EXPORTED, // a real function that is no ufunc of NumPy's. Integers give float64
    OP_WRITES_TABLE = 32 | OP_READS_TABLE, // in a way that a second run does not change
} OpFlags;

// X(name, operands, weight, flags), in any order. A weight is roughly the instructions for one
// float32 element. Where NumPy has no such function, the caller gives the dtypes.
// clang-format off
#define OPERATIONS(X)                                                                              \
    X(positive,           1, 0,   OP_UFUNC)                                                        \
    X(negative,           1, 1,   OP_UFUNC)                                                        \
    X(absolute,           1, 1,   OP_UFUNC)                                                        \
    X(fabs,               1, 1,   OP_UFUNC)                                                        \
    X(add,                2, 1,   OP_UFUNC)                                                        \
    X(subtract,           2, 1,   OP_UFUNC)                                                        \
    X(multiply,           2, 1,   OP_UFUNC)                                                        \
    X(square,             1, 1,   OP_UFUNC)                                                        \
    X(divide,             2, 8,   OP_UFUNC)                                                        \
    X(reciprocal,         1, 8,   OP_UFUNC)                                                        \
    X(floor_divide,       2, 40,  OP_UFUNC)                                                        \
    X(remainder,          2, 40,  OP_UFUNC)                                                        \
    X(power,              2, 60,  OP_UFUNC)                                                        \
    X(conjugate,          1, 1,   OP_UFUNC)                                                        \
    X(copysign,           2, 1,   OP_UFUNC)                                                        \
    X(floor,              1, 1,   OP_UFUNC)                                                        \
    X(ceil,               1, 1,   OP_UFUNC)                                                        \
    X(trunc,              1, 1,   OP_UFUNC)                                                        \
    X(rint,               1, 1,   OP_UFUNC)                                                        \
    X(equal,              2, 1,   OP_UFUNC | OP_COMPARES)                                          \
    X(not_equal,          2, 1,   OP_UFUNC | OP_COMPARES)                                          \
    X(less,               2, 1,   OP_UFUNC | OP_COMPARES)                                          \
    X(less_equal,         2, 1,   OP_UFUNC | OP_COMPARES)                                          \
    X(greater,            2, 1,   OP_UFUNC | OP_COMPARES)                                          \
    X(greater_equal,      2, 1,   OP_UFUNC | OP_COMPARES)                                          \
    X(minimum,            2, 2,   OP_UFUNC)                                                        \
    X(maximum,            2, 2,   OP_UFUNC)                                                        \
    X(logical_not,        1, 1,   OP_UFUNC)                                                        \
    X(logical_and,        2, 1,   OP_UFUNC)                                                        \
    X(logical_or,         2, 1,   OP_UFUNC)                                                        \
    X(logical_xor,        2, 1,   OP_UFUNC)                                                        \
    X(invert,             1, 1,   OP_UFUNC)                                                        \
    X(bitwise_and,        2, 1,   OP_UFUNC)                                                        \
    X(bitwise_or,         2, 1,   OP_UFUNC)                                                        \
    X(bitwise_xor,        2, 1,   OP_UFUNC)                                                        \
    X(left_shift,         2, 2,   OP_UFUNC)                                                        \
    X(right_shift,        2, 2,   OP_UFUNC)                                                        \
    X(isnan,              1, 1,   OP_UFUNC)                                                        \
    X(isinf,              1, 1,   OP_UFUNC)                                                        \
    X(isfinite,           1, 1,   OP_UFUNC)                                                        \
    X(sqrt,               1, 8,   OP_UFUNC)                                                        \
    X(hypot,              2, 25,  OP_UFUNC)                                                        \
    X(exp,                1, 10,  OP_UFUNC)                                                        \
    X(expm1,              1, 20,  OP_UFUNC)                                                        \
    X(log,                1, 20,  OP_UFUNC)                                                        \
    X(log2,               1, 25,  OP_UFUNC)                                                        \
    X(log10,              1, 25,  OP_UFUNC)                                                        \
    X(log1p,              1, 25,  OP_UFUNC)                                                        \
    X(sin,                1, 25,  OP_UFUNC)                                                        \
    X(cos,                1, 25,  OP_UFUNC)                                                        \
    X(tan,                1, 30,  OP_UFUNC)                                                        \
    X(arcsin,             1, 25,  OP_UFUNC)                                                        \
    X(arccos,             1, 25,  OP_UFUNC)                                                        \
    X(arctan,             1, 25,  OP_UFUNC)                                                        \
    X(arctan2,            2, 40,  OP_UFUNC)                                                        \
    X(sinh,               1, 25,  OP_UFUNC)                                                        \
    X(cosh,               1, 20,  OP_UFUNC)                                                        \
    X(tanh,               1, 20,  OP_UFUNC)                                                        \
    X(arcsinh,            1, 40,  OP_UFUNC)                                                        \
    X(arccosh,            1, 40,  OP_UFUNC)                                                        \
    X(arctanh,            1, 35,  OP_UFUNC)                                                        \
    X(where,              3, 1,   OP_UFUNC)                                                        \
    X(exp2,               1, 10,  OP_UFUNC)                                                        \
    X(cbrt,               1, 20,  OP_UFUNC)                                                        \
    X(sign,               1, 3,   OP_UFUNC)                                                        \
    X(signbit,            1, 1,   OP_UFUNC)                                                        \
    X(heaviside,          2, 4,   OP_UFUNC)                                                        \
    X(fmin,               2, 2,   OP_UFUNC)                                                        \
    X(fmax,               2, 2,   OP_UFUNC)                                                        \
    X(fmod,               2, 30,  OP_UFUNC)                                                        \
    X(float_power,        2, 90,  OP_UFUNC)                                                        \
    X(logaddexp,          2, 40,  OP_UFUNC)                                                        \
    X(logaddexp2,         2, 40,  OP_UFUNC)                                                        \
    X(deg2rad,            1, 1,   OP_UFUNC)                                                        \
    X(rad2deg,            1, 1,   OP_UFUNC)                                                        \
    X(radians,            1, 1,   OP_UFUNC)                                                        \
    X(degrees,            1, 1,   OP_UFUNC)                                                        \
    X(gcd,                2, 200, OP_UFUNC)                                                        \
    X(lcm,                2, 200, OP_UFUNC)                                                        \
    X(bitwise_count,      1, 2,   OP_UFUNC)                                                        \
    X(ldexp,              2, 10,  OP_UFUNC)                                                        \
    X(nextafter,          2, 7,   OP_UFUNC)                                                        \
    X(spacing,            1, 7,   OP_UFUNC)                                                        \
    X(erf,                1, 25,  OP_UFUNC)                                                        \
    X(erfc,               1, 45,  OP_UFUNC)                                                        \
    X(gamma,              1, 70,  OP_SPECIAL)                                                      \
    X(lgamma,             1, 70,  OP_SPECIAL)                                                      \
    X(digamma,            1, 70,  OP_SPECIAL)                                                      \
    X(erfinv,             1, 25,  OP_SPECIAL)                                                      \
    X(erfcinv,            1, 25,  OP_SPECIAL)                                                      \
    X(ndtr,               1, 55,  OP_SPECIAL)                                                      \
    X(ndtri,              1, 30,  OP_SPECIAL)                                                      \
    X(i0,                 1, 50,  OP_SPECIAL)                                                      \
    X(sinc,               1, 35,  OP_SPECIAL)                                                      \
    X(real,               1, 0,   OP_IN_NUMPY)                                                     \
    X(imag,               1, 0,   OP_IN_NUMPY)                                                     \
    X(half_nextafter,     2, 7,   0)                                                               \
    X(half_spacing,       1, 7,   0)                                                               \
    X(from_parts,         2, 0,   0)                                                               \
    X(frexp_exponent,     1, 7,   0)                                                               \
    X(round,              2, 12,  0)                                                               \
    X(integer_base_power, 2, 90,  0)                                                               \
    X(half_power,         1, 9,   0)                                                               \
    X(clip,               3, 4,   0)                                                               \
    X(advance,            3, 2,   0)                                                               \
    X(isqrt,              1, 30,  0)                                                               \
    X(random_word,        3, 12,  0)                                                               \
    X(random_long,        3, 24,  0)                                                               \
    X(random_up_to,       3, 8,   0)                                                               \
    X(random_normal,      1, 20,  0)                                                               \
    X(random_poisson,     2, 200, 0)                                                               \
    X(limb_value,         3, 30,  0)                                                               \
    X(exact_limb,         1, 4,   0)                                                               \
    X(exact_bits,         1, 8,   0)                                                               \
    X(exact_value,        2, 8,   0)                                                               \
    X(sort_key,           1, 5,   0)                                                               \
    X(from_sort_key,      2, 3,   0)                                                               \
    X(join_halves,        2, 0,   0)                                                               \
    X(second_half,        1, 0,   0)                                                               \
    X(gather,             3, 4,   OP_READS_TABLE)                                                  \
    X(claim_slot,         3, 60,  OP_WRITES_TABLE)                                                 \
    X(search_left,        3, 60,  OP_READS_TABLE)                                                  \
    X(search_right,       3, 60,  OP_READS_TABLE)                                                  \
    X(search_node_left,   3, 30,  OP_READS_TABLE)                                                  \
    X(search_node_right,  3, 30,  OP_READS_TABLE)
// clang-format on

typedef enum __attribute__((packed)) {
#define X(name, ...) OP_##name,
    OPERATIONS(X)
#undef X
        OP_COUNT,
} Op;

// An operation in its dtypes.
typedef struct {
    Op op;
    DType result, types[MAX_ARITY]; // operands are cast to `types` first
    uint8_t operands[MAX_ARITY];
} Step;

typedef struct {
    const char *name;
    int arity, weight, flags;
} OpInfo;

extern const OpInfo OPS[OP_COUNT];

static inline int op_arity(Op op) {
    const int arity = OPS[op].arity;
    if (arity < 1 || arity > MAX_ARITY || (op == OP_power && arity != 2)) __builtin_unreachable();
    return arity;
}

// The operation of this name, or OP_COUNT.
Op op_named(const char *name);

// The operation that a power with this exponent is, as in NumPy: a cheaper one, or OP_power.
Op op_for_exponent(double exponent);

static inline bool op_has(Op op, int flags) {
    return op < OP_COUNT && (OPS[op].flags & flags) == flags;
}
static inline bool op_reads_table(Op op) { return op_has(op, OP_READS_TABLE); }
static inline bool op_is_comparison(Op op) { return op_has(op, OP_COMPARES); }

#endif
