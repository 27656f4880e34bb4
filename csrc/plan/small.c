// Folds of small arrays. Their time is that of the launch, and a compile takes as long as thousands
// of those, so each program has one geometry for all small shapes.
#include "device/device.h"
#include "plan/families.h"
#include "plan/teams.h"
#include "plan/tuning.h"

// On the CPU, a thread goes through each row once for each reduction (families/passes.cuh).
static void shape_passes(Teams *teams, Spec *spec) {
    Geometry *geometry = &spec->geometry;
    geometry->family = FAMILY_PASSES;
    for (int k = 0; k < spec->instruction_count; k++)
        geometry->levels += spec->instructions[k].kind == INSTRUCTION_REDUCE;
    geometry->spreads = spec_writes_elements(spec);
    teams->seats = teams->depth = teams->splits = 1;
}

// On a GPU, rows stay on chip (families/rows.cuh), in as many ranks and blocks as they take.
static void shape_ranks(Teams *teams, Geometry *geometry) {
    const i64 ranks = divide_up(teams->length, (i64)geometry->lanes * geometry->batch);
    geometry->family = FAMILY_ROWS;
    geometry->deep = geometry->split = true;
    teams->depth = least(ranks, geometry->threads / geometry->lanes);
    teams->splits = divide_up(ranks, teams->depth);
    teams->seats = clamp(tuning.threads / (geometry->lanes * teams->depth), 1, teams->rows);
}

bool small_suits_rows(const Program *program) {
    const bool is_light =
        !program->loops && program->weight * tuning.small_batch <= tuning.rows_weight;
    return program_is_small(program) && (is_light || spec_scans(&program->spec));
}

bool plan_small_rows(Program *program) {
    Spec *spec = &program->spec;
    // A whole row's running total of 16-bit integers may not fit 32 bits.
    for (int k = 0; k < spec->fold_count && spec_scans(spec); k++)
        spec->folds[k].part = spec->folds[k].total;
    spec->geometry = (Geometry){.threads = tuning.rows_threads,
                                .resident = 1,
                                .pack = 1,
                                .batch = tuning.small_batch,
                                .spread = 1,
                                .lanes = tuning.small_lanes};
    Teams teams;
    teams_arrange(&teams, program, true);
    teams.turns = 1;
    if (device.is_gpu) shape_ranks(&teams, &spec->geometry);
    else shape_passes(&teams, spec);
    return teams_launch(&teams, program, teams.rows * teams.splits, 1);
}
