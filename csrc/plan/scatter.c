// Writes at computed indices (kernels/families/scatter.cuh).
#include "device/device.h"
#include "plan/families.h"
#include "plan/launch.h"
#include "plan/tuning.h"

enum {
    OWNER_BYTES = 4,
    CLAIMS_PER_SLOT = 4, // the terms that leave few common indices without one
};

// Many terms pay for a cache that takes most of a multiprocessor's shared memory.
static ScatterArgs plan_cache(Geometry *geometry, ScatterArgs args, i64 slot_bytes) {
    const i64 share = divide_up(args.size, device.units);
    const bool is_large = share >= tuning.large_cache_from;
    const i64 bytes = is_large ? tuning.large_shared_bytes : tuning.scatter_bytes;
    if (is_large) geometry->threads = tuning.large_threads;
    geometry->cached = true;
    geometry->runs = (bytes / slot_bytes - 2) | 1; // an odd count spreads out strided indices
    geometry->shared_kib = bytes / KIB;
    const i64 sweep = (i64)geometry->threads * geometry->batch;
    args.span = is_large ? least(round_up(share, sweep), tuning.large_cache_span)
                         : least(args.span, tuning.scatter_cached_span);
    args.claiming = round_up((i64)CLAIMS_PER_SLOT * geometry->runs, sweep);
    return args;
}

bool plan_scatter(Program *program) {
    Spec *spec = &program->spec;
    Geometry *geometry = &spec->geometry;
    Fold *fold = &spec->folds[spec->fold_count - 1];
    const bool combines = fold->reducer != REDUCER_overwrite;
    if (!combines) fold->total = fold->term;
    // A bin takes more terms than a tile does, so only a count fits the narrower type.
    if (fold->reducer != REDUCER_add || fold->term != BOOL) fold->part = fold->total;
    Layout layout;
    layout_flat(&layout, program, layout_lead_input(program));
    geometry->family = FAMILY_SCATTER;
    geometry->threads = tuning.threads;
    // Neighbouring threads should have neighbouring terms, whose indices are often neighbours too.
    geometry->pack = 1;
    geometry->batch = power_below(
        least(layout_packs_in_flight(program, 1, tuning.scatter_in_flight), tuning.max_batch));

    const i64 size = layout.minor.size, sweep = tuning.threads * geometry->batch;
    const i64 share = round_up(
        clamp(divide_up(size, device.units * tuning.busy_blocks), sweep, tuning.scatter_span),
        sweep);
    const i64 part_bytes = dtype_size(fold->part), slots = tuning.scatter_bytes / part_bytes;
    const i64 bins = least(slots, share / tuning.terms_per_bin);
    ScatterArgs args = {size, share, .length = program->length};
    if (combines && args.length <= bins) {
        geometry->bins = true;
        geometry->runs = slots;
        geometry->shared_kib = tuning.scatter_bytes / KIB;
        args.copies = power_below(least(bins / args.length, tuning.warp));
    } else if (combines && size >= tuning.scatter_cached_from && args.length < UINT32_MAX) {
        args = plan_cache(geometry, args, part_bytes + OWNER_BYTES);
    } else {
        geometry->runs = 1;
        args.span = sweep;
    }
    geometry->resident =
        tuning_resident(geometry->threads, tuning.registers, (i64)geometry->shared_kib * KIB);
    const Grid grid = {divide_up(size, args.span), geometry->threads, &args, sizeof args};
    return launch_program(program, &layout, &grid);
}
