// A tile of rows in shared memory, and its segmented scan. Scans and segment sums share it.
//
// Each column is cut into runs of RUN rows. A thread scans a run from top to bottom; the runs'
// totals are scanned in the same way in groups of 9, and so on for DEPTH levels. A head, which is
// a row that starts a segment, restarts every level.
//
// At each level, the carry into a piece is the value at the end of the piece before, and a value
// takes its carries innermost first. Rounding is monotone, so a running sum of non-negative terms
// never falls, and a zero repeats the value before it. With rows 0 to 2 * RUN + 4, for example,
// the last is (a + b) + c, where a and b are the totals of two runs and c sums the other five rows.
#pragma once
#include "block/offsets.cuh"
#include "folds/only_fold.cuh"

constexpr int GROUP = 9, DEPTH = 3;
static_assert(RUN < 32 && RUN % 2 == 1, "heads are one word a run; odd runs avoid bank conflicts");
static_assert(RUNS <= GROUP * GROUP * GROUP);

// A cell holds a running total, or else its term, where that is narrower: then a tile has more
// rows, and the rows of a run are combined whenever they are needed. A term's index is its row.
constexpr bool KEEPS_TERMS = Reducer::rescans || !same<Cell, Part>;
// Terms that are records may all have the same first half, which the tile then keeps once.
constexpr bool KEEPS_HALVES = Reducer::rescans && sizeof(Cell) < sizeof(Reducer::Term);

template <class R = Reducer> INLINE Cell cell_of(typename R::Term term) {
    if constexpr (KEEPS_HALVES) return op::second_half(term);
    else if constexpr (KEEPS_TERMS) return cast<Cell>(term);
    else return R::lift(term, 0);
}

template <class T> INLINE Cell first_half_of(T term) {
    if constexpr (KEEPS_HALVES) return cast<Cell>(term);
    else return {};
}

template <class T> INLINE auto term_of(T first_half, T cell) {
    if constexpr (KEEPS_HALVES) return op::join_halves(first_half, cell);
    else return cell;
}

// Which part of the array a block works on.
struct Window {
    Index outer; // which of the separate stacks of rows
    Index chain, tile;
    Index column;     // the strip's first
    int width, valid; // columns in the tile, and those of them inside the array
    int rows;
    i64 top;     // the first of them, in its stack
    Index start; // flat index of cell 0
    int skew;    // the cell of the first element; those before it only complete a pack
    bool flat;   // the tile spans whole rows, so its cells are consecutive elements

    INLINE Window(const Tiling &tiling, u32 ticket) : outer(Index(ticket)) {
        const Index strip = COLUMNS ? split_off(outer, tiling.strips) : 0;
        tile = split_off(outer, tiling.tiles);
        width = COLUMNS ? int(tiling.width.value) : 1;
        flat = !COLUMNS || tiling.strips.value == 1;
        column = strip * width;
        valid = COLUMNS ? int(least<Index>(width, Index(tiling.inner) - column)) : 1;
        chain = outer * Index(tiling.strips.value) + strip;
    }

    INLINE void cover(const Tiling &tiling, i64 stack_rows, int count) {
        start = (outer * Index(stack_rows) + Index(top)) * Index(tiling.inner) + column;
        rows = count;
        skew = int(start % PACK);
        start -= skew;
    }

    INLINE int cells() const { return skew + rows * width; }

    // Whole packs end with the array, which may leave a few cells to move one by one.
    INLINE int packs(const Tiling &tiling) const {
        const int covering = (cells() + PACK - 1) / PACK;
        return flat ? int(least<Index>(covering, (Index(tiling.size) - start) / PACK)) : covering;
    }

    // Divides the tile's n-th element into its row, left in `n`, and its column.
    INLINE int split_column(const Tiling &tiling, int &n) const {
        if (!COLUMNS) return 0;
        Index row = n;
        const int x = int(split_off(row, tiling.width));
        n = int(row);
        return x;
    }

    // The flat index of a pack's first cell. Columns outside the array repeat the last pack.
    INLINE Index locate(const Tiling &tiling, int cell) const {
        if (flat) return start + cell;
        const int x = split_column(tiling, cell);
        return start + cell * Index(tiling.inner) + least(x, valid - PACK);
    }
};

// A thread that moves every lanes()-th pack stays in the same columns, and so divides only once.
INLINE int lanes(const Tiling &tiling) { return COLUMNS ? int(tiling.lanes) : THREADS; }
INLINE Wrapping<Index> sweep(const Tiling &tiling) {
    return COLUMNS ? tiling.sweep : THREADS * PACK;
}

// Replaces each of the first `count` of N values, in order, by change(j, value).
template <int N, class T, class Change>
INLINE void rewrite(T *values, int stride, int count, Change change) {
    constexpr int AT_ONCE = greatest<int>(40 / sizeof(T), 1);
    FOR_UNROLLED (int first = 0; first < N; first += AT_ONCE) {
        T loaded[AT_ONCE];
        FOR_UNROLLED (int j = first; j < first + AT_ONCE; j++)
            if (j < N && j < count) loaded[j - first] = values[j * stride];
        FOR_UNROLLED (int j = first; j < first + AT_ONCE; j++)
            if (j < N && j < count) values[j * stride] = change(j, loaded[j - first]);
    }
}

constexpr int heads_below(int level, int nodes = RUNS) {
    return level ? nodes + heads_below(level - 1, (nodes - 1) / GROUP + 1) : 0;
}

struct Tile {
    Pack<Cell, PACK> packs[RUNS * RUN / PACK + 3];
    Part run_totals[RUNS], group_totals[RUNS / 4], top_totals[RUNS / 32 + 1];
    // A bit for each child that holds a head. Level 0, whose children are rows, comes first.
    u32 heads[heads_below(DEPTH + 1)];
    u32 ticket;
    Cell first_half;

    INLINE Cell *cells() { return (Cell *)packs; }
    INLINE Part *totals(int level) {
        return level == 1 ? run_totals : level == 2 ? group_totals : top_totals;
    }
    template <int LEVEL> INLINE u32 *heads_at() {
        constexpr int FIRST = heads_below(LEVEL);
        return heads + FIRST;
    }

    // Clears the heads, and gives the block's ticket. Tiles go in the order in which blocks start,
    // so that whatever one waits for is running.
    template <class Work> INLINE u32 begin(const Tiling &tiling, u32 block, Work meanwhile) {
        auto prepare = [&] {
            FOR_ROLLED (int word = thread_index(); word < int(sizeof heads / sizeof *heads);
                        word += THREADS)
                heads[word] = 0;
            meanwhile();
        };
        if (LEVELS)
            return take_ticket(tiling.scratch.counters, u32(tiling.blocks), ticket, prepare);
        prepare();
        sync_block();
        return block;
    }

    INLINE void load_lane(const Program &program, const Tiling &tiling, Wrapping<Index> at,
                          int first, int count) {
        const int step = lanes(tiling);
        FOR_ROLLED (; first < count; first += step * BATCH, at += sweep(tiling) * BATCH) {
            const Steps steps = {Index(at), Index(sweep(tiling)), count - first, step};
            const Terms<BATCH, PACK> loaded(program, steps);
            FOR_UNROLLED (int j = 0; j < BATCH; j++) {
                const auto pack =
                    Pack<Cell, PACK>::of([&](int k) { return cell_of(loaded.terms[{0, j, k}]); });
                if (first + j * step < count) packs[first + j * step] = pack;
            }
        }
    }

    INLINE void load(const Program &program, const Tiling &tiling, const Window &window) {
        const int count = window.packs(tiling);
        if (KEEPS_HALVES && thread_index() == 0)
            first_half = first_half_of(Terms<1, 1>(program, Steps::only(0)).terms[At{}]);
        FOR_ROLLED (int lane = thread_index(); lane < least(lanes(tiling), count); lane += THREADS)
            load_lane(program, tiling, window.locate(tiling, lane * PACK), lane, count);
        if (PACK > 1)
            FOR_ROLLED (int cell = count * PACK + thread_index(); cell < window.cells();
                        cell += THREADS) {
                const Terms<1, 1> loaded(program, Steps::only(window.start + cell));
                cells()[cell] = cell_of(loaded.terms[At{}]);
            }
    }

    INLINE void mark_head(u32 row) { set_shared_bits(&heads[row / RUN], 1U << row % RUN); }

    // Scans the first `count` of N values in place, and returns the last.
    template <int N>
    static INLINE Part scan_piece(Part *values, int stride, int count, u32 restarts) {
        Part total = identity<Part>();
        rewrite<N>(values, stride, count, [&](int j, Part value) {
            return total = restarts >> j & 1 ? value : combine(total, value);
        });
        return total;
    }

    // The value that the scan of level 0 reaches at row `last`. The last head up to there, or else
    // the start of its run, is at `first`.
    template <class R = Reducer>
    INLINE auto run_total(const Window &window, int first, int last, int x) {
        const Cell *column = cells() + window.skew + x;
        auto cell = [&](int row) { return term_of(first_half, column[row * window.width]); };
        if constexpr (KEEPS_TERMS) return R::combine_run(window.top, first, last, cell);
        else return cell(last);
    }

    // Scans every level from LEVEL up. The caller has marked the heads of level 0.
    // on_total(x, total) receives the value at the end of each column.
    template <int LEVEL = 0, class OnTotal>
    INLINE void scan(const Tiling &tiling, const Window &window, int children, OnTotal on_total) {
        constexpr int N = LEVEL ? GROUP : RUN;
        Part *values = LEVEL ? totals(LEVEL) : (Part *)packs + window.skew;
        const int nodes = (children + N - 1) / N, width = window.width;
        FOR_ROLLED (int task = thread_index(); task < nodes * width; task += THREADS) {
            int node = task;
            const int x = window.split_column(tiling, node), count = children - node * N;
            const u32 restarts = heads_at<LEVEL>()[node];
            Part *piece = values + node * N * width + x;
            const bool is_plain = Reducer::rescans && count >= N && restarts <= 1;
            const Part total =
                LEVEL == 0 && is_plain ? run_total(window, node * N, node * N + N - 1, x)
                : LEVEL == 0 && KEEPS_TERMS
                    ? run_total(window, node * N + highest_bit(restarts | 1),
                                node * N + least(count, N) - 1, x)
                : LEVEL == 0 && count >= N ? scan_piece<N>(piece, width, N, restarts)
                                           : scan_piece<N>(piece, width, count, restarts);
            if (nodes == 1) on_total(x, total);
            else if constexpr (LEVEL < DEPTH) {
                totals(LEVEL + 1)[task] = total;
                if (restarts && x == 0)
                    set_shared_bits(heads_at<LEVEL + 1>() + u32(node) / GROUP,
                                    1U << u32(node) % GROUP);
            }
        }
        sync_block();
        if constexpr (LEVEL < DEPTH)
            if (nodes > 1) scan<LEVEL + 1>(tiling, window, nodes, on_total);
    }

    // What earlier runs of the tile carry into the rows of a run that come before its first head.
    struct Carries {
        Part at[DEPTH];

        INLINE Part onto(Part value) const {
            FOR_UNROLLED (const Part &carry : at) value = combine(carry, value);
            return value;
        }
    };

    template <int LEVEL = 1>
    INLINE void find_carries(Carries &found, u32 node, int x, int width, bool open) {
        const u32 group = node / GROUP, earlier = node % GROUP;
        found.at[LEVEL - 1] = identity<Part>();
        if (open && earlier) {
            found.at[LEVEL - 1] = totals(LEVEL)[(node - 1) * width + x];
            open = !(heads_at<LEVEL>()[group] & ((1U << earlier) - 1));
        }
        if constexpr (LEVEL < DEPTH) find_carries<LEVEL + 1>(found, group, x, width, open);
    }

    INLINE Carries carries(int run, int x, int width) {
        Carries found;
        find_carries(found, run, x, width, true);
        return found;
    }
};
