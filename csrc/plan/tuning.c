#include "plan/tuning.h"

#include "device/device.h"

enum {
    DRIVER_SHARED_BYTES = 1024, // that the driver takes for each block
    LARGE_SHARED_FROM = 70,     // the first architecture on which a launch can ask for more
    TILE_OVERHEAD = 2, // the totals and heads of a tile take as much as this many rows of its runs
    FEWEST_TILES =
        3, // on a multiprocessor. An H100 held to one loses 31% on scans, 55% on segments
};

#define X(name, gpu, cpu) .name = (gpu),
static const Tuning FOR_GPUS = {TUNING(X)};
#undef X
#define X(name, gpu, cpu) .name = (cpu),
static const Tuning FOR_THE_CPU = {TUNING(X)};
#undef X

Tuning tuning;

static i64 tiles_that_fit(void) {
    const i64 bytes = tuning.tile_bytes * (tuning.tile_run + TILE_OVERHEAD);
    return device.shared_per_unit / (bytes + DRIVER_SHARED_BYTES);
}

void tuning_open(void) {
    tuning = device.is_gpu ? FOR_GPUS : FOR_THE_CPU;
    if (device.is_gpu) {
        if (tiles_that_fit() < FEWEST_TILES) tuning.tile_bytes /= 2;
        const i64 blocks = device.threads_per_unit / tuning.threads;
        tuning.tile_resident = clamp(tiles_that_fit(), 1, least(tuning.tile_resident, blocks));
        tuning.large_shared_bytes =
            device.architecture < LARGE_SHARED_FROM
                ? MAX_STATIC_SHARED
                : least(tuning.large_shared_bytes, device.shared_per_unit - DRIVER_SHARED_BYTES);
        // The blocks that share a small row must all be resident.
        tuning.small = least(tuning.small, device.units * tuning.rows_threads * tuning.small_batch);
        tuning.ragged_bytes = least(tuning.ragged_bytes, device.shared_per_unit / FEWEST_TILES);
    }
    tuning.busy_threads = device.units * tuning.busy_blocks * tuning.threads;
}

int tuning_resident(i64 threads, i64 registers, i64 shared_bytes) {
    // Rounding to the nearest lets the compiler squeeze a program that nearly fits.
    const i64 by_registers = (device.registers_per_unit / threads + registers / 2) / registers;
    const i64 by_memory = device.shared_per_unit / (shared_bytes + DRIVER_SHARED_BYTES);
    return (int)clamp(least(by_registers, by_memory), 1, device.threads_per_unit / threads);
}
