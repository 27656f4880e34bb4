// Running totals in tiles (kernels/families/scan.cuh).
#include "device/device.h"
#include "plan/families.h"
#include "plan/partition.h"
#include "plan/tiling.h"
#include "plan/tuning.h"

static bool has_one_plain_input(const Spec *spec) {
    int inputs = 0, plain = 0;
    for (int k = 0; k < spec->operand_count; k++) {
        inputs += spec->operands[k].role != ROLE_OUTPUT;
        plain += spec->operands[k].role == ROLE_PLAIN;
    }
    return inputs == 1 && plain == 1;
}

// The stacks are one tall stack, with a head every `length` rows.
static bool chain_even_heads(ScanArgs *args, Program *program, const Layout *layout, i64 length) {
    Tiling *tiling = &args->tiling;
    args->rows = layout->minor.size / program->inner;
    args->length = divisor(length);
    tiling_align(tiling, tiling_shape(tiling, program, layout, args->rows, 0), args->rows, length);
    const i64 height = tiling->tile_items;
    args->tile_rows = divisor(height);
    for (i64 row = 0; row < program->spec.geometry.run; row += length)
        args->restarts |= 1ULL << row;
    return tiling_chain(tiling, program, 1, divide_up(args->rows, height), height % length != 0);
}

// Each stack has tiles of its own, which share the cuts.
static bool chain_ragged_heads(ScanArgs *args, Program *program, const Layout *layout) {
    Tiling *tiling = &args->tiling;
    const i64 length = program->length, stack_size = length * program->inner;
    const i64 stacks = layout->minor.size / stack_size;
    program->spec.geometry.ragged = true;
    program->spec.geometry.offset = program->offsets.dtype;
    args->rows = length;
    const int grain = tiling_shape(tiling, program, layout, length, stacks > 1 ? stack_size : 0);
    tiling_align(tiling, grain, length, length);
    return partition_segments(program, (Cutting){length, tiling->tile_items, false},
                              &args->segments) &&
           tiling_chain(tiling, program, stacks, divide_up(length, tiling->tile_items), true);
}

bool plan_scan(Program *program) {
    Geometry *geometry = &program->spec.geometry;
    geometry->family = FAMILY_SCAN;
    geometry->prefetches = device.is_gpu && has_one_plain_input(&program->spec);
    Layout layout;
    layout_flat(&layout, program, PROGRAM_ORDER);
    ScanArgs args = {.capacity = geometry->selects ? program->length : 0};
    const i64 length = geometry->selects ? layout.minor.size : program->length;
    if (program->offsets.count ? !chain_ragged_heads(&args, program, &layout)
                               : !chain_even_heads(&args, program, &layout, length))
        return false;
    return launch_program(program, &layout,
                          &(Grid){args.tiling.blocks, tuning.threads, &args, sizeof args});
}

bool plan_select(Program *program) {
    program->spec.geometry.selects = true;
    program->inner = 1;
    return plan_scan(program);
}
