#include "plan/tiling.h"

#include "device/device.h"
#include "plan/tuning.h"

enum { FEW_LEVELS = 4 }; // a chain with more is rare, and gets a kernel of its own

static void shape_runs(Spec *spec) {
    const DType term = working_type(spec->value);
    const int growth =
        spec->family == FAMILY_SEGMENTS ? dtype_size(spec->part) / dtype_size(term) : 1;
    spec->cell = growth > 1 ? term : spec->part;
    spec->run = tuning()->run, spec->runs = tuning()->run_bytes / dtype_size(spec->cell);
    while (spec->runs < spec->threads) spec->runs *= 2, spec->run = (spec->run / 2 - 1) | 1;
    spec->run -= 2 * (growth - 1); // leaves room for the runs' wider totals
}

void tiling_shape(Tiling *tiling, Program *program, const Layout *layout, i64 rows, i64 inner,
                  i64 multiple) {
    const Tuning *table = tuning();
    Spec *spec = &program->spec;
    const bool writes_packs = spec->family == FAMILY_SCAN && !spec->selects;
    spec->threads = table->tile_threads, spec->spread = 1;
    shape_runs(spec);
    spec->columns = inner > 1;

    // Rows that all fit one tile leave room for more columns than a chain could carry.
    const i64 chained =
        least(least(CHAIN_COLUMNS, spec->runs / 4), CHAIN_BYTES / dtype_size(spec->part));
    const i64 strip = least(chained, table->strip * 4 / greatest(4, dtype_size(spec->part)));
    const i64 widest = greatest(strip, spec->runs / divide_up(rows, spec->run));
    const int item_size = (int)greatest(dtype_size(spec->cell),
                                        writes_packs ? dtype_size(spec->operands[0].dtype) : 1);
    const bool flat = inner <= greatest(widest, chained);
    spec->pack = choose_pack(program, layout, (int)least(widest_pack(program, item_size), strip),
                             flat ? multiple : inner, writes_packs);
    // Fewer blocks fit, with more registers, where each thread keeps carries for its columns.
    const bool is_lean = !(writes_packs && spec->columns);
    const int flight = is_lean ? table->tile_flight : 2 * table->tile_flight;
    spec->resident = table->tile_resident - (device.is_gpu && !is_lean);
    spec->batch = least(fitting_packs(program, spec->pack, flight), divide_up(flight, 8));
    const i64 strips = flat ? 1 : divide_up(inner, widest / spec->pack * spec->pack);
    const i64 width = flat ? inner : round_up(divide_up(inner, strips), spec->pack);

    const i64 share = layout->minor.size / device.units;
    const i64 height =
        least(spec->runs / width * spec->run, divide_up(greatest(share, table->small_tile), width));
    *tiling = (Tiling){.size = layout->minor.size,
                       .inner = inner,
                       .width = divisor(width),
                       .strips = divisor(divide_up(inner, width)),
                       .tile_items = width > chained ? rows : height};
    const i64 period = width / least(spec->pack, width & -width);
    tiling->lanes = greatest(spec->threads / period, 1) * period;
    tiling->sweep = tiling->lanes * spec->pack / width * inner;
}

void tiling_align(Tiling *tiling, int pack, i64 rows, i64 length) {
    const i64 most = tiling->tile_items, width = tiling->width.value;
    const i64 step = pack / least(pack, width & -width);
    const i64 whole = length * (step / least(step, length & -length));
    const bool fits = whole <= most && most / whole * whole >= most * 3 / 4;
    tiling->tile_items = rows <= most ? rows : fits ? most / whole * whole : most / step * step;
}

bool tiling_chain(Tiling *tiling, Spec *spec, i64 stacks, i64 tiles, bool looks_back) {
    const i64 chains = stacks * tiling->strips.value;
    tiling->tiles = divisor(tiles), tiling->blocks = chains * tiles;
    while (looks_back && (tiles - 1) >> tiling->levels * CHAIN_BITS)
        tiling->nodes += (tiles >> tiling->levels++ * CHAIN_BITS) + 1;
    spec->levels = round_up(tiling->levels, FEW_LEVELS);
    return !tiling->levels || grid_scratch_prepare(chains * tiling->nodes * tiling->width.value,
                                                   spec->total, 1, &tiling->board);
}
