// Streaming reductions (kernels/families/reduce.cuh). Ranks, turns and splits are all powers of
// two, but for the outermost that a row has, so each covers a subtree of the row's tree.
#include "device/device.h"
#include "plan/teams.h"
#include "plan/tuning.h"

enum { SPARE_REGISTERS = 48, FEWEST_LEVELS = 3, LEVELS_AT_A_TIME = 5, LOOSE_STATES = 4 };

// The bytes of one row's states: of the folds that need a stack, and of the others.
typedef struct {
    i64 stacked, loose;
} States;

static States measure_states(const Spec *spec) {
    States states = {0};
    for (int k = 0; k < spec->instruction_count; k++) {
        if (spec->instructions[k].kind != INSTRUCTION_REDUCE) continue;
        const Fold *fold = &spec->folds[spec->instructions[k].which];
        *(fold->any_order ? &states.loose : &states.stacked) += dtype_size(fold->total);
    }
    return states;
}

// The rows whose states a thread has registers for.
static i64 most_rows(const Teams *teams, States states) {
    const i64 budget = tuning.reduce_state_bytes * (teams->item_size < 4 ? 2 : 1);
    const i64 by_stack = states.stacked ? budget / states.stacked : LLONG_MAX;
    const i64 in_all =
        tuning.reduce_state_bytes * LOOSE_STATES / greatest(states.stacked + states.loose, 1);
    return power_below(greatest(least(by_stack, in_all), 1));
}

static i64 chunk_length(const Geometry *geometry) {
    return (i64)geometry->lanes * geometry->batch * (geometry->columns ? 1 : geometry->pack);
}

static void choose_batch(const Teams *teams, Program *program, i64 longest) {
    Geometry *geometry = &program->spec.geometry;
    const i64 packs = layout_packs_in_flight(program, geometry->pack, tuning.reduce_in_flight);
    geometry->batch = 1;
    const i64 needed = power_above(divide_up(teams->length, chunk_length(geometry)));
    geometry->batch = least(power_below(least(packs, longest)), needed);
}

static bool has_input_for_all_rows(const Spec *spec) {
    for (int k = 0; k < spec->operand_count; k++)
        if (spec->operands[k].varies && !spec->operands[k].streams &&
            operand_read_size(&spec->operands[k]))
            return true;
    return false;
}

static void shape_along(Teams *teams, Program *program, States states) {
    Geometry *geometry = &program->spec.geometry;
    const i64 widest = least(layout_widest_pack(program, 1), teams->length);
    geometry->pack = layout_choose_pack(program, &teams->layout, widest, 0, false);
    geometry->partial = teams->length % geometry->pack != 0;
    geometry->lanes = least(tuning.warp, power_above(divide_up(teams->length, geometry->pack)));
    teams->seats = 1;
    choose_batch(teams, program, tuning.reduce_batch);
    if (teams->rows >= tuning.busy_threads / tuning.warp && !program->loops &&
        has_input_for_all_rows(&program->spec))
        geometry->spread = least(tuning.reduce_spread, most_rows(teams, states));
}

static void shape_across(Teams *teams, Program *program, States states) {
    Geometry *geometry = &program->spec.geometry;
    const bool spreads = teams->direction == PAIRS && device.is_gpu;
    const i64 widest =
        spreads ? 1 : least(layout_widest_pack(program, 1), most_rows(teams, states));
    geometry->columns = true;
    geometry->pack = layout_choose_pack(program, &teams->layout, widest, teams->width, false);
    geometry->lanes = teams_lanes_across(teams, geometry->pack);
    teams->seats = least(divide_up(spreads ? teams->rows : teams->width, geometry->pack),
                         tuning.reduce_seats / geometry->lanes);
    choose_batch(teams, program, spreads ? tuning.pair_batch : tuning.reduce_batch);
    if (!spreads || teams->is_modest || program->loops) return;
    const i64 affordable = 2 * tuning.unrolled_weight / (geometry->batch * (program->weight + 1LL));
    geometry->spread =
        power_below(clamp(affordable, 1, least(tuning.pair_spread, 2 * most_rows(teams, states))));
}

// Deepens the teams while ranks have many chunks, or the device has too few blocks.
static void deepen(Teams *teams, const Geometry *geometry, i64 chunks) {
    const i64 deepest = power_below(tuning.threads / (geometry->lanes * teams->seats));
    const i64 most_seats = divide_up(teams->rows, geometry->columns ? geometry->pack : 1);
    for (teams->depth = 1;; teams->depth *= 2) {
        teams->seats = least(tuning.threads / (geometry->lanes * teams->depth), most_seats);
        const i64 blocks = teams_tiles(teams, geometry);
        const bool is_busy = blocks >= device.units * tuning.busy_blocks;
        const bool is_ample = blocks >= device.units * tuning.reduce_blocks;
        const i64 turns = !is_busy                                ? 1
                          : is_ample && teams->direction == PAIRS ? 1LL << geometry->levels
                                                                  : tuning.reduce_turns;
        if (teams->depth == deepest || chunks <= teams->depth * turns) return;
    }
}

// Shares each row among blocks, where there are few rows or too many chunks for a rank.
static void split(Teams *teams, Spec *spec, i64 chunks) {
    Geometry *geometry = &spec->geometry;
    const i64 tiles = teams_tiles(teams, geometry), turns = divide_up(chunks, teams->depth);
    i64 each = power_above(turns);
    if (turns > tuning.reduce_turns) {
        const i64 share = turns / divide_up(device.units * tuning.reduce_blocks, tiles);
        if (share < turns) each = power_below(greatest(share, 1));
    }
    each = least(each, 1LL << geometry->levels);
    const i64 most_splits = tuning.reduce_scratch / teams_entry_bytes(teams, spec) / tiles;
    while (divide_up(turns, each) > greatest(most_splits, 1)) each *= 2;
    if (log2_up(each) > geometry->levels)
        geometry->levels = round_up(log2_up(each), LEVELS_AT_A_TIME);

    teams->turns = each;
    teams->splits = divide_up(turns, each);
    if (teams->splits == 1) teams->depth = divide_up(chunks, each);
}

bool plan_reduce(Teams *teams, Program *program) {
    Spec *spec = &program->spec;
    Geometry *geometry = &spec->geometry;
    *geometry = (Geometry){.family = FAMILY_REDUCE, .threads = tuning.threads, .spread = 1};
    const States states = measure_states(spec);
    if (teams->direction == ALONG_ROWS) shape_along(teams, program, states);
    else shape_across(teams, program, states);

    const i64 own_rows = geometry->spread * (geometry->columns ? geometry->pack : 1);
    const bool is_wide = own_rows * states.stacked > 2 * tuning.reduce_state_bytes;
    geometry->levels = is_wide ? FEWEST_LEVELS : tuning.reduce_levels;
    const i64 state_bytes = own_rows * (states.stacked * (geometry->levels + 1) + states.loose);
    const i64 registers = teams->direction == PAIRS ? tuning.pair_registers : tuning.registers;
    geometry->resident =
        tuning_resident(tuning.threads, greatest(registers, SPARE_REGISTERS + state_bytes / 4), 0);

    const i64 chunks = divide_up(teams->length, chunk_length(geometry));
    deepen(teams, geometry, chunks);
    split(teams, spec, chunks);
    const bool ranks_share_warps = geometry->lanes < tuning.warp && teams->depth > 1;
    geometry->has_edge =
        teams->is_modest || ranks_share_warps || teams->length % chunk_length(geometry) != 0;

    const i64 tiles = teams_tiles(teams, geometry);
    const i64 radix = teams->depth * geometry->lanes * teams_gather(spec);
    i64 entries = 0, counters = 0;
    for (i64 nodes = teams->splits; nodes > 1; counters += tiles * nodes) {
        entries += tiles * nodes;
        nodes = divide_up(nodes, radix);
    }
    return teams_launch(teams, program, entries, counters);
}
