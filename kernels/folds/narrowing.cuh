// Finds the key at a rank without sorting, for ranks.cuh and sieve.cuh. The rank is the payload of
// the row's keys.
//
// A range of sort keys that has the rank is cut into equal buckets, the keys in each are counted,
// and the bucket with the rank becomes the range. That ends when the range's keys are all equal.
// One more look at the keys finds that key, and the next one above it.
#pragma once
#include "block/collective.cuh"
#include "folds/sorting.cuh"

using Bits = Wrapping<Key>;
constexpr Bits BEYOND = ~Bits(0); // stands for a missing key, and so changes no rank
constexpr int BUCKETS = THREADS * RUN;

// The sort keys of N elements, of which the first KNOWN exist.
template <int N, int KNOWN> struct Keys {
    Bits keys[N];
    Bits highest = 0; // of those that exist

    INLINE Keys(const Program &program, Steps steps) {
        const Terms<N, 1, greatest(KNOWN, 1)> loaded(program, steps);
        FOR_UNROLLED (int j = 0; j < N; j++) {
            const Bits key = op::sort_key(cast<Working<Key>>(loaded.terms[{0, j, 0}]));
            const bool exists = j < KNOWN || steps.has(j);
            keys[j] = exists ? key : BEYOND;
            highest = greatest(highest, exists ? key : 0);
        }
    }

    template <class Visit> INLINE void operator()(Visit visit) const { visit(*this); }
};

// Like Keys, this hands a thread its keys, but it loads them each time, batch by batch.
struct Stream {
    const Program &program;
    Index top;
    int count;

    template <class Visit> INLINE void operator()(Visit visit) const {
        int first = thread_index();
        FOR_ROLLED (; first + (BATCH - 1) * THREADS < count; first += THREADS * BATCH)
            visit(Keys<BATCH, BATCH>(program, {top + first, THREADS}));
        if (first < count) visit(Keys<BATCH, 1>(program, steps_within(top, count, first, THREADS)));
    }
};

INLINE Index rank_of_row(const Program &program, Index top) {
    return Index(Terms<1, 1>(program, Steps::only(top)).indices[{}]);
}

// The `count` keys from `low` to `low + span`. The wanted one has `rank` among them.
struct Range {
    Bits low, span;
    Index rank, count;

    INLINE bool is_settled() const { return !span || count == 1; }

    // Each bucket has 1 << this values.
    INLINE int shift() const {
        const u32 high = u32(u64(span) >> 32);
        const int top = high ? 32 + highest_bit(high) : highest_bit(u32(span));
        return greatest(top + 1 - highest_bit(BUCKETS), 0);
    }
};

// How far the nearest keys lie from a settled range's start, and from just above its end.
struct Gaps {
    Bits values[2];
};

// A block's shared memory for all this.
struct Narrowing {
    alignas(16) u32 counts[BUCKETS + 1]; // the last takes the other keys, which spares a branch
    Index sums[WARPS], bucket, before, count;
    Bits extremes[WARPS][2], gaps[WARPS][2];

    template <class Source> INLINE void count_buckets(const Source &source, const Range &range) {
        FOR_UNROLLED (int k = 0; k < RUN; k++) counts[thread_index() * RUN + k] = 0;
        sync_block();
        const int shift = range.shift();
        source([&](const auto &batch) {
            FOR_UNROLLED (const Bits key : batch.keys) {
                const Bits distance = key - range.low;
                add_shared(counts + (distance <= range.span ? u32(distance >> shift) : BUCKETS), 1);
            }
        });
        sync_block();
    }

    template <class Count> INLINE Range narrowed(const Range &range, const Count *of_buckets) {
        Index own[RUN], total = 0;
        FOR_UNROLLED (int k = 0; k < RUN; k++)
            total += own[k] = Index(of_buckets[thread_index() * RUN + k]);
        Index earlier = sum_before(total, sums);
        if (earlier <= range.rank && range.rank < earlier + total) {
            int k = 0;
            Index inside = own[0];
            FOR_UNROLLED (int j = 0; j < RUN - 1; j++) {
                if (earlier + inside > range.rank) continue;
                earlier += inside;
                inside = own[j + 1];
                k++;
            }
            bucket = thread_index() * RUN + k;
            before = earlier;
            count = inside;
        }
        sync_block();
        // The span shrinks even if another library is changing the keys.
        const Bits width = Bits(1) << range.shift(), skipped = Bits(bucket) * width;
        return {range.low + skipped, least(range.span - skipped, width - 1), range.rank - before,
                count};
    }

    // From the least key to the greatest.
    template <class Source> INLINE Range whole(const Source &source, Index rank, Index length) {
        Bits ends[] = {BEYOND, BEYOND};
        source([&](const auto &batch) {
            FOR_UNROLLED (const Bits key : batch.keys) ends[0] = least(ends[0], key);
            ends[1] = least(ends[1], ~batch.highest);
        });
        keep_least(ends, extremes);
        return {ends[0], ~ends[1] - ends[0], rank, length};
    }

    template <class Source> INLINE Range settled(const Source &source, Range range) {
        while (!range.is_settled()) {
            count_buckets(source, range);
            range = narrowed(range, counts);
        }
        return range;
    }

    // A lower key wraps around, and so is further than any other.
    template <class Source> INLINE Gaps measure_gaps(const Source &source, const Range &range) {
        Gaps found = {{BEYOND, BEYOND}};
        const Bits starts[] = {range.low, range.low + range.span + 1};
        source([&](const auto &batch) {
            FOR_UNROLLED (const Bits key : batch.keys)
                FOR_UNROLLED (int k = 0; k < 2; k++)
                    found.values[k] = least(found.values[k], key - starts[k]);
        });
        keep_least(found.values, gaps);
        return found;
    }
};

INLINE void put_ranked(const Ranked &ranked, Index row, const Range &range, Gaps gaps, Bits last) {
    const Bits own = range.low + gaps.values[0];
    const Bits above = range.low + range.span + 1 + gaps.values[1];
    const Bits keys[RANKED_KEYS] = {own, range.rank + 1 < range.count ? own : above, last};
    FOR_UNROLLED (int k = 0; k < RANKED_KEYS; k++)
        ((Stored<Key> *)ranked.keys)[k * ranked.rows + row] =
            cast<Key>(op::from_sort_key(keys[k], Working<Key>{}));
}
