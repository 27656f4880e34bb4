// Runs a fused program: classifies its layout, chooses a kernel family and its geometry, and
// launches. Nothing that is chosen here may change the order of a fold's terms, unless it follows
// from the fold's own shape, dtype and offsets.
#ifndef PYGPURED_PLAN_H
#define PYGPURED_PLAN_H

#include "device/stop.h"
#include "jit/spec.h"
#include "plan/offsets.h"
#include "plan/ranks.h"
#include "plan/sort.h"
#include "plan/sums.h"

typedef enum {
    PROGRAM_MAP,
    // A map that stores nothing, and runs once for each element, in at most `length` threads.
    PROGRAM_EACH,
    // Reductions and short scans. The folded axes, in order, number the terms of a row.
    PROGRAM_ROWS,
    // One long or ragged scan. All the axes, in order, number stacks x `length` x `inner` elements.
    PROGRAM_SCAN,
    // One fold of segments. The folded axes number its terms as a scan's, and the others number its
    // results, which are stacks x segments x `inner`. No operand moves along axes of both kinds.
    // With a `window`, the segments are all the stretches of that length, and there are no offsets.
    PROGRAM_SEGMENTS,
    // The same for a vector, with any number of folds and spreads.
    PROGRAM_RAGGED,
    // The output of these two is `length` contiguous elements, and its strides are zero. The first
    // writes the flat indices of true terms, and the second combines each term at its index.
    PROGRAM_SELECT,
    PROGRAM_SCATTER,
    // One launch of a sort, which has its own outputs. The terms are keys, and the indices
    // payloads.
    PROGRAM_SORT,
    // The same for finding the keys at a rank, which is the payload.
    PROGRAM_RANKS,
    // One launch of sums of floats by index, which also has its own outputs.
    PROGRAM_SUMS,
} ProgramKind;

typedef struct {
    char *data;
    bool is_written;       // an output, or a table that a routine writes
    i64 strides[MAX_DIMS]; // in elements
} Operand;

// Instructions over a shape with no empty axis. No output overlaps an input, unless it is the same
// view. The caller fills in all of `spec` but its geometry and the operands' walks and access.
// Launching uses the program up.
typedef struct {
    ProgramKind kind;
    int ndim;
    i64 shape[MAX_DIMS];
    u64 folded; // a bit for each axis
    i64 length, inner, window;
    union {
        const void *step; // of a program that has its own outputs
        const SortStep *sort;
        const RankStep *ranks;
        const SumStep *sums;
    };
    Offsets offsets;   // where their count is not zero
    Segments segments; // for the planner: any offsets and cuts that it has given the kernel to read
    Operand operands[MAX_OPERANDS];
    Scalar scalars[MAX_SCALARS];
    const Routine *routines[MAX_CALLS];
    int weight;        // of all the instructions, for one element
    bool staged;       // elements need a fold's result, so they must wait on chip
    bool loops;        // in a routine
    bool reads_tables; // in a routine or a short fold
    bool writes_new_memory;
    Stop stop;         // of a routine that polls
    PyObject *sources; // if set, this list receives the kernel's source, and nothing is launched
    Spec spec;
} Program;

// Whether a launch has room for the arguments of this many operands and scalars.
bool program_has_room(const Program *program, int operands, int scalars);

// Whether compiling would be the program's main cost, so that one kernel should serve all its
// sizes.
bool program_is_small(const Program *program);

// Whether the device can hold what a program of rows, or a ragged one, must keep on chip. With one
// fold that no later stage needs, it can always run.
bool plan_fits(Program *program);

// The launches of the library all go through here, or through offsets_check.
bool plan_launch(Program *program);

// Whether a scan is a row on chip, in the order of the aligned tree. Otherwise it goes in tiles.
bool plan_scan_is_short(const Fold *fold, i64 length, i64 inner, i64 size);

// Whether a vector's segments are folded on chip, in a ragged program. Otherwise they go in tiles.
bool plan_segments_are_short(const Fold *fold, const OffsetFacts *facts);

// Whether the result should have the segmented axis outermost, given the elements from it inward.
bool plan_prefers_segments_outermost(i64 stack_size);

// Gives back the memory through which blocks talk.
void grid_scratch_release(void);

#endif
