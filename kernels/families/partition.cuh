// Checks segment offsets, or cuts checked ones into equal tiles along the merge path.
//
// On that path, segment k is its rows followed by one item for its end, so it begins at
// offsets[k] - offsets[0] + k. Tiles then hold equal work, however skewed the lengths are.
// A ragged scan cuts the rows alone.
#pragma once
#include "block/grid_scratch.cuh"
#include "block/offsets.cuh"

using Args = PartitionArgs;
struct Shared {};

INLINE Cut find_cut(const Args &args, i64 tile) {
    const Segments &segments = args.segments;
    auto start = [&](i64 k) {
        return i64(offset_at(segments, k)) + (args.with_ends ? k - segments.first : 0);
    };
    const i64 low = last_at_most(0, segments.count, tile * args.tile_items, start);
    return {low, i64(offset_at(segments, low)), start(low) / args.tile_items};
}

// The whole warp calls this. Most warps have nothing new to report, and see so without an atomic.
INLINE void report_greatest(i64 *field, i64 value) {
    FOR_UNROLLED (int bit = 1; bit < WARP; bit *= 2)
        value = greatest(value, shuffle_value(value, thread_index() ^ bit));
    if (thread_index() % WARP == 0 && value > 0 && value > i64(read_slot((const u64 *)field)))
        raise_to(field, value);
}

INLINE void check(const Args &args, i64 first) {
    const Segments &segments = args.segments;
    i64 bad = 0, empty = 0, longest = 0;
    FOR_UNROLLED (int j = BATCH - 1; j >= 0; j--) {
        const i64 k = least<i64>(first + i64(j) * THREADS, segments.count);
        const i64 offset = offset_at(segments, k);
        const i64 before = offset_at(segments, greatest<i64>(k - 1, 0));
        if (offset < 0 || offset < before || offset > args.length) bad = segments.count + 1 - k;
        else if (k > 0 && offset == before) empty = segments.count + 2 - k;
        else if (before >= 0) longest = greatest(longest, offset - before);
    }
    report_greatest(&args.report->bad_from_end, bad);
    report_greatest(&args.report->empty_from_end, empty);
    report_greatest(&args.report->longest, longest);
    if (first == 0) {
        args.report->first = offset_at(segments, 0);
        args.report->last = offset_at(segments, segments.count);
    }
}

INLINE void run(const Args &args, const Program &, Shared &, u32 block) {
    if (args.report) return check(args, i64(block) * (THREADS * BATCH) + thread_index());
    const i64 tile = i64(block) * THREADS + thread_index();
    if (tile < args.cut_count) args.segments.cuts[tile] = find_cut(args, tile);
}
