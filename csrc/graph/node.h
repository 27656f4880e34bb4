// The nodes of the graph: how a pending buffer is computed from other buffers.
//
// A node has no axes of the user's, only digits. Its result's flat index is a number in a mixed
// radix, and each operand has a stride for each digit. That is all that fusion needs: through any
// view of the result, it finds the strides of the operands, with no rule for any operation.
#ifndef PYGPURED_NODE_H
#define PYGPURED_NODE_H

#include "core/ops.h"
#include "core/reducers.h"
#include "graph/view.h"
#include "plan/offsets.h"

typedef struct Node Node;
typedef struct Edge Edge;

// One operand of a node: a view of a buffer over the node's digits, or else a scalar.
struct Edge {
    Buffer *buffer;
    union {
        Scalar scalar;
        struct {
            Node *reader;
            Edge *next, **link; // among the buffer's readers
            i64 offset, *strides;
            DType dtype;
            bool whole, is_written;
        };
    };
};

typedef enum __attribute__((packed)) {
    NODE_STEP, // an element-wise operation
    NODE_CALL, // one result of a routine
    // Gives each element of a vector its segment's value. One folded digit numbers the segments.
    NODE_SPREAD,
    // The folds. The first operand has the terms. Their indices or the degrees of freedom follow,
    // if the reducer takes them.
    NODE_REDUCE,   // the folded digits number the terms of each result, in their order
    NODE_SCAN,     // the result is stacks x `length` x `inner`, and has no folded digits
    NODE_SEGMENTS, // the folded digits number stacks x `length` x `inner` terms
} NodeKind;

// Where a node has offsets, they are its last operand, which is passed whole.
typedef struct {
    NodeKind kind;
    int arity, weight;
    bool loops;
    PyObject *routine; // of a call or a custom fold: a capsule, which the node keeps alive
    union {
        Step step;
        struct {
            u64 call;  // the same for all results of one call, whose nodes are neighbours
            int field; // which result this is, or -1 if there is only one
        };
        struct {
            Fold fold;
            i64 length, inner;
            i64 window;                      // where segments are sliding windows, their length
            i64 offset_count, offset_stride; // the count is zero where there are none
            OffsetFacts facts;
        };
    };
} Work;

// What computing a node takes, at most. Shared work may count twice, and so may stored work.
typedef struct {
    int nodes, inputs, scalars, folds, weight;
    bool reads_shared, loops;
    i64 largest_input, largest_fold; // in elements; of a fold, its result
} Cost;

struct Node {
    Node *older, *newer;
    Buffer *result;
    u64 birth;
    Work work;
    Cost cost;
    int computed;   // evaluations that have computed it on their way to something else
    u64 last_pass;  // the last of them
    bool explained; // an explanation under way has shown its kernel, and takes it for stored
    // The digits of the result, outermost first, and after them the folded ones.
    int rank, folded_rank;
    i64 *extents;
    Edge edges[];
};

#define EACH_EDGE(edge, node)                                                                      \
    for (__auto_type edge = (node)->edges; edge < (node)->edges + (node)->work.arity; edge++)

static inline bool node_folds(const Node *node) { return node->work.kind >= NODE_REDUCE; }

extern Node *oldest_node;

// Makes a new buffer pending, with a node that has room for `ndim` digits, and none yet.
Node *node_create(Buffer *result, const Work *work, const Argument *arguments, int ndim);

// Adds an axis of `domain`, to which the arguments broadcast, as the innermost digit. If it
// `may_merge`, it joins the digit before it wherever every operand allows.
void node_add_axis(Node *node, const Argument *arguments, const View *domain, int axis, bool folded,
                   bool may_merge);

// Adds a digit along which no operand moves.
void node_add_digit(Node *node, i64 extent);

void node_free(Node *node);

#endif
