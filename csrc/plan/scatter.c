// Writes at computed indices (kernels/families/scatter.cuh).
#include "device/device.h"
#include "plan/families.h"
#include "plan/launch.h"
#include "plan/tuning.h"

bool plan_scatter(Program *program) {
    Spec *spec = &program->spec;
    Geometry *geometry = &spec->geometry;
    Fold *fold = &spec->folds[spec->fold_count - 1];
    if (fold->reducer == REDUCER_overwrite) fold->total = fold->term;
    // A bin takes more terms than a tile does, so only a count fits the narrower type.
    if (fold->reducer != REDUCER_add || fold->term != BOOL) fold->part = fold->total;
    Layout layout;
    layout_flat(&layout, program, layout_lead_input(program));
    geometry->family = FAMILY_SCATTER;
    geometry->threads = tuning.threads;
    // Neighbouring threads should have neighbouring terms, whose indices are often neighbours too.
    geometry->pack = 1;
    geometry->batch = power_below(
        least(layout_packs_in_flight(program, 1, tuning.map_in_flight), tuning.max_batch));

    const i64 size = layout.minor.size, sweep = tuning.threads * geometry->batch;
    const i64 share = round_up(
        clamp(size / (device.units * tuning.busy_blocks), sweep, tuning.scatter_span), sweep);
    const i64 bins =
        least(SCATTER_BIN_BYTES / dtype_size(fold->part), share / tuning.terms_per_bin);
    geometry->bins = fold->reducer != REDUCER_overwrite && program->length <= bins;
    geometry->cached =
        fold->reducer != REDUCER_overwrite && !geometry->bins && size >= tuning.scatter_cached_from;
    const bool gathers = geometry->bins || geometry->cached;
    geometry->resident =
        tuning_resident(tuning.threads, tuning.registers, gathers ? SCATTER_BIN_BYTES : 0);
    const i64 span = geometry->bins ? share
                     : gathers      ? least(share, tuning.scatter_cached_span)
                                    : sweep;
    const ScatterArgs args = {size, span, program->length,
                              power_below(clamp(bins / program->length, 1, tuning.warp))};
    return launch_program(program, &layout,
                          &(Grid){divide_up(size, args.span), tuning.threads, &args, sizeof args});
}
