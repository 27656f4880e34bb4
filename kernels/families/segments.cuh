// Reduces ragged segments that are too long for ragged.cuh or have columns, in one launch and at
// one speed whatever their lengths.
//
// A tile is an equal share of the merge path of rows and segment ends (partition.cuh). It
// scans its rows with a head after each end, and reads off the value at each segment's last row.
// Only its first segment can have begun in an earlier tile.
#pragma once
#include "folds/look_back.cuh"

using Args = SegmentArgs;
struct Shared {
    Tile tile;
    LookBack look_back;

    // The row after the tile's k-th segment. Ends fill the cells that rows leave free, from the
    // back.
    INLINE int &end(int k) { return ((int *)(&tile.packs + 1))[-1 - k]; }
};

// A tile's rows, and the segments that end in it.
struct Share : Window {
    Cut cut;
    int ends;

    INLINE Share(const Args &args, u32 ticket)
        : Window(args.tiling, ticket), cut(args.segments.cuts[tile]) {
        const i64 items = args.tiling.tile_items;
        ends = int(args.segments.cuts[tile + 1].segment - cut.segment);
        top = args.segments.first + tile * items - cut.segment;
        cover(args.tiling, args.length, int(least(items - ends, args.segments.last - top)));
    }

    INLINE const Offset &end(const Args &args, int k) const {
        return offset_at(args.segments, cut.segment + 1 + k);
    }
};

// Every thread of a warp comes here, with the end of the segment after its neighbour's.
INLINE void record_end(Shared &shared, const Share &share, int k, Offset end) {
    const int lane = thread_index() % WARP;
    const u32 row = u32(end) - u32(share.top), before = shuffle(row, lane - 1);
    if (k >= share.ends) return;
    shared.end(k) = int(row);
    if (row < u32(share.rows) && (lane == 0 || row != before)) shared.tile.mark_head(row);
}

// The first ends are on their way while the rows are.
INLINE void load_share(const Args &args, const Program &program, Shared &shared,
                       const Share &share) {
    constexpr int AT_ONCE = 8;
    const int thread = thread_index();
    auto load = [&](int k) { return share.end(args, least(k, share.ends - 1)); };
    const Offset early = load(thread);
    shared.tile.load(program, args.tiling, share);
    record_end(shared, share, thread, early);
    FOR_ROLLED (int first = THREADS + thread; first - thread % WARP < share.ends;
                first += THREADS * AT_ONCE) {
        Offset loaded[AT_ONCE];
        FOR_UNROLLED (int j = 0; j < AT_ONCE; j++) loaded[j] = load(first + j * THREADS);
        FOR_UNROLLED (int j = 0; j < AT_ONCE; j++)
            if (first - thread % WARP + j * THREADS < share.ends)
                record_end(shared, share, first + j * THREADS, loaded[j]);
    }
}

// The total of the rows that the tile's k-th segment has in this tile.
INLINE Part segment_part(Shared &shared, const Window &window, int k, int x) {
    const int begin = k ? shared.end(k - 1) : 0, last = shared.end(k) - 1;
    if (last < begin) return identity<Part>();
    const int run = int(u32(last) / RUN);
    const Part value = shared.tile.run_total(window, greatest(begin, run * RUN), last, x);
    return begin < run * RUN ? shared.tile.carries(run, x, window.width).onto(value) : value;
}

// What the program's `finish` sees: one result. Results run along the major index, in the order of
// stacks, segments and columns.
struct Ending : Fragment<1, 1, 1, false, 1> {
    Total state;
    i64 length;

    INLINE auto total(Reducer fold) const {
        return map([&](At) { return fold.finish(state, length); });
    }
};

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Tiling &tiling = args.tiling;
    Tile &tile = shared.tile;
    const Share window(args, tile.begin(tiling, block, [] {}));
    const Cut &cut = window.cut;
    const int ends = window.ends;

    load_share(args, program, shared, window);
    sync_block();
    tile.scan(tiling, window, window.rows,
              [&](int x, Part tail) { shared.look_back.post_tail(tiling, window, x, tail); });

    const Index inner = COLUMNS ? Index(tiling.inner) : 1;
    const Index first_result =
        Index(window.outer * args.segments.count + cut.segment) * inner + window.column;
    auto write = [&](int k, int x, Total total) {
        if (x >= window.valid) return;
        const i64 length = i64(window.end(args, k)) - i64(window.end(args, k - 1));
        const Steps result = Steps::only(first_result + k * inner + x);
        Ending ending = {{program.space, result, Steps::only(0)}, total, length};
        program.finish(ending);
    };
    const bool carried = LEVELS && ends > 0 && cut.since < window.tile;
    for (int task = thread_index() + (carried ? window.width : 0); task < ends * window.width;
         task += THREADS) {
        int k = task;
        const int x = window.split_column(tiling, k);
        write(k, x, cast<Total>(segment_part(shared, window, k, x)));
    }

    shared.look_back.find_carries(tiling, window, Index(cut.since), ends > 0, carried);
    FOR_ROLLED (int x = thread_index(); carried && x < window.width; x += THREADS) {
        Total total = cast<Total>(segment_part(shared, window, 0, x));
        FOR_ROLLED (int level = 0; level < int(tiling.levels); level++)
            total = combine(shared.look_back.carries[level][x], total);
        write(0, x, total);
    }
}
