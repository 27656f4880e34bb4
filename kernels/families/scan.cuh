// Running totals that are too long for rows.cuh, along any axis, in one pass. The array is a stack
// of rows with a head at every `length`-th, so one kernel serves any length and any number of
// columns. The order of additions follows from the shape, the dtype and the device alone.
//
// A RAGGED scan has its heads at offsets, and is zero outside them. One that SELECTS counts true
// terms, and writes the index of each at its count.
//
// Each value of a sum takes every carry in turn, which keeps the sums monotone (tile.cuh). Where
// combining is costly, a scan RESCANS instead: the tile keeps its terms and finds only the totals
// of its runs, and once the carries are known, each thread goes through its run again.
#pragma once
#include "folds/look_back.cuh"

constexpr int CACHE_LINE = 128;

using Args = ScanArgs;
struct Shared {
    Tile tile;
    LookBack look_back;
};

// Rows from `row` to the next head.
INLINE Index until_head(const Args &args, Index row) {
    const Index past = split_off(row, args.length);
    return past ? Index(args.length.value) - past : 0;
}

// The rows of a tile that come before its first head, and the tile that has the head before them.
struct Opening {
    int rows;
    Index since;
};

INLINE Opening mark_even_heads(const Args &args, Tile &tile, Index top, int rows) {
    FOR_ROLLED (int run = thread_index(); run * RUN < rows; run += THREADS) {
        const Index gap = until_head(args, top + run * RUN);
        const int count = least(RUN, rows - run * RUN);
        tile.heads[run] = gap < count ? u32(args.restarts) << gap & ((1U << count) - 1) : 0;
    }
    return {int(least<Index>(until_head(args, top), rows)),
            quotient(quotient(top, args.length) * Index(args.length.value), args.tile_rows)};
}

INLINE Opening mark_ragged_heads(const Segments &segments, Tile &tile, const Cut *cut, i64 top,
                                 int rows) {
    constexpr int AT_ONCE = 8;
    const i64 open = cut->segment, last = cut[1].segment;
    auto row_of = [&](i64 k) { return u64(offset_at(segments, least(k, last))) - top; };

    FOR_ROLLED (i64 first = open + thread_index(); first <= last; first += THREADS * AT_ONCE) {
        u64 found[AT_ONCE];
        FOR_UNROLLED (int j = 0; j < AT_ONCE; j++) found[j] = row_of(first + j * THREADS);
        FOR_UNROLLED (int j = 0; j < AT_ONCE; j++)
            if (first + j * THREADS <= last && found[j] < u64(rows)) tile.mark_head(u32(found[j]));
    }
    return {int(least(least(row_of(open), row_of(open + 1)), u64(rows))), Index(cut->since)};
}

// Adds the carries from within the tile. An exclusive scan also moves each value down a row.
template <class R>
INLINE void carry_into_run(Part *values, int stride, int count, u32 heads,
                           const Tile::Carries &carries) {
    const u32 open = (heads & -heads) - 1;
    Part above = identity<Part>();
    rewrite<RUN>(values, stride, count, [&](int j, Part own) {
        Part value = R::exclusive ? above : own;
        above = own;
        if (open >> j & 1) value = carries.onto(value);
        if constexpr (R::exclusive) return heads >> j & 1 ? R::empty() : value;
        else return value;
    });
}

// Replaces each term by its result. `before` is the state before the run.
template <class R>
INLINE void rescan_run(Cell *terms, int stride, int count, u32 heads, Total before,
                       Cell first_half) {
    auto running = R::settle(before);
    rewrite<RUN>(terms, stride, count, [&](int j, Cell cell) {
        if (heads >> j & 1) running = R::settle(identity<Total>());
        running = R::Monoid::advance(running, term_of(first_half, cell));
        return cast<Cell>(running);
    });
}

// Calls visit(run, column, its first cell, the rows from there) for each of the thread's runs.
template <class Visit>
INLINE void each_run(const Tiling &tiling, const Window &window, Tile &tile, Visit visit) {
    const int runs = (window.rows + RUN - 1) / RUN;
    FOR_ROLLED (int task = thread_index(); task < runs * window.width; task += THREADS) {
        int run = task;
        const int x = window.split_column(tiling, run), count = window.rows - run * RUN;
        visit(run, x, tile.cells() + run * RUN * window.width + x, count);
    }
}

// Leaves each cell with its running total within the tile or, for a scan that RESCANS, its result.
template <class R = Reducer>
INLINE void finish_tile(const Tiling &tiling, const Window &window, Shared &shared, Opening open) {
    Tile &tile = shared.tile;
    const int width = window.width;
    if constexpr (!R::rescans)
        each_run(tiling, window, tile, [&](int run, int x, auto *values, int count) {
            const Tile::Carries carries = tile.carries(run, x, width);
            if (count >= RUN) carry_into_run<R>(values, width, RUN, tile.heads[run], carries);
            else carry_into_run<R>(values, width, count, tile.heads[run], carries);
        });
    shared.look_back.find_carries(tiling, window, open.since, open.rows < window.rows,
                                  open.rows > 0);
    if constexpr (R::rescans) {
        each_run(tiling, window, tile, [&](int run, int x, Cell *terms, int count) {
            const Tile::Carries carries = tile.carries(run, x, width);
            Total before = carries.at[0];
            FOR_UNROLLED (int level = 1; level < DEPTH; level++)
                before = R::combine(carries.at[level], before);
            FOR_ROLLED (int level = 0; run * RUN < open.rows && level < int(tiling.levels); level++)
                before = R::combine(shared.look_back.carries[level][x], before);
            const u32 heads = tile.heads[run];
            if (count >= RUN) rescan_run<R>(terms, width, RUN, heads, before, tile.first_half);
            else rescan_run<R>(terms, width, count, heads, before, tile.first_half);
        });
        sync_block();
    }
}

// What the program's `finish` sees: the running totals of one pack.
template <int N> struct Running : Fragment<1, 1, N, false, 1> {
    Values<Reducer::Result, 1, 1, N> totals;

    INLINE auto total(Reducer) const { return totals; }
};

// The first cell of a row of the stack, or the nearer end of the tile if the row is not in it.
INLINE int cell_of_row(const Window &window, i64 row) {
    return int(least<i64>(greatest<i64>(row - window.top, 0), window.rows)) * window.width;
}

// Writes one lane's packs of N cells, from `cell` to `end`. Those before `open_cells` take the
// carries from earlier tiles.
template <int N>
INLINE void store_lane(const Args &args, const Program &program, Shared &shared,
                       const Window &window, int cell, int end, int open_cells) {
    constexpr int SIDE_BY_SIDE = COLUMNS ? N : 1;
    const Tiling &tiling = args.tiling;
    int row = cell, x = window.split_column(tiling, row);
    if (x >= window.valid) return;
    Total carries[LEVELS + !LEVELS][SIDE_BY_SIDE];
    FOR_UNROLLED (int k = 0; k < SIDE_BY_SIDE; k++, x = x + 1 < window.width ? x + 1 : 0)
        FOR_UNROLLED (int level = 0; level < LEVELS; level++)
            carries[level][k] = open_cells && level < int(tiling.levels)
                                    ? shared.look_back.carries[level][x]
                                    : identity<Total>();
    const int first_inside = RAGGED ? cell_of_row(window, args.segments.first) : 0;
    const int end_inside = RAGGED ? cell_of_row(window, args.segments.last) : 0;
    for (Wrapping<Index> at = window.locate(tiling, cell); cell < end;
         cell += lanes(tiling) * PACK, at += sweep(tiling)) {
        const auto pack = (const Pack<Cell, N> &)shared.tile.cells()[cell];
        auto total = [&](At element) {
            const int k = element.item;
            if (RAGGED && (cell + k < first_inside || cell + k >= end_inside))
                return Reducer::Result{};
            if constexpr (Reducer::rescans) return cast<Reducer::Result>(pack[k]);
            Total value = cast<Total>(pack[k]);
            if (LEVELS && cell + k < open_cells)
                FOR_UNROLLED (const auto &level : carries)
                    value = combine(level[k % SIDE_BY_SIDE], value);
            return Reducer::settle(value);
        };
        Running<N> running = {flat_fragment<1, N>(program.space, Steps::only(Index(at))),
                              tabulate<1, 1, N>(total)};
        program.finish(running);
    }
}

INLINE void store_totals(const Args &args, const Program &program, Shared &shared,
                         const Window &window, int open_cells) {
    const int packed = window.packs(args.tiling) * PACK;
    FOR_ROLLED (int cell = thread_index() * PACK; cell < least(lanes(args.tiling) * PACK, packed);
                cell += THREADS * PACK)
        store_lane<PACK>(args, program, shared, window, cell, packed, open_cells);
    if (PACK > 1)
        FOR_ROLLED (int cell = packed + thread_index(); cell < window.cells(); cell += THREADS)
            store_lane<1>(args, program, shared, window, cell, cell + 1, open_cells);
}

// Neighbouring threads take neighbouring rows, so that their writes share cache lines.
template <class Count>
INLINE void store_indices(const Args &args, i64 *indices, const Count *counts, Shared &shared,
                          const Window &window) {
    i64 before = 0;
    FOR_ROLLED (int level = 0; window.tile && level < int(args.tiling.levels); level++)
        before += *(const i64 *)shared.look_back.carries[level];
    const int wanted = int(greatest<i64>(least<i64>(args.capacity - before, window.rows), 0));
    for (int row = thread_index(); row < window.rows; row += THREADS)
        if (counts[row] != (row ? counts[row - 1] : 0) && counts[row] <= wanted)
            indices[before + counts[row] - 1] = window.top + row;
}

INLINE Window window_of(const Args &args, u32 ticket) {
    const Index height = Index(args.tiling.tile_items);
    Window window(args.tiling, ticket);
    window.top = window.tile * height;
    window.cover(args.tiling, args.rows, int(least(height, Index(args.rows - window.top))));
    return window;
}

// Starts moving a tile's input to the cache. Several inputs would not all stay there until needed,
// so a program PREFETCHES only if it has one.
template <class Code>
INLINE void prefetch_input(const Args &args, const Code &program, u32 ticket) {
    if constexpr (PREFETCHES) {
        const Window window = window_of(args, ticket);
        constexpr int STEP = CACHE_LINE / sizeof *program.in0.data;
        FOR_ROLLED (int cell = thread_index() * STEP; cell < window.cells(); cell += THREADS * STEP)
            prefetch(&program.in0.at(program.space, {0, window.locate(args.tiling, cell)}, 0));
    }
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Tiling &tiling = args.tiling;
    Tile &tile = shared.tile;
    // A block's ticket is usually near its index.
    const u32 ticket = tile.begin(tiling, block, [&] { prefetch_input(args, program, block); });
    const Window window = window_of(args, ticket);
    const Index top = Index(window.top);

    tile.load(program, tiling, window);
    const Opening open = RAGGED
                             ? mark_ragged_heads(args.segments, tile,
                                                 args.segments.cuts + window.tile, top, window.rows)
                             : mark_even_heads(args, tile, top, window.rows);
    sync_block();
    tile.scan(tiling, window, window.rows,
              [&](int x, Part tail) { shared.look_back.post_tail(tiling, window, x, tail); });
    finish_tile(tiling, window, shared, open);

    if constexpr (SELECTS)
        store_indices(args, (i64 *)program.out0.data, tile.cells(), shared, window);
    else store_totals(args, program, shared, window, open.rows * window.width);
}
