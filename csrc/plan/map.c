// Element-wise work: along one flat index, or in tiles where operands disagree on the fast axis.
#include "device/device.h"
#include "plan/launch.h"
#include "plan/tuning.h"

enum {
    NEAR_ELEMENTS = 8, // an input whose neighbours are this close in the output is cached well
    TILE_SIDE = 64,    // elements that a tile should have along the crosswise axes
    SMALLEST_TILED = 4096,
    HEAVY_WEIGHT = 100,
};

static bool plan_flat(Program *program, const Axes *axes) {
    const Tuning *table = tuning();
    Spec *spec = &program->spec;
    Layout layout;
    layout_flat(&layout, program, axes);
    const i64 size = layout.minor.size,
              busy = (i64)device.units * table->busy_blocks * table->threads;

    // With few elements, the time is that of the longest thread.
    const int widest = device.is_gpu && program->weight > HEAVY_WEIGHT && size < 2 * busy
                           ? 1
                           : widest_pack(program, dtype_size(spec->operands[0].dtype));
    spec->pack = choose_pack(program, &layout, widest, 0, true);
    spec->batch = power_below(choose_batch(program, spec->pack, table->map_flight));
    if (size < busy * spec->pack * spec->batch) spec->batch = 1;
    spec->family = FAMILY_MAP;
    const i64 blocks = divide_up(size, (i64)table->threads * spec->pack * spec->batch);
    return launch(program, &layout, blocks, &(MapArgs){1, size}, sizeof(MapArgs));
}

// Collects, as bits, the fastest axes of an input that is far from contiguous in the output's
// order.
static u64 crosswise_axes(const Program *program, int input, Axes *own) {
    if (!is_full_size(program, input)) return 0;
    const i64 *output_strides = program->operands[0].strides;
    i64 fastest = LLONG_MAX, size = 1;
    sort_axes(program, input, own);
    for (int k = 0; k < own->count; k++) fastest = least(fastest, output_strides[own->at[k]]);
    u64 bits = 0;
    for (int k = own->count - 1; k >= 0 && size < TILE_SIDE; k--) {
        if (output_strides[own->at[k]] <= (bits ? 1 : NEAR_ELEMENTS) * fastest) break;
        bits |= 1ULL << own->at[k], size *= program->shape[own->at[k]];
    }
    return bits;
}

static bool plan_transpose(Program *program, const Axes *axes, const Axes *crosswise_order,
                           u64 crosswise) {
    const Tuning *table = tuning();
    Spec *spec = &program->spec;
    Layout layout;
    layout_clear(&layout);
    for (int k = 0; k < axes->count; k++) {
        if (crosswise >> crosswise_order->at[k] & 1)
            group_add(&layout.major, program, crosswise_order->at[k]);
        if (!(crosswise >> axes->at[k] & 1)) group_add(&layout.minor, program, axes->at[k]);
    }
    const int down = layout.major.axes[layout.major.rank - 1],
              along = layout.minor.axes[layout.minor.rank - 1];
    i64 bytes = 0;
    for (int k = 1; k <= spec->input_count; k++) {
        const i64 *strides = program->operands[k].strides;
        Access *input = &spec->operands[k];
        if (!streamed_size(input)) continue;
        bytes += greatest(dtype_size(input->dtype), 4);
        if (!strides[down] || llabs(strides[down]) >= llabs(strides[along])) continue;
        input->role = ROLE_CROSSWISE;
        if (dtype_size(input->dtype) > dtype_size(spec->part)) spec->part = input->dtype;
    }
    spec->family = FAMILY_TRANSPOSE, spec->pack = 1;
    spec->batch = power_below(
        clamp(table->transpose_flight / greatest(bytes, 1), 1, table->transpose_flight / 8));

    // A square tile, unless one side of the array is shorter.
    const int tile_bits = log2_up((i64)table->threads * spec->batch);
    const i64 width_bits =
        least(greatest((tile_bits + 1) / 2, tile_bits - log2_up(layout.major.size)),
              log2_up(layout.minor.size));
    const TransposeArgs args = {layout.major.size, layout.minor.size, width_bits,
                                divisor(divide_up(layout.minor.size, 1LL << width_bits))};
    return launch(program, &layout,
                  args.across.value * divide_up(args.major, 1LL << (tile_bits - width_bits)), &args,
                  sizeof args);
}

bool plan_map(Program *program) {
    Spec *spec = &program->spec;
    spec->threads = tuning()->threads, spec->resident = tuning()->resident, spec->spread = 1;
    flip_to_ascend(program, 0);
    Axes axes, order;
    sort_axes(program, 0, &axes);
    i64 size = 1;
    for (int k = 0; k < axes.count; k++) size *= program->shape[axes.at[k]];
    for (int k = 1; axes.count > 1 && size >= SMALLEST_TILED && k <= spec->input_count; k++) {
        const u64 crosswise = crosswise_axes(program, k, &order);
        if (crosswise) return plan_transpose(program, &axes, &order, crosswise);
    }
    return plan_flat(program, &axes);
}
