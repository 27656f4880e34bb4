#include "lang/slots.h"

static void add_slot(Typed *typed, Slot slot) {
    if (typed->slot_count < MAX_ROUTINE_ARITY) typed->slots[typed->slot_count] = slot;
    typed->slot_count++;
}

static bool are_same_value(const Code *code, int a, int b) {
    const Instruction *first = &code->instructions[a], *second = &code->instructions[b];
    return a == b || (first->opcode == IR_EXTENT && second->opcode == IR_EXTENT &&
                      first->parameter == second->parameter && first->axis == second->axis);
}

// Whether the host passes the same Scalar for both uses, if it passes any.
static bool pass_the_same(const Types *types, int a, int b) {
    const Code *code = types->code;
    if (!are_same_value(code, code->uses[a].value, code->uses[b].value)) return false;
    const bool is_extent = code->instructions[code->uses[a].value].opcode == IR_EXTENT;
    const UseType *first = &types->uses[a], *second = &types->uses[b];
    if (is_extent && first->dtype == I64 && second->dtype == I64)
        return (first->rule == RULE_STEP) == (second->rule == RULE_STEP);
    return first->dtype == second->dtype && first->rule == second->rule;
}

int slots_find(const Typed *typed, int use) {
    for (int k = 0; k < least(typed->slot_count, MAX_ROUTINE_ARITY); k++)
        if (typed->slots[k].role == SLOT_SCALAR &&
            pass_the_same(&typed->types, typed->slots[k].index, use))
            return k;
    return NONE;
}

// What the signature says of a table is compiled in, and takes no slot.
static void add_table_slots(Typed *typed, int parameter) {
    const Signature *table = &typed->types.signatures[parameter];
    add_slot(typed, (Slot){SLOT_TABLE, parameter, 0});
    if (table->is_reversed) add_slot(typed, (Slot){SLOT_ORIGIN, parameter, 0});
    for (int axis = 0; axis < table->ndim; axis++) {
        if (!signature_stride(table, axis)) add_slot(typed, (Slot){SLOT_STRIDE, parameter, axis});
        if (!signature_extent(table, axis)) add_slot(typed, (Slot){SLOT_EXTENT, parameter, axis});
    }
}

static void add_update_slots(Typed *typed, int parameter) {
    const Signature *table = &typed->types.signatures[parameter];
    const bool adds = typed->types.code->parameters[parameter].update == OP_add;
    const SlotRole last = types_sums_floats(&typed->types, parameter) ? SLOT_WIDTH
                          : adds                                      ? SLOT_COPY_SIZE
                                                                      : SLOT_TOTALS;
    for (SlotRole role = SLOT_TOTALS; role <= last; role++)
        add_slot(typed, (Slot){role, parameter, 0});
    for (int axis = 0; axis < table->ndim; axis++)
        if (!signature_extent(table, axis)) add_slot(typed, (Slot){SLOT_EXTENT, parameter, axis});
}

void slots_list(Typed *typed) {
    const Types *types = &typed->types;
    const Code *code = types->code;
    bool draws = false;
    typed->slot_count = 0;
    for (int k = 0; k < code->parameter_count; k++) {
        const Parameter *parameter = &code->parameters[k];
        draws |= parameter->is_generator;
        if (parameter->is_generator) {
            add_slot(typed, (Slot){SLOT_KEY, k, 0});
            add_slot(typed, (Slot){SLOT_SALT, k, 0});
        } else if (parameter->is_updated) add_update_slots(typed, k);
        else if (parameter->is_read) add_table_slots(typed, k);
        else if (code->instructions[parameter->value].readers &&
                 types->signatures[k].stage == STAGE_VARYING)
            add_slot(typed, (Slot){SLOT_ELEMENT, k, 0});
    }
    if (draws) add_slot(typed, (Slot){.role = SLOT_NUMBER});
    for (int use = 0; use < code->use_count; use++)
        if (types_is_passed(types, use) && types_of_use(types, use)->stage == STAGE_UNIFORM &&
            slots_find(typed, use) == NONE)
            add_slot(typed, (Slot){SLOT_SCALAR, use, 0});
}

int slots_list_extras(const Call *call, Slot *extras) {
    int count = 0;
    if (call_is_direct(call)) {
        extras[count++] = (Slot){.role = SLOT_POSITION};
        extras[count++] = (Slot){.role = SLOT_SIZE};
        for (int k = 0; k < ir_result(call->code)->use_count; k++)
            extras[count++] = (Slot){SLOT_OUTPUT, k, 0};
    }
    if (call->typed->workspace_bytes) {
        extras[count++] = (Slot){.role = SLOT_WORKSPACE};
        extras[count++] = (Slot){.role = SLOT_THREADS};
    }
    if (call_can_fail(call) || call_is_long(call)) extras[count++] = (Slot){.role = SLOT_REPORT};
    if (call_is_long(call)) {
        extras[count++] = (Slot){.role = SLOT_STOP_WORD};
        extras[count++] = (Slot){.role = SLOT_STOP_TICKET};
    }
    return count;
}

bool slots_have_room(const Typed *typed) {
    if (typed->slot_count > MAX_ROUTINE_ARITY) return false;
    int arrays = 0;
    for (int k = 0; k < typed->slot_count; k++)
        arrays += typed->slots[k].role == SLOT_ELEMENT || typed->slots[k].role == SLOT_TABLE;
    return arrays <= MAX_INPUTS && typed->slot_count - arrays <= MAX_SCALARS;
}
