// A call only adds a node. But the graph must stay small enough to lower, so each node adds up its
// operands' costs. When that estimate passes a bound, it is counted exactly; and if it is still too
// large, the graph is cut by storing a buffer beneath.
#include "engine/defer.h"

#include "engine/engine.h"
#include "engine/foreign.h"
#include "engine/lock.h"
#include "engine/pressure.h"
#include "engine/schedule.h"

enum { PENDING_INPUTS = 16, PENDING_FOLDS = 6 };

bool fail_for_room(void) {
    return FAIL(PyExc_ValueError,
                "one kernel takes at most %d arrays, and %d scalars and table dimensions; fewer if "
                "it has many axes",
                MAX_INPUTS, MAX_SCALARS);
}

bool defer_begin(const Work *work, const Argument *arguments, int ndim, View *result) {
    if (!buffer_create(result)) return false;
    return !result->buffer->size || node_create(result->buffer, work, arguments, ndim);
}

static bool outgrows_kernel(const Cost *cost) {
    return cost->nodes > MAX_STEPS || cost->inputs > PENDING_INPUTS || cost->scalars > MAX_SCALARS;
}

// Replaces the node's estimates by exact counts, and says whether those are within bounds.
static bool recount(Buffer *buffer, Survey survey) {
    Cost *cost = &buffer->node->cost;
    cost->folds = survey.folds;
    if (survey.nodes > MAX_STEPS || survey.folds > PENDING_FOLDS) return false;
    if (!outgrows_kernel(cost)) return true;
    Lowering lowering;
    View whole;
    const Goal goal = lower_storing(buffer, &whole);
    lower_begin(&lowering);
    if (!lower_goal(&lowering, &goal)) return false;
    cost->nodes = (int)greatest(survey.nodes, lowering.visit_count);
    cost->inputs = lowering.input_count;
    cost->scalars = lowering.program.spec.scalar_count;
    cost->loops = lowering.program.loops;
    if (!survey.folds) cost->weight = lowering.program.weight;
    return true;
}

static bool bound(Buffer *buffer) {
    while (buffer->node) {
        const Survey survey = walk_beneath(buffer);
        if (recount(buffer, survey)) break;
        Buffer *cut = schedule_choose_cut(buffer, survey);
        if (cut == buffer) return fail_for_room();
        cut->holders++;
        const bool stored = pressure_store(&cut, 1);
        buffer_drop(cut);
        if (!stored) return false;
    }
    return true;
}

bool defer_finish(Buffer *buffer) {
    if (!buffer->node) return true;
    const Cost *cost = &buffer->node->cost;
    if (cost->reads_shared && !foreign_held_back) return pressure_store(&buffer, 1);
    return (!outgrows_kernel(cost) && cost->folds <= PENDING_FOLDS) || bound(buffer);
}

// The digits are the result's axes, in the order of its memory.
static bool begin_elementwise(const Work *work, const Argument *arguments, View *result) {
    if (!defer_begin(work, arguments, result->ndim, result)) return false;
    Node *node = result->buffer->node;
    if (!node) return true;
    int order[MAX_DIMS];
    view_order(result, order);
    for (int k = 0; k < result->ndim; k++)
        node_add_axis(node, arguments, result, order[k], false, true);
    return true;
}

static bool begin_step(const Step *step, const Argument *arguments, View *result) {
    Work work;
    work.kind = NODE_STEP;
    work.arity = OPS[step->op].arity;
    work.weight = OPS[step->op].weight;
    work.loops = false;
    work.routine = NULL;
    work.step = *step;
    return begin_elementwise(&work, arguments, result);
}

static Step cast_to(DType dtype) {
    return (Step){.op = OP_positive, .result = dtype, .types = {dtype}};
}

bool defer_copy(const View *source, View *result) {
    const Step step = cast_to(result->dtype);
    return begin_step(&step, &(Argument){.view = source}, result);
}

bool engine_defer(const Step *step, const Argument *arguments, View *result) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked || !begin_step(step, arguments, result) || !defer_finish(result->buffer))
        return false;
    facts_derive_bounds(step, arguments, result);
    return true;
}

bool engine_fill(const Argument *value, View *result) {
    const Step step = cast_to(result->dtype);
    return engine_defer(&step, value, result);
}

bool defer_call(PyObject *routine, const Argument *arguments, int arity, View *results, int count) {
    static u64 calls;
    const Routine *code = routine_of(routine);
    Work work = {NODE_CALL, arity, code->weight, code->loops, .routine = routine, .call = ++calls};
    for (int k = 0; k < count; k++) {
        work.field = count > 1 ? k : -1;
        if (!begin_elementwise(&work, arguments, &results[k])) return false;
    }
    return true;
}

// All the nodes come first, so that the one that is stored can bring the others along.
bool engine_defer_routine(PyObject *routine, const Argument *arguments, int arity, View *results,
                          int count) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked || !defer_call(routine, arguments, arity, results, count)) return false;
    for (int k = 0; k < count; k++) {
        Buffer *buffer = results[k].buffer;
        // Writing one result to shared memory could change what the others read.
        const bool must_run = count > 1 && buffer->node && buffer->node->cost.reads_shared;
        if (must_run ? !pressure_store(&buffer, 1) : !defer_finish(buffer)) return false;
    }
    return true;
}
