#include "core/ops.h"

const OpInfo OPS[OP_COUNT] = {
#define X(name, arity, weight) {#name, arity, weight},
    OPERATIONS(X)
#undef X
};
