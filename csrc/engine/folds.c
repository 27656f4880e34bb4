// Each function arranges the result, drafts the node's work and operands, and gives the node its
// digits in the order in which the terms are to combine.
#include "engine/folds.h"

#include "engine/defer.h"
#include "engine/lock.h"
#include "engine/pressure.h"
#include "plan/plan.h"

enum { MOST_ARGUMENTS = 3, LONGEST_WEIGHED = 256 };

// A fold's node under construction.
typedef struct {
    Work work;
    Argument arguments[MOST_ARGUMENTS];
} Draft;

bool folds_read_offsets(const View *view, i64 length, Offsets *offsets) {
    Buffer *buffer = view->buffer;
    if (!pressure_store(&buffer, 1)) return false;
    if (buffer->shared) buffer_forget(buffer);
    *offsets = (Offsets){view_data(view), view->dtype, view->dims[0].stride, view->dims[0].extent,
                         .known = &buffer->partitions};
    return offsets_check(offsets, length);
}

static bool check_offsets(const View *view, i64 length, OffsetFacts *facts) {
    Offsets offsets;
    if (!folds_read_offsets(view, length, &offsets)) return false;
    *facts = offsets.facts;
    return true;
}

bool engine_check_offsets(const View *offsets, i64 length, OffsetFacts *facts) {
    SCOPED_LOCK const bool locked = engine_enter();
    return locked && check_offsets(offsets, length, facts);
}

static void draft_fold(Draft *draft, NodeKind kind, const Folding *folding, DType result,
                       i64 length) {
    const Reducer reducer = folding->reducer;
    Work *work = &draft->work;
    *work = (Work){kind, 1, REDUCER_TABLE[reducer].weight, .length = length, .inner = 1};
    work->fold = reducer_fold(reducer, folding->source->dtype, result, length);
    work->fold.exclusive = folding->exclusive;
    work->fold.rescans = kind == NODE_SCAN && reducer_has(reducer, REDUCER_RESCANS);
    work->fold.is_steady = folding->is_steady;
    work->routine = folding->routine;
    if (work->routine) work->weight += routine_of(work->routine)->weight;
    draft->arguments[0] = (Argument){.view = folding->source};
    if (!reducer_has(reducer, REDUCER_DISPERSES)) return;
    Scalar lost = {.f64 = {folding->lost}, .dtype = F64};
    if (work->fold.term != F64) lost = (Scalar){.f32 = {(float)folding->lost}, .dtype = F32};
    draft->arguments[work->arity++] = (Argument){.scalar = lost};
}

static void draft_offsets(Draft *draft, const Folding *folding) {
    Work *work = &draft->work;
    work->offset_count = folding->offsets->dims[0].extent;
    work->offset_stride = folding->offsets->dims[0].stride;
    work->facts = folding->facts;
    draft->arguments[work->arity++] = (Argument){.view = folding->offsets, .whole = true};
}

static bool fill_with_zeros(View *result) {
    const Work zero = {NODE_STEP, 1, .step = {OP_positive, result->dtype, {result->dtype}, {0}}};
    if (!defer_begin(&zero, &(Argument){.scalar.dtype = result->dtype}, 1, result)) return false;
    if (result->buffer->node) node_add_digit(result->buffer->node, result->buffer->size);
    return true;
}

// Starts the result with the source's shape.
static void take_shape(View *result, const View *source) {
    const DType dtype = result->dtype;
    view_copy(result, source);
    result->dtype = dtype;
    result->buffer = NULL;
}

// A term's index counts in C order among the reduced axes.
static void number_terms(const View *source, u64 axes, View *indices) {
    view_copy(indices, source);
    indices->offset = 0;
    i64 stride = 1;
    for (int axis = source->ndim - 1; axis >= 0; axis--) {
        indices->dims[axis].stride = axes >> axis & 1 ? stride : 0;
        if (axes >> axis & 1) stride *= source->dims[axis].extent;
    }
    engine_count(indices);
}

// Several reduced axes count as one index, in the order of the source's strides.
bool engine_reduce(Folding *folding, u64 axes, View *result) {
    const View *source = folding->source;
    take_shape(result, source);
    i64 length = 1;
    for (int axis = 0; axis < source->ndim; axis++) {
        if (!(axes >> axis & 1)) continue;
        length *= source->dims[axis].extent;
        result->dims[axis].extent = 1;
    }
    if (!view_arrange(result, source)) return false;
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    if (!view_size(source)) return fill_with_zeros(result);

    Draft draft;
    View indices;
    draft_fold(&draft, NODE_REDUCE, folding, result->dtype, length);
    if (reducer_has(folding->reducer, REDUCER_FINDS_INDEX)) {
        number_terms(source, axes, &indices);
        draft.arguments[draft.work.arity++] = (Argument){.view = &indices};
    }
    if (!defer_begin(&draft.work, draft.arguments, source->ndim, result)) return false;
    Node *node = result->buffer->node;
    int order[MAX_DIMS];
    view_order(source, order);
    for (int folded = false; folded <= true; folded++)
        for (int k = 0; k < source->ndim; k++)
            if ((int)(axes >> order[k] & 1) == folded)
                node_add_axis(node, draft.arguments, source, order[k], folded, true);
    node->cost.weight *= (int)least(length, LONGEST_WEIGHED);
    return defer_finish(result->buffer);
}

// The layout for a result with offsets: the source's, unless the planner wants the axis outermost.
static void model_for_segments(View *model, const View *source, int axis) {
    view_copy(model, source);
    i64 stack_size = 1;
    for (int k = 0; k < model->ndim; k++)
        if (llabs(model->dims[k].stride) <= llabs(model->dims[axis].stride))
            stack_size *= model->dims[k].extent;
    if (plan_prefers_segments_outermost(stack_size) || model->dims[axis].extent == 1)
        model->dims[axis] = (Dim){2, LLONG_MAX};
}

// The elements of the axes that come after `axis` in this order.
static i64 count_inner(const View *source, const int *order, int axis) {
    i64 inner = 1;
    for (int k = 0; axis >= 0 && k < source->ndim; k++)
        inner = order[k] == axis ? 1 : inner * source->dims[order[k]].extent;
    return inner;
}

// Arranges the result of a scan or of segments, and checks any offsets. `order` is that of its
// axes.
static bool arrange_along(Folding *folding, int axis, View *result, int *order) {
    const View *source = folding->source;
    View model;
    if (folding->offsets) model_for_segments(&model, source, axis);
    else view_copy(&model, source);
    if (axis >= 0) view_order(&model, order);
    else
        for (int k = 0; k < source->ndim; k++) order[k] = k;
    folding->facts.bad = -1;
    return view_arrange(result, axis < 0 ? NULL : &model) &&
           (!folding->offsets ||
            check_offsets(folding->offsets, source->dims[axis].extent, &folding->facts));
}

bool engine_scan(Folding *folding, int axis, View *result) {
    const View *source = folding->source;
    take_shape(result, source);
    SCOPED_LOCK const bool locked = engine_enter();
    int order[MAX_DIMS] = {0};
    if (!locked || !arrange_along(folding, axis, result, order)) return false;
    if (folding->facts.bad >= 0) return true;
    if (!view_size(source)) return fill_with_zeros(result);

    Draft draft;
    const i64 length = axis < 0 ? view_size(source) : source->dims[axis].extent;
    draft_fold(&draft, NODE_SCAN, folding, result->dtype, length);
    draft.work.inner = count_inner(source, order, axis);
    if (folding->offsets) draft_offsets(&draft, folding);
    if (!defer_begin(&draft.work, draft.arguments, source->ndim, result)) return false;
    // The scanned axis stays a digit of its own, so that its readers keep it apart too.
    bool after_axis = false;
    for (int k = 0; k < source->ndim; k++) {
        if (source->dims[order[k]].extent == 1) continue;
        node_add_axis(result->buffer->node, draft.arguments, source, order[k], false,
                      order[k] != axis && !after_axis);
        after_axis = order[k] == axis;
    }
    return defer_finish(result->buffer);
}

// Makes the node of a fold of segments or windows, whose result has its axes in this order.
static bool defer_segments(Draft *draft, const View *source, int axis, const int *order,
                           View *result) {
    draft->work.inner = count_inner(source, order, axis);
    if (!defer_begin(&draft->work, draft->arguments, 1 + source->ndim, result)) return false;
    Node *node = result->buffer->node;
    node_add_digit(node, result->buffer->size);
    for (int k = 0; k < source->ndim; k++)
        node_add_axis(node, draft->arguments, source, order[k], true, true);
    return defer_finish(result->buffer);
}

bool engine_windows(Folding *folding, int axis, i64 window, View *result) {
    const View *source = folding->source;
    take_shape(result, source);
    result->dims[axis].extent -= window - 1;
    SCOPED_LOCK const bool locked = engine_enter();
    int order[MAX_DIMS] = {0};
    if (!locked || !arrange_along(folding, axis, result, order)) return false;
    Draft draft;
    draft_fold(&draft, NODE_SEGMENTS, folding, result->dtype, source->dims[axis].extent);
    draft.work.window = window;
    return defer_segments(&draft, source, axis, order, result);
}

bool engine_segments(Folding *folding, int axis, View *result) {
    const View *source = folding->source;
    take_shape(result, source);
    result->dims[axis].extent = folding->offsets->dims[0].extent - 1;
    SCOPED_LOCK const bool locked = engine_enter();
    int order[MAX_DIMS] = {0};
    if (!locked || !arrange_along(folding, axis, result, order)) return false;
    if (folding->facts.bad >= 0) return true;
    if (!view_size(source) || !view_size(result)) return fill_with_zeros(result);

    Draft draft;
    draft_fold(&draft, NODE_SEGMENTS, folding, result->dtype, source->dims[axis].extent);
    draft_offsets(&draft, folding);
    return defer_segments(&draft, source, axis, order, result);
}

bool engine_spread(Folding *folding, i64 length, View *result) {
    const View *values = folding->source;
    take_shape(result, values);
    result->dims[0].extent = length;
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked || !view_arrange(result, NULL) ||
        !check_offsets(folding->offsets, length, &folding->facts))
        return false;
    const OffsetFacts *facts = &folding->facts;
    if (facts->bad >= 0 || facts->first != 0 || facts->last != length) return true;

    Draft draft = {{NODE_SPREAD, 1, 1, .length = length, .inner = 1}, {{.view = values}}};
    draft_offsets(&draft, folding);
    if (!defer_begin(&draft.work, draft.arguments, 2, result)) return false;
    if (!length) return true;
    node_add_digit(result->buffer->node, length);
    node_add_axis(result->buffer->node, draft.arguments, values, 0, true, false);
    facts_know_bounds(result, facts_bounds(values));
    return defer_finish(result->buffer);
}
