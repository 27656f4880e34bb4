#include "lang/steps.h"

#include "engine/broadcast.h"
#include "lang/scratch.h"

// The result of a step, which is held until its last reader has been added. If it were held longer,
// the engine would store it when it cuts the graph.
typedef struct {
    int readers;
    View view; // with room for only as many dims as the call's result has
} Pending;

typedef struct {
    const Call *call;
    char *memory;
    size_t pending_size;
} Steps;

bool steps_includes(const Types *types, int index) {
    const Instruction *instruction = &types->code->instructions[index];
    const Opcode opcode = instruction->opcode;
    return types->values[index].stage == STAGE_VARYING && instruction->readers &&
           (opcode == IR_OPERATION || opcode == IR_CAST || opcode == IR_PHI);
}

static Pending *pending_at(const Steps *steps, int index) {
    return (Pending *)(steps->memory + index * steps->pending_size);
}

static void read_use(const Steps *steps, int use, Argument *argument) {
    const Call *call = steps->call;
    const int value = call->code->uses[use].value;
    const Instruction *instruction = &call->code->instructions[value];
    *argument = (Argument){0};
    if (call->types->values[value].stage != STAGE_VARYING)
        argument->scalar = call->host.passed[use].scalar;
    else if (instruction->opcode == IR_PARAMETER)
        argument->view = call->operands[instruction->parameter].view;
    else argument->view = &pending_at(steps, value)->view;
}

// Fills in the step's operation, and returns how many uses it has.
static int list_uses(const Call *call, int index, Step *step, int *uses) {
    const Code *code = call->code;
    const Instruction *instruction = &code->instructions[index];
    if (instruction->opcode == IR_PHI) {
        const int join = instruction->link;
        const Instruction *branch = &code->instructions[code->instructions[join].opener];
        step->op = OP_where;
        uses[0] = branch->first_use;
        uses[1] = ir_incoming(code, branch->link - 1, index);
        uses[2] = ir_incoming(code, join - 1, index);
        return 3;
    }
    step->op = call->ops[index];
    for (int k = 0; k < instruction->use_count; k++)
        uses[k] = instruction->first_use + (swaps_operands(step) ? 1 - k : k);
    return instruction->use_count;
}

static bool add_step(const Steps *steps, int index) {
    const Call *call = steps->call;
    Step step = {.result = kind_dtype(call->types->values[index].kind)};
    Argument arguments[MAX_ARITY];
    int uses[MAX_ARITY] = {0};
    const int count = list_uses(call, index, &step, uses);
    for (int k = 0; k < count; k++) {
        step.types[k] = call->types->uses[uses[k]].dtype;
        read_use(steps, uses[k], &arguments[k]);
    }
    const int mark = call->marks[site_of_instruction(call->code, index)];
    if (mark) {
        step = (Step){.op = OP_positive, .result = BOOL, .types = {BOOL}};
        arguments[0] = (Argument){.scalar = {.integer = mark == MARK_TRUE, .dtype = BOOL}};
    }
    Pending *result = pending_at(steps, index);
    result->readers = call->code->instructions[index].readers;
    if (!broadcast_layout(arguments, op_arity(step.op), step.result, &result->view) ||
        !engine_defer(&step, arguments, &result->view))
        return false;
    for (int k = 0; k < count; k++) {
        Pending *operand = pending_at(steps, call->code->uses[uses[k]].value);
        if (!operand->view.buffer || --operand->readers) continue;
        engine_release(&operand->view);
        operand->view.buffer = NULL;
    }
    return true;
}

// An operand, a number, or a step of a smaller shape takes one more step.
static bool take_result(const Steps *steps, const View *shape, View *result) {
    const Call *call = steps->call;
    const int use = ir_result(call->code)->first_use;
    View *last = &pending_at(steps, call->code->uses[use].value)->view;
    if (last->buffer && view_same_shape(last, shape)) {
        view_copy(result, last);
        last->buffer = NULL;
        return true;
    }
    Argument argument;
    read_use(steps, use, &argument);
    view_copy(result, shape);
    result->dtype = call->types->uses[use].dtype;
    return view_arrange(result, broadcast_model(&argument, 1, result)) &&
           engine_fill(&argument, result);
}

bool steps_defer(const Call *call, const View *shape, View *result) {
    const int count = call->code->count;
    const size_t pending_size = offsetof(Pending, view.dims) + shape->ndim * sizeof(Dim);
    SCRATCH scratch;
    char *memory = scratch_take(&scratch, count * pending_size);
    if (!memory) return false;
    const Steps steps = {call, memory, pending_size};
    for (int index = 0; index < count; index++) pending_at(&steps, index)->view.buffer = NULL;
    bool done = true;
    for (int index = 0; done && index < count; index++)
        done = !steps_includes(call->types, index) || add_step(&steps, index);
    done = done && take_result(&steps, shape, result);
    for (int index = 0; index < count; index++)
        if (pending_at(&steps, index)->view.buffer)
            engine_release(&pending_at(&steps, index)->view);
    return done;
}
