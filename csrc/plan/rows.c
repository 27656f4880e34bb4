// Rows on chip (kernels/families/rows.cuh). A row goes to the smallest team that can hold it: some
// lanes of a warp, the ranks of a block, or several blocks. One that need not be held is streamed
// instead, unless it is short.
#include "device/device.h"
#include "plan/families.h"
#include "plan/teams.h"
#include "plan/tuning.h"

enum { SPARE_REGISTERS = 32, STATE_BYTES_OF_A_THREAD = 64 };
enum { LONGEST_BATCH = 1 << 15 }; // that a Geometry holds

typedef struct {
    Teams teams;
    Program *program;
    bool scans, writes_elements;
    i64 element_bytes;
    i64 packs;       // of a row
    i64 usual, most; // packs for a thread
} Rows;

static void survey(Rows *rows, Program *program) {
    rows->program = program;
    rows->scans = spec_scans(&program->spec);
    rows->writes_elements = spec_writes_elements(&program->spec);
    rows->element_bytes = layout_held_bytes(program);
    teams_arrange(&rows->teams, program, false);
    // A long scan must fit even if its input lies across it.
    const bool is_long = rows->teams.length * 4 > tuning.short_column_bytes;
    if (rows->scans && is_long && rows->teams.direction != ALONG_ROWS)
        teams_arrange(&rows->teams, program, true);
}

// A column that a thread can hold whole needs no ranks, so its pack gives way to its length.
static void choose_pack(Rows *rows, i64 held) {
    const Teams *teams = &rows->teams;
    Program *program = rows->program;
    Geometry *geometry = &program->spec.geometry;
    geometry->columns = teams->direction != ALONG_ROWS;
    i64 widest = layout_widest_pack(program, 1);
    if (geometry->columns) {
        const i64 whole = held / (teams->length * rows->element_bytes);
        widest = least(widest, greatest(whole, 4 / teams->item_size));
        if (device.is_gpu)
            widest = least(widest, STATE_BYTES_OF_A_THREAD / spec_state_size(&program->spec));
    }
    geometry->pack = layout_choose_pack(program, &teams->layout, widest,
                                        geometry->columns ? teams->width : teams->length, true);
    rows->packs = geometry->columns ? teams->length : teams->length / geometry->pack;

    const i64 pack_bytes = geometry->pack * rows->element_bytes;
    const i64 pack_weight = geometry->pack * (program->weight + 1LL);
    const i64 most =
        program->loops ? 1 : least(held / pack_bytes, tuning.rows_weight / pack_weight);
    rows->most = power_below(clamp(most, 1, LONGEST_BATCH));
    // Narrow items take a whole register each, but more of them must be in flight.
    const i64 loaded =
        rows->element_bytes > 4 ? pack_bytes : geometry->pack * least(teams->item_size, 4);
    const i64 usual = least(tuning.rows_in_flight / loaded, tuning.unrolled_weight / pack_weight);
    rows->usual = power_below(clamp(usual, 1, rows->most));
}

static i64 choose_lanes(const Rows *rows) {
    const Geometry *geometry = &rows->program->spec.geometry;
    if (geometry->columns) return teams_lanes_across(&rows->teams, geometry->pack);
    i64 lanes = divide_up(rows->packs, least(rows->usual, tuning.rows_lane_packs));
    if (rows->writes_elements || geometry->pack > 1) {
        const i64 together = tuning.rows_store_bytes / (geometry->pack * rows->teams.item_size);
        lanes = greatest(lanes, least(rows->packs, together));
    }
    return least(power_above(lanes), tuning.warp);
}

static void hold_in_one_rank(Rows *rows) {
    Teams *teams = &rows->teams;
    Geometry *geometry = &rows->program->spec.geometry;
    const i64 batch = divide_up(rows->packs, geometry->lanes);
    teams->depth = 1;
    teams->seats = tuning.threads / geometry->lanes;
    geometry->batch = teams->is_modest ? power_above(batch) : batch;
    if (teams->is_modest) return;
    geometry->inside = rows->packs / geometry->lanes;
    geometry->spread = power_below(clamp(rows->usual / batch, 1, tuning.max_batch));
}

// Gives each thread `batch` packs, and says whether one block then holds a row.
static bool hold_in_one_block(Rows *rows, i64 batch) {
    Teams *teams = &rows->teams;
    Geometry *geometry = &rows->program->spec.geometry;
    const i64 chunk = batch * geometry->lanes;
    geometry->batch = batch;
    geometry->inside = rows->packs % chunk == 0 && !teams->is_modest ? batch : 0;
    teams->depth = divide_up(rows->packs, chunk);
    const i64 team = teams->depth * geometry->lanes;
    teams->seats = greatest(tuning.threads / team, 1);
    if (!geometry->columns) return team <= tuning.rows_threads;

    const i64 seat_bytes = geometry->pack * teams->item_size;
    const i64 neighbours = divide_up(teams->width, geometry->pack);
    const i64 wanted = least(divide_up(tuning.line_bytes, seat_bytes), neighbours);
    teams->seats = least(greatest(teams->seats, wanted), tuning.rows_threads / team);
    if (teams->seats < neighbours && teams->seats > 0) teams->seats = power_below(teams->seats);
    return teams->seats >= least(divide_up(tuning.sector_bytes, seat_bytes), neighbours);
}

// Where rows are few, shorter batches put more multiprocessors to work.
static bool hold_in_several_blocks(Rows *rows) {
    Teams *teams = &rows->teams;
    Spec *spec = &rows->program->spec;
    if (!device.is_gpu || spec->geometry.columns) return false;
    const i64 most_splits = least(device.units, tuning.warp * teams_gather(spec));
    i64 batch = rows->most, threads = tuning.split_threads;
    if (rows->packs > batch * threads * most_splits) threads = tuning.rows_threads;
    teams->seats = 1;
    teams->depth = threads / tuning.warp;
    teams->splits = divide_up(rows->packs, batch * threads);
    while (batch > 1 && 2 * teams->splits * teams->rows <= most_splits) {
        batch /= 2;
        teams->splits = divide_up(rows->packs, batch * threads);
    }
    spec->geometry.batch = batch;
    spec->geometry.inside = rows->packs % (batch * threads) == 0 ? batch : 0;
    return teams->splits <= most_splits;
}

// Shapes the teams, and says whether they hold the rows in no more than `held` bytes a thread.
// A scan has no other way to run, so it gets a shape even if they do not.
static bool hold(Rows *rows, i64 held, bool may_share) {
    Geometry *geometry = &rows->program->spec.geometry;
    *geometry = (Geometry){.family = FAMILY_ROWS, .spread = 1};
    rows->teams.turns = rows->teams.splits = 1;
    choose_pack(rows, held);
    geometry->lanes = choose_lanes(rows);
    const bool fits_rank = rows->packs <= rows->most * geometry->lanes;
    if (fits_rank || (rows->scans && !device.is_gpu)) {
        hold_in_one_rank(rows);
        return fits_rank;
    }
    if (!may_share) return false;
    i64 batch = geometry->columns ? rows->most : rows->usual;
    for (; batch <= rows->most || rows->scans; batch *= 2)
        if (hold_in_one_block(rows, batch)) return batch <= rows->most;
    return hold_in_several_blocks(rows);
}

// Twice the registers halve the resident blocks, which still beats reading the rows again.
static bool hold_staged(Rows *rows) {
    return hold(rows, tuning.rows_held, true) || hold(rows, 2 * tuning.rows_held, true);
}

bool rows_fit(Program *program) {
    Rows rows;
    survey(&rows, program);
    return hold_staged(&rows);
}

static bool launch_held(Rows *rows) {
    Teams *teams = &rows->teams;
    Geometry *geometry = &rows->program->spec.geometry;
    teams->seats =
        least(teams->seats, divide_up(teams->rows, geometry->columns ? geometry->pack : 1));
    const i64 threads = geometry->lanes * teams->seats * teams->depth;
    const i64 held = rows->element_bytes * geometry->pack * geometry->batch * geometry->spread / 4;
    geometry->threads = threads > tuning.threads ? tuning.rows_threads : tuning.threads;
    geometry->resident = tuning_resident(
        geometry->threads, greatest(tuning.registers, SPARE_REGISTERS + held * 3 / 2), 0);
    return teams_launch(teams, rows->program, teams_tiles(teams, geometry) * teams->splits, 1);
}

bool plan_rows(Program *program) {
    Rows rows;
    survey(&rows, program);
    if (program->staged || rows.scans) {
        hold_staged(&rows);
        return launch_held(&rows);
    }
    const Teams *teams = &rows.teams;
    const bool is_short =
        teams->direction != PAIRS && hold(&rows, tuning.rows_plain_held, teams->is_modest) &&
        teams->splits == 1 && teams->depth * program->spec.geometry.lanes <= tuning.threads;
    return is_short ? launch_held(&rows) : plan_reduce(&rows.teams, program);
}
