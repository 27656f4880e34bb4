#include "engine/fuse.h"

#include "device/memory.h"

enum {
    BLOCKED = -1,
    FUSED_INPUTS = 16,   // only a routine, which cannot be cut, may have more
    FUSED_WEIGHT = 2048, // of the routines in one program
    REPLAYS = 2,         // launches that may compute a node before it is stored
    CHEAP_NODES = 6,     // so few cost less to compute than their result costs to read
    REPEATS = 4,         // costly work under a broadcast is stored if it would repeat this often,
    LARGE_SIZE = 1 << 16 // in a program large enough to pay for another launch
};

// Where a program's elements lie in a buffer.
typedef struct {
    i64 offset, strides[MAX_DIMS];
} Place;

typedef struct {
    Node *node;
    int value;
    Place place;
} Visit;

static Program program;
static struct {
    Visit visits[MAX_STEPS];
    int count;
    bool in_routine;
    i64 size;
    Buffer *blocker; // after BLOCKED: the buffer to store first, or NULL where the program is full
} fusion;

static bool same_strides(const i64 *a, const i64 *b) {
    return memcmp(a, b, program.ndim * sizeof *a) == 0; // NOLINT(clang-analyzer-unix.cstring.*)
}

static void copy_strides(i64 *to, const i64 *from) {
    for (int axis = 0; axis < program.ndim; axis++)
        to[axis] = from[axis]; // NOLINT(clang-analyzer-core.uninitialized.Assign): ndim is fixed
}

static int add_input(const Buffer *buffer, DType dtype, const Place *place, int role) {
    Spec *spec = &program.spec;
    char *data = buffer->data + place->offset * dtype_size(dtype);
    for (int k = 1; k <= spec->input_count; k++)
        if (program.operands[k].data == data && spec->operands[k].dtype == dtype &&
            spec->operands[k].role == role &&
            same_strides(program.operands[k].strides, place->strides))
            return k - 1;
    if ((spec->input_count >= FUSED_INPUTS && !fusion.in_routine) ||
        !program_has_room(&program, spec->input_count + 1, spec->scalar_count))
        return BLOCKED;
    const int k = ++spec->input_count;
    program.operands[k].data = data, spec->operands[k].dtype = dtype, spec->operands[k].role = role;
    program.operands[k].table_bytes =
        role == ROLE_TABLE ? buffer_bytes(buffer) - (data - buffer->data) : 0;
    copy_strides(program.operands[k].strides, place->strides);
    return k - 1;
}

static int add_scalar(const Scalar *scalar) {
    Spec *spec = &program.spec;
    if (!program_has_room(&program, spec->input_count, spec->scalar_count + 1)) return BLOCKED;
    program.scalars[spec->scalar_count] = *scalar,
    spec->scalars[spec->scalar_count] = scalar->dtype;
    return FIRST_SCALAR + spec->scalar_count++;
}

static DType dtype_of(int value) {
    const Spec *spec = &program.spec;
    if (value >= FIRST_STEP) return spec->steps[value - FIRST_STEP].result;
    return value >= FIRST_SCALAR ? spec->scalars[value - FIRST_SCALAR]
                                 : spec->operands[1 + value].dtype;
}

static int add_step(const Step *step) {
    if (step->op == OP_positive && step->types[0] == step->result &&
        dtype_of(step->operands[0]) == step->result)
        return step->operands[0];
    if (program.spec.step_count == STEP_ROOM) return BLOCKED;
    program.weight += OPS[step->op].weight;
    program.spec.steps[program.spec.step_count] = *step;
    return FIRST_STEP + program.spec.step_count++;
}

// A routine's operands follow it, as many to a step as fit.
static int add_routine(Node *node, const uint8_t *operands) {
    const Routine *routine = PyCapsule_GetPointer(node->work.routine, NULL);
    Spec *spec = &program.spec;
    const int arity = node->work.arity, at = spec->step_count,
              steps = 1 + (int)divide_up((i64)sizeof(RoutineCall) + arity, sizeof(Step));
    if (at + steps > STEP_ROOM ||
        (program.routine_count && program.weight + routine->weight > FUSED_WEIGHT))
        return BLOCKED;
    memset(spec->steps + at, 0, steps * sizeof(Step));
    spec->steps[at] = node->work.step, spec->step_count += steps;
    RoutineCall *call = (RoutineCall *)&spec->steps[at + 1];
    call->serial = routine->serial, call->arity = arity, call->steps = steps;
    memcpy(call->operands, operands, arity);
    program.routines[program.routine_count++] = routine;
    program.weight += routine->weight, program.loops |= routine->loops;
    EACH_EDGE (edge, node) program.reads_tables |= edge->buffer && edge->whole;
    return FIRST_STEP + at;
}

// A node's flat index has one digit for each of its axes. Adding strides to an offset moves each
// operand by a fixed distance, unless a digit carries: as after ravel() of a broadcast.
static bool carries(const Node *node, const Place *place) {
    i64 unit = 1;
    for (int digit = node->rank - 1; digit > 0; unit *= node->extents[digit--]) {
        const i64 base = node->extents[digit];
        i64 low = place->offset / unit % base, high = low;
        for (int axis = 0; axis < program.ndim; axis++) {
            const i64 reach = place->strides[axis] / unit % base * (program.shape[axis] - 1);
            *(reach < 0 ? &low : &high) += reach;
        }
        if (low < 0 || high >= base) return true;
    }
    return false;
}

// How far an operand moves when the node's flat index moves by `distance`.
static i64 follow(const Node *node, const Edge *edge, i64 distance) {
    i64 moved = 0;
    for (int digit = node->rank - 1; digit > 0; distance /= node->extents[digit--])
        moved += distance % node->extents[digit] * edge->strides[digit];
    return node->rank ? moved + distance * edge->strides[0] : 0;
}

// Without this, `x = f(x); x.sum()` in a loop would replay its whole history.
static bool replays_too_often(const Buffer *buffer, int reader_computed) {
    const Node *node = buffer->node;
    if (node->computed < (node->work.weight == LOOP_WEIGHT ? 1 : REPLAYS) ||
        node->computed <= reader_computed)
        return false;
    const bool cheap = node->cost.nodes <= CHEAP_NODES && node->work.weight < COSTLY_WEIGHT;
    return buffer->size <= node->cost.largest_input ||
           !(cheap || buffer_bytes(buffer) > device.memory_limit / 4);
}

static bool repeats_costly_work(const Buffer *buffer, const Place *place) {
    if (buffer->node->work.weight < COSTLY_WEIGHT || fusion.size < LARGE_SIZE ||
        buffer->size > fusion.size / 2)
        return false;
    i64 repeats = 1;
    for (int axis = 0; axis < program.ndim; axis++)
        if (!place->strides[axis]) repeats *= program.shape[axis];
    return repeats >= REPEATS;
}

static int add_table(const Edge *edge, const Place *place) {
    if (edge->buffer->node) return fusion.blocker = edge->buffer, BLOCKED;
    return add_input(edge->buffer, edge->dtype, place, ROLE_TABLE);
}

// Adds whatever computes a buffer's elements at `place`, and returns the number of their value.
static int add_buffer(Buffer *buffer, DType dtype, const Place *place, int reader_computed) {
    Node *node = buffer->node;
    if (!node)
        return add_input(buffer, dtype, place, buffer == &counter ? ROLE_COUNTER : ROLE_PLAIN);
    if (dtype != buffer->dtype || replays_too_often(buffer, reader_computed) ||
        repeats_costly_work(buffer, place) || carries(node, place))
        return fusion.blocker = buffer, BLOCKED;
    if (!walk_first_meets(buffer))
        for (const Visit *past = fusion.visits; past < fusion.visits + fusion.count; past++)
            if (past->node == node && past->place.offset == place->offset &&
                same_strides(past->place.strides, place->strides))
                return past->value;
    if (fusion.count == MAX_STEPS) return BLOCKED;
    Visit *visit = &fusion.visits[fusion.count++];
    visit->node = node, visit->place.offset = place->offset;
    copy_strides(visit->place.strides, place->strides);

    uint8_t operands[MAX_ROUTINE_ARITY] = {0};
    fusion.in_routine |= node->work.routine != NULL;
    EACH_EDGE (edge, node) {
        int value = BLOCKED;
        if (edge->buffer) {
            Place beneath;
            beneath.offset = edge->offset + follow(node, edge, visit->place.offset);
            for (int axis = 0; axis < program.ndim; axis++)
                beneath.strides[axis] = follow(node, edge, visit->place.strides[axis]);
            value = edge->whole ? add_table(edge, &beneath)
                                : add_buffer(edge->buffer, edge->dtype, &beneath, node->computed);
        } else value = add_scalar(&edge->scalar);
        if (value == BLOCKED) return BLOCKED;
        operands[edge - node->edges] = value;
    }
    if (node->work.routine) return visit->value = add_routine(node, operands);
    Step step = node->work.step;
    for (int k = 0; k < node->work.arity; k++) step.operands[k] = operands[k];
    return visit->value = add_step(&step);
}

static int add_view(const View *view, int reader_computed) {
    Place place;
    place.offset = view->offset;
    for (int axis = 0; axis < program.ndim; axis++)
        place.strides[axis] = view_broadcast_stride(view, program.ndim, axis);
    return add_buffer(view->buffer, view->dtype, &place, reader_computed);
}

static bool try_to_fuse(const View *source, const View *places, const View *over,
                        int reader_computed) {
    Spec *spec = &program.spec;
    memset(spec, 0, offsetof(Spec, steps));
    program.ndim = over->ndim, program.weight = 0, program.routine_count = 0,
    program.loops = program.reads_tables = program.writes_new_memory = false, program.source = NULL;
    fusion.count = 0, fusion.size = view_size(over), fusion.blocker = NULL,
    fusion.in_routine = false;
    for (int axis = 0; axis < over->ndim; axis++) program.shape[axis] = over->dims[axis].extent;
    walk_begin();
    const int value = add_view(source, reader_computed);
    const int place = places && value != BLOCKED ? add_view(places, reader_computed) : 0;
    spec->last = value, spec->value = source->dtype, spec->place = place, spec->has_place = places;
    return value != BLOCKED && place != BLOCKED;
}

static Buffer *costlier(Buffer *a, Buffer *b) {
    if (!b || !b->node) return a;
    return a && a->node && a->node->cost.nodes >= b->node->cost.nodes ? a : b;
}

// In a loop, the oldest array that is still held is the one carried over from the last turn.
// Cutting there gives the same few kernels again and again.
static Buffer *choose_cut(Buffer *root) {
    Buffer *cut = survey_beneath(root).oldest_held;
    if (cut) return cut;
    EACH_EDGE (edge, root->node) cut = costlier(cut, edge->buffer);
    return cut ? cut : root;
}

bool fail_for_room(void) {
    return FAIL(PyExc_ValueError,
                "one kernel takes at most %d arrays and results, and %d scalars and table "
                "dimensions; fewer if it has many axes",
                MAX_INPUTS - 2, MAX_SCALARS);
}

// `stored` is the buffer that the program is for, or NULL.
static bool build(const View *source, const View *places, const View *over, const Buffer *stored) {
    while (!try_to_fuse(source, places, over, stored ? INT_MAX : 0)) {
        Buffer *cut = fusion.blocker
                          ? fusion.blocker
                          : choose_cut(costlier(source->buffer, places ? places->buffer : NULL));
        if (cut == stored ? !fail_for_room() : !buffer_store(cut)) return false;
    }
    return true;
}

static void count_computed(void) {
    walk_begin();
    for (const Visit *visit = fusion.visits; visit < fusion.visits + fusion.count; visit++)
        if (walk_first_meets(visit->node->result) && visit->node->computed < INT_MAX)
            visit->node->computed++;
}

Program *fuse(const View *source, const View *places, const View *over) {
    if (!build(source, places, over, NULL)) return NULL;
    count_computed();
    return &program;
}

static bool build_whole(Buffer *buffer, View *whole) {
    const Node *node = buffer->node;
    whole->dtype = buffer->dtype, whole->ndim = node->rank;
    for (int axis = 0; axis < node->rank; axis++) whole->dims[axis].extent = node->extents[axis];
    if (!view_arrange(whole, NULL)) return false;
    whole->buffer = buffer;
    return build(whole, NULL, whole, buffer);
}

bool fuse_bound(Buffer *buffer) {
    Cost *cost = &buffer->node->cost;
    if (cost->nodes <= MAX_STEPS && cost->inputs <= FUSED_INPUTS && cost->scalars <= MAX_SCALARS)
        return true;
    View whole;
    if (!build_whole(buffer, &whole)) return false;
    cost->nodes = fusion.count, cost->inputs = program.spec.input_count,
    cost->scalars = program.spec.scalar_count;
    return true;
}

static bool plan_whole(const View *whole, char *data) {
    program.operands[0].data = data, program.spec.operands[0].dtype = whole->dtype;
    for (int axis = 0; axis < whole->ndim; axis++)
        program.operands[0].strides[axis] = whole->dims[axis].stride;
    program.writes_new_memory = true;
    return plan_map(&program);
}

PyObject *buffer_explain(Buffer *buffer) {
    View whole;
    PyObject *source = NULL;
    if (!build_whole(buffer, &whole)) return NULL;
    program.source = &source;
    plan_whole(&whole, NULL);
    return source;
}

bool buffer_store(Buffer *buffer) {
    if (!buffer->node) return true;
    View whole;
    char *data = build_whole(buffer, &whole) ? memory_allocate(buffer_bytes(buffer)) : NULL;
    if (!data) return false;
    count_computed();
    if (!plan_whole(&whole, data)) return memory_free(data, buffer_bytes(buffer)), false;
    buffer_settle(buffer, data);
    return true;
}

bool buffer_detach_readers(Buffer *buffer, const Buffer *spared) {
    if (!buffer_store(buffer)) return false;
    for (Buffer *reader = NULL; (reader = find_held_reader(buffer, spared));)
        if (!buffer_store(reader)) return false;
    buffer_forget(buffer);
    return true;
}
