#include "plan/sort.h"

#include "device/device.h"
#include "plan/families.h"
#include "plan/partition.h"
#include "plan/tuning.h"

enum {
    FEWEST_RUNS = 256,         // in a tile on chip, which may have twice as many
    FULL_PERCENT = 85,         // a tile that rows fill this well is good enough
    CUT_GRAIN = 64,            // so that sorts of several dtypes can share their cuts
    COUNTING_BYTES = 10 * KIB, // of shared memory, for a radix pass's counts
    LONGEST_RUN = 32,          // of a bitonic sort,
    RUN_GRAIN = 4,             // and the step between its lengths
    SPARSEST_RUN = 6,          // times the mean length of a segment
    RUN_REGISTERS = 50,        // that a thread needs besides those of its run
    SPARE_SHARE = 20,          // of a tile's teams, for a tile with more segments than most
    SORT_WEIGHT = 30,          // of one launch's own work on a key
};

// The teams of a bitonic sort take segments of up to this times the mean length.
static const double USUAL_LENGTHS = 1.5;

// From the best down. They are odd, so that neighbouring runs start in different banks.
static const int RUN_LENGTHS[] = {11, 9, 13, 15};

typedef struct {
    i64 run, runs, bytes;
    i64 items; // the rows' or segments' keys that a tile takes on average; 0 if they do not fit
} MergeTile;

static i64 count_items(const SortStep *step, i64 cells) {
    if (!step->offsets) return cells / step->digits.length * step->digits.length;
    const i64 items = (cells - step->offsets->facts.longest) / CUT_GRAIN * CUT_GRAIN;
    return 3 * items >= cells ? items : 0;
}

static MergeTile choose_merge_tile(const SortStep *step) {
    const i64 cell_bytes = dtype_size(dtype_widened(step->key)) + (step->carries ? 2 : 0);
    MergeTile best = {0};
    i64 best_percent = 0;
    for (i64 runs = FEWEST_RUNS; runs <= 2LL * FEWEST_RUNS; runs *= 2)
        for (size_t k = 0; k < Py_ARRAY_LENGTH(RUN_LENGTHS); k++) {
            const i64 cells = runs * RUN_LENGTHS[k];
            const MergeTile tile = {RUN_LENGTHS[k], runs, cells * cell_bytes,
                                    count_items(step, cells)};
            const i64 percent = 100 * tile.items / cells;
            if (tile.bytes > tuning.merge_bytes) continue;
            if (percent >= FULL_PERCENT || tile.items >= step->rows * step->digits.length)
                return tile;
            if (percent <= best_percent) continue;
            best = tile;
            best_percent = percent;
        }
    return best;
}

bool sort_fits_on_chip(const SortStep *step) { return choose_merge_tile(step).items; }

// For a program that has its family and geometry.
static bool launch_tiles(Program *program, const Layout *layout, i64 items, i64 lane_bits) {
    const SortStep *step = program->sort;
    Geometry *geometry = &program->spec.geometry;
    TileSortArgs args = {
        step->sorted,       layout->minor.size,    items, divisor(step->digits.length),
        .kept = step->kept, .lane_bits = lane_bits};
    i64 blocks = divide_up(args.size, items);
    if (step->offsets) {
        program->offsets = *step->offsets;
        geometry->ragged = true;
        geometry->offset = step->offsets->dtype;
        args.tiles = divisor(divide_up(step->digits.length, items));
        blocks = step->rows * args.tiles.value;
        if (!partition_segments(program, (Cutting){step->digits.length, items, false},
                                &args.segments))
            return false;
    }
    return launch_program(program, layout, &(Grid){blocks, geometry->threads, &args, sizeof args});
}

static bool plan_merge(Program *program, const Layout *layout) {
    const MergeTile tile = choose_merge_tile(program->sort);
    if (!tile.items) return FAIL(PyExc_SystemError, "these rows do not fit on chip");
    Geometry *geometry = &program->spec.geometry;
    geometry->family = FAMILY_MERGE;
    geometry->run = tile.run;
    geometry->runs = tile.runs;
    geometry->threads = device.is_gpu ? tile.runs : 1;
    geometry->batch = tile.run;
    geometry->resident = tuning_resident(geometry->threads, tuning.registers, tile.bytes);
    return launch_tiles(program, layout, tile.items, 0);
}

static i64 longest_stretch(const SortStep *step) {
    return step->offsets ? step->offsets->facts.longest : step->digits.length;
}

static double mean_stretch(const SortStep *step) {
    const Offsets *offsets = step->offsets;
    if (!offsets) return (double)step->digits.length;
    return (double)(offsets->facts.last - offsets->facts.first) / (double)(offsets->count - 1);
}

// The longest stretch sets a least length for the runs, and the others must not leave them empty.
static bool suits_bitonic(const SortStep *step) {
    const i64 longest = longest_stretch(step), length = step->digits.length;
    const i64 least_run = round_up(divide_up(longest, tuning.warp), RUN_GRAIN);
    return !step->carries && dtype_size(step->key) <= 4 && step->kept == length && longest > 1 &&
           step->rows * length >= tuning.bitonic_from && least_run <= LONGEST_RUN &&
           (double)least_run <= SPARSEST_RUN * mean_stretch(step);
}

// A tile has about as many rows or segments as its teams take in a whole number of turns.
static bool plan_bitonic(Program *program, const Layout *layout) {
    const SortStep *step = program->sort;
    const Offsets *offsets = step->offsets;
    const i64 longest = longest_stretch(step);
    const double mean = mean_stretch(step);
    const i64 usual = least(longest, (i64)(USUAL_LENGTHS * mean) + 1);
    const i64 run = round_up(greatest(divide_up(usual, power_above(divide_up(usual, LONGEST_RUN))),
                                      divide_up(longest, tuning.warp)),
                             RUN_GRAIN);
    const i64 lane_bits = log2_up(divide_up(usual, run));
    const i64 turn = greatest((i64)(mean * (double)(tuning.threads >> lane_bits)), 1);
    const i64 room = offsets ? BITONIC_CELLS - longest : BITONIC_CELLS;
    i64 items = turn > room ? room : room / turn * turn;
    if (offsets) items = (items - items / SPARE_SHARE) / CUT_GRAIN * CUT_GRAIN;

    Geometry *geometry = &program->spec.geometry;
    geometry->family = FAMILY_BITONIC;
    geometry->run = run;
    geometry->batch = tuning.bitonic_batch;
    geometry->resident =
        tuning_resident(tuning.threads, greatest(tuning.registers, run + RUN_REGISTERS), 0);
    return launch_tiles(program, layout, items, lane_bits);
}

static bool plan_counting(Program *program, const Layout *layout) {
    Geometry *geometry = &program->spec.geometry;
    geometry->family = FAMILY_DIGITS;
    geometry->batch =
        least(layout_packs_in_flight(program, 1, tuning.map_in_flight), 2 * tuning.max_batch);
    geometry->resident = tuning_resident(tuning.threads, tuning.registers, 0);
    const i64 sweep = tuning.threads * geometry->batch;
    const i64 share = layout->minor.size / (device.units * tuning.busy_blocks);
    DigitArgs args = {program->sort->digits,
                      .span = round_up(clamp(share, 16LL * RADIX, tuning.scatter_span), sweep)};
    args.spans = divisor(divide_up(args.digits.length, args.span));
    const i64 blocks = program->sort->rows * args.spans.value;
    return launch_program(program, layout, &(Grid){blocks, tuning.threads, &args, sizeof args});
}

static i64 radix_item_bytes(const SortStep *step) {
    return dtype_size(step->key) + (step->carries ? dtype_size(step->payload) : 0);
}

// In registers, a narrow key takes a whole word.
static i64 radix_batch(const SortStep *step) {
    const i64 bytes = radix_item_bytes(step) + greatest(4 - dtype_size(step->key), 0);
    return clamp(tuning.radix_bytes / (tuning.threads * bytes), 1, tuning.radix_batch);
}

static i64 radix_tiles(const SortStep *step) {
    return divide_up(step->digits.length, tuning.threads * radix_batch(step));
}

i64 sort_count_posts(const SortStep *step) { return step->rows * radix_tiles(step) * RADIX; }

static bool plan_radix_pass(Program *program, const Layout *layout) {
    const SortStep *step = program->sort;
    Geometry *geometry = &program->spec.geometry;
    geometry->family = FAMILY_RADIX;
    geometry->batch = radix_batch(step);
    geometry->cell = step->payload;
    const i64 bytes = tuning.threads * geometry->batch * radix_item_bytes(step) + COUNTING_BYTES;
    geometry->resident = tuning_resident(tuning.threads, tuning.radix_registers, bytes);
    GridScratch scratch;
    if (!grid_scratch_prepare(0, 1, &scratch)) return false;
    const i64 tiles = radix_tiles(step), blocks = step->rows * tiles;
    const RadixArgs args = {step->digits, step->sorted,   step->pass,  layout->minor.size,
                            blocks,       divisor(tiles), step->posts, scratch.counters};
    return launch_program(program, layout, &(Grid){blocks, tuning.threads, &args, sizeof args});
}

bool plan_sort(Program *program) {
    const SortStep *step = program->sort;
    program->spec.geometry = (Geometry){.threads = tuning.threads,
                                        .pack = 1,
                                        .descends = step->descends,
                                        .carries = step->carries && step->stage != SORT_COUNTING};
    program->weight += SORT_WEIGHT;
    Layout layout;
    layout_flat(&layout, program, PROGRAM_ORDER);
    switch (step->stage) {
    case SORT_ON_CHIP: return (suits_bitonic(step) ? plan_bitonic : plan_merge)(program, &layout);
    case SORT_COUNTING: return plan_counting(program, &layout);
    case SORT_RADIX_PASS: return plan_radix_pass(program, &layout);
    }
    Py_UNREACHABLE();
}
