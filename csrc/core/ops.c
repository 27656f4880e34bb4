#include "core/ops.h"

const OpInfo OPS[OP_COUNT] = {
#define X(name, arity, weight) {#name, arity, weight},
    OPERATIONS(X) INNER_OPERATIONS(X)
#undef X
};

const char *const REDUCER_NAMES[REDUCER_COUNT] = {
#define X(name) #name,
    REDUCERS(X)
#undef X
};
