// Ragged segments: their totals (kernels/segments.cuh), and their running totals (scan.cuh).
#include "plan/partition.h"
#include "plan/tiling.h"
#include "plan/tuning.h"

enum { SHORT_STACK = 1024 };

// Each stack has tiles of its own, so many short stacks go faster as the columns of one.
bool segments_prefer_outermost(i64 stack_size) { return stack_size < SHORT_STACK; }

// Sorts the axes as the output's lie, which has `extent` entries along `axis`. Returns the elements
// inside that axis. Its doubled stride goes between the inner and the outer ones, even if they tie.
static i64 sort_around(Program *program, int axis, i64 extent, Axes *axes) {
    const Operand output = program->operands[0];
    i64 *strides = program->operands[0].strides, inner = 1;
    strides[axis] = strides[axis] * extent * 2 - 1;
    for (int other = 0; other < program->ndim; other++) {
        if (other != axis) strides[other] *= 2;
        if (other != axis && strides[other] < strides[axis]) inner *= program->shape[other];
    }
    sort_axes(program, 0, axes);
    program->operands[0] = output;
    return inner;
}

bool plan_segments(Program *program, int axis, const Offsets *offsets) {
    Spec *spec = &program->spec;
    const i64 length = program->shape[axis], count = offsets->count - 1;
    choose_total_types(program, length);
    spec->family = FAMILY_SEGMENTS, spec->offset = offsets->dtype;
    Axes axes;
    const i64 inner = sort_around(program, axis, count, &axes);
    // The kernel indexes its output by itself.
    memset(program->operands[0].strides, 0, program->ndim * sizeof(i64));
    Layout layout;
    layout_flat(&layout, program, &axes);

    SegmentArgs args = {.length = length};
    Tiling *tiling = &args.tiling;
    tiling_shape(tiling, program, &layout, length + count, inner, 0);
    if (!find_segments(offsets, (Cutting){length, tiling->tile_items, true}, &args.segments))
        return false;
    if (offsets->facts->bad >= 0) return true;
    const i64 tiles =
        divide_up(args.segments.last - args.segments.first + count, tiling->tile_items);
    return tiling_chain(tiling, spec, layout.minor.size / (length * inner), tiles, true) &&
           launch(program, &layout, tiling->blocks, &args, sizeof args);
}

bool plan_ragged_scan(Program *program, int axis, const Offsets *offsets) {
    Spec *spec = &program->spec;
    const i64 length = program->shape[axis];
    choose_total_types(program, length);
    spec->family = FAMILY_SCAN, spec->ragged = true, spec->offset = offsets->dtype;
    Axes axes;
    const i64 inner = sort_around(program, axis, length, &axes);
    Layout layout;
    layout_flat(&layout, program, &axes);
    const i64 stacks = layout.minor.size / (length * inner);

    ScanArgs args = {.rows = length};
    Tiling *tiling = &args.tiling;
    tiling_shape(tiling, program, &layout, length, inner, stacks > 1 ? length * inner : 0);
    tiling_align(tiling, spec->pack, length, length);
    if (!find_segments(offsets, (Cutting){length, tiling->tile_items, false}, &args.segments))
        return false;
    return offsets->facts->bad >= 0 ||
           (tiling_chain(tiling, spec, stacks, divide_up(length, tiling->tile_items), true) &&
            launch(program, &layout, tiling->blocks, &args, sizeof args));
}
