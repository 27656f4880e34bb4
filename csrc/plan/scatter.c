// Writes to computed places (kernels/scatter.cuh).
#include "device/device.h"
#include "plan/launch.h"
#include "plan/tuning.h"

enum {
    TERMS_PER_BIN = 4, // that a block must have, for bins in shared memory to pay
    LONGEST_SPAN = 1 << 24,
};

bool plan_scatter(Program *program, i64 length) {
    const Tuning *table = tuning();
    Spec *spec = &program->spec;
    choose_total_types(program, 0);
    if (spec->reducer == REDUCER_overwrite) spec->total = spec->value;
    if (spec->reducer != REDUCER_add || spec->value != BOOL) spec->part = spec->total;
    Axes axes;
    sort_axes(program, lead_input(program), &axes);
    Layout layout;
    layout_flat(&layout, program, &axes);
    spec->family = FAMILY_SCATTER, spec->threads = table->threads, spec->resident = table->resident,
    spec->spread = 1;
    // Neighbouring threads should have neighbouring terms, whose places are often neighbours too.
    spec->pack = 1, spec->batch = power_below(choose_batch(program, 1, table->map_flight));

    const i64 size = layout.minor.size, sweep = (i64)spec->threads * spec->batch;
    const i64 share = round_up(
        clamp(size / ((i64)device.units * table->busy_blocks), sweep, LONGEST_SPAN), sweep);
    const i64 room = least(SCATTER_BIN_BYTES / dtype_size(spec->part), share / TERMS_PER_BIN);
    spec->columns = spec->reducer != REDUCER_overwrite && length <= room;
    const ScatterArgs args = {size, spec->columns ? share : sweep, length,
                              power_below(clamp(room / length, 1, table->warp))};
    return launch(program, &layout, divide_up(size, args.span), &args, sizeof args);
}
