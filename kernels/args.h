// Kernel arguments, shared by the host's C and the kernels' C++.
// Every field is eight bytes wide, so both sides agree on the layout.
#ifndef PYGPURED_ARGS_H
#define PYGPURED_ARGS_H

typedef long long i64;
typedef unsigned long long u64;

enum {
    CHAIN_BITS = 4, // a chain's tiles post their totals in a tree of radix 1 << CHAIN_BITS

    CHAIN_COLUMNS = 64, // the widest tile that can look back, if it has four times as many runs
    CHAIN_BYTES = 512,  // and the most in one of its rows
    SCATTER_BIN_BYTES = 32768, // of shared memory, for a scatter with few places
    SEARCH_NODE = 16,          // items of a sorted table for each one in the table above it
    FOLD = 16,                 // partial results that one thread of a split reduction folds
};

// How an operand's offset depends on one of the two indices.
enum { WALK_FIXED, WALK_LINEAR, WALK_GENERAL };

// How a thread reaches consecutive elements along the minor index.
enum {
    REACH_PACKED,  // one aligned access
    REACH_SPLAT,   // they are one element
    REACH_STEPPED, // a constant stride apart
    REACH_EACH,    // they may straddle rows, so each is located alone
};

// What an operand gives a kernel.
enum {
    ROLE_PLAIN,     // its elements
    ROLE_CROSSWISE, // the same, but unlike the output's they are contiguous along the major index
    ROLE_COUNTER,   // each element's offset. It has no memory, and its address is COUNTER_ORIGIN
    ROLE_TABLE,     // its address
};
enum { COUNTER_ORIGIN = 4096 };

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

// The size of the major and the minor index.
typedef struct {
    i64 major, minor;
} MapArgs;

typedef struct {
    i64 major, minor;
    i64 width_bits; // log2 of a tile's extent along the minor index
    Divisor across; // tiles along the minor index
} TransposeArgs;

// A block is teams of `lanes` x `depth` threads: lanes own outputs, and depth shares their terms.
typedef struct {
    i64 outputs, length;
    Divisor lanes, team;
    i64 depth, teams;
    Divisor tiles;        // blocks that cover the outputs once
    i64 splits;           // blocks that share each output
    i64 span;             // packs of terms for each of them
    GridScratch readback; // where it has slots, the one result is also posted there
    double count;         // for Reducer::finish
    GridScratch board;
} ReduceArgs;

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
    GridScratch board;
} Tiling;

typedef struct {
    i64 bad_from_end; // count of offsets minus the first bad position; 0 where all are good
    i64 first, last;
} OffsetReport;

// Where a tile starts in the merged list of rows and segment ends.
typedef struct {
    i64 segment; // the one that is open there
    i64 since;   // the tile in which it began
} Cut;

typedef struct {
    i64 segments, length;
    i64 tile_items, cut_count, cut_blocks;
    i64 with_ends; // 0 to cut the rows alone
    OffsetReport *report;
    Cut *cuts;
} PartitionArgs;

// Offsets that were checked and cut.
typedef struct {
    i64 count, first, last; // of segments; and the first and last offset
    const void *offsets;
    i64 stride;
    const Cut *cuts;
} Segments;

// The output is dense: outer x segments x inner.
typedef struct {
    Tiling tiling;
    i64 length;
    Segments segments;
} SegmentArgs;

typedef struct {
    Tiling tiling;
    i64 rows;          // in one stack
    Divisor length;    // the scan restarts every `length` rows,
    Segments segments; // or, if it is RAGGED, at each offset
    Divisor tile_rows; // tiling.tile_items
    u64 restarts;      // bit j is set where j is a multiple of length
    i64 room;          // elements in the output of a scan that SELECTS
} ScanArgs;

typedef struct {
    i64 size, span; // terms in all, and for each block
    i64 length;     // of the output
    i64 copies;     // of each bin in shared memory
} ScatterArgs;

#endif
