#include "plan/tuning.h"

#include "device/device.h"
#include "plan/layout.h"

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
     .column_blocks = 1,
     .lanes = 1,
     .short_row = 0,
     .tile_threads = 1,
     .tile_resident = 1,
     .run = 19,
     .run_bytes = 1024,

     .strip = 64,
     .small_tile = 8192},
    // GPUs, as measured on an H100
    {.threads = 256,
     .warp = 32,
     .pack_bytes = 16,
     .map_flight = 64,
     .reduce_flight = 64,
     .tile_flight = 80,
     .transpose_flight = 64,
     .max_batch = 8,
     .resident = 4,
     .lean_resident = 6,
     .busy_blocks = 4,
     .split_blocks = 8,
     .column_blocks = 4,
     .lanes = 32,
     .short_row = 32,
     .tile_threads = 256,
     .tile_resident = 5,
     .run = 19,
     .run_bytes = 2048,

     .strip = 64,
     .small_tile = 2048},
};

const Tuning *tuning(void) { return &TUNINGS[device.is_gpu]; }

static bool is_narrow_integer(DType dtype) {
    return !dtype_is_inexact(dtype) && dtype_size(dtype) < 4;
}

DType working_type(DType dtype) {
    return dtype == F16 ? F32 : is_narrow_integer(dtype) ? I32 : dtype;
}

static DType rank_type(DType value, i64 places) {
    if (dtype_is_complex(value)) return RANK256;
    return dtype_size(value) <= 4 && places <= INT32_MAX ? RANK64 : RANK128;
}

void choose_total_types(Program *program, i64 places) {
    Spec *spec = &program->spec;
    const DType result = spec->operands[0].dtype, value = spec->value;
    if (finds_place(spec->reducer) || finds_spread(spec->reducer)) {
        spec->part = spec->total = finds_place(spec->reducer) ? rank_type(value, places)
                                   : value == F64             ? MOMENTS64
                                                              : MOMENTS32;
        return;
    }
    // Integer sums wrap, so a term need not be widened before it is added. Nor can a float64 mean
    // of short integers tell that their sum was exact.
    const bool adds = spec->reducer == REDUCER_add || spec->reducer == REDUCER_mean;
    const bool exact_mean =
        spec->reducer == REDUCER_mean && result == F64 && is_narrow_integer(value);
    if (!exact_mean && !(adds && dtype_is_integer(result) && !dtype_is_inexact(value) &&
                         dtype_size(value) <= dtype_size(result)))
        spec->value = result;
    if (exact_mean || (adds && result == BOOL)) spec->total = I64;
    else spec->total = working_type(result);
    spec->part = is_narrow_integer(spec->value) ? I32 : spec->total;
}

int fitting_packs(const Program *program, int pack, int flight) {
    i64 bytes = 0; // a broadcast input mostly comes from the cache, and counts half
    for (int k = 1; k <= program->spec.input_count; k++)
        bytes += streamed_size(&program->spec.operands[k]) * (is_full_size(program, k) ? 2 : 1);
    const i64 packs = least(2LL * flight / (greatest(bytes, 1) * pack),
                            UNROLLED_WEIGHT / ((program->weight + 1LL) * pack));
    return program->loops ? 1 : (int)greatest(packs, 1);
}

int choose_batch(const Program *program, int pack, int flight) {
    return (int)least(fitting_packs(program, pack, flight), tuning()->max_batch);
}

int widest_pack(const Program *program, int size) {
    // Neighbouring threads should take neighbouring elements, which loop and read much alike.
    if (program->loops || program->reads_tables) return 1;
    for (int k = 1; k <= program->spec.input_count; k++) {
        const int own = streamed_size(&program->spec.operands[k]);
        size = (int)greatest(size, is_full_size(program, k) ? own : least(own, 4));
    }
    return (int)power_below(greatest(tuning()->pack_bytes / greatest(size, 1), 1));
}
