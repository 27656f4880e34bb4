#include "plan/tiling.h"

#include "device/device.h"
#include "plan/tuning.h"

Fold *tiling_fold(Spec *spec) {
    const Instruction *instruction = spec->instructions;
    while (instruction->kind != INSTRUCTION_REDUCE && instruction->kind != INSTRUCTION_SCAN)
        instruction++;
    return &spec->folds[instruction->which];
}

static void shape_runs(Geometry *geometry, const Fold *fold) {
    const DType term =
        fold->is_steady ? dtype_record(dtype_size(fold->term) / 2) : dtype_widened(fold->term);
    const bool may_keep_terms = geometry->family == FAMILY_SEGMENTS || fold->rescans;
    const int growth = may_keep_terms ? dtype_size(fold->part) / dtype_size(term) : 1;
    geometry->cell = growth > 1 ? term : fold->part;
    geometry->run = tuning.tile_run;
    geometry->runs = tuning.tile_bytes / dtype_size(geometry->cell);
    while (geometry->runs < geometry->threads) {
        geometry->runs *= 2;
        geometry->run = (geometry->run / 2 - 1) | 1;
    }
    // This leaves room for the runs' wider totals.
    geometry->run = greatest(geometry->run - 2 * (growth - 1), 1);
}

static void choose_batch(Program *program, const Fold *fold, bool writes_packs) {
    Geometry *geometry = &program->spec.geometry;
    // Fewer blocks fit, with more registers, where each thread keeps carries for its columns, or
    // the wide states of a scan that rescans.
    const bool is_lean = !(writes_packs && geometry->columns);
    const bool has_wide_state = fold->rescans && dtype_size(fold->total) > 8;
    const i64 in_flight = is_lean ? tuning.tile_in_flight : 2 * tuning.tile_in_flight;
    geometry->resident = greatest(tuning.tile_resident - (!is_lean || has_wide_state), 1);
    geometry->batch =
        least(layout_packs_in_flight(program, geometry->pack, in_flight), divide_up(in_flight, 8));
}

int tiling_shape(Tiling *tiling, Program *program, const Layout *layout, i64 rows, i64 multiple) {
    Geometry *geometry = &program->spec.geometry;
    const Fold *fold = tiling_fold(&program->spec);
    const i64 inner = program->inner, part_size = dtype_size(fold->part);
    geometry->threads = tuning.threads;
    geometry->columns = inner > 1;
    shape_runs(geometry, fold);

    // Rows that all fit one tile leave room for more columns than a chain could carry.
    const i64 chained =
        least(least(LOOK_BACK_COLUMNS, geometry->runs / 4), LOOK_BACK_BYTES / part_size);
    const i64 strip = least(chained, tuning.tile_strip * 4 / part_size);
    const i64 widest = greatest(strip, geometry->runs / divide_up(rows, geometry->run));
    const bool flat = inner <= greatest(widest, chained);
    i64 grain = least(greatest(tuning.pack_bytes / dtype_size(geometry->cell), 1), strip);
    if (!flat) grain = least(grain, inner & -inner);
    const i64 strips = flat ? 1 : divide_up(inner, widest / grain * grain);
    const i64 width = flat ? inner : round_up(divide_up(inner, strips), grain);

    const bool writes_packs = geometry->family == FAMILY_SCAN && !geometry->selects;
    geometry->pack =
        layout_choose_pack(program, layout, least(layout_widest_pack(program, 1), grain),
                           flat ? multiple : inner, writes_packs);
    choose_batch(program, fold, writes_packs);

    const i64 share = greatest(layout->minor.size / device.units, tuning.tile_smallest);
    const i64 height = least(geometry->runs / width * geometry->run, divide_up(share, width));
    *tiling = (Tiling){.size = layout->minor.size,
                       .inner = inner,
                       .width = divisor(width),
                       .strips = divisor(divide_up(inner, width)),
                       .tile_items = width > chained ? rows : height};
    const i64 period = width / least(geometry->pack, width & -width);
    tiling->lanes = greatest(geometry->threads / period, 1) * period;
    tiling->sweep = tiling->lanes * geometry->pack / width * inner;
    return (int)grain;
}

void tiling_align(Tiling *tiling, int grain, i64 rows, i64 length) {
    const i64 most = tiling->tile_items, width = tiling->width.value;
    const i64 step = grain / least(grain, width & -width);
    const i64 whole = length * (step / least(step, length & -length));
    const bool fits = whole <= most && most / whole * whole >= most * 3 / 4;
    if (rows <= most) tiling->tile_items = rows;
    else tiling->tile_items = fits ? most / whole * whole : most / step * step;
}

bool tiling_chain(Tiling *tiling, Program *program, i64 stacks, i64 tiles, bool looks_back) {
    Spec *spec = &program->spec;
    const i64 chains = stacks * tiling->strips.value;
    tiling->tiles = divisor(tiles);
    tiling->blocks = chains * tiles;
    // A small vector has the kernel of a longer one, even if it fits one tile.
    const bool is_small = program->inner == 1 && program_is_small(program);
    const i64 chained = is_small ? greatest(tiles, 2) : looks_back ? tiles : 1;
    for (; (chained - 1) >> tiling->levels * LOOK_BACK_BITS; tiling->levels++)
        tiling->nodes += (tiles >> tiling->levels * LOOK_BACK_BITS) + 1;
    spec->geometry.levels = round_up(tiling->levels, tuning.tile_levels);
    if (!tiling->levels) return true;
    const i64 totals = chains * tiling->nodes * tiling->width.value;
    return grid_scratch_prepare(totals * spec_state_size(spec) / 4, 1, &tiling->scratch);
}
