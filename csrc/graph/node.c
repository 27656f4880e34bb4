#include "graph/graph.h"

enum { MOST_WEIGHT = 1 << 20 }; // work that counts twice at each step would overflow

Node *oldest_node;
static Node *newest_node;
static u64 births;

void node_free(Node *node) {
    *(node->older ? &node->older->newer : &oldest_node) = node->newer;
    *(node->newer ? &node->newer->older : &newest_node) = node->older;
    EACH_EDGE (edge, node) {
        if (!edge->buffer) continue;
        *edge->link = edge->next;
        if (edge->next) edge->next->link = edge->link;
        buffer_free_if_unused(edge->buffer);
    }
    Py_XDECREF(node->work.routine);
    PyMem_Free(node);
}

static void add_cost(Cost *cost, const Buffer *buffer) {
    if (!buffer->node) {
        cost->inputs++;
        cost->reads_shared |= buffer->shared;
        cost->largest_input = greatest(cost->largest_input, buffer->size);
        return;
    }
    const Cost *beneath = &buffer->node->cost;
    cost->nodes += beneath->nodes;
    cost->inputs += beneath->inputs;
    cost->scalars += beneath->scalars;
    cost->folds += beneath->folds;
    cost->weight = (int)least(cost->weight + beneath->weight, MOST_WEIGHT);
    cost->reads_shared |= beneath->reads_shared;
    cost->loops |= beneath->loops;
    cost->largest_input = greatest(cost->largest_input, beneath->largest_input);
    cost->largest_fold = greatest(cost->largest_fold, beneath->largest_fold);
}

static void attach(Node *node, Edge *edge, const Argument *argument) {
    Buffer *buffer = argument->view->buffer;
    edge->buffer = buffer;
    edge->reader = node;
    edge->offset = argument->view->offset;
    edge->dtype = argument->view->dtype;
    edge->whole = argument->whole;
    edge->is_written = argument->is_written;
    edge->next = buffer->readers;
    if (edge->next) edge->next->link = &edge->next;
    edge->link = &buffer->readers;
    buffer->readers = edge;
    add_cost(&node->cost, buffer);
}

Node *node_create(Buffer *result, const Work *work, const Argument *arguments, int ndim) {
    const size_t arity = work->arity;
    Node *node =
        PyMem_Malloc(sizeof(Node) + arity * sizeof(Edge) + (1 + arity) * ndim * sizeof(i64));
    if (!node) return (Node *)PyErr_NoMemory();
    node->older = newest_node;
    node->newer = NULL;
    *(newest_node ? &newest_node->newer : &oldest_node) = node;
    newest_node = result->node = node;
    node->result = result;
    node->birth = births++;
    node->work = *work;
    node->cost = (Cost){.nodes = 1, .weight = work->weight, .loops = work->loops};
    node->computed = node->rank = node->folded_rank = 0;
    node->last_pass = 0;
    node->explained = false;
    node->extents = (i64 *)(node->edges + arity);
    Py_XINCREF(work->routine);
    if (node_folds(node)) {
        node->cost.folds = 1;
        node->cost.largest_fold = result->size;
    }

    for (size_t k = 0; k < arity; k++) {
        Edge *edge = &node->edges[k];
        if (arguments[k].view) {
            edge->strides = node->extents + (1 + k) * ndim;
            attach(node, edge, &arguments[k]);
        } else {
            edge->buffer = NULL;
            edge->scalar = arguments[k].scalar;
            node->cost.scalars++;
        }
    }
    return node;
}

// Whether one of a pending buffer's digits, other than the innermost, counts this many elements.
static bool has_digit_of(const Node *node, i64 elements) {
    i64 unit = 1;
    for (int digit = node ? node->rank - 1 : 0; digit > 0 && unit < elements; digit--)
        unit *= node->extents[digit];
    return unit > 1 && unit == elements;
}

void node_add_axis(Node *node, const Argument *arguments, const View *domain, int axis, bool folded,
                   bool may_merge) {
    const i64 extent = domain->dims[axis].extent;
    if (extent == 1) return;
    const int arity = node->work.arity;
    int *rank = folded ? &node->folded_rank : &node->rank;
    int digit = node->rank + node->folded_rank - 1;
    i64 strides[MAX_ROUTINE_ARITY];
    bool merges = may_merge && *rank > 0;
    for (int k = 0; k < arity; k++) {
        if (!arguments[k].view) continue;
        strides[k] =
            arguments[k].whole ? 0 : view_broadcast_stride(arguments[k].view, domain->ndim, axis);
        // A merged axis could not be followed down into a node that keeps it apart.
        const Node *beneath = arguments[k].view->buffer->node;
        merges = merges && node->edges[k].strides[digit] == strides[k] * extent &&
                 !has_digit_of(beneath, llabs(strides[k]) * extent);
    }
    if (!merges) {
        ++*rank;
        node->extents[++digit] = 1;
    }
    node->extents[digit] *= extent;
    for (int k = 0; k < arity; k++)
        if (arguments[k].view) node->edges[k].strides[digit] = strides[k];
}

void node_add_digit(Node *node, i64 extent) {
    if (extent == 1) return;
    node->extents[node->rank] = extent;
    EACH_EDGE (edge, node)
        if (edge->buffer) edge->strides[node->rank] = 0;
    node->rank++;
}
