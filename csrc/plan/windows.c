// Reductions of sliding windows (kernels/families/windows.cuh). All that is chosen here decides the
// order of the terms, so it follows from the shape and the dtypes alone.
#include <math.h>

#include "plan/families.h"
#include "plan/launch.h"
#include "plan/tiling.h"
#include "plan/tuning.h"

enum {
    LONGEST_RUN = 15, // runs are odd, so that neighbouring ones start in different banks
    RUN_GROUP = 256,  // a tile has up to MOST_GROUPS of this many runs
    MOST_GROUPS = 4,
    WIDEST_STRIP = 64,
    WINDOWS_IN_TILE = 4, // a strip is narrowed until a tile is this many windows tall
    UNGROUPED_GAP = 64,  // tiles, whose totals are read one by one
};

// A plain variance holds half of its state for each window, and needs the windows of a run to share
// a quarter of their terms (kernels/folds/margins.cuh).
static i64 choose_run(const Fold *fold, i64 window) {
    const bool is_centred = fold->reducer == REDUCER_variance;
    const i64 held = dtype_size(fold->total) / (is_centred ? 2 : 1);
    const i64 longest = is_centred ? window + 1 - divide_up(window, 4) : window;
    i64 run = LONGEST_RUN;
    while (run > longest || run * held > tuning.window_held) run /= 2;
    return run;
}

// Returns the bytes of shared memory.
static i64 shape_runs(Geometry *geometry, const Fold *fold, i64 window) {
    const DType term = dtype_widened(fold->term), result = dtype_widened(fold->result);
    geometry->cell = dtype_size(result) >= dtype_size(term) ? result : term;
    const i64 state = dtype_size(fold->total), partials = WINDOW_PARTIALS * state;
    geometry->run = choose_run(fold, window);
    const i64 group = RUN_GROUP * (geometry->run * dtype_size(geometry->cell) + state);
    const i64 groups = clamp((tuning.window_bytes - partials) / group, 1, MOST_GROUPS);
    geometry->runs = groups * RUN_GROUP;
    return groups * group + partials;
}

static i64 choose_width(const Geometry *geometry, i64 inner, i64 window) {
    const i64 cells = (i64)geometry->runs * geometry->run;
    const i64 narrowest = tuning.window_strip / dtype_size(geometry->cell);
    const i64 wanted = clamp(cells / WINDOWS_IN_TILE / window, narrowest, WIDEST_STRIP);
    return least(inner, power_below(wanted));
}

// The tallest tile that fits in `room` rows, together with the rows that its windows cover.
static void choose_height(WindowArgs *args, i64 room, i64 run) {
    for (i64 height = room / run * run;; height -= run) {
        const bool is_whole = height + args->window - 1 <= room;
        args->tile_rows = height;
        args->gap_tiles = is_whole ? 0 : greatest(args->window / height - 1, 0);
        args->span = args->window - args->gap_tiles * height;
        if (height + args->span - 1 <= room) return;
    }
}

static bool prepare_posts(WindowArgs *args, const Fold *fold) {
    const bool has_groups = args->gap_tiles > UNGROUPED_GAP;
    args->group_tiles = has_groups ? (i64)sqrt((double)args->gap_tiles / 2) : args->tiles + 1;
    const i64 totals =
        (args->tiles + args->tiles / args->group_tiles) * args->strips.value * args->width.value;
    return grid_scratch_prepare(totals * dtype_size(fold->total) / 4, 1, &args->scratch);
}

bool plan_windows(Program *program) {
    Geometry *geometry = &program->spec.geometry;
    Fold *fold = tiling_fold(&program->spec);
    fold->part = fold->total;
    Layout layout;
    layout_by_folding(&layout, program);
    geometry->family = FAMILY_WINDOWS;
    geometry->threads = tuning.threads;
    geometry->columns = program->inner > 1;
    geometry->pack = 1;
    geometry->batch = layout_packs_in_flight(program, 1, tuning.map_in_flight);
    geometry->batch = least(geometry->batch, 2 * tuning.max_batch);
    const i64 bytes = shape_runs(geometry, fold, program->window);
    const i64 state_registers =
        dtype_size(fold->total) > 4 ? tuning.registers : tuning.window_registers;
    geometry->resident = tuning_resident(tuning.threads, state_registers, bytes);

    const i64 width = choose_width(geometry, program->inner, program->window);
    WindowArgs args = {layout.minor.size / program->inner,
                       program->inner,
                       divisor(program->length),
                       program->window,
                       divisor(width),
                       .strips = divisor(divide_up(program->inner, width))};
    choose_height(&args, geometry->runs / width * geometry->run, geometry->run);
    geometry->gap = args.gap_tiles > 0;
    // Even a tile in which no window starts can be in another's gap.
    args.tiles = divide_up(geometry->gap ? args.rows : args.rows - args.window + 1, args.tile_rows);
    args.blocks = args.tiles * args.strips.value;
    return (!geometry->gap || prepare_posts(&args, fold)) &&
           launch_program(program, &layout,
                          &(Grid){args.blocks, tuning.threads, &args, sizeof args});
}
