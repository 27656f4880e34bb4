// Every constant that only decides speed, in one table: a column for GPUs and one for the CPU.
#ifndef PYGPURED_TUNING_H
#define PYGPURED_TUNING_H

#include "core/base.h"

// X(name, for a GPU, for the CPU). The GPU's were measured on an H100, and tuning_open then fits
// them to the device. "In flight" counts the bytes that a thread loads before it computes. Those
// marked ORDER decide the order of a fold, so changing one changes bits.
// clang-format off
#define TUNING(X)                                                                                  \
    X(threads,              256,       1)                                                          \
    X(warp,                 32,        1)                                                          \
    X(pack_bytes,           16,        128)  /* of one access */                                   \
    X(max_batch,            8,         4)                                                          \
    X(registers,            64,        256)  /* of a thread, for a light program */                \
    X(busy_blocks,          4,         1)    /* on a unit; fewer leave it waiting for memory */    \
    X(light_weight,         256,       256)  /* a heavier program gets twice the registers */      \
    X(unrolled_weight,      1024,      1024) /* a longer batch only costs compile time */          \
    X(inlined_weight,       1024,      1 << 30) /* beyond it, costly functions are called */       \
    X(loop_turns,           64,        64)   /* a guess, for sharing work among CPU threads */     \
    X(large_shared_bytes,   160 << 10, 48 << 10) /* for one block; any more starves the L1 */      \
    X(large_threads,        1024,      1)    /* in such a block */                                 \
    /* small programs */                                                                           \
    X(small,                1 << 16,   1 << 16) /* ORDER: elements; fewer share one kernel */      \
    X(small_lanes,          8,         1)                                                          \
    X(small_batch,          8,         16)                                                         \
    /* map and transpose */                                                                        \
    X(map_in_flight,        64,        128)                                                        \
    X(workspace_threads,    1024,      4)    /* on a unit, where each has local arrays there */    \
    X(heavy_weight,         100,       1 << 30) /* few elements this heavy get a thread each */    \
    X(transpose_in_flight,  64,        8192)                                                       \
    X(transpose_side,       64,        64)   /* elements of a tile along the crosswise axes */     \
    X(transpose_near,       8,         8)    /* neighbours this close in the output cache well */  \
    /* teams */                                                                                    \
    X(sector_bytes,         32,        32)   /* the least that is worth reading from memory */     \
    X(line_bytes,           128,       128)  /* what neighbouring threads should read at once */   \
    X(pair_rows,            256,       16)   /* from these, threads own rows of work on pairs */   \
    X(pair_spread,          8,         1)    /* rows that share each load of the other side */     \
    X(pair_registers,       128,       256)  /* such work waits for arithmetic, not for memory */  \
    X(pair_batch,           4,         4)                                                          \
    /* rows */                                                                                     \
    X(rows_threads,         512,       1)    /* the most in a block */                             \
    X(rows_in_flight,       64,        128)                                                        \
    X(rows_held,            128,       128 << 10) /* the most bytes in a thread's registers */     \
    X(rows_plain_held,      128,       256)  /* the same, where streaming would do as well */      \
    X(rows_lane_packs,      4,         1)    /* a lane takes these before more lanes share */      \
    X(rows_store_bytes,     64,        1)    /* of one row that its lanes move at once */          \
    X(rows_weight,          8192,      1 << 30) /* the most that a thread unrolls */               \
    X(rows_inlined_weight,  4096,      1 << 30)                                                    \
    X(split_threads,        256,       1)    /* in each block of a row that takes several */       \
    X(short_scan_bytes,     64 << 10,  64 << 10) /* ORDER: the longest row that a block scans */   \
    X(short_column_bytes,   2048,      2048) /* ORDER: and the longest column, */                  \
    X(short_scan_columns,   16,        16)   /* ORDER: where this many lie side by side */         \
    /* reduce */                                                                                   \
    X(reduce_in_flight,     64,        512)                                                        \
    X(reduce_batch,         16,        64)                                                         \
    X(reduce_spread,        2,         1)    /* rows that share the loads of a broadcast input */  \
    X(reduce_seats,         32,        1)    /* the fewest threads side by side across columns */  \
    X(reduce_turns,         8,         4)    /* for a rank, before more ranks share a row */       \
    X(reduce_levels,        5,         5)    /* of the stack, which bounds a rank's turns */       \
    X(reduce_state_bytes,   16,        512)  /* of a level of the stack, for all of its rows */    \
    X(reduce_blocks,        16,        1)    /* for each unit, when rows are split */              \
    X(reduce_scratch,       16 << 20,  16 << 20) /* bytes, beyond which ranks take more turns */   \
    /* scan and segments */                                                                        \
    X(tile_in_flight,       80,        128)                                                        \
    X(tile_resident,        5,         1)                                                          \
    X(tile_run,             19,        19)   /* ORDER: a tile has tile_bytes / sizeof(Cell) */     \
    X(tile_bytes,           2048,      1024) /* ORDER: runs of tile_run rows */                    \
    X(tile_strip,           64,        64)   /* ORDER: columns of a tile, in a wider array */      \
    X(tile_smallest,        2048,      8192) /* ORDER: tiles shrink to keep the device busy */     \
    X(tile_levels,          4,         4)    /* a look-back with more is a kernel of its own */    \
    X(short_stack,          1024,      1024) /* ORDER */                                           \
    /* ragged */                                                                                   \
    X(short_segment,        1000,      1000) /* ORDER: under half of ragged_smallest */            \
    X(ragged_piece,         16,        16)   /* ORDER: the least mean share of a lane */           \
    X(ragged_run,           32,        32)   /* ORDER */                                           \
    X(ragged_smallest,      2048,      2048) /* items of a tile */                                 \
    X(ragged_registers,     24,        24)   /* besides those of the elements */                   \
    X(ragged_in_flight,     64,        8192)                                                       \
    X(ragged_bytes,         36 << 10,  36 << 10) /* of shared memory, unless it needs more */      \
    /* partition and scatter */                                                                    \
    X(check_batch,          8,         8)                                                          \
    X(terms_per_bin,        4,         4)    /* that a block must have, for bins to pay */         \
    X(scatter_in_flight,    96,        128)                                                        \
    X(scatter_bytes,        32 << 10,  32 << 10) /* of shared memory */                            \
    X(scatter_cached_from,  2048,      LLONG_MAX) /* terms */                                      \
    X(scatter_cached_span,  1 << 15,   1 << 15) /* terms for which a block's cache serves */       \
    X(scatter_span,         1 << 24,   1 << 24) /* the most terms of a block */                    \
    X(large_cache_from,     1 << 16,   1 << 16) /* terms for each unit */                          \
    X(large_cache_span,     1 << 20,   1 << 20)                                                    \
    /* sums */                                                                                     \
    X(sum_tiles,            8,         2)    /* for each unit */                                   \
    X(sum_smallest,         4096,      1 << 15) /* terms in a tile */                              \
    X(sum_largest,          1 << 16,   1 << 20)                                                    \
    /* windows */                                                                                  \
    X(window_bytes,         40 << 10,  40 << 10) /* ORDER: of a tile */                            \
    X(window_held,          120,       120)  /* ORDER: bytes of states in a thread's registers */  \
    X(window_strip,         64,        64)   /* ORDER: the fewest bytes of a row in a tile */      \
    X(window_registers,     48,        256)                                                        \
    /* ranks and sieve */                                                                          \
    X(rank_held,            128,       128)  /* bytes of keys in a thread's registers */           \
    X(rank_in_flight,       64,        128)                                                        \
    X(rank_buckets,         8,         256)  /* for each thread */                                 \
    X(rank_turns,           8,         8)    /* the most rows of a block */                        \
    X(sieve_from,           1 << 18,   1 << 18) /* keys in a row, */                               \
    X(sieve_few_from,       1 << 15,   1 << 15) /* or these, which are more than a sample, */      \
    X(sieve_few_rows,       64,        4)    /* where there are so few rows */                     \
    /* sorts */                                                                                    \
    X(merge_bytes,          45 << 10,  45 << 10) /* of the keys and origins of a tile */           \
    X(bitonic_from,         1 << 14,   1 << 14) /* keys; fewer do not pay for more kernels */      \
    X(bitonic_batch,        10,        8)                                                          \
    X(radix_bytes,          36 << 10,  36 << 10) /* of the keys and payloads of a tile */          \
    X(radix_registers,      80,        256)                                                        \
    X(radix_batch,          24,        4096) /* the most keys of a thread */
// clang-format on

typedef struct {
#define X(name, gpu, cpu) i64 name;
    TUNING(X)
#undef X
    i64 busy_threads; // on the whole device
} Tuning;

extern Tuning tuning;

// Fills in the table, once the device is open.
void tuning_open(void);

// The blocks of this size that fit a multiprocessor, given what each thread and block takes.
int tuning_resident(i64 threads, i64 registers, i64 shared_bytes);

#endif
