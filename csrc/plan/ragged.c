// Segments on chip (kernels/families/ragged.cuh).
#include "plan/families.h"
#include "plan/partition.h"
#include "plan/tuning.h"

enum {
    MOST_SHARED_BYTES = 46 * KIB, // in the 48 KiB that every GPU gives a block
    CAPACITY_STEP = 256,
    BOUND_BYTES = 2,
    SPARE_ITEMS = 2, // for the bounds of the segments that a tile only begins or ends
};

// Sets the cell and the flags, and returns the bytes of shared memory for each item of a tile.
static i64 choose_cells(Spec *spec) {
    Geometry *geometry = &spec->geometry;
    *geometry = (Geometry){.family = FAMILY_RAGGED};
    i64 size = 4, arrays = 0;
    for (int k = 0; k < spec->instruction_count; k++) {
        const Instruction *instruction = &spec->instructions[k];
        const InstructionKind kind = instruction->kind;
        if (kind == INSTRUCTION_SPREAD || kind == INSTRUCTION_FOLD_SPREAD) {
            geometry->spreads = true;
            size = greatest(size, dtype_size(instruction->step.result));
        }
        if (kind == INSTRUCTION_REDUCE || kind == INSTRUCTION_FOLD_SPREAD) {
            geometry->ragged = true;
            size = greatest(size, dtype_size(spec->folds[instruction->which].term));
        }
        arrays += kind == INSTRUCTION_REDUCE;
    }
    geometry->cell = size == 4 ? U32 : size == 8 ? U64 : C128;
    return size * greatest(arrays, 1) + BOUND_BYTES;
}

static i64 items_within(i64 bytes, i64 item_bytes) {
    return bytes / item_bytes * 32 / 33 / CAPACITY_STEP * CAPACITY_STEP;
}

// A tile of whole segments must have room for the longest, and should not be mostly that room.
static i64 slack(const Program *program) {
    return SPARE_ITEMS + (program->spec.geometry.ragged ? program->offsets.facts.longest : 0);
}

bool ragged_fits(Program *program) {
    const i64 item_bytes = choose_cells(&program->spec);
    return 2 * slack(program) <= items_within(MOST_SHARED_BYTES, item_bytes);
}

static i64 choose_capacity(const Program *program, i64 item_bytes, i64 items) {
    const i64 unrolled = tuning.unrolled_weight * 2 / (program->weight + 1);
    const i64 batch = tuning.ragged_in_flight / layout_held_bytes(program);
    i64 capacity = (tuning.threads > 1 ? least(batch, unrolled) : batch) * tuning.threads;
    if (items < tuning.busy_threads * batch) capacity = least(capacity, tuning.ragged_smallest);
    capacity = least(capacity, items_within(tuning.ragged_bytes, item_bytes));
    const i64 needed =
        least(power_above(2 * slack(program)), items_within(MOST_SHARED_BYTES, item_bytes));
    return round_up(greatest(capacity, needed), CAPACITY_STEP);
}

bool plan_ragged(Program *program) {
    Geometry *geometry = &program->spec.geometry;
    const OffsetFacts *facts = &program->offsets.facts;
    const i64 count = program->offsets.count - 1, rows = facts->last - facts->first;
    const i64 item_bytes = choose_cells(&program->spec);
    const i64 capacity = choose_capacity(program, item_bytes, rows + count);
    const i64 held = capacity / tuning.threads * layout_held_bytes(program) / 4;
    geometry->threads = tuning.threads;
    geometry->resident = tuning_resident(
        tuning.threads, tuning.ragged_registers + held * (geometry->spreads ? 2 : 1),
        capacity * item_bytes * 33 / 32);
    geometry->pack = 1;
    geometry->batch = capacity / tuning.threads;
    geometry->run = tuning.ragged_run;
    geometry->offset = program->offsets.dtype;

    const i64 lanes = power_below(clamp(rows / count / tuning.ragged_piece, 1, tuning.warp));
    RaggedArgs args = {.tile_items = capacity - slack(program),
                       .lane_bits = geometry->ragged ? log2_up(lanes) : 0};
    args.tiles = divide_up(rows + count, args.tile_items);
    Layout layout;
    layout_by_folding(&layout, program);
    return partition_segments(program, (Cutting){program->length, args.tile_items, true},
                              &args.segments) &&
           launch_program(program, &layout,
                          &(Grid){args.tiles, tuning.threads, &args, sizeof args});
}
