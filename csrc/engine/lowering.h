// The state that the files of lowering share. lower.h is their interface.
#ifndef PYGPURED_LOWERING_H
#define PYGPURED_LOWERING_H

#include "graph/walk.h"
#include "plan/plan.h"

// Where a program's elements lie in a buffer. After the program's own axes comes one more, which
// runs along a short fold while one is being lowered.
typedef struct {
    i64 offset, strides[MAX_DIMS];
} Place;

// What a program is for.
typedef struct {
    ProgramKind kind;   // PROGRAM_MAP, which a fold may turn into another; or SELECT or a later one
    const View *source; // broadcast to the shape of `over`, as `indices` are
    const View *indices;  // of a scatter, or a sort's payloads
    const View *over;     // for a map, this is the output
    Reducer reducer;      // of a scatter
    const View *target;   // of a scatter or a selection. A sort's gives only the keys' dtype
    Buffer *stored;       // the buffer that the program stores whole, or NULL for a write
    const Buffer *spared; // a buffer that nothing will read after this program
} Goal;

// A node that the program computes, at one place.
typedef struct {
    Node *node;
    int value, call; // the second is the value of the call that a field comes from
    Place place;
} Visit;

// The buffer behind an operand. An output has one if the program stores it whole.
typedef struct {
    Buffer *buffer;
    i64 offset;
} Origin;

typedef struct {
    const Goal *goal;
    Program program;
    Origin origins[MAX_OPERANDS];
    Visit visits[MAX_STEPS + MAX_OPERANDS];
    Buffer *blockers[MAX_INPUTS]; // pending buffers that the program reads, to be stored first
    int input_count, visit_count, blocker_count, most_visits;
    int open_folds; // those whose terms are being lowered
    // While a buffer joins: where its own operands and visits start, and how often it has met
    // others.
    int first_operand, first_visit, shares;
    bool needs_total[VALUE_COUNT]; // whether a value depends on the result of a reduction

    // The domain: the program's axes, and the fold that decided them.
    Place source, indices, output;
    const Node *lead;
    const Node *wanted_lead; // if set, no other may lead
    bool may_lead;           // a fold may still decide the domain
    bool may_stage;          // elements may use the results of reductions
    i64 too_long; // rows of this length, which the goal repeats a total along, do not fit
    bool hoped;   // costly work was let in, in the hope that it would be done once for a row

    bool in_routine, in_short;
    int short_visits; // those before the current short fold
    int novelty;      // of the program's inputs
    bool is_stepping; // through a program that was not worth a kernel
    u64 pass;         // numbers the user's call that is being served
} Lowering;

// What lies above a node, on the way down from the goal.
typedef struct {
    int computed;     // how often its reader has been
    bool per_element; // it is needed for each element of a row, and not once for the row
    // A routine that loops or reads tables needs it. Such code must not run in the idle lanes of a
    // fold's kernel, where it would waste time, or trust the bounds of values that are not real.
    bool under_routine;
} Reader;

// In place of a value: the program has no room, or a lead has just changed its domain.
enum { FULL = -1 };

// place.c

// The program's axes, and that of a short fold.
static inline int place_axes(const Program *program) { return program->ndim + 1; }

void place_copy(const Program *program, Place *to, const Place *from);
bool place_equal(const Program *program, const Place *a, const Place *b);

// The place that numbers the elements of these axes in order, `unit` apart.
void place_dense(const Program *program, u64 axes, i64 unit, Place *place);
bool place_is_dense(const Program *program, u64 axes, const Place *place);

// The elements of these axes; and the axes, longer than 1, along which a place stays still.
i64 place_count(const Program *program, u64 axes);
u64 place_still_axes(const Program *program, const Place *place);

// Whether a place in a node's result, or among its folded digits, has no strides in its operands.
bool place_carries(const Program *program, const Node *node, bool folded, const Place *place);

// The place of an operand. `along` is one among the folded digits, or NULL.
void place_follow(const Program *program, const Node *node, const Edge *edge, const Place *place,
                  const Place *along, Place *beneath);

// instructions.c. Each gives the number of a value, or FULL.

int instructions_add_input(Lowering *lowering, Buffer *buffer, DType dtype, const Place *place,
                           bool whole);
int instructions_add_scalar(Lowering *lowering, const Scalar *scalar);
int instructions_add_step(Lowering *lowering, const Step *step);
int instructions_add_call(Lowering *lowering, const Node *node, const uint8_t *arguments);

// Gives the number of a call of the node's routine, which is no instruction yet.
int instructions_add_routine(Lowering *lowering, const Node *node, int arity);

// `operands` are as jit/spec.h has them for this kind.
int instructions_add(Lowering *lowering, InstructionKind kind, int which, DType result,
                     const int *operands, int count);
int instructions_add_fold(Lowering *lowering, InstructionKind kind, const Fold *fold,
                          const int *operands, int length);
int instructions_add_output(Lowering *lowering, Buffer *buffer, DType dtype, const Place *place,
                            int value);

// domain.c

// Starts the domain as the goal's shape, with no fold.
void domain_reset(Lowering *lowering);

// Lets a fold or a spread decide the domain, if it can from this place.
bool domain_follow(Lowering *lowering, const Node *node, const Place *place);

// Whether the program's domain is that of this fold or spread.
bool domain_matches(const Lowering *lowering, const Node *node, const Place *place, Reader reader);

// Whether a node has the program's offsets, and a ragged program can fold its segments.
bool domain_has_segments(const Lowering *lowering, const Node *node);

// The axes that are not folded.
u64 domain_kept_axes(const Program *program);

// fuse.c

// Adds whatever computes a buffer's elements at `place`.
int fuse_buffer(Lowering *lowering, Buffer *buffer, DType dtype, const Place *place, Reader reader);

// The last of the element-wise steps that alone read a buffer, one after another, and are no
// larger; or the buffer itself.
Buffer *fuse_last_sole_reader(Buffer *buffer);

#endif
