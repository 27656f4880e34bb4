// Packs a planned program's arguments as its source lays them out, and launches it.
#ifndef PYGPURED_LAUNCH_H
#define PYGPURED_LAUNCH_H

#include "device/device.h"
#include "plan/layout.h"

Divisor divisor(i64 value);

typedef struct {
    i64 blocks, threads;
    const void *args; // the family's, from kernels/args.h
    size_t args_size;
} Grid;

// The spec has its family and geometry.
bool launch_program(Program *program, const Layout *layout, const Grid *grid);

// Scratch for the next launch, with this many slots and counters.
bool grid_scratch_prepare(i64 slots, i64 counters, GridScratch *scratch);

// Whether this is where the slots or the counters are.
bool grid_scratch_is_at(const void *data);

// Gives a launch the place of the counters.
void grid_scratch_describe(Launch *launch);

#endif
