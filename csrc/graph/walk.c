#include "graph/walk.h"

static u64 walks;

void walk_begin(void) { walks++; }

bool walk_has_met(const Buffer *buffer) { return buffer->walk == walks; }

bool walk_first_meets(Buffer *buffer) {
    const bool first = !walk_has_met(buffer);
    buffer->walk = walks;
    return first;
}

bool buffer_list_add(BufferList *list, Buffer *buffer) {
    if (list->count == list->capacity) {
        const i64 capacity = greatest(2 * list->capacity, 8);
        Buffer **items = (Buffer **)PyMem_Realloc((void *)list->items, capacity * sizeof *items);
        if (!items) return PyErr_NoMemory();
        list->items = items;
        list->capacity = capacity;
    }
    buffer->holders++;
    list->items[list->count++] = buffer;
    // Deferred arrays can be too large to add up.
    list->bytes += least(buffer_bytes(buffer), LLONG_MAX - list->bytes);
    return true;
}

static int by_birth(const void *a, const void *b) {
    const u64 first = (*(Buffer *const *)a)->node->birth,
              second = (*(Buffer *const *)b)->node->birth;
    return (first > second) - (first < second);
}

void buffer_list_sort(BufferList *list) {
    if (list->count) qsort((void *)list->items, list->count, sizeof *list->items, by_birth);
}

void buffer_list_truncate(BufferList *list, i64 count) {
    while (list->count > count) {
        Buffer *buffer = list->items[--list->count];
        list->bytes -= least(buffer_bytes(buffer), list->bytes);
        buffer_drop(buffer);
    }
}

void buffer_list_clear(BufferList *list) {
    if (!list->items) return;
    buffer_list_truncate(list, 0);
    PyMem_Free((void *)list->items);
    *list = (BufferList){0};
}

static bool climb(const Buffer *buffer, const Buffer *spared, i64 most_bytes, BufferList *list) {
    for (const Edge *edge = buffer->readers; edge && list->bytes <= most_bytes; edge = edge->next) {
        Buffer *reader = edge->reader->result;
        if (!walk_first_meets(reader)) continue;
        const bool is_held = reader->holders && reader != spared;
        if (is_held ? !buffer_list_add(list, reader) : !climb(reader, spared, most_bytes, list))
            return false;
    }
    return true;
}

bool walk_to_held_readers(Buffer *buffer, const Buffer *spared, i64 most_bytes, BufferList *list) {
    walk_begin();
    return climb(buffer, spared, most_bytes, list);
}

static void descend(Node *node, Survey *survey) {
    survey->nodes++;
    survey->folds += node_folds(node);
    EACH_EDGE (edge, node) {
        Buffer *buffer = edge->buffer;
        if (!buffer || !walk_first_meets(buffer)) continue;
        if (!buffer_pending(buffer)) {
            if (buffer->orphan_link) survey->orphan_bytes += buffer_bytes(buffer);
            continue;
        }
        if (buffer->holders &&
            (!survey->oldest_held || buffer->node->birth < survey->oldest_held->node->birth))
            survey->oldest_held = buffer;
        descend(buffer->node, survey);
    }
}

Survey walk_beneath(const Buffer *buffer) {
    Survey survey = {0};
    walk_begin();
    descend(buffer->node, &survey);
    return survey;
}
