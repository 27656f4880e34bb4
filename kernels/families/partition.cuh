// Checks segment offsets, and cuts the merged list of rows and segment ends into equal tiles.
//
// In that list, segment k is its rows followed by one item for its end, so it begins at
// offsets[k] - offsets[0] + k. The first blocks search for the cuts while the others check.
// A ragged scan cuts the rows alone.
// Bad offsets give useless cuts, but no access out of bounds.
#pragma once
#include "block/program.cuh"

using Args = PartitionArgs;
struct Shared {};

INLINE i64 offset_at(const Program &program, i64 k) { return program.value_at(0, Index(k)); }

INLINE Cut find_cut(const Args &args, const Program &program, i64 tile) {
    auto start = [&](i64 k) {
        return u64(offset_at(program, k)) + (args.with_ends ? k - u64(offset_at(program, 0)) : 0);
    };
    i64 low = 0, high = args.segments;
    while (low < high) {
        const i64 middle = (low + high + 1) / 2;
        if (start(middle) <= u64(tile * args.tile_items)) low = middle;
        else high = middle - 1;
    }
    return {low, i64(start(low) / args.tile_items)};
}

INLINE void run(const Args &args, const Program &program, Shared &, u32 block) {
    if (block < args.cut_blocks) {
        const i64 tile = i64(block) * THREADS + thread_index();
        if (tile < args.cut_count) args.cuts[tile] = find_cut(args, program, tile);
        if (tile == 0)
            args.report->first = offset_at(program, 0),
            args.report->last = offset_at(program, args.segments);
        return;
    }
    const i64 first = (block - args.cut_blocks) * (THREADS * BATCH) + thread_index();
    i64 bad = 0;
    FOR_UNROLLED (int j = BATCH - 1; j >= 0; j--) {
        const i64 k = least<i64>(first + i64(j) * THREADS, args.segments);
        const i64 offset = offset_at(program, k),
                  before = offset_at(program, greatest<i64>(k - 1, 0));
        if (offset < 0 || offset < before || offset > args.length) bad = args.segments + 1 - k;
    }
    if (bad) raise_to(&args.report->bad_from_end, bad);
}
