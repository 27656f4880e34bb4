// Fusion: the descent from a goal through pending buffers, which decides for each whether the
// program computes it or reads it. One that the program reads, though it is still pending, is a
// blocker, and the scheduler stores it first. No choice here changes a bit of any result.
#include "device/device.h"
#include "engine/lowering.h"

enum {
    REPLAYS = 2,        // evaluations that may compute light work before it is stored
    CHEAP_WEIGHT = 128, // a broadcast that weighs no more is recomputed for ever, and never stored
    REPEATS = 4,        // costly work under a broadcast is stored if it would repeat this often,
    LARGE_SIZE = 1 << 16, // in a program large enough to pay for another launch
    PAIR_REPEATS = 16,    // but not work on pairs, which would take far more memory than its inputs
    SHORT_FOLD = 64,      // the most terms that a kernel unrolls inside an expression
    SHORT_WEIGHT = 1024,  // and their weight
    PAIR_WEIGHT = 8192,   // or more, where the alternative is to store all pairs
    NARROW_FOLD = 8,      // so few neighbours are read as fast by one thread as by several
};

static int add_blocker(Lowering *lowering, Buffer *buffer, DType dtype, const Place *place,
                       bool whole) {
    const int value = instructions_add_input(lowering, buffer, dtype, place, whole);
    if (value == FULL) return FULL;
    for (int k = 0; k < lowering->blocker_count; k++)
        if (lowering->blockers[k] == buffer) return value;
    lowering->blockers[lowering->blocker_count++] = buffer;
    return value;
}

Buffer *fuse_last_sole_reader(Buffer *buffer) {
    while (!buffer->holders && !buffer->readers->next) {
        const Node *reader = buffer->readers->reader;
        Buffer *above = reader->result;
        if (reader->work.kind != NODE_STEP || above->size != buffer->size ||
            buffer_bytes(above) > buffer_bytes(buffer))
            break;
        buffer = above;
    }
    return buffer;
}

// Without this, `x = f(x); float(x.sum())` in a loop would replay its whole history.
static bool replays_too_often(const Lowering *lowering, const Node *node, Reader reader) {
    const int earlier = node->computed - (node->last_pass == lowering->pass);
    const Cost *cost = &node->cost;
    if (earlier < (cost->loops || node_folds(node) ? 1 : REPLAYS) || earlier <= reader.computed)
        return false;
    if (node->result->size <= cost->largest_input) return true;
    const bool is_cheap = cost->weight <= CHEAP_WEIGHT && !cost->loops;
    return !is_cheap && buffer_bytes(node->result) <= device.memory_limit / 4;
}

// How often the program would compute each element, if it is large enough for that to matter.
static i64 count_repeats(const Program *program, const Place *place) {
    const u64 still = place_still_axes(program, place);
    if (!still) return 1;
    // The elements of a program with segments are those of its folded axes.
    const bool has_segments = program->kind == PROGRAM_SEGMENTS || program->kind == PROGRAM_RAGGED;
    const u64 axes = has_segments ? ~domain_kept_axes(program) : ~0ULL;
    return place_count(program, axes) < LARGE_SIZE ? 1 : place_count(program, still & axes);
}

// Whether a result that is larger than its inputs, like the distances in an N-body step, is better
// computed this many times over than stored.
static bool is_too_large_to_store(const Node *node, i64 repeats) {
    const Buffer *buffer = node->result;
    return buffer->size > node->cost.largest_input &&
           (repeats <= PAIR_REPEATS || buffer_bytes(buffer) > device.memory_limit / 4);
}

static bool repeats_costly_work(Lowering *lowering, const Node *node, const Place *place,
                                Reader reader) {
    const Program *program = &lowering->program;
    if ((node->work.weight < COSTLY_WEIGHT && !node->work.loops) || node->work.kind > NODE_CALL)
        return false;
    if (program->folded && !reader.per_element) return false;
    if (program->ndim == 1 && place->strides[0] && !lowering->in_short) return false;
    const i64 repeats = count_repeats(program, place);
    if (repeats < REPEATS || is_too_large_to_store(node, repeats)) return false;
    if (!node->cost.folds || !lowering->may_stage || node->work.loops) return true;
    // Work on a row's totals is done once for the row, if the row can be held.
    lowering->hoped |= lowering->may_lead;
    return !lowering->may_lead &&
           !(program->kind == PROGRAM_ROWS && place_still_axes(program, place) == program->folded);
}

static int add_edge(Lowering *lowering, const Node *node, const Edge *edge, const Place *place,
                    const Place *along, Reader reader) {
    if (!edge->buffer) return instructions_add_scalar(lowering, &edge->scalar);
    Place beneath;
    place_follow(&lowering->program, node, edge, place, along, &beneath);
    if (!edge->whole) return fuse_buffer(lowering, edge->buffer, edge->dtype, &beneath, reader);
    const int table = (buffer_pending(edge->buffer) ? add_blocker : instructions_add_input)(
        lowering, edge->buffer, edge->dtype, &beneath, true);
    if (table != FULL && edge->is_written) lowering->program.operands[table].is_written = true;
    return table;
}

static int add_step(Lowering *lowering, const Node *node, const Place *place, Reader reader) {
    Step step = node->work.step;
    for (int k = 0; k < MAX_ARITY; k++) {
        const int value = k < node->work.arity
                              ? add_edge(lowering, node, &node->edges[k], place, NULL, reader)
                              : NO_VALUE;
        if (value == FULL) return FULL;
        step.operands[k] = value;
    }
    return instructions_add_step(lowering, &step);
}

// The call that another result of the same routine has made at this place, or FULL.
static int find_call(Lowering *lowering, const Visit *own) {
    const int first = lowering->in_short ? lowering->short_visits : 0;
    for (const Visit *past = lowering->visits + first; past < own; past++) {
        if (past->node->work.kind != NODE_CALL || past->node->work.call != own->node->work.call ||
            !place_equal(&lowering->program, &past->place, &own->place))
            continue;
        lowering->shares += past < lowering->visits + lowering->first_visit;
        return past->call;
    }
    return FULL;
}

static int add_call(Lowering *lowering, Visit *visit, Reader reader) {
    const Node *node = visit->node;
    visit->call = node->work.field < 0 ? FULL : find_call(lowering, visit);
    if (visit->call == FULL || (lowering->needs_total[visit->call] && reader.per_element)) {
        uint8_t arguments[MAX_ROUTINE_ARITY];
        lowering->in_routine = true;
        reader.under_routine |= node->work.loops;
        EACH_EDGE (edge, node) reader.under_routine |= edge->buffer && edge->whole;
        EACH_EDGE (edge, node) {
            const int value = add_edge(lowering, node, edge, &visit->place, NULL, reader);
            if (value == FULL) return FULL;
            arguments[edge - node->edges] = value;
        }
        visit->call = instructions_add_call(lowering, node, arguments);
        if (visit->call == FULL) return FULL;
    }
    return instructions_add(lowering, INSTRUCTION_FIELD, node->work.field + 1, node->result->dtype,
                            &visit->call, 1);
}

// `along` is the place among the node's folded digits, or NULL.
static int add_fold(Lowering *lowering, InstructionKind kind, const Node *node, const Place *place,
                    const Place *along, Reader reader) {
    Fold fold = node->work.fold;
    const Edge *terms = node->edges;
    int operands[] = {NO_VALUE, NO_VALUE, NO_VALUE};
    // A kernel that scans a row has a copy of its program for each element of a thread.
    const Node *beneath = buffer_pending(terms->buffer);
    if (kind == INSTRUCTION_SCAN && lowering->program.kind == PROGRAM_ROWS && beneath &&
        beneath->cost.loops) {
        Place stored;
        place_follow(&lowering->program, node, terms, place, along, &stored);
        operands[0] = add_blocker(lowering, terms->buffer, terms->dtype, &stored, false);
    } else operands[0] = add_edge(lowering, node, terms, place, along, reader);
    if (operands[0] == FULL) return FULL;

    // Segments and short folds know their terms' indices.
    if (reducer_has(fold.reducer, REDUCER_FINDS_INDEX) && node->work.kind == NODE_REDUCE &&
        kind != INSTRUCTION_SHORT)
        operands[1] = add_edge(lowering, node, &node->edges[1], place, along, reader);
    if (reducer_has(fold.reducer, REDUCER_DISPERSES))
        operands[2] = instructions_add_scalar(lowering, &node->edges[1].scalar);
    const int call = node->work.routine ? instructions_add_routine(lowering, node, 0) : 0;
    if (operands[1] == FULL || operands[2] == FULL || call == FULL) return FULL;
    fold.call = call;
    return instructions_add_fold(lowering, kind, &fold, operands,
                                 kind == INSTRUCTION_SHORT ? (int)node->work.length : 0);
}

// Work on pairs has many more terms than its inputs have elements.
static bool folds_pairs(const Node *node) {
    return node->result->size > 2 * node->cost.largest_input / node->work.length;
}

// Whether a reduction is better done within each element than across threads or by another kernel.
static bool is_short_fold(const Lowering *lowering, const Node *node, const Place *place) {
    const i64 length = node->work.length;
    if (node->work.kind != NODE_REDUCE || lowering->in_short || node->folded_rank > 1 ||
        length > SHORT_FOLD)
        return false;
    if (length == 1) return true;
    if (node->result->size == 1) return false; // or each length would have a kernel
    const Edge *terms = node->edges;
    const Node *beneath = buffer_pending(terms->buffer);
    if (beneath && (beneath->cost.largest_fold > node->result->size || beneath->cost.loops))
        return false;
    const i64 repeats = count_repeats(&lowering->program, place);
    if (is_too_large_to_store(node, repeats)) return node->cost.weight <= PAIR_WEIGHT;
    if (node->cost.weight > SHORT_WEIGHT || repeats > 1) return false;
    const bool is_columns = node->rank && llabs(terms->strides[node->rank - 1]) == 1;
    return folds_pairs(node) || length <= (is_columns ? SHORT_FOLD / 2 : NARROW_FOLD);
}

static int add_short_fold(Lowering *lowering, const Node *node, const Place *place, Reader reader) {
    Program *program = &lowering->program;
    program->shape[program->ndim] = node->work.length;
    lowering->in_short = true;
    lowering->short_visits = lowering->visit_count;
    Place along;
    place_dense(program, 1ULL << program->ndim, 1, &along);
    const int value = add_fold(lowering, INSTRUCTION_SHORT, node, place, &along, reader);
    program->shape[program->ndim] = 1;
    lowering->in_short = false;
    return value;
}

// The fold of the program's segments that a spread spreads, if it can run in the same kernel.
static Node *find_spread_fold(const Lowering *lowering, const Node *spread) {
    const Edge *values = spread->edges;
    Node *fold = buffer_pending(values->buffer);
    if (!fold || fold->work.kind != NODE_SEGMENTS || !lowering->may_stage || fold->computed ||
        values->dtype != values->buffer->dtype || values->offset ||
        (spread->folded_rank && values->strides[spread->rank] != 1))
        return NULL;
    return domain_has_segments(lowering, fold) ? fold : NULL;
}

static int add_spread(Lowering *lowering, const Node *node, Reader reader) {
    const Program *program = &lowering->program;
    Place nowhere, along;
    place_dense(program, 0, 1, &nowhere);
    const Node *fold = find_spread_fold(lowering, node);
    place_dense(program, fold ? program->folded : domain_kept_axes(program), 1, &along);
    if (fold && !place_carries(program, fold, true, &along))
        return add_fold(lowering, INSTRUCTION_FOLD_SPREAD, fold, &nowhere, &along, reader);

    const Edge *values = node->edges;
    Place place;
    place_dense(program, domain_kept_axes(program), 1, &along);
    place_follow(program, node, values, &nowhere, &along, &place);
    const int input = (buffer_pending(values->buffer) ? add_blocker : instructions_add_input)(
        lowering, values->buffer, values->dtype, &place, false);
    if (input == FULL) return FULL;
    return instructions_add(lowering, INSTRUCTION_SPREAD, 0, values->dtype, &input, 1);
}

// For a node that has the program's domain.
static int add_matching(Lowering *lowering, const Node *node, const Place *place, Reader reader) {
    Program *program = &lowering->program;
    const bool scans = node->work.kind == NODE_SCAN;
    program->staged |= scans ? node != lowering->lead : reader.per_element;
    reader.per_element = true;
    if (node->work.kind == NODE_SPREAD) return add_spread(lowering, node, reader);
    if (scans) return add_fold(lowering, INSTRUCTION_SCAN, node, place, NULL, reader);
    Place along;
    place_dense(program, program->folded, 1, &along);
    return add_fold(lowering, INSTRUCTION_REDUCE, node, place, &along, reader);
}

typedef enum { AS_ELEMENTWISE, AS_MATCHING, AS_SHORT_FOLD, AS_LEAD, AS_BLOCKER } Treatment;

static Treatment choose_treatment(Lowering *lowering, const Node *node, const Place *place,
                                  Reader reader) {
    if (node->work.kind <= NODE_CALL) return AS_ELEMENTWISE;
    // One slot stays free for the fold of a scatter or a selection.
    const bool is_lead = node == lowering->lead;
    if (!is_lead && lowering->program.spec.fold_count + lowering->open_folds >= MAX_FOLDS - 1)
        return AS_BLOCKER;
    const bool is_short = is_short_fold(lowering, node, place);
    if (lowering->in_short || reader.under_routine) return is_short ? AS_SHORT_FOLD : AS_BLOCKER;
    if (is_short && node->work.length == 1) return AS_SHORT_FOLD;
    // Threads have nothing to share in a short fold of pairs, unless several need its result.
    if (is_short && folds_pairs(node) && !place_still_axes(&lowering->program, place))
        return AS_SHORT_FOLD;
    if (lowering->lead && domain_matches(lowering, node, place, reader)) return AS_MATCHING;
    const bool may_lead =
        lowering->may_lead && (!lowering->wanted_lead || lowering->wanted_lead == node);
    if (may_lead && domain_follow(lowering, node, place)) return AS_LEAD;
    return is_short ? AS_SHORT_FOLD : AS_BLOCKER;
}

// The value that the program already has for a node at this place, or FULL.
static int recall(Lowering *lowering, const Node *node, const Place *place, Reader reader) {
    Program *program = &lowering->program;
    for (int k = 0; k < lowering->visit_count; k++) {
        const Visit *past = &lowering->visits[k];
        if (past->node != node || !place_equal(program, &past->place, place)) continue;
        const Instruction *instruction = spec_instruction(&program->spec, past->value);
        if (instruction && instruction->in_short &&
            (!lowering->in_short || k < lowering->short_visits))
            continue;
        if (reader.under_routine && lowering->lead && past->value >= FIRST_RESULT &&
            (node->cost.folds || program->kind == PROGRAM_RAGGED))
            continue;
        if (reader.per_element && lowering->needs_total[past->value]) {
            if (!lowering->may_stage || program->kind != PROGRAM_ROWS) continue;
            program->staged = true;
        }
        lowering->shares += k < lowering->first_visit;
        return past->value;
    }
    return FULL;
}

int fuse_buffer(Lowering *lowering, Buffer *buffer, DType dtype, const Place *place,
                Reader reader) {
    Program *program = &lowering->program;
    Node *node = buffer_pending(buffer);
    if (!node) return instructions_add_input(lowering, buffer, dtype, place, false);
    if (dtype != buffer->dtype || (node->computed && replays_too_often(lowering, node, reader)) ||
        repeats_costly_work(lowering, node, place, reader) ||
        place_carries(program, node, false, place))
        return add_blocker(lowering, buffer, dtype, place, false);
    const int known = walk_has_met(buffer) ? recall(lowering, node, place, reader) : FULL;
    if (known != FULL) return known;

    const Treatment treatment = choose_treatment(lowering, node, place, reader);
    if (treatment == AS_BLOCKER) return add_blocker(lowering, buffer, dtype, place, false);
    if (treatment == AS_LEAD || lowering->visit_count >= lowering->most_visits) return FULL;
    walk_first_meets(buffer);
    Visit *visit = &lowering->visits[lowering->visit_count++];
    visit->node = node;
    place_copy(program, &visit->place, place);
    reader.computed = node->computed - (node->last_pass == lowering->pass);

    lowering->open_folds += treatment != AS_ELEMENTWISE;
    if (treatment == AS_MATCHING) visit->value = add_matching(lowering, node, place, reader);
    else if (treatment == AS_SHORT_FOLD)
        visit->value = add_short_fold(lowering, node, place, reader);
    else if (node->work.kind == NODE_CALL) visit->value = add_call(lowering, visit, reader);
    else visit->value = add_step(lowering, node, place, reader);
    lowering->open_folds -= treatment != AS_ELEMENTWISE;
    return visit->value;
}
