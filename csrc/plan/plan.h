// Runs a fused expression: classifies its layout, chooses a kernel and its geometry, and launches.
#ifndef PYGPURED_PLAN_H
#define PYGPURED_PLAN_H

#include "jit/spec.h"

typedef struct {
    char *data;
    i64 strides[MAX_DIMS]; // in elements
} Operand;

// An expression over a shape with no empty axis. The caller fills in the part of `spec` that says
// what is computed: the dtypes, counts, steps, `last` and `value`. Planning uses the program up.
typedef struct {
    int ndim;
    i64 shape[MAX_DIMS];
    Operand operands[1 + MAX_INPUTS]; // the output, then the inputs
    Scalar scalars[MAX_SCALARS];
    int weight; // of all the steps
    Spec spec;
} Program;

// Whether a launch has room for the arguments of this many inputs and scalars.
bool program_has_room(const Program *program, int inputs, int scalars);

// In each of these, the output's dtype is the dtype of the sum, and terms are cast to it first.
// The output overlaps no input, unless it is the same view.
bool plan_map(Program *program);

// Bit k of `axes` is set where axis k is summed. The output's stride there is zero.
bool plan_sum(Program *program, u64 axes);

// Scans along one axis, or along all of them in C order where `axis` is -1.
bool plan_scan(Program *program, int axis, bool exclusive);

// Offsets that were checked, and cut into tiles. A list of them is kept with the offsets.
typedef struct Partition Partition;
void partitions_free(Partition **list);

typedef struct {
    char *data;
    DType dtype;
    i64 stride, count;
    Partition **known;
} Offsets;

// The output is dense, in any order of axes, and has offsets->count - 1 entries along `axis`.
// If the offsets are bad, nothing is written and *bad is their first bad position; else it is -1.
bool plan_segments(Program *program, int axis, const Offsets *offsets, i64 *bad);

// Whether the result should have the segmented axis outermost, given the elements from it inward.
bool segments_prefer_outermost(i64 stack_size);

// Only the check, for an array with nothing to sum.
bool offsets_check(const Offsets *offsets, i64 length, i64 *bad);

// Gives back the memory through which blocks talk.
void board_release(void);

#endif
