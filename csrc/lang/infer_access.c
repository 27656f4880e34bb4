// The types of reads and writes, of tables and of local arrays.
#include "lang/infer.h"

static void infer_extent(Types *types, int index) {
    const Instruction *extent = &types->code->instructions[index];
    const bool is_fixed = signature_extent(&types->signatures[extent->parameter], extent->axis) ||
                          types->code->parameters[extent->parameter].fixed_axes >> extent->axis & 1;
    types->values[index] =
        (ValueType){.kind = WEAK_INT, .stage = is_fixed ? STAGE_CONSTANT : STAGE_UNIFORM};
}

static bool infer_subscripts(Types *types, int first, int count) {
    for (int use = first; use < first + count; use++) {
        if (!infer_check_integer(types_of_use(types, use)->kind, "a subscript")) return false;
        types->uses[use] = (UseType){I64, RULE_SUBSCRIPT};
    }
    return true;
}

// Python's numbers count as int64 and float64 here, as in np.array.
static bool infer_array(Types *types, int index) {
    const Instruction *array = &types->code->instructions[index];
    unsigned kinds = 0;
    for (int use = array->first_use; use < array->first_use + array->use_count; use++)
        kinds |= KIND_BIT(types->uses[use].dtype);
    DType dtype = array->kind;
    if (kinds && !infer_result_type(kinds, &dtype)) return false;
    types->values[index].kind = dtype;
    return true;
}

static bool infer_store(Types *types, const Instruction *store) {
    const int use = store->first_use + 2, from = types_of_use(types, use)->kind;
    const DType dtype = types_of_use(types, store->first_use)->kind;
    if (store->casting == CASTING_SAME_KIND &&
        !check_output_cast("this operator", kind_dtype(from), dtype))
        return false;
    if (!infer_cast(from, dtype, &types->uses[use])) return false;
    if (store->casting == CASTING_ITEM && DTYPES[dtype].kind == 'i')
        types->uses[use].rule = RULE_FIT;
    return true;
}

// Integers are added in 64 bits, which wrap, and floats in float32 at least.
static bool infer_update(Types *types, const Instruction *update) {
    const int use = update->first_use + update->use_count - 1,
              from = types_of_use(types, use)->kind;
    const DType dtype = types->signatures[update->parameter].kind;
    const bool are_integers = dtype_is_integer(dtype) && !kind_is_inexact(from);
    const char *name = OPS[update->op].name;
    UseType *type = &types->uses[use];
    *type = use_as(from, dtype);
    if (update->op != OP_add && update->op != OP_positive && dtype_is_complex(dtype))
        return FAIL(PyExc_TypeError, "%s.at takes no complex table", name);
    if (update->op != OP_positive && !are_integers &&
        !check_output_cast(name, kind_dtype(from), dtype))
        return false;
    if (update->op == OP_add)
        *type = use_as(from, dtype_is_inexact(dtype) ? dtype_widened(dtype) : I64);
    else if (update->op != OP_positive && are_integers) type->rule = RULE_FIT;
    return infer_subscripts(types, update->first_use, update->use_count - 1);
}

bool infer_access(Types *types, int index) {
    const Instruction *access = &types->code->instructions[index];
    const int first = access->first_use;
    ValueType *type = &types->values[index];
    for (int use = first; use < first + access->use_count; use++)
        types->uses[use] = (UseType){kind_dtype(types_of_use(types, use)->kind), RULE_WRAP};
    switch (access->opcode) {
    case IR_EXTENT: infer_extent(types, index); return true;
    case IR_READ:
        type->kind = types->signatures[access->parameter].kind;
        return infer_subscripts(types, first, access->use_count);
    case IR_SUBSCRIPT:
        type->kind = WEAK_INT;
        if (!infer_subscripts(types, first, 1)) return false;
        if (access->size == NONE) types->uses[first] = use_as_int(types_of_use(types, first)->kind);
        return true;
    case IR_ARRAY: return infer_array(types, index);
    case IR_LOAD: type->kind = types_of_use(types, first)->kind; return true;
    case IR_STORE: return infer_store(types, access);
    case IR_UPDATE: return infer_update(types, access);
    default: return true;
    }
}
