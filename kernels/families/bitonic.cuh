// Sorts short rows or segments of keys that have no payloads and at most 32 bits. A tile holds
// whole ones, in shared memory.
//
// A team of lanes takes each into registers, RUN keys to a lane. A lane sorts its own by a network,
// and then the team merges them by Batcher's bitonic sort. Teams are as wide as most segments need.
// A warp comes back to its longer ones with wider teams.
//
// Equal keys may change places. That could show only in the signs of zeros, which therefore get
// keys that rise with their cells.
#pragma once
#include "block/collective.cuh"
#include "folds/network.cuh"
#include "folds/sort_tile.cuh"

constexpr int CELLS = BITONIC_CELLS, BANKS = 32;
constexpr u32 ZERO = 1U << 31,
              ZEROS = 2 * CELLS; // the sort key of zero, and the room made below it

using Args = TileSortArgs;
struct Shared {
    u32 keys[CELLS + CELLS / BANKS];

    // The gaps put the starts of neighbouring runs in different banks.
    INLINE u32 &operator[](u32 cell) { return keys[cell + cell / BANKS]; }
};

INLINE u32 encode(Working<Key> value, int cell) {
    const u32 key = op::sort_key<DESCENDS>(value);
    if constexpr (!is_real<Working<Key>>) return key;
    else {
        const u32 among_zeros = key == ZERO ? 2 * cell + (reinterpret<u32>(value) >> 31) : 0;
        return key > ZERO ? key : key - ZEROS + among_zeros;
    }
}

INLINE Working<Key> decode(u32 key) {
    if constexpr (!is_real<Working<Key>>) {
        constexpr u32 ALL = ~0U >> (32 - 8 * sizeof(Key));
        return op::from_sort_key(DESCENDS ? key ^ ALL : key, Working<Key>{});
    } else {
        const f32 value = op::from_sort_key(key < ZERO ? key + ZEROS : key, f32{});
        if (key - (ZERO - ZEROS) < ZEROS) return reinterpret<f32>(key << 31);
        return DESCENDS ? -value : value;
    }
}

INLINE int lane_index() { return thread_index() % WARP; }

INLINE u32 keep(bool is_low, u32 own, u32 other) {
    return is_low ? least(own, other) : greatest(own, other);
}

// The whole warp calls this, and each team of `lanes` has one stretch.
INLINE void sort_in_teams(Shared &shared, Stretch stretch, int lanes) {
    const int lane = lane_index(), first = stretch.begin + (lane & (lanes - 1)) * RUN;
    u32 keys[RUN];
    FOR_UNROLLED (int j = 0; j < RUN; j++)
        keys[j] = j < stretch.end - first ? shared[first + j] : ~0U;
    sort_keys<0, RUN>(keys);
    FOR_ROLLED (int half = 1; half < lanes; half *= 2) {
        // Each key meets its mirror image in the other half, which leaves both halves bitonic.
        FOR_UNROLLED (int j = 0; j < RUN / 2; j++) {
            const int mirror = lane ^ (2 * half - 1), k = RUN - 1 - j;
            const u32 for_j = shuffle(keys[k], mirror), for_k = shuffle(keys[j], mirror);
            keys[j] = keep(!(lane & half), keys[j], for_j);
            keys[k] = keep(!(lane & half), keys[k], for_k);
        }
        FOR_ROLLED (int distance = half / 2; distance; distance /= 2)
            FOR_UNROLLED (u32 &key : keys)
                key = keep(!(lane & distance), key, shuffle(key, lane ^ distance));
        sort_bitonic<0, RUN>(keys);
    }
    // The shuffle changes nothing, but the compiler would otherwise keep every address from above.
    const int again = shuffle_value(first, lane);
    FOR_UNROLLED (int j = 0; j < RUN; j++)
        if (j < stretch.end - again) shared[again + j] = keys[j];
}

INLINE u32 lanes_where(bool holds) {
    const u32 agreeing = lanes_that_agree(holds, 1);
    return holds ? agreeing : ~agreeing & ~0U >> (32 - WARP);
}

// Each team starts with its `own` stretch. The first lane of a team remembers one that is too long.
INLINE void sort_stretches(Shared &shared, Stretch own, int lanes) {
    const int length = own.end - own.begin;
    const bool fits = !RAGGED || length <= lanes * RUN;
    u32 waiting = RAGGED ? lanes_where(!fits && lane_index() % lanes == 0) : 0;
    Stretch taken = fits ? own : Stretch{};
    FOR_ROLLED (;;) {
        sort_in_teams(shared, taken, lanes);
        if (!waiting) return;
        const u32 longest = ~least_in_warp(~u32(waiting >> lane_index() & 1 ? length : 0));
        lanes = least(2 << highest_bit((longest - 1) / RUN), WARP);
        int owner = -1;
        FOR_ROLLED (int first = 0; first < WARP && waiting; first += lanes) {
            if (first == (lane_index() & -lanes)) owner = highest_bit(waiting);
            waiting ^= 1U << highest_bit(waiting);
        }
        taken = shuffle_value(own, greatest(owner, 0));
        if (owner < 0) taken = {};
    }
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Share share(args, block);
    share.load(program,
               [&](int cell, Key key) { shared[cell] = encode(cast<Working<Key>>(key), cell); });
    sync_block();
    const int lane_bits = int(args.lane_bits), team = lane_index() >> lane_bits;
    const i64 stretches = share.count_stretches();
    FOR_ROLLED (i64 first = (thread_index() - lane_index()) >> lane_bits; first < stretches;
                first += THREADS >> lane_bits)
        sort_stretches(shared, first + team < stretches ? share.stretch(first + team) : Stretch{},
                       1 << lane_bits);
    sync_block();
    for (int cell = thread_index(); cell < share.count; cell += THREADS)
        put_key(args.sorted, share.top + cell, cast<Key>(decode(shared[cell])));
}
