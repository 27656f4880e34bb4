// Questions that take a walk over the graph.
#ifndef PYGPURED_WALK_H
#define PYGPURED_WALK_H

#include "graph/graph.h"

// Starts a walk. One walk is under way at a time.
void walk_begin(void);

// Whether the current walk has met this buffer; and the same, but it now has.
bool walk_has_met(const Buffer *buffer);
bool walk_first_meets(Buffer *buffer);

// A list that holds its buffers. Start it as {0}, and mark it HELD_LIST.
typedef struct {
    Buffer **items;
    i64 count, capacity;
    i64 bytes; // of them all
} BufferList;

#define HELD_LIST __attribute__((cleanup(buffer_list_clear)))

bool buffer_list_add(BufferList *list, Buffer *buffer);
void buffer_list_sort(BufferList *list); // of pending buffers, oldest first
void buffer_list_truncate(BufferList *list, i64 count);
void buffer_list_clear(BufferList *list);

// Adds the nearest held pending buffers, other than `spared`, that depend on this one. Once they
// are stored, no other does. It stops early when the list has over `most_bytes`.
bool walk_to_held_readers(Buffer *buffer, const Buffer *spared, i64 most_bytes, BufferList *list);

// What lies beneath a pending buffer.
typedef struct {
    int nodes, folds;    // each counted once, with the buffer's own
    Buffer *oldest_held; // of the pending ones, or NULL
    i64 orphan_bytes;
} Survey;

Survey walk_beneath(const Buffer *buffer);

#endif
