#include "core/ops.h"

#include <string.h>

const OpInfo OPS[OP_COUNT] = {
#define X(name, arity, weight, flags) {#name, arity, weight, flags},
    OPERATIONS(X)
#undef X
};

Op op_named(const char *name) {
    Op op = 0;
    while (op < OP_COUNT && strcmp(name, OPS[op].name) != 0) op++;
    return op;
}

Op op_for_exponent(double exponent) {
    if (exponent == 2) return OP_square;
    if (exponent == 1) return OP_positive;
    if (exponent == 0.5) return OP_sqrt;
    return exponent == -1 ? OP_reciprocal : OP_power;
}
