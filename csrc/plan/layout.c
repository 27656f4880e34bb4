#include "plan/layout.h"

#include "device/device.h"

enum { WIDEST_ACCESS = 16, SHORTEST_CPU_PACK = 4 };

void layout_clear(Layout *layout) {
    layout->major.rank = layout->minor.rank = 0;
    layout->major.size = layout->minor.size = 1;
}

void group_add(Group *group, const Program *program, int axis) {
    const i64 extent = program->shape[axis];
    bool merges = group->rank > 0;
    for (int k = 0; merges && k <= program->spec.input_count; k++) {
        const i64 *strides = program->operands[k].strides;
        merges = strides[group->axes[group->rank - 1]] == strides[axis] * extent;
    }
    if (!merges) group->extents[group->rank++] = 1;
    group->axes[group->rank - 1] = axis;
    group->extents[group->rank - 1] *= extent;
    group->size *= extent;
}

void layout_flat(Layout *layout, const Program *program, const Axes *axes) {
    layout_clear(layout);
    for (int k = 0; k < axes->count; k++) group_add(&layout->minor, program, axes->at[k]);
}

void sort_axes(const Program *program, int operand, Axes *axes) {
    const i64 *strides = operand < 0 ? NULL : program->operands[operand].strides;
    axes->count = 0;
    for (int axis = 0; axis < program->ndim; axis++) {
        if (program->shape[axis] == 1) continue;
        int at = axes->count++;
        for (; strides && at > 0 && llabs(strides[axes->at[at - 1]]) < llabs(strides[axis]); at--)
            axes->at[at] = axes->at[at - 1];
        axes->at[at] = axis;
    }
}

void flip_to_ascend(Program *program, int operand) {
    for (int axis = 0; axis < program->ndim; axis++) {
        if (program->operands[operand].strides[axis] >= 0) continue;
        for (int k = 0; k <= program->spec.input_count; k++) {
            Operand *flipped = &program->operands[k];
            flipped->data += (program->shape[axis] - 1) * flipped->strides[axis] *
                             dtype_size(program->spec.operands[k].dtype);
            flipped->strides[axis] *= -1;
        }
    }
}

bool is_full_size(const Program *program, int operand) {
    if (!streamed_size(&program->spec.operands[operand])) return false;
    for (int axis = 0; axis < program->ndim; axis++)
        if (program->shape[axis] > 1 && program->operands[operand].strides[axis] == 0) return false;
    return true;
}

int lead_input(const Program *program) {
    int lead = -1, size = 0;
    for (int k = 1; k <= program->spec.input_count; k++)
        if (dtype_size(program->spec.operands[k].dtype) > size && is_full_size(program, k))
            lead = k, size = dtype_size(program->spec.operands[k].dtype);
    return lead;
}

int walk_of(const Group *group, const Operand *operand) {
    for (int k = 1; k < group->rank; k++)
        if (operand->strides[group->axes[k - 1]] !=
            operand->strides[group->axes[k]] * group->extents[k])
            return WALK_GENERAL;
    return group->rank && operand->strides[group->axes[group->rank - 1]] ? WALK_LINEAR : WALK_FIXED;
}

// The first `rank` strides, or-ed together: a power of two divides them all if it divides this.
static i64 stride_bits(const Group *group, const Operand *operand, int rank) {
    i64 bits = 0;
    for (int k = 0; k < rank; k++) bits |= operand->strides[group->axes[k]];
    return bits;
}

int reach_of(const Program *program, const Layout *layout, int operand, int pack) {
    const Group *minor = &layout->minor;
    const Operand *array = &program->operands[operand];
    const int walk = walk_of(minor, array),
              size = dtype_size(program->spec.operands[operand].dtype);
    if (walk == WALK_FIXED || pack == 1) return REACH_SPLAT;
    if (walk == WALK_GENERAL && minor->extents[minor->rank - 1] % pack) return REACH_EACH;
    const i64 stride = array->strides[minor->axes[minor->rank - 1]];
    if (stride != 1 || program->spec.operands[operand].role == ROLE_COUNTER)
        return stride ? REACH_STEPPED : REACH_SPLAT;
    const i64 strides = stride_bits(&layout->major, array, layout->major.rank) |
                        (walk == WALK_GENERAL ? stride_bits(minor, array, minor->rank - 1) : 0);
    const i64 misalignment =
        ((i64)array->data | strides * size) & (least((i64)pack * size, WIDEST_ACCESS) - 1);
    return device.is_gpu && misalignment ? REACH_STEPPED : REACH_PACKED;
}

// On a GPU, a pack that moves as single elements is slower than no pack at all.
static bool suits_gpu(const Program *program, const Layout *layout, int pack, bool writes_packs) {
    if (writes_packs && reach_of(program, layout, 0, pack) != REACH_PACKED) return false;
    bool any_full_size = false;
    for (int k = 1; k <= program->spec.input_count; k++) {
        if (!is_full_size(program, k)) continue;
        if (reach_of(program, layout, k, pack) == REACH_PACKED) return true;
        any_full_size = true;
    }
    return !any_full_size;
}

// On the CPU a pack is a loop that can be vectorized, unless it straddles rows.
static bool suits_cpu(const Layout *layout, int pack) {
    const i64 row = layout->minor.rank > 1 ? layout->minor.extents[layout->minor.rank - 1] : 0;
    return row % pack == 0 || row % SHORTEST_CPU_PACK != 0;
}

int choose_pack(const Program *program, const Layout *layout, int widest, i64 multiple,
                bool writes_packs) {
    int pack = widest;
    while (pack > 1 &&
           (multiple % pack || !(device.is_gpu ? suits_gpu(program, layout, pack, writes_packs)
                                               : suits_cpu(layout, pack))))
        pack /= 2;
    return pack;
}
