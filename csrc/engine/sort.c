#include "engine/sort.h"

#include "engine/folds.h"
#include "engine/lock.h"
#include "engine/pressure.h"
#include "engine/stages.h"

static bool allocate(const View *model, i64 length, DType dtype, View *result) {
    view_copy(result, model);
    result->dtype = dtype;
    result->dims[result->ndim - 1].extent = length;
    result->buffer = NULL;
    return view_arrange(result, NULL) && pressure_allocate(result);
}

// Gives the step its outputs. Only its last has no keys, or payloads in the caller's dtype.
static bool prepare_outputs(const Sorting *sorting, SortStep *step, bool is_last, View *keys,
                            View *payloads) {
    const DType payload = is_last && step->carries ? sorting->payloads->dtype : step->payload;
    const bool has_keys = !is_last || sorting->gives_keys;
    if ((has_keys && !allocate(sorting->keys, step->kept, step->key, keys)) ||
        (step->carries && !allocate(sorting->keys, step->kept, payload, payloads)))
        return false;
    step->sorted = (Sorted){has_keys ? view_data(keys) : NULL,
                            step->carries ? view_data(payloads) : NULL, payload == I64};
    return true;
}

// Integers that are known to be small and not negative take fewer passes.
static void choose_digits(const Sorting *sorting, Digits *digits) {
    i64 bits = 8LL * dtype_size(sorting->keys->dtype);
    if (dtype_is_integer(sorting->keys->dtype)) {
        const Interval bounds = facts_bounds(sorting->keys);
        if (bounds.low >= 0 && bounds.high < INT64_MAX / 2) bits = log2_up((i64)bounds.high + 1);
    }
    digits->first_bit = least(sorting->first_bit, bits);
    digits->passes = greatest(divide_up(bits - digits->first_bit, RADIX_BITS), 1);
}

// The keys and payloads between two passes.
typedef struct {
    View keys, payloads;
} Pairs;

static void release_pairs(Pairs *pairs) {
    if (pairs->keys.buffer) buffer_drop(pairs->keys.buffer);
    if (pairs->payloads.buffer) buffer_drop(pairs->payloads.buffer);
    pairs->keys.buffer = pairs->payloads.buffer = NULL;
}

static bool sort_by_radix(const Sorting *sorting, SortStep *step, View *keys, View *payloads) {
    step->kept = step->digits.length;
    choose_digits(sorting, &step->digits);
    const i64 counts = step->rows * step->digits.passes * RADIX;
    HELD View zeros = {0};
    if (!stages_allocate((counts + sort_count_posts(step)) * (i64)sizeof(u64), true, &zeros))
        return false;
    step->digits.counts = (u64 *)view_data(&zeros);
    step->posts = step->digits.counts + counts;
    step->stage = SORT_COUNTING;
    Lowering lowering;
    lower_begin(&lowering);
    if (!stages_launch(&lowering, PROGRAM_SORT, step, sorting->keys, NULL)) return false;

    __attribute__((cleanup(release_pairs))) Pairs before = {0};
    step->stage = SORT_RADIX_PASS;
    for (step->pass = 0;; step->pass++) {
        const bool is_last = step->pass == step->digits.passes - 1;
        const View *own_payloads =
            step->pass && step->carries ? &before.payloads : sorting->payloads;
        if (!prepare_outputs(sorting, step, is_last, keys, payloads) ||
            !stages_launch(&lowering, PROGRAM_SORT, step, step->pass ? &before.keys : sorting->keys,
                           own_payloads))
            return false;
        if (is_last) return true;
        release_pairs(&before);
        view_copy(&before.keys, keys);
        view_copy(&before.payloads, payloads);
        keys->buffer = payloads->buffer = NULL;
    }
}

static DType narrowest_payload(const View *payloads) {
    if (!payloads) return I32;
    const Interval bounds = facts_bounds(payloads);
    return bounds.low >= INT32_MIN && bounds.high <= INT32_MAX ? I32 : I64;
}

bool engine_sort(Sorting *sorting, View *keys, View *payloads) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    const i64 length = sorting->keys->dims[sorting->keys->ndim - 1].extent;
    Offsets offsets;
    SortStep step = {SORT_ON_CHIP,
                     sorting->keys->dtype,
                     narrowest_payload(sorting->payloads),
                     sorting->descends,
                     sorting->payloads,
                     view_size(sorting->keys) / length,
                     .kept = sorting->offsets ? length : clamp(sorting->kept, 1, length),
                     .offsets = sorting->offsets ? &offsets : NULL,
                     .digits.length = length};
    if (sorting->offsets) {
        if (!folds_read_offsets(sorting->offsets, length, &offsets)) return false;
        sorting->facts = offsets.facts;
        if (offsets.facts.bad >= 0 || !sort_fits_on_chip(&step)) return true;
    }
    if (!stages_store_if_costly(sorting->keys) || !stages_store_if_costly(sorting->payloads))
        return false;
    if (!sort_fits_on_chip(&step)) return sort_by_radix(sorting, &step, keys, payloads);
    Lowering lowering;
    lower_begin(&lowering);
    return prepare_outputs(sorting, &step, true, keys, payloads) &&
           stages_launch(&lowering, PROGRAM_SORT, &step, sorting->keys, sorting->payloads);
}

bool engine_ranks(const View *keys, const View *ranks, View *result) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked || !stages_store_if_costly(keys) || !stages_store_if_costly(ranks)) return false;
    const i64 length = keys->dims[keys->ndim - 1].extent, rows = view_size(keys) / length;
    *result = (View){.dtype = keys->dtype, .ndim = keys->ndim, .dims = {{RANKED_KEYS}}};
    for (int axis = 1; axis < keys->ndim; axis++) result->dims[axis] = keys->dims[axis - 1];
    if (!view_arrange(result, NULL) || !pressure_allocate(result)) return false;
    RankStep step = {keys->dtype, .sieve.ranked = {rows, length, view_data(result)}};
    ranks_prepare(&step);
    HELD View zeros = {0};
    HELD View copies = {0};
    if (step.is_sieved) {
        if (!stages_allocate(step.zeroed_bytes, true, &zeros) ||
            !stages_allocate(step.copy_bytes, false, &copies))
            return false;
        ranks_place(&step, view_data(&zeros), view_data(&copies));
    }
    Lowering lowering;
    lower_begin(&lowering);
    while (stages_launch(&lowering, PROGRAM_RANKS, &step, keys, ranks))
        if (!ranks_advance(&step)) return true;
    return false;
}
