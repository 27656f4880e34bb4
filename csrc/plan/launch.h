// Packs a planned program's arguments as kernels/program.cuh lays them out, and launches it.
#ifndef PYGPURED_LAUNCH_H
#define PYGPURED_LAUNCH_H

#include "plan/layout.h"

Divisor divisor(i64 value);

// The spec has its family and geometry. `args` are the family's, from kernels/args.h.
bool launch(Program *program, const Layout *layout, i64 blocks, const void *args, size_t args_size);

// A board for the next launch, with room for `totals` of that dtype and `counters` counters.
bool grid_scratch_prepare(i64 totals, DType dtype, i64 counters, GridScratch *board);

#endif
