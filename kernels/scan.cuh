// Running sums along any axis, in one pass. The array is a stack of rows with a head at every
// `length`-th, so one kernel serves short and long scans and any number of columns.
#pragma once
#include "chain.cuh"

using Args = ScanArgs;
struct Shared {
    Tile tile;
    Chain chain;
};

// Rows from `row` to the next head.
INLINE Index until_head(const Args &args, Index row) {
    const Index past = split_off(row, args.length);
    return past ? Index(args.length.value) - past : 0;
}

// Adds the carries from within the tile. An exclusive scan also moves each value down a row.
INLINE void finish_run(Part *values, int stride, int count, u32 heads,
                       const Tile::Carries &carries) {
    const u32 open = (heads & -heads) - 1;
    Part loaded[RUN];
    FOR_UNROLLED (int j = 0; j < RUN; j++)
        if (j < count) loaded[j] = values[j * stride];
    FOR_UNROLLED (int j = 0; j < RUN; j++) {
        if (j >= count) break;
        Part value = !EXCLUSIVE ? loaded[j] : j ? loaded[greatest(j - 1, 0)] : identity<Part>();
        if (open >> j & 1) value = carries.onto(value);
        values[j * stride] = EXCLUSIVE && heads >> j & 1 ? Part{} : value;
    }
}

// Writes N cells. Those before `open_cells` take the carries from earlier tiles.
template <int N>
INLINE void store_cells(const Args &args, const Program &program, Shared &shared,
                        const Window &window, int cell, int open_cells) {
    const Tiling &tiling = args.tiling;
    const auto pack = (const Pack<Part, N> &)shared.tile.cells()[cell];
    int row = cell, columns[N] = {window.split_column(tiling, row)};
    if (COLUMNS && !window.flat && columns[0] >= window.valid) return;
    Total values[N];
    FOR_UNROLLED (int k = 0; k < N; k++) {
        values[k] = cast<Total>(pack[k]);
        if (COLUMNS && k) columns[k] = columns[k - 1] + 1 == window.width ? 0 : columns[k - 1] + 1;
    }
    if (cell < open_cells)
        FOR_ROLLED (int level = 0; level < int(tiling.levels); level++)
            FOR_UNROLLED (int k = 0; k < N; k++)
                if (k == 0 || cell + k < open_cells)
                    values[k] = combine(shared.chain.carries[level][columns[k]], values[k]);
    program.store<N>(0, N == PACK ? window.locate(tiling, cell) : window.start + cell,
                     [&](int k) { return values[k]; });
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Tiling &tiling = args.tiling;
    Tile &tile = shared.tile;
    Window window(tiling, block, tile.turn);
    const Index top = window.tile * Index(tiling.tile_items);
    window.cover(tiling, top, int(least(Index(tiling.tile_items), Index(args.rows) - top)));
    const int runs = (window.rows + RUN - 1) / RUN;

    tile.load(program, tiling, window);
    FOR_ROLLED (int run = thread_index(); run < runs; run += THREADS) {
        const Index gap = until_head(args, top + run * RUN);
        const int count = least(RUN, window.rows - run * RUN);
        tile.heads[run] = gap < count ? u32(args.restarts) << gap & ((1U << count) - 1) : 0;
    }
    sync_block();
    tile.scan(tiling, window, window.rows,
              [&](int x, Part tail) { shared.chain.post_tail(tiling, window, x, tail); });
    FOR_ROLLED (int task = thread_index(); task < runs * window.width; task += THREADS) {
        int run = task;
        const int x = window.split_column(tiling, run), count = window.rows - run * RUN;
        Part *values = tile.cells() + run * RUN * window.width + x;
        const Tile::Carries carries = tile.carries(run, x, window.width);
        if (count >= RUN) finish_run(values, window.width, RUN, tile.heads[run], carries);
        else finish_run(values, window.width, count, tile.heads[run], carries);
    }

    const int open_rows = int(least<Index>(until_head(args, top), window.rows));
    const Index since =
        quotient(quotient(top, args.length) * Index(args.length.value), args.tile_rows);
    shared.chain.look_back(tiling, window, since, open_rows < window.rows, open_rows > 0);

    const int packs = window.packs(tiling), open_cells = open_rows * window.width;
    for (int pack = thread_index(); pack < packs; pack += THREADS)
        store_cells<PACK>(args, program, shared, window, pack * PACK, open_cells);
    if (PACK > 1)
        FOR_ROLLED (int cell = packs * PACK + thread_index(); cell < window.cells();
                    cell += THREADS)
            store_cells<1>(args, program, shared, window, cell, open_cells);
}
