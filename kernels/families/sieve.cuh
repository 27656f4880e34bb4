// The key at one rank of each long row, mostly in one read, after Floyd and Rivest. Each stage is a
// launch, and in most of them a block has one span of a row.
//
//   1. SAMPLE: two keys of a sample become bounds, between which the rank is very likely to lie.
//   2. SIFT: a block counts its keys below the bounds, and keeps a copy of those between them.
//   3. COUNT, once for each pass: the blocks count buckets together, and the next launch narrows
//      the range by those counts.
//   4. MEASURE finds the gaps of the settled range, and WRITE gives the results.
//
// The sample decides only the speed. Where the bounds miss the rank, or a block has no room for its
// copies, the later stages read the row itself.
#pragma once
#include "folds/narrowing.cuh"

constexpr int SAMPLE = SIEVE_SAMPLE_BYTES / sizeof(Bits);
constexpr int MARGIN = SAMPLE > 4096 ? 180 : 128; // four standard deviations of a median's place

using Args = SieveArgs;
struct Shared : Narrowing {
    u32 copied;
};

INLINE void find_bound(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Index row = Index(block / 2), length = Index(args.ranked.length), step = length / SAMPLE;
    const bool is_upper = block % 2;
    const Index rank = Index(i64(rank_of_row(program, row * length)) * SAMPLE / length) +
                       (is_upper ? MARGIN : -MARGIN);
    Bits bound = is_upper ? BEYOND : 0;
    if (0 <= rank && rank < SAMPLE) {
        // Each thread has its own place within a step, so that periodic keys are sampled fairly.
        const Index phase = Index(multiply_high(thread_index() * GOLDEN_RATIO, u32(step)));
        const Index first = row * length + thread_index() * step + phase;
        const Keys<SAMPLE / THREADS, SAMPLE / THREADS> sample(program, {first, THREADS * step});
        const Range range = shared.settled(sample, shared.whole(sample, rank, SAMPLE));
        bound = range.low + shared.measure_gaps(sample, range).values[0];
    }
    if (thread_index() == 0) args.states[row].bounds[is_upper] = bound;
}

// A block's part of a row.
struct Span {
    SieveState &state;
    Stream stream;
    Bits *copies;
    i64 &copied;
    int capacity;

    INLINE void sift(Shared &shared) const {
        const Bits low = Bits(state.bounds[0]), span = Bits(state.bounds[1]) - low;
        if (thread_index() == 0) shared.copied = 0;
        sync_block();
        Index below = 0;
        Bits least_flipped[] = {BEYOND, BEYOND};
        stream([&](const auto &batch) {
            u32 inside = 0;
            FOR_UNROLLED (const Bits key : batch.keys) {
                below += key < low;
                inside += key - low <= span;
            }
            least_flipped[0] = least(least_flipped[0], ~batch.highest);
            const u32 first = add_shared(&shared.copied, inside);
            if (first + inside > u32(capacity)) return;
            Bits *next = copies + first;
            FOR_UNROLLED (const Bits key : batch.keys)
                if (key - low <= span) *next++ = key;
        });
        keep_least(least_flipped, shared.extremes);
        below += sum_before(below, shared.sums);
        if (thread_index() != THREADS - 1) return;
        copied = shared.copied;
        add_to(&state.below, u64(below));
        add_to(&state.inside, u64(shared.copied));
        raise_to(&state.highest, u64(Bits(~least_flipped[0])));
    }
};

// The keys that a span has copied, if they serve, or else all of its keys.
struct Candidates {
    const Span &span;
    bool are_copies;

    template <class Visit> INLINE void operator()(Visit visit) const {
        if (!are_copies) return span.stream(visit);
        const int count = int(span.copied);
        FOR_ROLLED (int first = thread_index(); first < count; first += THREADS * BATCH) {
            struct {
                Bits keys[BATCH];
            } batch;
            FOR_UNROLLED (int j = 0; j < BATCH; j++)
                batch.keys[j] =
                    first + j * THREADS < count ? span.copies[first + j * THREADS] : BEYOND;
            visit(batch);
        }
    }
};

INLINE Range recall(const KeyRange &saved) {
    return {Bits(saved.low), Bits(saved.span), Index(saved.rank), Index(saved.count)};
}

INLINE void write_results(const Args &args, Index row) {
    const SieveState &state = args.states[row];
    const Gaps gaps = {{Bits(~state.flipped_gaps[0]), Bits(~state.flipped_gaps[1])}};
    put_ranked(args.ranked, row, recall(state.ranges[args.passes]), gaps, Bits(state.highest));
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    if (args.stage == SIEVE_SAMPLE) return find_bound(args, program, shared, block);
    if (args.stage == SIEVE_WRITE) {
        if (thread_index() == 0) write_results(args, Index(block));
        return;
    }

    Index row = Index(block);
    const Index length = Index(args.ranked.length);
    const Index begin = split_off(row, args.spans) * Index(args.span);
    SieveState &state = args.states[row];
    const Span span = {state,
                       {program, row * length + begin, int(least<i64>(args.span, length - begin))},
                       (Bits *)args.copies + block * args.capacity,
                       args.copied[block],
                       int(args.capacity)};
    if (args.stage == SIEVE_SIFT) return span.sift(shared);

    const Index rank = rank_of_row(program, row * length), below = Index(state.below);
    const bool is_bounded =
        below <= rank && least(rank + 1, length - 1) - below < Index(state.inside);
    const Candidates candidates = {span, is_bounded && span.copied <= args.capacity};
    u64 *counts = args.counts + (row * args.passes + args.pass) * BUCKETS;
    Range range = {0, BEYOND >> args.unused_bits, rank, length};
    if (args.pass) {
        range = recall(state.ranges[args.pass - 1]);
        if (!range.is_settled()) range = shared.narrowed(range, counts - BUCKETS);
    } else if (is_bounded) {
        const Bits low = Bits(state.bounds[0]), high = least(Bits(state.bounds[1]), range.span);
        range = {low, high - low, rank - below, Index(state.inside)};
    }
    if (!begin && thread_index() == 0)
        state.ranges[args.pass] = {range.low, range.span, range.rank, range.count};

    if (args.stage == SIEVE_MEASURE) {
        const Gaps gaps = shared.measure_gaps(candidates, range);
        if (thread_index() == 0)
            FOR_UNROLLED (int k = 0; k < 2; k++)
                raise_to(state.flipped_gaps + k, u64(Bits(~gaps.values[k])));
    } else if (!range.is_settled()) {
        shared.count_buckets(candidates, range);
        FOR_ROLLED (int k = thread_index(); k < BUCKETS; k += THREADS)
            if (shared.counts[k]) add_to(counts + k, u64(shared.counts[k]));
    }
}
