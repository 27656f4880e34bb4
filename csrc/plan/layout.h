// Sorts a program's axes and merges them into the two indices that kernels use
// (kernels/block/operand.cuh), and finds how wide and how many the accesses should be.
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

enum { PROGRAM_ORDER = -1 };

// The axes longer than 1, by falling stride of `operand`, or in PROGRAM_ORDER. Those along which
// the operand repeats come first.
void layout_sort_axes(const Program *program, int operand, Axes *axes);

void layout_clear(Layout *layout);

// Adds `axis` as the group's innermost.
void layout_add_axis(Group *group, const Program *program, int axis);

// Puts all axes behind the minor index, in the order of `operand`.
void layout_flat(Layout *layout, const Program *program, int operand);

// Puts the folded axes behind the minor index and the others behind the major one.
void layout_by_folding(Layout *layout, const Program *program);

// Reverses the axes along which `operand` runs backwards.
void layout_flip_to_ascend(Program *program, int operand);

// Whether the operand is an input that streams from memory.
bool layout_streams_in(const Program *program, int operand);

// The streaming input with the widest items, or PROGRAM_ORDER.
int layout_lead_input(const Program *program);

int layout_walk(const Group *group, const Operand *operand);
int layout_access(const Program *program, const Layout *layout, int operand, int pack);

// The widest pack that the streaming operands allow, and items of `size` bytes.
int layout_widest_pack(const Program *program, i64 size);

// The largest pack, up to `widest`, that divides `multiple` and gives wide accesses where they
// matter: for one streaming input and, if `writes_packs`, for the streaming outputs.
int layout_choose_pack(const Program *program, const Layout *layout, i64 widest, i64 multiple,
                       bool writes_packs);

// The packs of `pack` elements that a thread loads at once to have this many bytes on their way.
i64 layout_packs_in_flight(const Program *program, int pack, i64 bytes);

// The bytes of registers that an element takes while a program holds it.
i64 layout_held_bytes(const Program *program);

#endif
