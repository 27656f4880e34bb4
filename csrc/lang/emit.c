#include "lang/emit.h"

#include "lang/spell.h"

enum { INLINED_WEIGHT = 2000 };

typedef struct {
    const Call *call;
    const Code *code;
    const Types *types;
    FILE *file;
    int indent;
} Writer;

__attribute__((format(printf, 2, 3))) static void write_line(Writer *writer, const char *format,
                                                             ...) {
    fprintf(writer->file, "\n%*s", 4 * writer->indent, "");
    va_list values;
    va_start(values, format);
    vfprintf(writer->file, format, values);
    va_end(values);
}

static void open_braces(Writer *writer, const char *head) {
    write_line(writer, "%s%s{", head, *head ? " " : "");
    writer->indent++;
}

static void close_braces(Writer *writer) {
    writer->indent--;
    write_line(writer, "}");
}

static const char *type_of(const Writer *writer, int value) {
    return spell_kind(writer->types->values[value].kind);
}

static const char *return_type(const Writer *writer) {
    if (ir_result(writer->code)->use_count > 1) return "Results";
    return DTYPES[writer->types->uses[ir_result(writer->code)->first_use].dtype].name;
}

static Text table_extent(const Writer *writer, int table, int axis) {
    const int known = signature_extent(&writer->types->signatures[table], axis);
    return known ? spell("%d", known) : spell("table%d_extent%d", table, axis);
}

static Text table_stride(const Writer *writer, int table, int axis) {
    const int known = signature_stride(&writer->types->signatures[table], axis);
    return known ? spell("%d", known) : spell("table%d_stride%d", table, axis);
}

static void write_check(Writer *writer, Text condition, int site, const char *value) {
    write_line(writer, "if (%s) return fail<%s>(report, %d, %s);", condition.chars,
               return_type(writer), site, value);
}

// The condition under which a use's rule refuses its value.
static Text refusal(const Writer *writer, int use) {
    const UseType *type = &writer->types->uses[use];
    const Text given = spell_given(writer->call, use);
    const Text misfit = spell("!fits<%s>(%s)", DTYPES[type->dtype].name, given.chars);
    const Instruction *user = &writer->code->instructions[writer->code->uses[use].user];
    switch (type->rule) {
    case RULE_LOWER_BOUND: return spell("%s > 0 && %s", given.chars, misfit.chars);
    case RULE_UPPER_BOUND: return spell("%s < 0 && %s", given.chars, misfit.chars);
    case RULE_COUNT: return spell("%s < 0 || %s", given.chars, misfit.chars);
    case RULE_STEP: return spell("%s == 0 || %s", given.chars, misfit.chars);
    case RULE_SUBSCRIPT:
        return spell(writer->call->marks[use] & MARK_FROM_END ? "!is_subscript(%s, %s)"
                                                              : "%s >= %s",
                     spell_use(writer->call, use).chars,
                     table_extent(writer, user->parameter, use - user->first_use).chars);
    default: return misfit;
    }
}

static void write_checks(Writer *writer, int index) {
    const Call *call = writer->call;
    const Instruction *instruction = &writer->code->instructions[index];
    for (int k = 0; k < instruction->use_count; k++) {
        const int use = instruction->first_use + k;
        const bool is_float = kind_is_inexact(types_of_use(writer->types, use)->kind);
        if (call->marks[use] & MARK_FAILS) write_check(writer, spell("true"), use, "0");
        if (call->marks[use] & MARK_CHECK)
            write_check(writer, refusal(writer, use), use,
                        is_float ? "0" : spell_given(call, use).chars);
    }
    const int site = site_of_instruction(writer->code, index);
    if (call->marks[site] & MARK_FAILS) write_check(writer, spell("true"), site, "0");
    if (call->marks[site] & MARK_CHECK)
        write_check(
            writer,
            spell("%s_fails(%s)", OPS[instruction->op].name, spell_operands(call, index).chars),
            site, "0");
}

static void write_read(Writer *writer, int index) {
    const Instruction *read = &writer->code->instructions[index];
    const int table = read->parameter;
    const Signature *signature = &writer->types->signatures[table];
    write_line(writer, "const %s t%d = table%d.at(", type_of(writer, index), index, table);
    if (signature->is_reversed) fprintf(writer->file, "table%d_origin + ", table);
    for (int axis = 0; axis < read->use_count; axis++) {
        const int use = read->first_use + axis;
        Text subscript = spell_use(writer->call, use);
        if (writer->call->marks[use] & MARK_FROM_END)
            subscript = spell("from_start<%s>(%s, %s)", signature->is_long ? "u64" : "u32",
                              subscript.chars, table_extent(writer, table, axis).chars);
        fprintf(writer->file, "%s%s", axis ? " + " : "", subscript.chars);
        if (signature_stride(signature, axis) != 1)
            fprintf(writer->file, " * %s", table_stride(writer, table, axis).chars);
    }
    fputs(");", writer->file);
}

static void declare_phis(Writer *writer, int join) {
    EACH_PHI(phi, writer->code, join) write_line(writer, "%s v%d{};", type_of(writer, phi), phi);
}

// Whether a jump reads a PHI that it has already assigned, as in `a, b = b, a`.
static bool overwrites_source(const Code *code, int jump) {
    const int target = code->instructions[jump].link;
    EACH_PHI(phi, code, target) {
        const int value = code->uses[ir_incoming(code, jump, phi)].value;
        if (value > target && value < phi) return true;
    }
    return false;
}

static void assign_phis(Writer *writer, int jump) {
    const Code *code = writer->code;
    const int target = code->instructions[jump].link;
    const bool enters_loop = target == jump + 1 && code->instructions[target].opcode == IR_LOOP;
    const bool takes_copies = overwrites_source(code, jump);
    EACH_PHI(phi, code, target) {
        const int use = ir_incoming(code, jump, phi);
        const Text value = spell_use(writer->call, use);
        if (enters_loop) write_line(writer, "%s v%d = %s;", type_of(writer, phi), phi, value.chars);
        else if (takes_copies)
            write_line(writer, "const %s next%d = %s;", type_of(writer, phi), phi, value.chars);
        else if (code->uses[use].value != phi) write_line(writer, "v%d = %s;", phi, value.chars);
    }
    if (takes_copies) EACH_PHI(phi, code, target) write_line(writer, "v%d = next%d;", phi, phi);
}

// A `break` would run into the assignments for a loop that runs out, so with PHIs it is a `goto`.
static bool is_goto(const Code *code, int jump) {
    const int target = code->instructions[jump].link;
    if (code->instructions[target].opcode != IR_JOIN || target == jump + 1) return false;
    const Instruction *opener = &code->instructions[code->instructions[target].opener];
    return opener->opcode == IR_BLOCK && (!opener->is_loop || ir_next_phi(code, target) != NONE);
}

static void write_jump(Writer *writer, int jump) {
    const Code *code = writer->code;
    const int target = code->instructions[jump].link;
    const Instruction *arrival = &code->instructions[target];
    assign_phis(writer, jump);
    if (target == jump + 1) return;
    if (is_goto(code, jump)) write_line(writer, "goto done%d;", target);
    else if (arrival->opcode == IR_LOOP && arrival->link != jump + 1)
        write_line(writer, "continue;");
    else if (arrival->opcode == IR_JOIN && code->instructions[arrival->opener].is_loop)
        write_line(writer, "break;");
}

static void write_join(Writer *writer, int join) {
    const Code *code = writer->code;
    if (!code->instructions[code->instructions[join].opener].is_loop) close_braces(writer);
    EACH_JUMP(jump, code, join) {
        if (!is_goto(code, jump)) continue;
        write_line(writer, "done%d:;", join);
        return;
    }
}

static void write_else(Writer *writer, int index) {
    const int join = writer->code->instructions[index].link;
    const Instruction *next = &writer->code->instructions[index + 1];
    const bool is_empty =
        next->opcode == IR_JUMP && next->link == join && ir_next_phi(writer->code, join) == NONE;
    if (is_empty) return;
    writer->indent--;
    open_braces(writer, "} else");
}

static void write_loop(Writer *writer, int header) {
    const Call *call = writer->call;
    const Instruction *loop = &writer->code->instructions[header];
    const int counter = header + 1 + loop->phi_count, step_use = loop->first_use + 2;
    const Text start = spell_use(call, loop->first_use);
    const Text stop = spell_use(call, loop->first_use + 1), step = spell_use(call, step_use);
    if (types_of_use(writer->types, step_use)->stage == STAGE_CONSTANT &&
        call->host.passed[step_use].scalar.integer == 1) {
        open_braces(writer, spell("for (i64 k%d = %s; k%d < %s; k%d++)", counter, start.chars,
                                  counter, stop.chars, counter)
                                .chars);
        return;
    }
    open_braces(writer, spell("for (u64 turn = 0, turns = range_length(%s, %s, %s); turn < turns; "
                              "turn++)",
                              start.chars, stop.chars, step.chars)
                            .chars);
    write_line(writer, "const i64 k%d = i64(%s + turn * %s);", counter, start.chars, step.chars);
}

static void write_result(Writer *writer, const Instruction *result) {
    if (result->use_count == 1) {
        write_line(writer, "return %s;", spell_use(writer->call, result->first_use).chars);
        return;
    }
    write_line(writer, "Results results;");
    for (int k = 0; k < result->use_count; k++)
        write_line(writer, "results.r%d = %s;", k,
                   spell_use(writer->call, result->first_use + k).chars);
    write_line(writer, "return results;");
}

static void write_instruction(Writer *writer, int index) {
    const Instruction *instruction = &writer->code->instructions[index];
    write_checks(writer, index);
    if (writer->types->values[index].stage != STAGE_VARYING) return;
    switch (instruction->opcode) {
    case IR_OPERATION:
    case IR_CAST:
        write_line(writer, "const %s t%d = %s;", type_of(writer, index), index,
                   spell_operation(writer->call, index).chars);
        break;
    case IR_READ: write_read(writer, index); break;
    case IR_IF:
        declare_phis(writer, writer->code->instructions[instruction->link].link);
        open_braces(writer,
                    spell("if (%s)", spell_use(writer->call, instruction->first_use).chars).chars);
        break;
    case IR_ELSE: write_else(writer, index); break;
    case IR_BLOCK:
        declare_phis(writer, instruction->link);
        if (!instruction->is_loop) open_braces(writer, "");
        break;
    case IR_JOIN: write_join(writer, index); break;
    case IR_LOOP: write_loop(writer, index); break;
    case IR_END: close_braces(writer); break;
    case IR_JUMP: write_jump(writer, index); break;
    case IR_RESULT: write_result(writer, instruction); break;
    default: break;
    }
}

static Text declare_slot(const Writer *writer, int k) {
    const Slot *slot = &writer->call->typed->slots[k];
    if (slot->role == SLOT_SCALAR)
        return spell("%s s%d", DTYPES[types_passed_dtype(writer->types, slot->index)].name, k);
    const char *type = spell_kind(writer->types->signatures[slot->index].kind);
    switch (slot->role) {
    case SLOT_ELEMENT: return spell("%s in%d", type, slot->index);
    case SLOT_TABLE: return spell("Table<%s> table%d", type, slot->index);
    case SLOT_ORIGIN: return spell("i64 table%d_origin", slot->index);
    case SLOT_STRIDE: return spell("i64 %s", table_stride(writer, slot->index, slot->axis).chars);
    default: return spell("i64 %s", table_extent(writer, slot->index, slot->axis).chars);
    }
}

static void write_head(Writer *writer, int weight) {
    const Instruction *result = ir_result(writer->code);
    FILE *file = writer->file;
    if (result->use_count > 1) {
        fputs("struct Results {\n", file);
        for (int k = 0; k < result->use_count; k++)
            fprintf(file, "    %s r%d;\n",
                    DTYPES[writer->types->uses[result->first_use + k].dtype].name, k);
        fputs("};\n", file);
    }
    fprintf(file, "static %s %s run(int", weight > INLINED_WEIGHT ? "OUTLINE" : "INLINE",
            return_type(writer));
    for (int k = 0; k < writer->call->typed->slot_count; k++)
        fprintf(file, ", %s", declare_slot(writer, k).chars);
    if (call_can_fail(writer->call)) fputs(", Table<i64> report", file);
    fputs(") {", file);
}

bool emit_routine(const Call *call, Routine *routine) {
    const Code *code = call->code;
    routine->loops = code->has_loops;
    for (int index = 0; index < code->count; index++)
        if (code->instructions[index].opcode == IR_OPERATION &&
            call->types->values[index].stage == STAGE_VARYING)
            routine->weight += OPS[call->ops[index]].weight;

    FREED char *bytes = NULL;
    size_t size = 0;
    Writer writer = {call, code, call->types, open_memstream(&bytes, &size), .indent = 1};
    if (!writer.file) return PyErr_NoMemory();
    write_head(&writer, routine->weight);
    for (int index = 0; index < code->count; index++) write_instruction(&writer, index);
    fputs("\n}\n", writer.file);
    const bool failed = ferror(writer.file);
    if (fclose(writer.file) || failed) return PyErr_NoMemory();
    routine->text = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    return routine->text;
}
