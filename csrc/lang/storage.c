#include "lang/storage.h"

enum { STACK_BYTES = 4 * KIB, WORKSPACE_BYTES = 32 * MOST_LOCAL_BYTES, ALIGNMENT = 16 };

int storage_copies(const Code *code, int index) {
    const Instruction *array = &code->instructions[index];
    if (!ir_is_array(array)) return 0;
    if (array->opcode == IR_ARRAY || !array->readers) return array->is_read;
    EACH_JUMP(jump, code, array->link)
    if (ir_overwrites_source(code, jump)) return 2;
    return 1;
}

i64 storage_bytes(const Types *types, int index) {
    return round_up(types->code->instructions[index].size * dtype_size(types->values[index].kind),
                    ALIGNMENT);
}

// Arrays that are not live together still get room of their own, hence the wide limit.
bool storage_measure(const Types *types, i64 *workspace_bytes) {
    const Code *code = types->code;
    i64 total = 0;
    for (int index = 0; index < code->count; index++) {
        const Instruction *array = &code->instructions[index];
        if (!storage_copies(code, index) || array->size <= SHORT_ARRAY) continue;
        total += storage_copies(code, index) * storage_bytes(types, index);
        if (storage_bytes(types, index) > MOST_LOCAL_BYTES || total > WORKSPACE_BYTES)
            return ir_fail_as_too_large(array->location);
    }
    *workspace_bytes = total > STACK_BYTES ? total : 0;
    return true;
}
