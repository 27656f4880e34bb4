// The geometry of kernels: one row for GPUs and one for the CPU.
#ifndef PYGPURED_TUNING_H
#define PYGPURED_TUNING_H

#include "plan/plan.h"

typedef struct {
    int threads, warp;
    int pack_bytes; // of one access
    // Bytes that a thread loads before it computes, and the most packs that they may come in.
    int map_flight, reduce_flight, tile_flight, transpose_flight, max_batch;
    int resident;      // blocks on a multiprocessor, for a light expression
    int lean_resident; // and for one that has few bytes in flight
    int busy_blocks;   // for each multiprocessor: fewer leave it waiting for memory
    int split_blocks;  // for each multiprocessor, when sums are split
    int column_blocks; // the same for sums of columns, whose blocks each leave many totals
    int lanes;         // the most packs of columns that a block sums side by side
    int short_row;     // a row of at most this many packs is summed with several others
    int tile_threads, tile_resident;
    int run, run_bytes; // a tile has run_bytes / sizeof(Cell) runs of `run` rows
    int strip;          // columns of a tile, in a wider array
    int small_tile;     // elements; tiles shrink to this where that keeps the device busy
} Tuning;

const Tuning *tuning(void);

// The dtype of at least four bytes that holds the same values.
DType working_type(DType dtype);

// Sets spec.part and spec.total, and spec.value where terms must be cast first. `places` bounds the
// place that a reducer may find.
void choose_total_types(Program *program, i64 places);

// The packs of `pack` elements that a thread loads at once to have `flight` bytes on their way.
int fitting_packs(const Program *program, int pack, int flight);

// The same, up to max_batch.
int choose_batch(const Program *program, int pack, int flight);

// The widest pack that the inputs allow, and items of `size` bytes.
int widest_pack(const Program *program, int size);

#endif
