// Buffers, and the graph of deferred work between them.
//
// A buffer is dense. It is either stored, with memory on the device, or pending, with a node that
// says how to compute it. It lives while an array holds it or a node reads it. No pending buffer
// has more than MAX_STEPS others beneath it, which bounds every recursion over the graph.
#ifndef PYGPURED_GRAPH_H
#define PYGPURED_GRAPH_H

#include "graph/facts.h"
#include "graph/node.h"
#include "jit/routine.h"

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
    int novelty;           // see engine/novelty.c
    Buffer *next_dropped;
    Buffer *next_orphan, **orphan_link;
    u64 walk; // the last walk that came by
};

// Stored buffers that only nodes keep alive.
typedef struct {
    Buffer *first;
    i64 count, bytes;
} Orphans;

extern Buffer counter; // element i is i, and takes no memory
extern Orphans orphans;

static inline i64 buffer_bytes(const Buffer *buffer) {
    return buffer->size * dtype_size(buffer->dtype);
}
static inline char *view_data(const View *view) {
    return view->buffer->data + view->offset * dtype_size(view->dtype);
}

// The node that has yet to be computed, or NULL.
static inline Node *buffer_pending(const Buffer *buffer) {
    return buffer->node && !buffer->node->explained ? buffer->node : NULL;
}

// Gives an arranged view a buffer with one holder, and so far neither memory nor a node.
bool buffer_create(View *view);

// The same, with memory.
bool buffer_allocate(View *view);

// Makes a held buffer stored.
void buffer_settle(Buffer *buffer, char *data);

// Takes away one holder.
void buffer_drop(Buffer *buffer);
void buffer_free_if_unused(Buffer *buffer);

// Drops what is known about the contents.
void buffer_forget(Buffer *buffer);

// Exchanges the contents of two held buffers of one size. Readers follow the contents.
void buffer_swap(Buffer *a, Buffer *b);

// Has all readers of one held buffer read another, which has the same bytes and no readers.
void buffer_move_readers(Buffer *from, Buffer *to);

#endif
