#include "plan/teams.h"

#include "device/device.h"
#include "device/readback.h"
#include "plan/tuning.h"

enum { GATHERED_BYTES = 32 }; // of totals, in the registers of a thread that waits for them

static bool is_folded(const Program *program, int axis) { return program->folded >> axis & 1; }

// The axis along which the operand's elements are closest, or -1.
static int fastest_axis(const Program *program, int operand) {
    const i64 *strides = program->operands[operand].strides;
    int fastest = -1;
    for (int axis = 0; axis < program->ndim; axis++)
        if (strides[axis] && (fastest < 0 || llabs(strides[axis]) <= llabs(strides[fastest])))
            fastest = axis;
    return fastest;
}

static bool draws(const Spec *spec) {
    for (int k = 0; k < spec->instruction_count; k++) {
        if (spec->instructions[k].kind != INSTRUCTION_STEP) continue;
        const Op op = spec->instructions[k].step.op;
        if (op == OP_random_word || op == OP_random_long) return true;
    }
    return false;
}

// How much it matters that this operand's accesses coalesce; 0 if a cache serves it either way.
// Neighbouring draws share the blocks of their generator, if one thread has them.
static int importance(const Program *program, int operand) {
    const OperandSpec *spec = &program->spec.operands[operand];
    if (!spec->varies) return 0;
    if (spec->role == ROLE_COUNTER) return spec->streams && draws(&program->spec) ? 3 : 0;
    if (spec->streams) return 4 + dtype_size(spec->dtype) * (spec->role == ROLE_OUTPUT ? 1 : 32);
    bool moves_with_row = false;
    for (int axis = 0; axis < program->ndim; axis++)
        moves_with_row |= !is_folded(program, axis) && program->operands[operand].strides[axis];
    if (!moves_with_row) return 0;
    return is_folded(program, fastest_axis(program, operand)) ? 1 : 2;
}

static int lead_operand(const Program *program) {
    int lead = -1, most = 0;
    for (int k = 0; k < program->spec.operand_count; k++) {
        const int own = importance(program, k);
        if (own <= most) continue;
        lead = k;
        most = own;
    }
    return lead;
}

// A folded axis that is the fastest but shorter than a pack, as in a sum over axes 0 and 2 of
// (n, m, 2), leaves the neighbours across the rows too.
static Direction find_direction(const Teams *teams, const Program *program, int lead) {
    if (lead < 0) return teams->rows >= tuning.pair_rows ? PAIRS : ALONG_ROWS;
    if (!is_folded(program, fastest_axis(program, lead))) return ACROSS_ROWS;
    const Group *terms = &teams->layout.minor;
    const bool is_broken =
        terms->rank > 1 && teams->rows > 1 &&
        terms->extents[terms->rank - 1] * teams->item_size < tuning.sector_bytes / 2;
    return is_broken ? ACROSS_ROWS : ALONG_ROWS;
}

// The folded axes keep their order, which is that of the terms.
static void group_axes(Layout *layout, const Program *program, int lead, bool across) {
    Group *kept = across ? &layout->minor : &layout->major;
    Group *terms = across ? &layout->major : &layout->minor;
    Axes axes;
    layout_sort_axes(program, lead < 0 ? 0 : lead, &axes);
    layout_clear(layout);
    for (int k = 0; k < axes.count; k++)
        if (!is_folded(program, axes.at[k])) layout_add_axis(kept, program, axes.at[k]);
    for (int axis = 0; axis < program->ndim; axis++)
        if (is_folded(program, axis)) layout_add_axis(terms, program, axis);
}

void teams_arrange(Teams *teams, const Program *program, bool along) {
    const int lead = lead_operand(program);
    group_axes(&teams->layout, program, lead, false);
    const Group *kept = &teams->layout.major;
    teams->rows = kept->size;
    teams->length = teams->layout.minor.size;
    teams->width = kept->rank ? kept->extents[kept->rank - 1] : 1;
    const bool is_stored = lead >= 0 && program->spec.operands[lead].role != ROLE_COUNTER;
    teams->item_size = !is_stored ? 4 : dtype_size(program->spec.operands[lead].dtype);
    teams->is_modest = teams->rows <= 2 * tuning.busy_threads / teams->length || !device.is_gpu;
    teams->direction = along ? ALONG_ROWS : find_direction(teams, program, lead);
    if (teams->direction != ALONG_ROWS) group_axes(&teams->layout, program, lead, true);
}

i64 teams_lanes_across(const Teams *teams, int pack) {
    const i64 bytes = greatest(teams->width, pack) * teams->item_size;
    if (teams->direction == PAIRS || 2 * bytes > tuning.line_bytes) return 1;
    return least(power_below(tuning.line_bytes / bytes),
                 least(tuning.warp, power_above(teams->length)));
}

static i64 rows_of_a_thread(const Geometry *geometry) {
    return (i64)geometry->spread * (geometry->columns ? geometry->pack : 1);
}

i64 teams_tiles(const Teams *teams, const Geometry *geometry) {
    return divide_up(teams->rows, teams->seats * rows_of_a_thread(geometry));
}

i64 teams_entry_bytes(const Teams *teams, const Spec *spec) {
    const i64 totals = spec->fold_count * teams->seats * rows_of_a_thread(&spec->geometry);
    return totals * spec_state_size(spec) * 2; // half of each slot is the epoch
}

int teams_gather(const Spec *spec) {
    return (int)greatest(GATHERED_BYTES / spec_state_size(spec), 2);
}

static bool has_one_result(const Teams *teams, const Spec *spec) {
    if (teams->rows > 1 || spec->operands[0].varies || spec->geometry.columns) return false;
    for (int k = 1; k < spec->operand_count; k++)
        if (spec->operands[k].role == ROLE_OUTPUT) return false;
    return true;
}

bool teams_launch(const Teams *teams, Program *program, i64 entries, i64 counters) {
    Spec *spec = &program->spec;
    Geometry *geometry = &spec->geometry;
    geometry->deep |= teams->depth > 1;
    geometry->split |= teams->splits > 1;
    geometry->gather = teams_gather(spec);
    TeamArgs args = {.rows = teams->rows,
                     .length = teams->length,
                     .seats = divisor(teams->seats),
                     .depth = teams->depth,
                     .turns = teams->turns,
                     .tiles = divisor(teams_tiles(teams, geometry)),
                     .splits = divisor(teams->splits)};
    const Grid grid = {args.tiles.value * teams->splits,
                       round_up(geometry->lanes * teams->seats * teams->depth, tuning.warp), &args,
                       sizeof args};
    if (program->sources) return launch_program(program, &teams->layout, &grid);

    const i64 slots = teams->splits > 1 ? entries * teams_entry_bytes(teams, spec) / 8 : 0;
    if (slots && !grid_scratch_prepare(slots, counters, &args.scratch)) return false;
    if (device.is_gpu && has_one_result(teams, spec) &&
        !readback_expect(program->operands[0].data, dtype_size(spec->operands[0].dtype),
                         &args.readback))
        return false;
    return launch_program(program, &teams->layout, &grid);
}
