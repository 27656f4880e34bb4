// To store some buffers, the scheduler lowers the largest, which is the root of a kernel.
//
// If the program has blockers, it stores those first, all together, so that they too can share a
// kernel, and lowers the root again. If the program has no room, it stores a part of the graph
// instead. Each round stores something, so this ends. Once the root is ready, the other buffers
// join it where they can, and the rest become roots in their turn.
//
// For (x - x.mean(0)) / x.std(0) with long columns, the root has two blockers. They have one input
// and one domain, so one kernel computes both, and a second is the root.
#include "engine/schedule.h"

#include "device/memory.h"
#include "engine/engine.h"
#include "engine/novelty.h"

enum {
    GROUP = MAX_INPUTS,   // buffers that may join one another
    LARGE_PASS = 1 << 20, // elements: from these, a second pass costs more than a wider kernel
    SIBLING_SEARCH = 64,  // nodes to look at
};

static bool store_group(Lowering *lowering, Buffer *const *buffers, int count);

// The scheduler holds the buffers that it works on, since storing one may free others.
static bool hold_and_store(Lowering *lowering, Buffer *const *buffers, int count) {
    Buffer *held[GROUP] = {0};
    for (int k = 0; k < count; k++) {
        held[k] = buffers[k];
        held[k]->holders++;
    }
    const bool stored = store_group(lowering, held, count);
    for (int k = 0; k < count; k++) buffer_drop(held[k]);
    return stored;
}

static Buffer *costlier(Buffer *a, Buffer *b) {
    if (!b || !buffer_pending(b)) return a;
    return a && buffer_pending(a) && a->node->cost.nodes >= b->node->cost.nodes ? a : b;
}

// In a loop, the oldest array that is still held is the one carried over from the last turn.
// Cutting there gives the same few kernels again and again.
Buffer *schedule_choose_cut(Buffer *buffer, Survey beneath) {
    Buffer *cut = beneath.oldest_held;
    if (cut) return cut;
    EACH_EDGE (edge, buffer->node) cut = costlier(cut, edge->buffer);
    return cut ? cut : buffer;
}

// Line by line, as in `total = total + x.cumsum()`, only one of them may have been alive at a time.
static bool blockers_crowd_memory(const Lowering *lowering) {
    i64 room = (device.memory_limit - memory_use.in_use) / 2;
    for (int k = 0; k < lowering->blocker_count && room >= 0; k++)
        room -= buffer_bytes(lowering->blockers[k]);
    return lowering->blocker_count > 1 && room < 0;
}

static bool lower_until_ready(Lowering *lowering, const Goal *goal) {
    while (!goal->stored || buffer_pending(goal->stored)) {
        const bool has_room = lower_goal(lowering, goal);
        if (has_room && !lowering->blocker_count) return true;
        if (has_room && !blockers_crowd_memory(lowering)) {
            if (!hold_and_store(lowering, lowering->blockers, lowering->blocker_count))
                return false;
            continue;
        }
        Buffer *top = costlier(goal->source->buffer, goal->indices ? goal->indices->buffer : NULL);
        Buffer *cut = buffer_pending(top) ? schedule_choose_cut(top, walk_beneath(top)) : NULL;
        if (!cut || cut == goal->stored) return fail_for_room();
        if (!hold_and_store(lowering, &cut, 1)) return false;
    }
    return true;
}

// Stores each node of the program with a kernel of its own, apart from the one it is to spare.
static bool store_step_by_step(Lowering *lowering, const Buffer *spared) {
    HELD_LIST BufferList steps = {0};
    for (int k = 0; k < lowering->visit_count; k++) {
        Buffer *buffer = lowering->visits[k].node->result;
        if (buffer != spared && !buffer_list_add(&steps, buffer)) return false;
    }
    buffer_list_sort(&steps);
    lowering->is_stepping = true;
    bool done = true;
    for (i64 k = 0; k < steps.count; k++) {
        done = done && store_group(lowering, &steps.items[k], 1);
        buffer_drop(steps.items[k]); // so that it goes once its readers are stored
    }
    steps.count = 0;
    lowering->is_stepping = false;
    return done;
}

bool schedule_prepare(Lowering *lowering, const Goal *goal) {
    if (!lower_until_ready(lowering, goal)) return false;
    if (novelty_admits(lowering)) return true;
    return store_step_by_step(lowering, goal->source->buffer) && lower_until_ready(lowering, goal);
}

static Buffer *stored_by(const Lowering *lowering, int operand) {
    const bool is_output = lowering->program.spec.operands[operand].role == ROLE_OUTPUT;
    return is_output ? lowering->origins[operand].buffer : NULL;
}

static bool explain_and_assume(Lowering *lowering) {
    if (!plan_launch(&lowering->program)) return false;
    for (int k = 0; k < lowering->program.spec.operand_count; k++)
        if (stored_by(lowering, k)) stored_by(lowering, k)->node->explained = true;
    return true;
}

bool schedule_launch(Lowering *lowering, char *target) {
    Program *program = &lowering->program;
    if (program->sources) return explain_and_assume(lowering);
    struct {
        Buffer *buffer;
        char *data;
    } outputs[MAX_OPERANDS];
    int count = 0;
    bool done = true;
    for (int k = 0; done && k < program->spec.operand_count; k++) {
        Buffer *buffer = stored_by(lowering, k);
        if (!buffer && k > 0) continue;
        char *data = buffer ? memory_allocate(buffer_bytes(buffer)) : target;
        done = data;
        if (!done) break;
        program->operands[k].data =
            data + lowering->origins[k].offset * dtype_size(program->spec.operands[k].dtype);
        if (!buffer) continue;
        buffer->holders++;
        buffer->novelty = lowering->novelty;
        outputs[count].buffer = buffer;
        outputs[count++].data = data;
    }
    if (done) lower_count_computed(lowering);
    done = done && plan_launch(program);
    for (int k = 0; k < count; k++) {
        if (done) buffer_settle(outputs[k].buffer, outputs[k].data);
        else memory_free(outputs[k].data, buffer_bytes(outputs[k].buffer));
    }
    for (int k = 0; k < count; k++) buffer_drop(outputs[k].buffer);
    return done;
}

// Climbs from an input, through element-wise work, to the pending folds of it.
static void join_folds_above(Lowering *lowering, const Buffer *buffer, int *budget) {
    for (const Edge *edge = buffer->readers; edge && *budget > 0; edge = edge->next) {
        --*budget;
        Node *node = edge->reader;
        if (node->work.kind <= NODE_CALL) join_folds_above(lowering, node->result, budget);
        else if (node->work.kind == lowering->lead->work.kind && !node->explained &&
                 node->result->size == lowering->goal->stored->size && !walk_has_met(node->result))
            lower_join(lowering, node->result);
    }
}

// After `low, high = x.min(), x.max()`, reading one computes both.
static void join_sibling_folds(Lowering *lowering) {
    const Program *program = &lowering->program;
    if (!program->folded || program->staged || program->spec.operands[0].varies ||
        place_count(program, program->kind == PROGRAM_ROWS ? ~0ULL : program->folded) < LARGE_PASS)
        return;
    int budget = SIBLING_SEARCH;
    const int operand_count = program->spec.operand_count;
    for (int k = 0; k < operand_count; k++)
        if (program->spec.operands[k].streams && operand_read_size(&program->spec.operands[k]))
            join_folds_above(lowering, lowering->origins[k].buffer, &budget);
}

// The largest has the largest domain, and the one with the most folds can compute the others'.
static Buffer *choose_root(Buffer *const *buffers, int count) {
    Buffer *root = NULL;
    for (int k = 0; k < count; k++) {
        Buffer *buffer = buffers[k];
        if (!buffer_pending(buffer)) continue;
        if (!root || buffer->size > root->size ||
            (buffer->size == root->size && buffer->node->cost.folds > root->node->cost.folds))
            root = buffer;
    }
    return root;
}

static bool store_group(Lowering *lowering, Buffer *const *buffers, int count) {
    for (Buffer *root = NULL; (root = choose_root(buffers, count));) {
        View whole;
        const Goal goal = lower_storing(root, &whole);
        if (!lower_until_ready(lowering, &goal)) return false;
        if (!buffer_pending(root)) continue;
        for (int k = 0; k < count; k++)
            if (buffers[k] != root && buffer_pending(buffers[k])) lower_join(lowering, buffers[k]);
        join_sibling_folds(lowering);
        lower_keep_results(lowering);
        if (novelty_admits(lowering) ? !schedule_launch(lowering, NULL)
                                     : !store_step_by_step(lowering, NULL))
            return false;
    }
    return true;
}

// With a list of `sources`, this only explains.
static bool store_groups(Lowering *lowering, Buffer *const *buffers, i64 count, PyObject *sources) {
    for (i64 first = 0; first < count; first += GROUP) {
        lower_begin(lowering);
        lowering->program.sources = sources;
        if (!store_group(lowering, buffers + first, (int)least(count - first, GROUP))) return false;
    }
    return true;
}

bool schedule_store(Buffer *const *buffers, i64 count) {
    Lowering lowering;
    return store_groups(&lowering, buffers, count, NULL);
}

PyObject *schedule_explain(Buffer *const *buffers, i64 count) {
    OWNED PyObject *sources = PyList_New(0);
    if (!sources) return NULL;
    Lowering lowering;
    const bool done = store_groups(&lowering, buffers, count, sources);
    for (Node *node = oldest_node; node; node = node->newer) node->explained = false;
    return done ? Py_NewRef(sources) : NULL;
}
