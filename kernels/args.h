// Kernel arguments, shared by the host's C and the kernels' C++.
// Every field is eight bytes wide, so both sides agree on the layout.
#ifndef PYGPURED_ARGS_H
#define PYGPURED_ARGS_H

typedef long long i64;
typedef unsigned long long u64;

enum {
    LOOK_BACK_BITS = 4,     // a chain's tiles post their totals in a tree of radix 1 << this
    LOOK_BACK_COLUMNS = 64, // the widest tile that can look back, if it has four times as many runs
    LOOK_BACK_BYTES = 512,  // and the most in one of its rows
    MAX_STATIC_SHARED = 48 << 10, // bytes. A launch must ask for any more shared memory
    LIMB_PLACES = 64,             // more than the bits in a limb of a fixed-point sum
    EXACT_LIMBS = 35,             // of an exact sum of float32
    RADIX_BITS = 8,               // in a digit of a radix sort
    RADIX = 1 << RADIX_BITS,
    BITONIC_CELLS = 8192,   // in a tile
    RANKED_KEYS = 3,        // that a row gives: at its rank, at the next, and at the last
    SIEVE_BUCKET_BITS = 11, // of a key, which each pass of a sieve settles
    SIEVE_SAMPLE_BYTES = 32768,
    WINDOW_PARTIALS = 256, // totals that a tile of windows gathers at once from other tiles
    SEARCH_NODE = 16,      // items of a sorted table for each one in the table above it
};

// How an operand's offset depends on one of the two indices.
enum {
    WALK_FIXED,   // not at all
    WALK_UNIT,    // it is the index
    WALK_LINEAR,  // by one stride
    WALK_GENERAL, // by a stride for each axis
};

// How a thread gets at consecutive elements along the minor index.
enum {
    ACCESS_PACKED,   // in one aligned access
    ACCESS_REVERSED, // the same, but they lie backwards in memory
    ACCESS_SPLAT,    // they are one element
    ACCESS_STEPPED,  // they are a constant stride apart
    ACCESS_EACH,     // they may straddle rows, so each is located alone
};

// What an operand is to a kernel.
enum {
    ROLE_PLAIN,     // an input, which gives its elements
    ROLE_CROSSWISE, // the same, but unlike the output's they are contiguous along the major index
    ROLE_COUNTER,   // gives each element's offset. It has no memory, and lies at COUNTER_ORIGIN
    ROLE_TABLE,     // gives each element's address, from which the program reads on
    ROLE_OUTPUT,
};
enum { COUNTER_ORIGIN = 4096, COUNTER_GROUP = 4 }; // a packed counter is aligned to such groups

// A routine reports a failure as its site, above this many bits of the value (routine.cuh).
enum { FAILURE_VALUE_BITS = 38 };

// Division by multiplying: magic is 2^64 * (2^shift - value) / value, rounded down.
typedef struct {
    i64 value;
    u64 magic;
    i64 shift;
} Divisor;

// Memory through which the blocks of one launch talk. Counters are zero between launches.
// A slot is valid when its upper half holds this launch's epoch, so slots are never cleared.
typedef struct {
    u64 *slots;
    unsigned *counters;
    u64 epoch;
} GridScratch;

typedef struct {
    i64 size;
} MapArgs;

typedef struct {
    i64 size, threads;
} EachArgs;

typedef struct {
    i64 major, minor;
    i64 width_bits; // log2 of a tile's extent along the minor index
    Divisor across; // tiles along the minor index
} TransposeArgs;

// How threads share the rows of a fold (folds/team.cuh).
typedef struct {
    i64 rows, length;
    Divisor seats;        // teams side by side in a block
    i64 depth;            // ranks of each team in a block
    i64 turns;            // chunks that each rank folds
    Divisor tiles;        // blocks that cover the rows once
    Divisor splits;       // blocks that share each row
    GridScratch scratch;  // where they exchange their totals
    GridScratch readback; // where it has slots, the one result is also posted there
} TeamArgs;

// Rows of `inner` elements, cut into strips of `width` columns and then into tiles.
// The tiles of one strip, top to bottom, form a chain.
typedef struct {
    i64 size, inner, blocks;
    Divisor width, strips;
    i64 tile_items;   // rows in a tile; for segments, rows and segment ends
    Divisor tiles;    // in a chain
    i64 levels;       // of a chain's tree; 0 where no tile needs an earlier one
    i64 nodes;        // in that tree
    i64 lanes, sweep; // packs this many apart are in the same columns, and `sweep` elements apart
    GridScratch scratch;
} Tiling;

// What the check of offsets finds.
typedef struct {
    i64 bad_from_end;   // count of offsets minus the first bad position; 0 where all are good
    i64 empty_from_end; // the same for the first empty segment
    i64 first, last, longest;
} OffsetReport;

// Where a tile starts on the merge path, which is the list of all rows and segment ends in order.
typedef struct {
    i64 segment; // the one that is open there
    i64 row;     // its first row
    i64 since;   // the tile in which it began
} Cut;

// Offsets that were checked and cut.
typedef struct {
    i64 count, first, last; // of segments; and the first and last offset
    const void *offsets;
    i64 stride;
    Cut *cuts;
} Segments;

// With a report, the kernel checks the offsets. Without, it finds their cuts.
typedef struct {
    Segments segments;
    i64 length;
    i64 tile_items, cut_count;
    i64 with_ends; // 0 to cut the rows alone
    OffsetReport *report;
} PartitionArgs;

typedef struct {
    Tiling tiling;
    i64 length;
    Segments segments;
} SegmentArgs;

typedef struct {
    Segments segments;
    i64 tile_items, tiles;
    i64 lane_bits; // log2 of the threads that fold one segment
} RaggedArgs;

typedef struct {
    Tiling tiling;
    i64 rows;          // in one stack
    Divisor length;    // the scan restarts every `length` rows,
    Segments segments; // or, if it is RAGGED, at each offset
    Divisor tile_rows; // tiling.tile_items
    u64 restarts;      // bit j is set where j is a multiple of length
    i64 capacity;      // of the output of a scan that SELECTS
} ScanArgs;

typedef struct {
    i64 size, span; // terms in all, and for each block
    i64 length;     // of the output
    i64 copies;     // of each bin in shared memory
    i64 claiming;   // of a block's terms, the first ones that may claim slots in its cache
} ScatterArgs;

enum { SUMS_SCALE, SUMS_ADD, SUMS_FINISH };

typedef struct {
    i64 stage;
    i64 size, length, pages; // terms and entries
    i64 width;               // bits in a limb
    i64 copies;              // of each entry in shared memory
    Divisor tile, sharers;   // the terms and the blocks of a tile
    const i64 *offsets;      // of the pages, if the terms are sorted
    unsigned *tops;
    u64 *limbs;
    double *totals;
} SumArgs;

typedef struct {
    i64 rows, inner; // of all the stacks together
    Divisor length;  // of one stack
    i64 window;
    Divisor width, strips;
    i64 tile_rows, tiles, blocks;
    i64 span; // the rows of a window, less those of the gap
    i64 gap_tiles, group_tiles;
    GridScratch scratch;
} WindowArgs;

// Where a sort writes. Both arrays are contiguous, and either may be missing.
typedef struct {
    void *keys, *payloads;
    i64 has_wide_payloads; // of 64 bits, and not 32
} Sorted;

typedef struct {
    Sorted sorted;
    i64 size, tile_items;
    Divisor length;    // of a row, which may be cut into segments
    i64 kept;          // of each row, from its start
    Segments segments; // these two are for segments
    Divisor tiles;     // of a row
    i64 lane_bits;     // log2 of the lanes in a team of a bitonic sort
} TileSortArgs;

// The digits by which a radix sort goes, from the lowest.
typedef struct {
    i64 length; // of a row
    i64 first_bit, passes;
    u64 *counts; // for each row, pass and digit
} Digits;

typedef struct {
    Digits digits;
    i64 span;      // keys for each block
    Divisor spans; // in a row
} DigitArgs;

typedef struct {
    Digits digits;
    Sorted sorted;
    i64 pass, size, blocks;
    Divisor tiles; // in a row
    u64 *posts;    // for each tile and digit
    unsigned *tickets;
} RadixArgs;

// Rows in which to find the keys at a rank.
typedef struct {
    i64 rows, length;
    void *keys; // RANKED_KEYS x rows
} Ranked;

typedef struct {
    Ranked ranked;
    i64 turns; // rows for each block
} RankArgs;

enum { SIEVE_SAMPLE, SIEVE_SIFT, SIEVE_COUNT, SIEVE_MEASURE, SIEVE_WRITE };

// A Range of folds/narrowing.cuh, between launches.
typedef struct {
    u64 low, span;
    i64 rank, count;
} KeyRange;

// What the stages of a sieve learn about one row. It starts as zeros.
typedef struct {
    u64 bounds[2], below, inside, highest;
    KeyRange ranges[64 / SIEVE_BUCKET_BITS + 2]; // before each pass, and after the last
    u64 flipped_gaps[2];
} SieveState;

typedef struct {
    Ranked ranked;
    i64 stage, pass, passes;
    i64 unused_bits;    // at the top of a sort key
    i64 span, capacity; // a block's keys, and the most that it copies
    Divisor spans;      // in a row
    SieveState *states;
    u64 *counts; // for each row, pass and bucket
    i64 *copied; // for each span, even if that is beyond its capacity
    void *copies;
} SieveArgs;

#endif
