#include "graph/graph.h"

#include "device/memory.h"
#include "graph/retired.h"

Buffer counter = {.holders = 1, .dtype = I64, .data = (char *)COUNTER_ORIGIN};
Orphans orphans;
Node *oldest_node;
static Node *newest_node;
static u64 births, walks;

bool buffer_create(View *view) {
    if (!(view->buffer = PyMem_Malloc(sizeof(Buffer)))) return PyErr_NoMemory(), false;
    *view->buffer = (Buffer){.holders = 1, .size = view_size(view), .dtype = view->dtype};
    return true;
}

static void count_if_orphan(const Buffer *buffer, int change) {
    if (buffer->data && !buffer->holders)
        orphans.count += change, orphans.bytes += change * buffer_bytes(buffer);
}

void buffer_forget(Buffer *buffer) {
    partitions_free(&buffer->partitions);
    Py_CLEAR(buffer->facts);
    buffer->bounds.known = false;
}

static void node_free(Node *node);

static void free_if_unused(Buffer *buffer) {
    if (buffer->holders || buffer->readers) return;
    count_if_orphan(buffer, -1);
    if (buffer->node) node_free(buffer->node);
    buffer_forget(buffer);
    if (buffer->import || buffer->on_other_streams) {
        retired_add(buffer);
        return;
    }
    if (buffer->data) memory_free(buffer->data, buffer_bytes(buffer));
    PyMem_Free(buffer);
}

static void node_free(Node *node) {
    *(node->older ? &node->older->newer : &oldest_node) = node->newer;
    *(node->newer ? &node->newer->older : &newest_node) = node->older;
    EACH_EDGE (edge, node) {
        if (!edge->buffer) continue;
        if ((*edge->link = edge->next)) edge->next->link = edge->link;
        free_if_unused(edge->buffer);
    }
    Py_XDECREF(node->work.routine);
    PyMem_Free(node);
}

void buffer_drop(Buffer *buffer) {
    buffer->holders--;
    count_if_orphan(buffer, 1);
    free_if_unused(buffer);
}

void buffer_settle(Buffer *buffer, char *data) {
    if (buffer->node) node_free(buffer->node);
    buffer->node = NULL, buffer->data = data;
    count_if_orphan(buffer, 1);
}

static void attach(Node *node, Edge *edge, const View *view) {
    Buffer *buffer = edge->buffer = view->buffer;
    edge->reader = node, edge->offset = view->offset, edge->dtype = view->dtype;
    if ((edge->next = buffer->readers)) edge->next->link = &edge->next;
    edge->link = &buffer->readers, buffer->readers = edge;

    const Cost beneath =
        buffer->node
            ? buffer->node->cost
            : (Cost){.inputs = 1, .reads_shared = buffer->shared, .largest_input = buffer->size};
    Cost *cost = &node->cost;
    cost->nodes += beneath.nodes, cost->inputs += beneath.inputs, cost->scalars += beneath.scalars;
    cost->reads_shared |= beneath.reads_shared;
    cost->largest_input = greatest(cost->largest_input, beneath.largest_input);
}

static void add_axis(Node *node, const Argument *arguments, const View *result, int axis) {
    const int arity = node->work.arity;
    const i64 extent = result->dims[axis].extent;
    i64 strides[MAX_ROUTINE_ARITY];
    bool merges = node->rank > 0;
    for (int k = 0; k < arity; k++) {
        if (!arguments[k].view) continue;
        strides[k] =
            arguments[k].whole ? 0 : view_broadcast_stride(arguments[k].view, result->ndim, axis);
        // A merged axis could not be followed down into a node that keeps it apart.
        const Node *beneath = arguments[k].view->buffer->node;
        merges = merges && !(beneath && beneath->rank > 1 && strides[k]) &&
                 node->edges[k].strides[node->rank - 1] == strides[k] * extent;
    }
    if (!merges) node->extents[node->rank++] = 1;
    node->extents[node->rank - 1] *= extent;
    for (int k = 0; k < arity; k++)
        if (arguments[k].view) node->edges[k].strides[node->rank - 1] = strides[k];
}

bool buffer_defer(const View *result, const Work *work, const Argument *arguments) {
    const size_t arity = work->arity, ndim = result->ndim;
    Node *node =
        PyMem_Malloc(sizeof(Node) + arity * sizeof(Edge) + (1 + arity) * ndim * sizeof(i64));
    if (!node) return PyErr_NoMemory(), false;
    *node = (Node){.older = newest_node,
                   .result = result->buffer,
                   .birth = births++,
                   .work = *work,
                   .cost.nodes = 1,
                   .extents = (i64 *)(node->edges + arity)};
    *(newest_node ? &newest_node->newer : &oldest_node) = node;
    result->buffer->node = newest_node = node;
    Py_XINCREF(work->routine);

    for (size_t k = 0; k < arity; k++) {
        Edge *edge = &node->edges[k];
        if (arguments[k].view) {
            edge->strides = node->extents + (1 + k) * ndim;
            edge->whole = arguments[k].whole;
            attach(node, edge, arguments[k].view);
        } else edge->buffer = NULL, edge->scalar = arguments[k].scalar, node->cost.scalars++;
    }
    int order[MAX_DIMS];
    view_order(result, order);
    for (size_t k = 0; k < ndim; k++)
        if (result->dims[order[k]].extent > 1) add_axis(node, arguments, result, order[k]);
    return true;
}

static void take_contents(Buffer *buffer, const Buffer *from) {
    buffer->data = from->data, buffer->partitions = from->partitions, buffer->facts = from->facts;
    buffer->bounds = from->bounds;
    if ((buffer->node = from->node)) buffer->node->result = buffer;
    if ((buffer->readers = from->readers)) buffer->readers->link = &buffer->readers;
    for (Edge *edge = buffer->readers; edge; edge = edge->next) edge->buffer = buffer;
}

void buffer_swap(Buffer *a, Buffer *b) {
    const Buffer was_a = *a;
    take_contents(a, b);
    take_contents(b, &was_a);
}

void walk_begin(void) { walks++; }

bool walk_first_meets(Buffer *buffer) {
    const bool first = buffer->walk != walks;
    buffer->walk = walks;
    return first;
}

static Buffer *climb(const Buffer *buffer, const Buffer *spared) {
    for (const Edge *edge = buffer->readers; edge; edge = edge->next) {
        Buffer *reader = edge->reader->result;
        if (reader->holders && reader != spared) return reader;
        Buffer *above = walk_first_meets(reader) ? climb(reader, spared) : NULL;
        if (above) return above;
    }
    return NULL;
}

Buffer *find_held_reader(Buffer *buffer, const Buffer *spared) {
    walk_begin();
    return climb(buffer, spared);
}

static void descend(Node *node, Survey *survey) {
    EACH_EDGE (edge, node) {
        Buffer *buffer = edge->buffer;
        if (!buffer || !walk_first_meets(buffer)) continue;
        if (!buffer->node) {
            if (!buffer->holders) survey->orphan_bytes += buffer_bytes(buffer);
            continue;
        }
        if (buffer->holders &&
            (!survey->oldest_held || buffer->node->birth < survey->oldest_held->node->birth))
            survey->oldest_held = buffer;
        descend(buffer->node, survey);
    }
}

Survey survey_beneath(const Buffer *buffer) {
    Survey survey = {0};
    walk_begin();
    descend(buffer->node, &survey);
    return survey;
}
