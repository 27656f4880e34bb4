// A program's domain: the axes that its kernel runs over, and which of them are folded.
//
// It starts as the shape of the goal. The first fold that lowering meets, the lead, may change it,
// and any other fold joins the kernel only if it has the same domain. Where the lead's result lies
// in the goal decides how:
//
//   sqrt(x.var(1))             one result for each element of the goal, which is then an epilogue.
//                              The fold's digits become new, folded axes
//   x - x.max(1, keepdims)     the result repeats along axes that are as long as the fold. They
//                              become the folded ones, and the program has stages
//   x.cumsum(1) * 2            the goal has all of a scan's elements, in order or reversed
//
// Segments add the axes of their terms as a reduction does, and a spread adds an axis of segments.
#include "engine/lowering.h"

u64 domain_kept_axes(const Program *program) {
    return ((1ULL << program->ndim) - 1) & ~program->folded;
}

static void place_view(const Program *program, const View *view, int ndim, const int *order,
                       Place *place) {
    place->offset = view ? view->offset : 0;
    for (int axis = 0; axis < program->ndim; axis++)
        place->strides[axis] = view ? view_broadcast_stride(view, ndim, order[axis]) : 0;
    place->strides[program->ndim] = 0;
}

// A write takes its axes in the order of the target's memory, and a selection in the user's.
void domain_reset(Lowering *lowering) {
    const Goal *goal = lowering->goal;
    Program *program = &lowering->program;
    const View *over = goal->over;
    const bool is_map = goal->kind == PROGRAM_MAP;
    int order[MAX_DIMS];
    if (is_map && !goal->stored) view_order(over, order);
    else
        for (int axis = 0; axis < over->ndim; axis++) order[axis] = axis;
    program->ndim = 0;
    for (int k = 0; k < over->ndim; k++) {
        if (over->dims[order[k]].extent == 1) continue;
        program->shape[program->ndim] = over->dims[order[k]].extent;
        order[program->ndim++] = order[k];
    }
    program->shape[program->ndim] = 1;
    program->kind = goal->kind;
    program->folded = 0;
    program->offsets.count = 0;
    place_view(program, goal->source, over->ndim, order, &lowering->source);
    place_view(program, is_map ? over : NULL, over->ndim, order, &lowering->output);
    if (goal->indices) place_view(program, goal->indices, over->ndim, order, &lowering->indices);
    if (!is_map) program->length = view_size(goal->target);
    lowering->lead = NULL;
    lowering->may_lead = is_map;
}

static void add_axis(Lowering *lowering, i64 extent, bool folded) {
    Program *program = &lowering->program;
    program->folded |= (u64)folded << program->ndim;
    program->shape[program->ndim++] = extent;
    program->shape[program->ndim] = 1;
    lowering->source.strides[program->ndim] = lowering->output.strides[program->ndim] = 0;
}

static bool add_folded_digits(Lowering *lowering, const Node *node) {
    if (lowering->program.ndim + node->folded_rank >= MAX_DIMS) return false;
    for (int digit = 0; digit < node->folded_rank; digit++)
        add_axis(lowering, node->extents[node->rank + digit], true);
    return true;
}

static void flip(Place *place, int axis, i64 extent) {
    place->offset += (extent - 1) * place->strides[axis];
    place->strides[axis] *= -1;
}

static Offsets offsets_of(const Node *node) {
    const Edge *edge = &node->edges[node->work.arity - 1];
    return (Offsets){edge->buffer->data + edge->offset * dtype_size(edge->dtype),
                     edge->dtype,
                     node->work.offset_stride,
                     node->work.offset_count,
                     &edge->buffer->partitions,
                     node->work.facts};
}

static void take_extents(Program *program, ProgramKind kind, const Node *node) {
    program->kind = kind;
    program->length = node->work.length;
    program->inner = node->work.inner;
    program->window = node->work.window;
    if (node->work.offset_count) program->offsets = offsets_of(node);
}

static bool follow_reduction(Lowering *lowering, const Node *node, const Place *place) {
    Program *program = &lowering->program;
    const u64 still = place_still_axes(program, place);
    if (still) {
        const i64 length = node->work.length;
        if (!lowering->may_stage || length >= lowering->too_long ||
            place_count(program, still) != length)
            return false;
        program->folded = still;
    } else if (!add_folded_digits(lowering, node)) return false;
    program->kind = PROGRAM_ROWS;
    return true;
}

static bool is_short_scan(const Node *node) {
    return !node->work.offset_count && plan_scan_is_short(&node->work.fold, node->work.length,
                                                          node->work.inner, node->result->size);
}

// Whether the folded axes run along the scan, from its start.
static bool runs_along_scan(const Program *program, u64 folded, const Node *node,
                            const Place *place) {
    const i64 length = node->work.length, inner = node->work.inner;
    if (place_count(program, folded) != length || place->offset / inner % length) return false;
    Place along;
    place_dense(program, folded, inner, &along);
    for (int axis = 0; axis < place_axes(program); axis++) {
        const i64 stride = place->strides[axis];
        if (folded >> axis & 1 ? stride != along.strides[axis] : stride / inner % length != 0)
            return false;
    }
    return !place_still_axes(program, place);
}

static bool follow_scan(Lowering *lowering, const Node *node, const Place *place) {
    Program *program = &lowering->program;
    const u64 all = domain_kept_axes(program);
    const i64 inner = node->work.inner;
    Place forwards;
    place_copy(program, &forwards, place);
    u64 scanned = 0;
    for (int axis = 0; axis < program->ndim; axis++) {
        if (forwards.strides[axis] < 0) flip(&forwards, axis, program->shape[axis]);
        const i64 stride = forwards.strides[axis];
        if (stride >= inner && stride < inner * node->work.length) scanned |= 1ULL << axis;
    }
    const bool is_short = is_short_scan(node);
    if (place_count(program, all) != node->result->size ||
        !place_is_dense(program, all, &forwards) ||
        (is_short && !runs_along_scan(program, scanned, node, &forwards)))
        return false;
    for (int axis = 0; axis < program->ndim; axis++) {
        if (place->strides[axis] >= 0) continue;
        flip(&lowering->source, axis, program->shape[axis]);
        flip(&lowering->output, axis, program->shape[axis]);
    }
    take_extents(program, is_short ? PROGRAM_ROWS : PROGRAM_SCAN, node);
    program->folded = is_short ? scanned : 0;
    return true;
}

static bool folds_short_segments(const Node *node) {
    const bool is_vector = node->result->size == node->work.offset_count - 1;
    return is_vector && plan_segments_are_short(&node->work.fold, &node->work.facts);
}

static bool is_all_of(const Program *program, u64 axes, const Node *node, const Place *place) {
    return place_count(program, axes) == node->result->size && place_is_dense(program, axes, place);
}

static bool follow_segments(Lowering *lowering, const Node *node, const Place *place) {
    Program *program = &lowering->program;
    const u64 all = domain_kept_axes(program);
    if (!is_all_of(program, all, node, place)) return false;
    if (node->work.kind == NODE_SPREAD) {
        if (program->ndim + 1 >= MAX_DIMS) return false;
        program->folded = all;
        add_axis(lowering, node->work.offset_count - 1, false);
    } else if (!add_folded_digits(lowering, node)) return false;
    const bool on_chip = node->work.kind == NODE_SPREAD || folds_short_segments(node);
    take_extents(program, on_chip ? PROGRAM_RAGGED : PROGRAM_SEGMENTS, node);
    return true;
}

bool domain_follow(Lowering *lowering, const Node *node, const Place *place) {
    const NodeKind kind = node->work.kind;
    const bool follows = kind == NODE_REDUCE ? follow_reduction(lowering, node, place)
                         : kind == NODE_SCAN ? follow_scan(lowering, node, place)
                                             : follow_segments(lowering, node, place);
    if (!follows) return false;
    lowering->lead = node;
    lowering->may_lead = false;
    return true;
}

bool domain_has_segments(const Lowering *lowering, const Node *node) {
    const Program *program = &lowering->program;
    if (program->kind != PROGRAM_RAGGED || !node->work.offset_count) return false;
    const Offsets own = offsets_of(node), *known = &program->offsets;
    return own.data == known->data && own.dtype == known->dtype && own.stride == known->stride &&
           own.count == known->count && node->work.length == program->length &&
           (node->work.kind == NODE_SPREAD || folds_short_segments(node));
}

static bool matches_rows(const Lowering *lowering, const Node *node, const Place *place,
                         Reader reader) {
    const Program *program = &lowering->program;
    if (program->kind != PROGRAM_ROWS || (reader.per_element && !lowering->may_stage) ||
        place_still_axes(program, place) != program->folded ||
        place_count(program, program->folded) != node->work.length)
        return false;
    Place along;
    place_dense(program, program->folded, 1, &along);
    return !place_carries(program, node, true, &along);
}

bool domain_matches(const Lowering *lowering, const Node *node, const Place *place, Reader reader) {
    const Program *program = &lowering->program;
    const bool leads = node == lowering->lead;
    const u64 kept = domain_kept_axes(program);
    switch (node->work.kind) {
    case NODE_REDUCE: return matches_rows(lowering, node, place, reader);
    case NODE_SCAN:
        if (program->kind == PROGRAM_SCAN) return leads && place_is_dense(program, kept, place);
        return program->kind == PROGRAM_ROWS && (leads || lowering->may_stage) &&
               is_short_scan(node) && runs_along_scan(program, program->folded, node, place);
    case NODE_SEGMENTS:
        return !reader.per_element && is_all_of(program, kept, node, place) &&
               (leads || (lowering->may_stage && domain_has_segments(lowering, node)));
    default:
        return reader.per_element && domain_has_segments(lowering, node) &&
               is_all_of(program, program->folded, node, place);
    }
}
