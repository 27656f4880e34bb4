// Running totals (kernels/scan.cuh and scan_short.cuh).
#include "plan/tiling.h"
#include "plan/tuning.h"

enum { SHORT_LENGTH = 32, WIDE_INNER = 32 };

static bool plan_short(Program *program, const Axes *axes, int axis, i64 inner) {
    const Tuning *table = tuning();
    Spec *spec = &program->spec;
    Layout layout;
    layout_clear(&layout);
    for (int k = 0; k < axes->count; k++)
        group_add(axes->at[k] == axis ? &layout.major : &layout.minor, program, axes->at[k]);
    const int item_size =
        (int)greatest(dtype_size(spec->part), dtype_size(spec->operands[0].dtype));
    spec->family = FAMILY_SCAN_SHORT, spec->threads = table->threads,
    spec->resident = table->resident, spec->batch = 1;
    spec->pack = choose_pack(program, &layout, widest_pack(program, item_size), inner, true);
    spec->spread = least(choose_batch(program, spec->pack, table->map_flight),
                         divide_up(table->map_flight, (i64)spec->pack * item_size));
    const MapArgs args = {layout.major.size, layout.minor.size};
    return launch(program, &layout,
                  divide_up(args.minor, (i64)spec->threads * spec->pack * spec->spread), &args,
                  sizeof args);
}

static bool plan_tiled(Program *program, const Layout *layout, i64 length, i64 inner, i64 room) {
    Spec *spec = &program->spec;
    ScanArgs args = {.rows = layout->minor.size / inner, .length = divisor(length), .room = room};
    spec->family = FAMILY_SCAN;
    tiling_shape(&args.tiling, program, layout, args.rows, inner, 0);
    tiling_align(&args.tiling, spec->pack, args.rows, length);
    const i64 height = args.tiling.tile_items;
    args.tile_rows = divisor(height);
    for (i64 row = 0; row < spec->run; row += length) args.restarts |= 1ULL << row;
    return tiling_chain(&args.tiling, spec, 1, divide_up(args.rows, height),
                        height % length != 0) &&
           launch(program, layout, args.tiling.blocks, &args, sizeof args);
}

bool plan_scan(Program *program, int axis, bool exclusive) {
    choose_total_types(program, 0);
    program->spec.exclusive = exclusive;
    Axes axes;
    sort_axes(program, axis < 0 ? -1 : 0, &axes);
    Layout layout;
    layout_flat(&layout, program, &axes);
    i64 inner = 1;
    for (int k = 0; axis >= 0 && k < axes.count; k++)
        inner = axes.at[k] == axis ? 1 : inner * program->shape[axes.at[k]];
    const i64 length = axis < 0 ? layout.minor.size : program->shape[axis];
    if (length <= SHORT_LENGTH && (inner >= WIDE_INNER || length == 1))
        return plan_short(program, &axes, axis, inner);
    return plan_tiled(program, &layout, length, inner, 0);
}

bool plan_select(Program *program, i64 length) {
    choose_total_types(program, 0);
    program->spec.selects = true;
    Axes axes;
    sort_axes(program, -1, &axes);
    Layout layout;
    layout_flat(&layout, program, &axes);
    return plan_tiled(program, &layout, layout.minor.size, 1, length);
}
