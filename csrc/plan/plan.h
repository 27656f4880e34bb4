// Runs a fused expression: classifies its layout, chooses a kernel and its geometry, and launches.
#ifndef PYGPURED_PLAN_H
#define PYGPURED_PLAN_H

#include "jit/spec.h"

typedef struct {
    char *data;
    i64 table_bytes;
    i64 strides[MAX_DIMS]; // in elements
} Operand;

// An expression over a shape with no empty axis. The caller fills in the part of `spec` that says
// what is computed: the dtypes, counts, roles, steps, `last`, `place`, `value` and the reducer.
// Planning uses the program up.
typedef struct {
    int ndim;
    i64 shape[MAX_DIMS];
    Operand operands[1 + MAX_INPUTS]; // the output, then the inputs
    Scalar scalars[MAX_SCALARS];
    int weight;               // of all the steps
    bool loops, reads_tables; // in a routine
    bool writes_new_memory;
    int routine_count;
    const Routine *routines[MAX_STEPS]; // one for each call
    PyObject **source; // if set, it receives the kernel's source, and nothing is launched
    Spec spec;
} Program;

// Whether a launch has room for the arguments of this many inputs and scalars.
bool program_has_room(const Program *program, int inputs, int scalars);

// In each of these, terms are cast to the output's dtype first, except for a variance or a place.
// The output overlaps no input, unless it is the same view.
bool plan_map(Program *program);

// Bit k of `axes` is set where axis k is reduced. The output's stride there is zero.
// A variance divides by the count of terms less `lost`.
bool plan_reduce(Program *program, u64 axes, double lost);

// Scans along one axis, or along all of them in C order where `axis` is -1.
bool plan_scan(Program *program, int axis, bool exclusive);

// The output of these two is `length` contiguous elements, and its strides are zero.
// The first writes the flat indices of true terms, and the second combines each term at its place.
bool plan_select(Program *program, i64 length);
bool plan_scatter(Program *program, i64 length);

// Offsets that were checked, and cut into tiles. A list of them is kept with the offsets.
typedef struct Partition Partition;
void partitions_free(Partition **list);

// What the check of offsets found. If they are bad, nothing is written.
typedef struct {
    i64 bad; // the first bad position, or -1
    i64 first, last;
} OffsetFacts;

typedef struct {
    char *data;
    DType dtype;
    i64 stride, count;
    Partition **known;
    OffsetFacts *facts;
} Offsets;

// The output is dense, in any order of axes, and has offsets->count - 1 entries along `axis`.
bool plan_segments(Program *program, int axis, const Offsets *offsets);

// The output is dense. Outside the offsets it is left unspecified.
bool plan_ragged_scan(Program *program, int axis, const Offsets *offsets);

// Whether the result should have the segmented axis outermost, given the elements from it inward.
bool segments_prefer_outermost(i64 stack_size);

// Only the check, for an array with nothing to sum.
bool offsets_check(const Offsets *offsets, i64 length);

// Gives back the memory through which blocks talk.
void grid_scratch_release(void);

#endif
