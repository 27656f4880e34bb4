#include "jit/spec.h"

bool spec_scans(const Spec *spec) {
    for (int k = 0; k < spec->instruction_count; k++)
        if (spec->instructions[k].kind == INSTRUCTION_SCAN) return true;
    return false;
}

bool spec_writes_elements(const Spec *spec) {
    for (int k = 0; k < spec->operand_count; k++)
        if (spec->operands[k].role == ROLE_OUTPUT && spec->operands[k].varies) return true;
    return false;
}

int spec_state_size(const Spec *spec) {
    i64 size = 4;
    for (int k = 0; k < spec->instruction_count; k++) {
        const Instruction *instruction = &spec->instructions[k];
        if (instruction_folds(instruction) && instruction->kind != INSTRUCTION_SHORT)
            size = greatest(size, dtype_size(spec->folds[instruction->which].total));
    }
    return (int)size;
}

PyObject *spec_key(const Spec *spec) {
    char key[sizeof *spec];
    char *end = mempcpy(key, spec, offsetof(Spec, operands));
    end = mempcpy(end, spec->operands, spec->operand_count * sizeof *spec->operands);
    end = mempcpy(end, spec->scalars, spec->scalar_count * sizeof *spec->scalars);
    end = mempcpy(end, spec->instructions, spec->instruction_count * sizeof *spec->instructions);
    end = mempcpy(end, spec->folds, spec->fold_count * sizeof *spec->folds);
    end = mempcpy(end, spec->calls, spec->call_count * sizeof *spec->calls);
    end = mempcpy(end, spec->arguments, spec->argument_count);
    return PyBytes_FromStringAndSize(key, end - key);
}
