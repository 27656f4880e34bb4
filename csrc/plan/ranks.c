#include "plan/ranks.h"

#include "device/device.h"
#include "plan/families.h"
#include "plan/launch.h"
#include "plan/tuning.h"

enum {
    BATCH_GRAIN = 4,  // so that rows of similar lengths share a kernel
    COPIED_SHARE = 8, // of a span's keys, about twice what the bounds let through
    RANK_WEIGHT = 20, // of a launch's own work on a key
};

// Of a sort key in registers.
static i64 key_bytes(const RankStep *step) { return dtype_size(dtype_widened(step->key)); }

static i64 streamed_batch(const RankStep *step) { return tuning.rank_in_flight / key_bytes(step); }

static i64 count_spans(const SieveArgs *sieve) { return sieve->ranked.rows * sieve->spans.value; }

static i64 count_buckets(const SieveArgs *sieve) {
    return sieve->ranked.rows * sieve->passes << SIEVE_BUCKET_BITS;
}

void ranks_prepare(RankStep *step) {
    SieveArgs *sieve = &step->sieve;
    const i64 rows = sieve->ranked.rows, length = sieve->ranked.length;
    step->is_sieved =
        length >= (rows <= tuning.sieve_few_rows ? tuning.sieve_few_from : tuning.sieve_from);
    if (!step->is_sieved) return;
    const i64 bits = 8LL * dtype_size(step->key == F16 ? F32 : step->key);
    const i64 sweep = tuning.threads * streamed_batch(step);
    const i64 spans = greatest(device.units * tuning.busy_blocks / rows, 1);
    sieve->stage = SIEVE_SAMPLE;
    sieve->unused_bits = 8 * key_bytes(step) - bits;
    sieve->passes = divide_up(bits, SIEVE_BUCKET_BITS);
    sieve->span = least(round_up(divide_up(length, spans), sweep), tuning.scatter_span);
    sieve->spans = divisor(divide_up(length, sieve->span));
    sieve->capacity = sieve->span / COPIED_SHARE;
    step->zeroed_bytes = rows * (i64)sizeof(SieveState) +
                         (count_spans(sieve) + count_buckets(sieve)) * (i64)sizeof(u64);
    step->copy_bytes = count_spans(sieve) * sieve->capacity * key_bytes(step);
}

void ranks_place(RankStep *step, void *zeros, void *copies) {
    SieveArgs *sieve = &step->sieve;
    sieve->copies = copies;
    sieve->counts = zeros;
    sieve->copied = (i64 *)sieve->counts + count_buckets(sieve);
    sieve->states = (SieveState *)(sieve->copied + count_spans(sieve));
}

bool ranks_advance(RankStep *step) {
    SieveArgs *sieve = &step->sieve;
    if (!step->is_sieved || sieve->stage == SIEVE_WRITE) return false;
    if (sieve->stage != SIEVE_COUNT || ++sieve->pass == sieve->passes) sieve->stage++;
    return true;
}

static bool plan_sieve(Program *program, const Layout *layout) {
    const SieveArgs *args = &program->ranks->sieve;
    Geometry *geometry = &program->spec.geometry;
    geometry->family = FAMILY_SIEVE;
    geometry->threads = tuning.threads;
    geometry->batch = streamed_batch(program->ranks);
    geometry->run = (1 << SIEVE_BUCKET_BITS) / tuning.threads;
    geometry->resident = tuning_resident(tuning.threads, tuning.registers, 0);
    const i64 blocks = args->stage == SIEVE_SAMPLE  ? 2 * args->ranked.rows
                       : args->stage == SIEVE_WRITE ? args->ranked.rows
                                                    : count_spans(args);
    return launch_program(program, layout, &(Grid){blocks, tuning.threads, args, sizeof *args});
}

// Many rows each get as few threads as can hold them. Few rows get more, to end sooner.
static bool plan_blocks(Program *program, const Layout *layout) {
    const RankStep *step = program->ranks;
    const i64 rows = step->sieve.ranked.rows, length = step->sieve.ranked.length;
    const i64 most = tuning.rank_held / key_bytes(step);
    const i64 wanted = rows < device.units * tuning.busy_blocks ? 2LL * BATCH_GRAIN : most;
    const i64 threads =
        clamp(power_above(divide_up(length, wanted)), tuning.warp, tuning.rows_threads);
    Geometry *geometry = &program->spec.geometry;
    geometry->family = FAMILY_RANKS;
    geometry->threads = threads;
    geometry->holds = length <= threads * most;
    geometry->batch =
        geometry->holds ? round_up(divide_up(length, threads), BATCH_GRAIN) : streamed_batch(step);
    geometry->inside = geometry->holds ? geometry->batch - BATCH_GRAIN : 0;
    geometry->run = tuning.rank_buckets;
    geometry->resident = tuning_resident(threads, tuning.registers, 0);
    const RankArgs args = {
        step->sieve.ranked,
        clamp(rows * threads / (tuning.rank_turns * tuning.busy_threads), 1, tuning.rank_turns)};
    return launch_program(program, layout,
                          &(Grid){divide_up(rows, args.turns), threads, &args, sizeof args});
}

bool plan_ranks(Program *program) {
    program->spec.geometry.pack = 1;
    program->weight += RANK_WEIGHT;
    Layout layout;
    layout_flat(&layout, program, PROGRAM_ORDER);
    return program->ranks->is_sieved ? plan_sieve(program, &layout) : plan_blocks(program, &layout);
}
