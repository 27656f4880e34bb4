// Carries between the tiles of a chain, in one pass: a decoupled look-back with a fixed order.
//
// Each tile posts the total of its last segment, and the last tile of each group of 16 posts the
// group's, and so on up a tree. A tile's carry at each level combines its earlier siblings from the
// start of the segment on. The order of additions depends on the tile's index alone.
// A tile waits only for earlier ones, which have started, since tiles go by ticket.
#pragma once
#include "folds/tile.cuh"
#include "folds/tree.cuh"

struct LookBack {
    static constexpr int WIDTH = COLUMNS ? least<int>(least<int>(LOOK_BACK_COLUMNS, RUNS / 4),
                                                      LOOK_BACK_BYTES / sizeof(Part))
                                         : 1,
                         RADIX = 1 << LOOK_BACK_BITS;
    static constexpr bool TOGETHER = !COLUMNS && WARP >= RADIX; // a whole warp has the one column
    Total tails[WIDTH], carries[LEVELS + !LEVELS][WIDTH];

    static INLINE i64 slot(const Tiling &tiling, const Window &window, int level, Index node,
                           int x) {
        i64 at = window.chain * tiling.nodes + node;
        FOR_ROLLED (int below = 0; below < level; below++)
            at += (tiling.tiles.value >> below * LOOK_BACK_BITS) + 1;
        return (at * window.width + x) * WORDS_IN<Total>;
    }

    // The total of `count` posts, from slot `at` on. One thread reads them all.
    static INLINE Total read_alone(const GridScratch &scratch, i64 at, i64 stride, int count) {
        constexpr int AT_ONCE = 16 / WORDS_IN<Total>;
        Total total = identity<Total>();
        FOR_ROLLED (; count > 0;) {
            Total sum = total;
            auto add = [&](int, Total sibling) { sum = combine(sum, sibling); };
            if (!try_to_read<AT_ONCE>(scratch, at, stride, count, identity<Total>(), add)) {
                pause_briefly();
                continue;
            }
            total = sum;
            count -= AT_ONCE;
            at += AT_ONCE * stride;
        }
        return total;
    }

    // The same, where each lane of a warp waits for one post.
    static INLINE Total read_together(const GridScratch &scratch, i64 at, i64 stride, int count) {
        const int lane = thread_index() % WARP;
        Total own = identity<Total>(), total = own;
        if (lane < count) own = wait_for<Total>(scratch, at + lane * stride);
        if constexpr (Reducer::rescans)
            return lane_tree<Reducer, RADIX, 1>([&](int) { return own; });
        FOR_UNROLLED (int k = 0; k < RADIX - 1; k++) total = combine(total, shuffle_value(own, k));
        return total;
    }

    static INLINE Total siblings(const Tiling &tiling, const Window &window, int level, Index since,
                                 int x) {
        const Index node = window.tile >> level * LOOK_BACK_BITS;
        const Index first = greatest<Index>(node & -RADIX, since >> level * LOOK_BACK_BITS);
        const i64 at = slot(tiling, window, level, first, x);
        const i64 stride = i64(window.width) * WORDS_IN<Total>;
        if constexpr (TOGETHER) return read_together(tiling.scratch, at, stride, int(node - first));
        else return read_alone(tiling.scratch, at, stride, int(node - first));
    }

    INLINE void post_tail(const Tiling &tiling, const Window &window, int x, Part tail) {
        if (!LEVELS) return;
        tails[x] = cast<Total>(tail);
        post(tiling.scratch, slot(tiling, window, 0, window.tile, x), tails[x]);
    }

    // `since` is the tile in which the first segment began, and `cut` says that it ends in this
    // one. Posts the groups that end here and, if `wanted`, finds the carries. Each level has a
    // warp of its own, so that no post waits for a level above it. The last warps have the least
    // else to do.
    INLINE void find_carries(const Tiling &tiling, const Window &window, Index since, bool cut,
                             bool wanted) {
        if (!LEVELS) return sync_block();
        constexpr int PIECES = (WIDTH + WARP - 1) / WARP;
        const int levels = int(tiling.levels),
                  pieces = least(PIECES, (window.width + WARP - 1) / WARP);
        FOR_ROLLED (int task = (THREADS - 1 - thread_index()) / WARP;
                    task < (wanted ? levels : least(levels, 1)) * pieces; task += THREADS / WARP) {
            const int own = task / pieces, lane = thread_index() % WARP;
            const int x = TOGETHER ? 0 : task % pieces * WARP + lane;
            if (x >= window.width) continue;
            const bool writes = !TOGETHER || lane == 0;
            Total total = tails[x];
            FOR_ROLLED (int level = own;; level++) {
                const Index node = window.tile >> level * LOOK_BACK_BITS;
                const bool closes = own == 0 && node % RADIX == RADIX - 1 && level + 1 < levels;
                const bool needed = wanted && level == own;
                auto post_group = [&] {
                    if (writes)
                        post(tiling.scratch, slot(tiling, window, level + 1, node / RADIX, x),
                             total);
                };
                if (closes && cut) post_group();
                if (needed || (closes && !cut)) {
                    const Total before = siblings(tiling, window, level, since, x);
                    if (needed && writes) carries[level][x] = before;
                    if (!cut) total = combine(before, total);
                    if (closes && !cut) post_group();
                }
                if (!closes) break;
            }
        }
        sync_block();
    }
};
