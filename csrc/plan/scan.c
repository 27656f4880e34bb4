// Running sums (kernels/scan.cuh and scan_short.cuh).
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

// Every tile starts with a whole pack. If it can hold whole scans and still be nearly full, it
// needs nothing from earlier tiles.
static i64 choose_height(const Tiling *tiling, int pack, i64 rows, i64 length) {
    const i64 most = tiling->tile_items, width = tiling->width.value;
    if (rows <= most) return rows;
    const i64 step = pack / least(pack, width & -width);
    const i64 whole = length * (step / least(step, length & -length));
    return most / whole * whole >= most * 3 / 4 && whole <= most ? most / whole * whole
                                                                 : most / step * step;
}

bool plan_scan(Program *program, int axis, bool exclusive) {
    Spec *spec = &program->spec;
    choose_sum_types(program);
    spec->exclusive = exclusive;
    Axes axes;
    sort_axes(program, axis < 0 ? -1 : 0, &axes);
    Layout layout;
    layout_clear(&layout);
    i64 inner = 1;
    for (int k = 0; k < axes.count; k++) {
        group_add(&layout.minor, program, axes.at[k]);
        inner = axes.at[k] == axis ? 1 : inner * program->shape[axes.at[k]];
    }
    if (axis < 0) inner = 1;
    const i64 length = axis < 0 ? layout.minor.size : program->shape[axis],
              rows = layout.minor.size / inner;
    if (length <= SHORT_LENGTH && (inner >= WIDE_INNER || length == 1))
        return plan_short(program, &axes, axis, inner);

    ScanArgs args = {.rows = rows, .length = divisor(length)};
    spec->family = FAMILY_SCAN;
    tiling_shape(&args.tiling, program, &layout, rows, inner);
    const i64 height = args.tiling.tile_items =
        choose_height(&args.tiling, spec->pack, rows, length);
    args.tile_rows = divisor(height);
    for (i64 row = 0; row < spec->run; row += length) args.restarts |= 1ULL << row;
    return tiling_chain(&args.tiling, spec, 1, divide_up(rows, height), height % length != 0) &&
           launch(program, &layout, args.tiling.blocks, &args, sizeof args);
}
