#include "plan/sums.h"

#include "device/device.h"
#include "plan/families.h"
#include "plan/launch.h"
#include "plan/tuning.h"

enum { LIMB_WEIGHT = 15 };

static i64 page_bytes(const SumStep *step) {
    return step->page * (i64)(sizeof(uint32_t) + step->limbs * sizeof(u64));
}

static i64 count_tiles(const SumArgs *args) { return divide_up(args->size, args->tile.value); }

// The most long pages.
static i64 count_slots(const SumArgs *args) {
    return args->offsets ? count_tiles(args) : args->pages;
}

i64 sums_prepare(SumStep *step) {
    SumArgs *args = &step->args;
    args->pages = divide_up(args->length, step->page);
    args->sharers = divisor(args->offsets ? 2 : args->pages);
    args->tile = divisor(clamp(power_below(args->size / (device.units * tuning.sum_tiles) + 1),
                               greatest(tuning.sum_smallest, args->offsets ? 4 * step->page : 0),
                               tuning.sum_largest));
    args->copies = power_below(clamp(step->page / args->length, 1, tuning.warp));
    if (args->size <= args->tile.value) {
        args->copies = 1;
        args->stage = SUMS_FINISH;
        return 0;
    }
    args->stage = SUMS_SCALE;
    return count_slots(args) * page_bytes(step);
}

void sums_place(SumStep *step, void *zeros) {
    SumArgs *args = &step->args;
    args->limbs = zeros;
    args->tops = (unsigned *)(args->limbs + count_slots(args) * step->page * step->limbs);
}

bool plan_sums(Program *program) {
    const SumStep *step = program->sums;
    const SumArgs *args = &step->args;
    program->weight += LIMB_WEIGHT * (int)step->limbs;
    Layout layout;
    layout_flat(&layout, program, args->offsets ? PROGRAM_ORDER : layout_lead_input(program));
    const i64 bytes = page_bytes(step);
    // A larger page leaves room for fewer blocks, so each has more threads.
    const i64 threads =
        least(tuning.threads << log2_up(divide_up(bytes, MAX_STATIC_SHARED)), tuning.large_threads);
    program->spec.geometry =
        (Geometry){.family = FAMILY_SUMS,
                   .threads = threads,
                   .resident = tuning_resident(threads, tuning.registers, bytes),
                   .shared_kib = divide_up(bytes, KIB),
                   .pack = 1,
                   .batch = power_below(least(
                       layout_packs_in_flight(program, 1, tuning.map_in_flight), tuning.max_batch)),
                   .run = step->limbs,
                   .runs = step->page};
    const i64 blocks =
        args->stage == SUMS_FINISH ? args->pages : count_tiles(args) * args->sharers.value;
    return launch_program(program, &layout, &(Grid){blocks, threads, args, sizeof *args});
}
