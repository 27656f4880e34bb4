#include "core/reducers.h"

const ReducerInfo REDUCER_TABLE[REDUCER_COUNT] = {
#define X(name, weight, flags) {#name, weight, flags},
    REDUCERS(X)
#undef X
};

DType reducer_default_dtype(Reducer reducer, DType values) {
    if (reducer_has(reducer, REDUCER_FINDS_INDEX)) return I64;
    if (dtype_is_inexact(values)) return values;
    if (reducer_has(reducer, REDUCER_WIDENS)) return DTYPES[values].kind == 'u' ? U64 : I64;
    return reducer_has(reducer, REDUCER_AVERAGES) ? F64 : values;
}

static DType rank_type(DType term, i64 length) {
    if (dtype_is_complex(term)) return RANK256;
    return dtype_size(term) <= 4 && length <= INT32_MAX ? RANK64 : RANK128;
}

// Integer sums wrap, so a term need not be widened before it is added. Nor can a float64 mean of
// short integers tell that their sum was exact.
static void type_sum(Fold *fold, DType values) {
    const bool exact_mean =
        fold->reducer == REDUCER_mean && fold->result == F64 && dtype_is_narrow_integer(values);
    const bool wraps = dtype_is_integer(fold->result) && !dtype_is_inexact(values) &&
                       dtype_size(values) <= dtype_size(fold->result);
    if (exact_mean || wraps) fold->term = values;
    if (exact_mean || fold->result == BOOL) fold->total = I64;
}

Fold reducer_fold(Reducer reducer, DType values, DType result, i64 length) {
    Fold fold = {reducer, .term = result, .total = dtype_widened(result), .result = result};
    const bool finds_index = reducer_has(reducer, REDUCER_FINDS_INDEX);
    if (finds_index) {
        fold.term = values;
        fold.total = rank_type(values, length);
    } else if (reducer_has(reducer, REDUCER_DISPERSES)) {
        fold.term = values == F16 || values == F32 ? values : F64;
        fold.total = fold.term == F64 ? MOMENTS64 : MOMENTS32;
    } else if (reducer_has(reducer, REDUCER_ADDS)) {
        type_sum(&fold, values);
    } else if (reducer == REDUCER_recurrence) {
        fold.term = values;
        fold.total = dtype_record(2 * dtype_size(values));
    } else if (reducer == REDUCER_multiply) {
        if (fold.total == F32) fold.total = FLOAT_PAIR;
        if (fold.total == C64) fold.total = C128;
    }
    fold.part = dtype_is_narrow_integer(fold.term) && !finds_index ? I32 : fold.total;

    const bool exact = !dtype_is_inexact(fold.term) && !reducer_has(reducer, REDUCER_OVERFLOWS);
    const bool selects = reducer_has(reducer, REDUCER_SELECTS) && !dtype_is_complex(fold.term);
    fold.any_order = exact || selects || finds_index;
    return fold;
}
