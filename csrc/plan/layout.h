// Sorts a program's axes and merges them into the two indices that kernels use
// (kernels/operand.cuh). Operand 0 is the output.
#ifndef PYGPURED_LAYOUT_H
#define PYGPURED_LAYOUT_H

#include "plan/plan.h"

// Merged axes, outermost first. Each takes its strides from `axes`, the innermost of its parts.
typedef struct {
    int rank;
    i64 size;
    int axes[MAX_DIMS];
    i64 extents[MAX_DIMS];
} Group;

typedef struct {
    Group major, minor;
} Layout;

typedef struct {
    int count;
    int at[MAX_DIMS];
} Axes;

void layout_clear(Layout *layout);

// Adds `axis` as the group's innermost.
void group_add(Group *group, const Program *program, int axis);

// Puts all these axes behind the minor index.
void layout_flat(Layout *layout, const Program *program, const Axes *axes);

// The axes longer than 1, by falling stride of `operand`; in C order where `operand` is -1.
void sort_axes(const Program *program, int operand, Axes *axes);

// Reverses the axes along which `operand` runs backwards.
void flip_to_ascend(Program *program, int operand);

// Whether the operand is read from memory, and no axis repeats its elements.
bool is_full_size(const Program *program, int operand);

// The full-size input with the widest items, or -1.
int lead_input(const Program *program);

int walk_of(const Group *group, const Operand *operand);
int reach_of(const Program *program, const Layout *layout, int operand, int pack);

// The largest pack, up to `widest`, that divides `multiple` and gives wide accesses where they
// matter: for one full-size input and, if `writes_packs`, for the output.
int choose_pack(const Program *program, const Layout *layout, int widest, i64 multiple,
                bool writes_packs);

#endif
