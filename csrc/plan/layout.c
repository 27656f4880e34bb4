#include "plan/layout.h"

#include "device/device.h"
#include "plan/tuning.h"

enum { WIDEST_ACCESS = 16, SHORTEST_CPU_PACK = 4 };

static u64 sort_key(const i64 *strides, int axis) { return (u64)llabs(strides[axis]) - 1; }

void layout_sort_axes(const Program *program, int operand, Axes *axes) {
    const i64 *strides = operand == PROGRAM_ORDER ? NULL : program->operands[operand].strides;
    axes->count = 0;
    for (int axis = 0; axis < program->ndim; axis++) {
        if (program->shape[axis] == 1) continue;
        int at = axes->count++;
        for (; strides && at > 0 && sort_key(strides, axes->at[at - 1]) < sort_key(strides, axis);
             at--)
            axes->at[at] = axes->at[at - 1];
        axes->at[at] = axis;
    }
}

void layout_clear(Layout *layout) {
    layout->major.rank = layout->minor.rank = 0;
    layout->major.size = layout->minor.size = 1;
}

void layout_add_axis(Group *group, const Program *program, int axis) {
    const i64 extent = program->shape[axis];
    bool merges = group->rank > 0;
    for (int k = 0; merges && k < program->spec.operand_count; k++) {
        const i64 *strides = program->operands[k].strides;
        merges = strides[group->axes[group->rank - 1]] == strides[axis] * extent;
    }
    if (!merges) group->extents[group->rank++] = 1;
    group->axes[group->rank - 1] = axis;
    group->extents[group->rank - 1] *= extent;
    group->size *= extent;
}

void layout_flat(Layout *layout, const Program *program, int operand) {
    Axes axes;
    layout_sort_axes(program, operand, &axes);
    layout_clear(layout);
    for (int k = 0; k < axes.count; k++) layout_add_axis(&layout->minor, program, axes.at[k]);
}

void layout_by_folding(Layout *layout, const Program *program) {
    layout_clear(layout);
    for (int axis = 0; axis < program->ndim; axis++)
        if (program->shape[axis] > 1)
            layout_add_axis(program->folded >> axis & 1 ? &layout->minor : &layout->major, program,
                            axis);
}

void layout_flip_to_ascend(Program *program, int operand) {
    for (int axis = 0; axis < program->ndim; axis++) {
        if (program->operands[operand].strides[axis] >= 0) continue;
        for (int k = 0; k < program->spec.operand_count; k++) {
            Operand *flipped = &program->operands[k];
            flipped->data += (program->shape[axis] - 1) * flipped->strides[axis] *
                             dtype_size(program->spec.operands[k].dtype);
            flipped->strides[axis] *= -1;
        }
    }
}

bool layout_streams_in(const Program *program, int operand) {
    const OperandSpec *input = &program->spec.operands[operand];
    return input->streams && operand_read_size(input);
}

int layout_lead_input(const Program *program) {
    int lead = PROGRAM_ORDER, size = 0;
    for (int k = 0; k < program->spec.operand_count; k++) {
        if (!layout_streams_in(program, k)) continue;
        const int own = dtype_size(program->spec.operands[k].dtype);
        if (own <= size) continue;
        lead = k;
        size = own;
    }
    return lead;
}

int layout_walk(const Group *group, const Operand *operand) {
    for (int k = 1; k < group->rank; k++)
        if (operand->strides[group->axes[k - 1]] !=
            operand->strides[group->axes[k]] * group->extents[k])
            return WALK_GENERAL;
    const i64 stride = group->rank ? operand->strides[group->axes[group->rank - 1]] : 0;
    return stride == 0 ? WALK_FIXED : stride == 1 ? WALK_UNIT : WALK_LINEAR;
}

// The first `rank` strides, or-ed together: a power of two divides them all if it divides this.
static i64 stride_bits(const Group *group, const Operand *operand, int rank) {
    i64 bits = 0;
    for (int k = 0; k < rank; k++) bits |= operand->strides[group->axes[k]];
    return bits;
}

int layout_access(const Program *program, const Layout *layout, int operand, int pack) {
    const Group *minor = &layout->minor;
    const Operand *array = &program->operands[operand];
    const OperandSpec *spec = &program->spec.operands[operand];
    if (pack == 1) return ACCESS_SPLAT;
    const int walk = layout_walk(minor, array);
    if (walk == WALK_FIXED) return ACCESS_SPLAT;
    if (walk == WALK_GENERAL && minor->extents[minor->rank - 1] % pack) return ACCESS_EACH;
    const i64 stride = array->strides[minor->axes[minor->rank - 1]];
    if (stride == 0) return ACCESS_SPLAT;
    const bool counts = spec->role == ROLE_COUNTER;
    if (llabs(stride) != 1 || (counts && stride < 0)) return ACCESS_STEPPED;

    const i64 size = dtype_size(spec->dtype);
    const i64 strides = stride_bits(&layout->major, array, layout->major.rank) |
                        (walk == WALK_GENERAL ? stride_bits(minor, array, minor->rank - 1) : 0);
    const i64 boundary = (i64)array->data + (stride < 0 ? size : 0);
    const i64 widest = counts ? COUNTER_GROUP * size : WIDEST_ACCESS;
    const i64 misalignment = (boundary | strides * size) & (least(pack * size, widest) - 1);
    if ((device.is_gpu || counts) && misalignment) return ACCESS_STEPPED;
    return stride > 0 ? ACCESS_PACKED : ACCESS_REVERSED;
}

int layout_widest_pack(const Program *program, i64 size) {
    // Neighbouring threads should take neighbouring elements, which loop and read much alike.
    if (program->loops || program->reads_tables) return 1;
    if (device.is_gpu && program_is_small(program)) return 1; // whatever its alignment
    for (int k = 0; k < program->spec.operand_count; k++) {
        const OperandSpec *operand = &program->spec.operands[k];
        const int own =
            operand->role == ROLE_OUTPUT ? dtype_size(operand->dtype) : operand_read_size(operand);
        if (operand->streams) size = greatest(size, own);
        else if (operand->role != ROLE_OUTPUT && (operand->varies || !program->folded))
            size = greatest(size, least(own, 4));
    }
    return (int)power_below(greatest(tuning.pack_bytes / greatest(size, 1), 1));
}

// On a GPU, a pack that moves as single elements is slower than no pack at all.
static bool suits_gpu(const Program *program, const Layout *layout, int pack, bool writes_packs) {
    bool streams_in = false, reads_packs = false;
    for (int k = 0; k < program->spec.operand_count; k++) {
        const OperandSpec *operand = &program->spec.operands[k];
        if (!operand->streams) continue;
        const int access = layout_access(program, layout, k, pack);
        const bool is_packed = access == ACCESS_PACKED || access == ACCESS_REVERSED;
        if (operand->role == ROLE_OUTPUT && writes_packs && !is_packed) return false;
        if (!operand_read_size(operand)) continue;
        streams_in = true;
        reads_packs |= is_packed;
    }
    return reads_packs || !streams_in;
}

// On the CPU a pack is a loop that can be vectorized, unless it straddles rows.
static bool suits_cpu(const Layout *layout, int pack) {
    const i64 row = layout->minor.rank > 1 ? layout->minor.extents[layout->minor.rank - 1] : 0;
    return row % pack == 0 || row % SHORTEST_CPU_PACK != 0;
}

int layout_choose_pack(const Program *program, const Layout *layout, i64 widest, i64 multiple,
                       bool writes_packs) {
    int pack = (int)power_below(greatest(widest, 1));
    for (; pack > 1; pack /= 2) {
        if (multiple & (pack - 1)) continue;
        if (device.is_gpu ? suits_gpu(program, layout, pack, writes_packs)
                          : suits_cpu(layout, pack))
            break;
    }
    return pack;
}

i64 layout_packs_in_flight(const Program *program, int pack, i64 bytes) {
    if (program->loops) return 1;
    // An input that comes from the cache counts half, and one that is read once a row not at all.
    i64 half_bytes = 0;
    for (int k = 0; k < program->spec.operand_count; k++) {
        const OperandSpec *input = &program->spec.operands[k];
        if (input->varies || !program->folded)
            half_bytes += operand_read_size(input) * (input->streams ? 2 : 1);
    }
    const i64 packs = least(2 * bytes / (greatest(half_bytes, 1) * pack),
                            tuning.unrolled_weight / ((program->weight + 1LL) * pack));
    return greatest(packs, 1);
}

i64 layout_held_bytes(const Program *program) {
    const Spec *spec = &program->spec;
    i64 loaded = 0, widest = 4;
    for (int k = 0; k < spec->operand_count; k++)
        if (spec->operands[k].streams) loaded += operand_read_size(&spec->operands[k]);
    for (int k = 0; k < spec->instruction_count; k++) {
        const Instruction *instruction = &spec->instructions[k];
        if (instruction->varies) widest = greatest(widest, dtype_size(instruction->step.result));
        if (instruction->kind == INSTRUCTION_SCAN)
            widest = greatest(widest, dtype_size(spec->folds[instruction->which].part));
    }
    return greatest(loaded, widest);
}
