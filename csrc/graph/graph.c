#include "graph/graph.h"

#include "device/memory.h"
#include "graph/retired.h"

Buffer counter = {.holders = 1, .dtype = I64, .data = (char *)COUNTER_ORIGIN};
Orphans orphans;

bool buffer_create(View *view) {
    view->buffer = PyMem_Malloc(sizeof(Buffer));
    if (!view->buffer) return PyErr_NoMemory();
    *view->buffer = (Buffer){.holders = 1, .size = view_size(view), .dtype = view->dtype};
    return true;
}

bool buffer_allocate(View *view) {
    if (!buffer_create(view)) return false;
    Buffer *buffer = view->buffer;
    if (!buffer->size) return true;
    buffer->data = memory_allocate(buffer_bytes(buffer));
    return buffer->data;
}

static void enlist_orphan(Buffer *buffer) {
    buffer->next_orphan = orphans.first;
    if (orphans.first) orphans.first->orphan_link = &buffer->next_orphan;
    buffer->orphan_link = &orphans.first;
    orphans.first = buffer;
    orphans.count++;
    orphans.bytes += buffer_bytes(buffer);
}

static void delist_orphan(Buffer *buffer) {
    *buffer->orphan_link = buffer->next_orphan;
    if (buffer->next_orphan) buffer->next_orphan->orphan_link = buffer->orphan_link;
    buffer->orphan_link = NULL;
    orphans.count--;
    orphans.bytes -= buffer_bytes(buffer);
}

void buffer_forget(Buffer *buffer) {
    if (buffer->partitions) partitions_free(&buffer->partitions);
    Py_CLEAR(buffer->facts);
    buffer->bounds.known = false;
}

void buffer_free_if_unused(Buffer *buffer) {
    if (buffer->holders || buffer->readers) return;
    if (buffer->orphan_link) delist_orphan(buffer);
    if (buffer->node) node_free(buffer->node);
    buffer_forget(buffer);
    if (buffer->import || buffer->on_other_streams) {
        retired_add(buffer);
        return;
    }
    if (buffer->data) memory_free(buffer->data, buffer_bytes(buffer));
    PyMem_Free(buffer);
}

void buffer_drop(Buffer *buffer) {
    if (--buffer->holders) return;
    if (buffer->data && buffer->readers) enlist_orphan(buffer);
    buffer_free_if_unused(buffer);
}

void buffer_settle(Buffer *buffer, char *data) {
    node_free(buffer->node);
    buffer->node = NULL;
    buffer->data = data;
}

static void take_readers(Buffer *buffer, Edge *readers) {
    buffer->readers = readers;
    if (readers) readers->link = &buffer->readers;
    for (Edge *edge = readers; edge; edge = edge->next) edge->buffer = buffer;
}

static void take_contents(Buffer *buffer, const Buffer *from) {
    buffer->data = from->data;
    buffer->partitions = from->partitions;
    buffer->facts = from->facts;
    buffer->bounds = from->bounds;
    buffer->node = from->node;
    if (buffer->node) buffer->node->result = buffer;
    take_readers(buffer, from->readers);
}

void buffer_swap(Buffer *a, Buffer *b) {
    const Buffer was_a = *a;
    take_contents(a, b);
    take_contents(b, &was_a);
}

void buffer_move_readers(Buffer *from, Buffer *to) {
    take_readers(to, from->readers);
    from->readers = NULL;
}
