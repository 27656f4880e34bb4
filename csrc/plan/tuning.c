#include "plan/tuning.h"

#include "device/device.h"

enum { UNROLLED_WEIGHT = 1024 }; // a longer batch costs compile time and gains nothing

const Tuning TUNINGS[] = {
    // The CPU
    {.threads = 1,
     .warp = 1,
     .pack_bytes = 128,
     .map_flight = 128,
     .reduce_flight = 512,
     .tile_flight = 128,
     .transpose_flight = 8192,
     .max_batch = 4,
     .resident = 1,
     .lean_resident = 1,
     .busy_blocks = 1,
     .split_blocks = 1,
     .lanes = 1,
     .short_row = 0,
     .tile_threads = 1,
     .tile_resident = 1,
     .run = 19,
     .run_bytes = 1024,
     .ahead = -1,
     .line = 64,
     .strip = 64,
     .small_tile = 8192},
    // GPUs, as measured on an H100
    {.threads = 256,
     .warp = 32,
     .pack_bytes = 16,
     .map_flight = 64,
     .reduce_flight = 64,
     .tile_flight = 160,
     .transpose_flight = 64,
     .max_batch = 20,
     .resident = 4,
     .lean_resident = 6,
     .busy_blocks = 4,
     .split_blocks = 32,
     .lanes = 64,
     .short_row = 32,
     .tile_threads = 256,
     .tile_resident = 4,
     .run = 19,
     .run_bytes = 2048,
     .ahead = 4,
     .line = 64,
     .strip = 64,
     .small_tile = 2048},
};

const Tuning *tuning(void) { return &TUNINGS[device.is_gpu]; }

static bool is_narrow_integer(DType dtype) {
    return !dtype_is_inexact(dtype) && dtype_size(dtype) < 4;
}

void choose_sum_types(Program *program) {
    Spec *spec = &program->spec;
    const DType sum = spec->operands[0].dtype;
    // Integer sums wrap, so a term need not be widened before it is added.
    if (!dtype_is_integer(sum) || dtype_is_inexact(spec->value) ||
        dtype_size(spec->value) > dtype_size(sum))
        spec->value = sum;
    if (sum == F16) spec->total = F32;
    else if (sum == BOOL) spec->total = I64;
    else spec->total = is_narrow_integer(sum) ? I32 : sum;
    spec->part = is_narrow_integer(spec->value) ? I32 : spec->total;
}

int choose_batch(const Program *program, int pack, int flight) {
    i64 bytes = 0;
    for (int k = 1; k <= program->spec.input_count; k++)
        bytes += dtype_size(program->spec.operands[k].dtype);
    const i64 batch = least(flight / (greatest(bytes, 1) * pack),
                            UNROLLED_WEIGHT / ((program->weight + 1LL) * pack));
    return (int)clamp(batch, 1, tuning()->max_batch);
}

int widest_pack(const Program *program, int size) {
    for (int k = 1; k <= program->spec.input_count; k++)
        size = (int)greatest(size, dtype_size(program->spec.operands[k].dtype));
    return tuning()->pack_bytes / size;
}
