// Lowering is optimistic. It first lets elements use the totals of their rows, which takes a kernel
// that holds rows on chip. If the planner cannot fit that, it starts again, and those totals become
// blockers: a softmax of very long rows is then a kernel for each fold, and a map.
#include "engine/lower.h"

void lower_begin(Lowering *lowering) {
    static u64 passes;
    lowering->pass = ++passes;
    lowering->is_stepping = false;
    lowering->program.sources = NULL;
    lowering->program.stop = (Stop){0};
}

Goal lower_storing(Buffer *buffer, View *whole) {
    const Node *node = buffer->node;
    whole->buffer = buffer;
    whole->offset = 0;
    whole->dtype = buffer->dtype;
    whole->ndim = node->rank;
    i64 stride = 1;
    for (int axis = node->rank - 1; axis >= 0; axis--) {
        whole->dims[axis] = (Dim){node->extents[axis], stride};
        stride *= node->extents[axis];
    }
    return (Goal){.kind = PROGRAM_MAP, .source = whole, .over = whole, .stored = buffer};
}

// Whether the goal has a value for each element of the domain's rows, and not one for each row.
static bool goal_is_per_element(const Lowering *lowering) {
    const Program *program = &lowering->program;
    if (lowering->lead && lowering->lead->work.kind == NODE_SPREAD) return true;
    return program->folded & ~place_still_axes(program, &lowering->output);
}

static void clear_program(Lowering *lowering) {
    Program *program = &lowering->program;
    memset(&program->spec, 0, offsetof(Spec, operands));
    program->weight = 0;
    program->staged = program->loops = program->reads_tables = false;
    program->writes_new_memory = lowering->goal->stored;
    lowering->input_count = lowering->visit_count = lowering->blocker_count = 0;
    lowering->open_folds = lowering->shares = lowering->first_operand = lowering->first_visit = 0;
    lowering->most_visits = MAX_STEPS;
    lowering->hoped = lowering->in_routine = lowering->in_short = false;
    walk_begin();
}

// For a goal that is no map, whose family writes the output by itself.
static bool add_fold_of_goal(Lowering *lowering, int terms, Reader reader) {
    const Goal *goal = lowering->goal;
    int operands[] = {terms, NO_VALUE, NO_VALUE};
    if (goal->indices)
        operands[1] = fuse_buffer(lowering, goal->indices->buffer, goal->indices->dtype,
                                  &lowering->indices, reader);
    if (operands[1] == FULL) return false;
    const Fold fold = reducer_fold(goal->reducer, goal->source->dtype, goal->target->dtype, 0);
    const InstructionKind kind = goal->indices ? INSTRUCTION_REDUCE : INSTRUCTION_SCAN;
    return instructions_add_fold(lowering, kind, &fold, operands, 0) != FULL;
}

static bool try_to_lower(Lowering *lowering) {
    const Goal *goal = lowering->goal;
    const bool is_map = goal->kind == PROGRAM_MAP;
    const View *output = is_map ? goal->over : goal->target;
    const Reader reader = {goal->stored ? INT_MAX : 0, goal_is_per_element(lowering), false};
    clear_program(lowering);
    instructions_add_output(lowering, goal->stored, output->dtype, &lowering->output, NO_VALUE);
    const int value =
        fuse_buffer(lowering, goal->source->buffer, goal->source->dtype, &lowering->source, reader);
    if (value == FULL) return false;
    if (!is_map) return add_fold_of_goal(lowering, value, reader);
    lowering->program.spec.operands[0].value = value;
    lowering->program.spec.operands[0].varies = reader.per_element;
    return true;
}

// The blocker, if any, that is a scan on which the goal only does element-wise work.
static const Node *find_last_scan(const Lowering *lowering) {
    for (int k = 0; k < lowering->blocker_count; k++) {
        Buffer *blocker = lowering->blockers[k];
        if (blocker->node->work.kind == NODE_SCAN &&
            fuse_last_sole_reader(blocker) == lowering->goal->source->buffer)
            return blocker->node;
    }
    return NULL;
}

// After a try with a lead, this narrows the choice for another try, unless the program is good.
static bool needs_another_try(Lowering *lowering, bool has_room) {
    const Node *lead = lowering->lead;
    if (has_room && !lowering->wanted_lead) {
        // The scan's own kernel can do that work, so it is the better lead.
        lowering->wanted_lead = find_last_scan(lowering);
        if (lowering->wanted_lead) return true;
    }
    if (!lowering->may_stage || (has_room && plan_fits(&lowering->program))) return false;
    // A fold along another axis may still be short enough to lead.
    if (lead->work.kind == NODE_REDUCE && goal_is_per_element(lowering))
        lowering->too_long = lead->work.length;
    else lowering->may_stage = false;
    return true;
}

// A scan's kernel can store the work that follows it, which saves its readers an input.
static void raise_blocked_scans(Lowering *lowering) {
    for (int k = 0; k < lowering->blocker_count; k++) {
        if (lowering->blockers[k]->node->work.kind != NODE_SCAN) continue;
        Buffer *last = fuse_last_sole_reader(lowering->blockers[k]);
        if (last != lowering->goal->source->buffer) lowering->blockers[k] = last;
    }
}

bool lower_goal(Lowering *lowering, const Goal *goal) {
    lowering->goal = goal;
    lowering->may_stage = true;
    lowering->too_long = LLONG_MAX;
    lowering->wanted_lead = NULL;
    for (;;) {
        domain_reset(lowering);
        bool has_room = try_to_lower(lowering);
        if (lowering->lead) {
            has_room = try_to_lower(lowering); // now in the lead's domain
            if (needs_another_try(lowering, has_room)) continue;
        } else if (lowering->hoped) {
            lowering->may_stage = false;
            continue;
        }
        if (has_room) raise_blocked_scans(lowering);
        return has_room;
    }
}

bool lower_stores(const Lowering *lowering, const Buffer *buffer) {
    const Spec *spec = &lowering->program.spec;
    for (int k = 0; k < spec->operand_count; k++)
        if (lowering->origins[k].buffer == buffer && spec->operands[k].role == ROLE_OUTPUT)
            return true;
    return false;
}

// What a program has so far, since everything is only ever appended.
typedef struct {
    char counts[offsetof(Spec, operands)];
    int weight, input_count, visit_count;
    bool staged, loops, reads_tables;
} Checkpoint;

static Checkpoint checkpoint(const Lowering *lowering) {
    const Program *program = &lowering->program;
    Checkpoint saved = {.weight = program->weight,
                        .input_count = lowering->input_count,
                        .visit_count = lowering->visit_count,
                        .staged = program->staged,
                        .loops = program->loops,
                        .reads_tables = program->reads_tables};
    memcpy(saved.counts, &program->spec, sizeof saved.counts);
    return saved;
}

static void roll_back(Lowering *lowering, const Checkpoint *saved) {
    Program *program = &lowering->program;
    memcpy(&program->spec, saved->counts, sizeof saved->counts);
    program->weight = saved->weight;
    program->staged = saved->staged;
    program->loops = saved->loops;
    program->reads_tables = saved->reads_tables;
    lowering->input_count = saved->input_count;
    lowering->visit_count = saved->visit_count;
    lowering->blocker_count = 0;
}

// Finds where the program would have all of a buffer: at the goal's own elements, or one a row.
static bool place_whole(const Lowering *lowering, const Buffer *buffer, Place *place,
                        bool *per_element) {
    const Program *program = &lowering->program;
    const View *source = lowering->goal->source;
    const bool source_is_whole = view_size(source) == source->buffer->size &&
                                 view_is_dense(source) &&
                                 view_size(source) == view_size(lowering->goal->over);
    if (source_is_whole && buffer->size == source->buffer->size) {
        place_copy(program, place, &lowering->source);
        *per_element = goal_is_per_element(lowering);
        return true;
    }
    const u64 kept = domain_kept_axes(program);
    place_dense(program, kept, 1, place);
    *per_element = false;
    return program->folded && buffer->size == place_count(program, kept);
}

bool lower_join(Lowering *lowering, Buffer *buffer) {
    Place place;
    Reader reader = {.computed = INT_MAX};
    if (lowering->goal->kind != PROGRAM_MAP || lower_stores(lowering, buffer) ||
        !place_whole(lowering, buffer, &place, &reader.per_element))
        return false;
    const Checkpoint saved = checkpoint(lowering);
    lowering->may_lead = false;
    lowering->most_visits = Py_ARRAY_LENGTH(lowering->visits);
    lowering->shares = 0;
    lowering->first_operand = lowering->program.spec.operand_count;
    lowering->first_visit = lowering->visit_count;
    const int value = fuse_buffer(lowering, buffer, buffer->dtype, &place, reader);
    const bool joins = value != FULL && !lowering->blocker_count && lowering->shares;
    const int output =
        joins ? instructions_add_output(lowering, buffer, buffer->dtype, &place, value) : FULL;
    if (output != FULL) lowering->program.spec.operands[output].varies = reader.per_element;
    if (output != FULL && plan_fits(&lowering->program)) return true;
    roll_back(lowering, &saved);
    return false;
}

static bool has_other_readers(const Buffer *buffer) {
    for (const Edge *edge = buffer->readers; edge; edge = edge->next)
        if (!walk_has_met(edge->reader->result)) return true;
    return false;
}

static void keep_totals(Lowering *lowering) {
    const Program *program = &lowering->program;
    const u64 kept = domain_kept_axes(program);
    const i64 rows = place_count(program, kept);
    for (int k = 0; k < lowering->visit_count; k++) {
        const Visit *visit = &lowering->visits[k];
        Buffer *buffer = visit->node->result;
        if (buffer->size != rows || buffer == lowering->goal->spared ||
            !lowering->needs_total[visit->value] || spec_varies(&program->spec, visit->value))
            continue;
        const bool is_wanted =
            buffer->holders || (node_folds(visit->node) && has_other_readers(buffer));
        if (is_wanted && place_is_dense(program, kept, &visit->place) &&
            !lower_stores(lowering, buffer))
            instructions_add_output(lowering, buffer, buffer->dtype, &visit->place, visit->value);
    }
}

static bool is_same_call(const Node *node, const Node *other) {
    return other && other->work.kind == NODE_CALL && other->work.call == node->work.call;
}

static void keep_other_fields(Lowering *lowering, const Node *node) {
    const Node *sibling = node;
    while (is_same_call(node, sibling->older)) sibling = sibling->older;
    for (; is_same_call(node, sibling); sibling = sibling->newer)
        if (sibling != node && buffer_pending(sibling->result))
            lower_join(lowering, sibling->result);
}

void lower_keep_results(Lowering *lowering) {
    if (lowering->program.folded) keep_totals(lowering);
    const Node *node = buffer_pending(lowering->goal->source->buffer);
    if (node && node->work.kind == NODE_CALL && node->work.field >= 0)
        keep_other_fields(lowering, node);
}

// Reading a small part of a large broadcast is no reason to store it.
void lower_count_computed(Lowering *lowering) {
    const Program *program = &lowering->program;
    for (int k = 0; k < lowering->visit_count; k++) {
        Node *node = lowering->visits[k].node;
        const i64 size = node->result->size;
        if (node->last_pass == lowering->pass || node->computed == INT_MAX ||
            (size > node->cost.largest_input && place_count(program, ~0ULL) < size / 2))
            continue;
        node->computed++;
        node->last_pass = lowering->pass;
    }
}
