// Buffers, and the graph of deferred work between them.
//
// A buffer is dense. It is either stored, with memory on the device, or pending, with a node that
// says how to compute it. It lives while an array holds it or a node reads it. No path through
// pending buffers is longer than MAX_STEPS + 1, which bounds every recursion over the graph.
#ifndef PYGPURED_GRAPH_H
#define PYGPURED_GRAPH_H

#include "engine/engine.h"
#include "graph/facts.h"
#include "plan/plan.h"

typedef struct Node Node;
typedef struct Edge Edge;
typedef struct Import Import;

struct Buffer {
    i64 holders, size;
    DType dtype;
    bool shared, on_other_streams; // see engine/foreign.h
    Import *import;                // where the memory is another library's
    char *data;
    Node *node;
    Edge *readers;
    Partition *partitions; // of offsets in this buffer
    Bounds bounds;         // of its integers
    PyObject *facts;       // these three are good until it is written
    Buffer *next_dropped;
    u64 walk; // the last walk that came by
};

// One operand of a node: a view of a buffer over the node's shape, or else a scalar.
struct Edge {
    Buffer *buffer;
    union {
        Scalar scalar;
        struct {
            Node *reader;
            Edge *next, **link; // among the buffer's readers
            i64 offset, *strides;
            DType dtype;
            bool whole;
        };
    };
};

// What computing a node takes, at most. Shared work may count twice.
typedef struct {
    int nodes, inputs, scalars;
    bool reads_shared;
    i64 largest_input;
} Cost;

enum { LOOP_WEIGHT = 1 << 20 };

typedef struct {
    Step step;
    int arity, weight;
    PyObject *routine; // the capsule behind OP_routine, which a node keeps alive
} Work;

// The node's axes are those of its result in memory order, merged wherever every operand allows.
struct Node {
    Node *older, *newer;
    Buffer *result;
    u64 birth;
    Work work;
    Cost cost;
    int computed; // launches that have computed it on their way to something else
    int rank;
    i64 *extents;
    Edge edges[];
};

#define EACH_EDGE(edge, node)                                                                      \
    for (Edge *edge = (node)->edges; edge < (node)->edges + (node)->work.arity; edge++)

// Stored buffers that only nodes keep alive.
typedef struct {
    i64 count, bytes;
} Orphans;

extern Buffer counter; // element i is i, and takes no memory
extern Orphans orphans;
extern Node *oldest_node;

static inline i64 buffer_bytes(const Buffer *buffer) {
    return buffer->size * dtype_size(buffer->dtype);
}
static inline char *view_data(const View *view) {
    return view->buffer->data + view->offset * dtype_size(view->dtype);
}

// Gives an arranged view a buffer with one holder, and so far neither memory nor a node.
bool buffer_create(View *view);

// Makes the new buffer of `result` pending.
bool buffer_defer(const View *result, const Work *work, const Argument *arguments);

// Makes a buffer stored.
void buffer_settle(Buffer *buffer, char *data);

void buffer_drop(Buffer *buffer);

// Drops what is known about the contents.
void buffer_forget(Buffer *buffer);

// Exchanges the contents of two held buffers of one size. Readers follow the contents.
void buffer_swap(Buffer *a, Buffer *b);

// Starts a walk over the graph, and says whether the current walk meets a buffer for the first
// time.
void walk_begin(void);
bool walk_first_meets(Buffer *buffer);

// A held pending buffer, other than `spared`, that depends on this one; or NULL.
Buffer *find_held_reader(Buffer *buffer, const Buffer *spared);

// What lies beneath a pending buffer.
typedef struct {
    Buffer *oldest_held; // of the pending ones, or NULL
    i64 orphan_bytes;
} Survey;

Survey survey_beneath(const Buffer *buffer);

#endif
