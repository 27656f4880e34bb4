// Element-wise work: along one flat index, or in tiles where operands disagree on the fast axis.
#include "device/device.h"
#include "plan/families.h"
#include "plan/launch.h"
#include "plan/tuning.h"

static bool plan_flat(Program *program) {
    Geometry *geometry = &program->spec.geometry;
    Layout layout;
    layout_flat(&layout, program, 0);
    const i64 size = layout.minor.size;

    // With few elements, the time is that of the longest thread.
    const bool few_and_heavy =
        program->weight > tuning.heavy_weight && size < 2 * tuning.busy_threads;
    const int widest = few_and_heavy ? 1 : layout_widest_pack(program, 1);
    const int pack = layout_choose_pack(program, &layout, widest, 0, true);
    i64 batch = power_below(
        least(layout_packs_in_flight(program, pack, tuning.map_in_flight), tuning.max_batch));
    if (size < greatest(tuning.busy_threads * pack * batch, tuning.small)) batch = 1;

    geometry->family = FAMILY_MAP;
    geometry->pack = pack;
    geometry->batch = batch;
    const MapArgs args = {size};
    const i64 blocks = divide_up(size, tuning.threads * pack * batch);
    return launch_program(program, &layout, &(Grid){blocks, tuning.threads, &args, sizeof args});
}

// Collects, as bits, the fastest axes of an input that is far from contiguous in the output's
// order.
static u64 crosswise_axes(const Program *program, int input, Axes *own) {
    if (!layout_streams_in(program, input)) return 0;
    const i64 *output_strides = program->operands[0].strides;
    i64 fastest = LLONG_MAX, size = 1;
    layout_sort_axes(program, input, own);
    for (int k = 0; k < own->count; k++) fastest = least(fastest, output_strides[own->at[k]]);
    u64 bits = 0;
    for (int k = own->count - 1; k >= 0 && size < tuning.transpose_side; k--) {
        if (output_strides[own->at[k]] <= (bits ? 1 : tuning.transpose_near) * fastest) break;
        bits |= 1ULL << own->at[k];
        size *= program->shape[own->at[k]];
    }
    return bits;
}

// Marks the inputs that go through shared memory. Returns the bytes that an element loads.
static i64 mark_crosswise(Program *program, const Layout *layout) {
    Spec *spec = &program->spec;
    const int down = layout->major.axes[layout->major.rank - 1];
    const int along = layout->minor.axes[layout->minor.rank - 1];
    i64 bytes = 0;
    for (int k = 0; k < spec->operand_count; k++) {
        const i64 *strides = program->operands[k].strides;
        OperandSpec *input = &spec->operands[k];
        if (!operand_read_size(input)) continue;
        bytes += greatest(dtype_size(input->dtype), 4);
        if (!strides[down] || llabs(strides[down]) >= llabs(strides[along])) continue;
        input->role = ROLE_CROSSWISE;
        if (dtype_size(input->dtype) > dtype_size(spec->geometry.cell))
            spec->geometry.cell = input->dtype;
    }
    return bytes;
}

static bool plan_transpose(Program *program, const Axes *crosswise_order, u64 crosswise) {
    Geometry *geometry = &program->spec.geometry;
    Axes axes;
    layout_sort_axes(program, 0, &axes);
    Layout layout;
    layout_clear(&layout);
    for (int k = 0; k < axes.count; k++) {
        if (crosswise >> crosswise_order->at[k] & 1)
            layout_add_axis(&layout.major, program, crosswise_order->at[k]);
        if (!(crosswise >> axes.at[k] & 1)) layout_add_axis(&layout.minor, program, axes.at[k]);
    }
    const i64 bytes = greatest(mark_crosswise(program, &layout), 1);
    geometry->family = FAMILY_TRANSPOSE;
    geometry->pack = 1;
    geometry->batch =
        power_below(clamp(tuning.transpose_in_flight / bytes, 1, tuning.transpose_in_flight / 8));

    // A square tile, unless one side of the array is shorter.
    const int tile_bits = log2_up(tuning.threads * geometry->batch);
    const i64 width_bits =
        least(greatest((tile_bits + 1) / 2, tile_bits - log2_up(layout.major.size)),
              log2_up(layout.minor.size));
    const TransposeArgs args = {layout.major.size, layout.minor.size, width_bits,
                                divisor(divide_up(layout.minor.size, 1LL << width_bits))};
    const i64 blocks = args.across.value * divide_up(args.major, 1LL << (tile_bits - width_bits));
    return launch_program(program, &layout, &(Grid){blocks, tuning.threads, &args, sizeof args});
}

bool plan_map(Program *program) {
    Spec *spec = &program->spec;
    spec->geometry.threads = tuning.threads;
    spec->geometry.resident = tuning_resident(tuning.threads, tuning.registers, 0);
    layout_flip_to_ascend(program, 0);
    if (program->ndim < 2 || program_is_small(program)) return plan_flat(program);
    for (int k = 0; k < spec->operand_count; k++) {
        Axes order;
        const u64 crosswise = crosswise_axes(program, k, &order);
        if (crosswise) return plan_transpose(program, &order, crosswise);
    }
    return plan_flat(program);
}

bool plan_each(Program *program) {
    program->spec.geometry =
        (Geometry){.family = FAMILY_EACH,
                   .threads = tuning.threads,
                   .pack = 1,
                   .batch = 1,
                   .resident = tuning_resident(tuning.threads, tuning.registers, 0)};
    Layout layout;
    layout_flat(&layout, program, 0);
    const EachArgs args = {layout.minor.size, program->length};
    const Grid grid = {divide_up(least(args.size, args.threads), tuning.threads),
                       least(args.threads, tuning.threads), &args, sizeof args};
    return launch_program(program, &layout, &grid);
}
