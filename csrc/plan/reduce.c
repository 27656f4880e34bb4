// Reductions over any axes (kernels/reduce.cuh).
#include "device/device.h"
#include "device/readback.h"
#include "plan/launch.h"
#include "plan/tuning.h"

enum {
    MAX_BATCHES = 32, // that one thread adds in turn: this bounds the rounding error
    TURNS = 4,        // batches for a thread, before more threads share an output
    NEIGHBOURS =
        4, // threads that read adjacent packs, or the cache cannot hold the half-read lines
    SHORT_RUN_BYTES = 16,
    NARROW_ROW = 16,
    FEW_TERMS = 3,
};

typedef struct {
    Layout layout;
    ReduceArgs args;
    i64 packs; // of terms, for each output
    i64 lanes, depth;
} Reduction;

// Columns suit an array whose fastest axis is kept, or is summed but too short to share.
static bool wants_columns(const Program *program, const Axes *axes, u64 summed, int lead) {
    i64 run = lead < 0 ? 4 : dtype_size(program->spec.operands[lead].dtype);
    int k = axes->count - 1;
    for (; k >= 0 && summed >> axes->at[k] & 1; k--) run *= program->shape[axes->at[k]];
    return k >= 0 && (k == axes->count - 1 || run < SHORT_RUN_BYTES);
}

static i64 teams_of(const Reduction *sum, const Spec *spec) {
    return spec->threads / greatest(sum->lanes * sum->depth, 1);
}

static i64 tiles_of(const Reduction *sum, const Spec *spec) {
    return divide_up(sum->args.outputs / (spec->columns ? spec->pack : 1),
                     greatest(sum->lanes * teams_of(sum, spec) * spec->spread, 1));
}

// Deepens the teams while threads have many terms, or the device has too few blocks.
static void deepen(Reduction *sum, const Spec *spec) {
    const i64 deepest = spec->threads / sum->lanes,
              busy = (i64)device.units * tuning()->busy_blocks;
    while (sum->depth < deepest &&
           sum->packs > sum->depth * spec->batch * (tiles_of(sum, spec) < busy ? 1 : TURNS))
        sum->depth = least(2 * sum->depth, deepest);
}

static void shape_rows(Reduction *sum, Program *program) {
    const Tuning *table = tuning();
    Spec *spec = &program->spec;
    const i64 length = sum->args.length;
    spec->pack = choose_pack(program, &sum->layout,
                             (int)least(widest_pack(program, 1), power_below(length)), 0, false);
    sum->packs = length / spec->pack, sum->lanes = 1;
    const int batch = (int)power_below(choose_batch(program, spec->pack, table->reduce_flight));
    if (sum->packs <= table->short_row) {
        spec->spread = batch,
        sum->depth = power_above(greatest(divide_up(sum->packs, TURNS),
                                          spec->pack > 1 ? least(sum->packs, NEIGHBOURS) : 1));
        return;
    }
    spec->batch = least(batch, power_above(sum->packs));
    if (spec->pack == 1 && spec->input_count == 1) spec->resident = table->lean_resident;
    sum->depth = least(table->warp, power_above(divide_up(sum->packs, spec->batch)));
    deepen(sum, spec);
}

static void shape_columns(Reduction *sum, Program *program) {
    const Tuning *table = tuning();
    Spec *spec = &program->spec;
    const Group *kept = &sum->layout.minor;
    const i64 row = kept->extents[kept->rank - 1];
    spec->pack =
        choose_pack(program, &sum->layout,
                    widest_pack(program, (int)divide_up(dtype_size(spec->total), 4)), row, false);
    sum->packs = sum->args.length, sum->depth = 1;
    const int batch = (int)power_below(choose_batch(program, spec->pack, table->reduce_flight));
    if (sum->packs < 2LL * batch) {
        sum->lanes = table->threads;
        // A warp reads only part of each line of narrow rows, so the rest must follow at once.
        if (row < NARROW_ROW && sum->packs > FEW_TERMS)
            spec->batch = least(batch, power_above(sum->packs));
        spec->spread = clamp(table->reduce_flight * 2 / (spec->pack * dtype_size(spec->total)), 1,
                             batch / spec->batch);
        return;
    }
    const i64 across = row / spec->pack;
    spec->batch = batch, sum->lanes = divide_up(across, divide_up(across, table->lanes));
    deepen(sum, spec);
}

// Shares each output among blocks, where there are few outputs or too many terms for a thread.
static bool split(Reduction *sum, const Spec *spec) {
    const Tuning *table = tuning();
    ReduceArgs *args = &sum->args;
    const i64 tiles = args->tiles.value, stride = sum->depth * spec->batch,
              batches = divide_up(sum->packs, stride);
    const int blocks = spec->columns ? table->column_blocks : table->split_blocks;
    i64 each = batches;
    if (spec->spread == 1 && batches > TURNS &&
        tiles < (i64)device.units * table->busy_blocks * TURNS)
        each = divide_up(batches * tiles, (i64)device.units * blocks);
    each = least(each, MAX_BATCHES);
    args->span = each * stride, args->splits = divide_up(batches, each);
    if (args->splits == 1) return true;

    i64 totals = 0, counters = 0;
    for (i64 nodes = args->splits; nodes > 1; counters += tiles * nodes) {
        totals += tiles * nodes * sum->lanes * args->teams * (spec->columns ? spec->pack : 1);
        nodes = divide_up(nodes, sum->depth * FOLD);
    }
    return grid_scratch_prepare(totals, spec->total, counters, &args->board);
}

bool plan_reduce(Program *program, u64 summed, double lost) {
    Spec *spec = &program->spec;
    const int lead = lead_input(program);
    if (lead >= 0) flip_to_ascend(program, lead);
    Axes axes;
    sort_axes(program, lead, &axes);
    spec->family = FAMILY_REDUCE, spec->columns = wants_columns(program, &axes, summed, lead);
    spec->threads = tuning()->threads, spec->resident = tuning()->resident,
    spec->batch = spec->spread = 1;

    Reduction sum;
    layout_clear(&sum.layout);
    Group *terms = spec->columns ? &sum.layout.major : &sum.layout.minor;
    Group *kept = spec->columns ? &sum.layout.minor : &sum.layout.major;
    for (int k = 0; k < axes.count; k++)
        group_add(summed >> axes.at[k] & 1 ? terms : kept, program, axes.at[k]);
    ReduceArgs *args = &sum.args;
    *args = (ReduceArgs){.outputs = kept->size,
                         .length = terms->size,
                         .count = finds_spread(spec->reducer) ? lost : (double)terms->size};
    choose_total_types(program, terms->size);
    if (spec->columns) shape_columns(&sum, program);
    else shape_rows(&sum, program);

    args->lanes = divisor(sum.lanes), args->team = divisor(sum.lanes * sum.depth);
    args->depth = sum.depth, args->teams = teams_of(&sum, spec);
    args->tiles = divisor(tiles_of(&sum, spec));
    if (device.is_gpu && kept->size == 1 &&
        !readback_expect(program->operands[0].data, dtype_size(spec->operands[0].dtype),
                         &args->readback))
        return false;
    return split(&sum, spec) &&
           launch(program, &sum.layout, args->tiles.value * args->splits, args, sizeof *args);
}
