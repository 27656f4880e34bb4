// The totals of long segments, or of segments with columns (kernels/families/segments.cuh).
#include "plan/families.h"
#include "plan/partition.h"
#include "plan/tiling.h"
#include "plan/tuning.h"

bool plan_segments(Program *program) {
    Spec *spec = &program->spec;
    const i64 length = program->length, count = program->offsets.count - 1;
    spec->geometry.family = FAMILY_SEGMENTS;
    spec->geometry.offset = program->offsets.dtype;
    Layout layout;
    layout_by_folding(&layout, program);

    SegmentArgs args = {.length = length};
    Tiling *tiling = &args.tiling;
    tiling_shape(tiling, program, &layout, length + count, 0);
    if (!partition_segments(program, (Cutting){length, tiling->tile_items, true}, &args.segments))
        return false;
    const i64 stacks = layout.minor.size / (length * program->inner);
    const i64 items = args.segments.last - args.segments.first + count;
    return tiling_chain(tiling, program, stacks, divide_up(items, tiling->tile_items), true) &&
           launch_program(program, &layout,
                          &(Grid){tiling->blocks, tuning.threads, &args, sizeof args});
}
