#include "lang/emit.h"

#include "lang/emit_memory.h"
#include "lang/monoid.h"
#include "lang/slots.h"
#include "lang/unroll.h"

enum { INLINED_WEIGHT = 2000, LONG_TURN_WEIGHT = 64 };
enum { STRETCH = 32, STRETCH_OF_LONG_TURNS = 16 }; // of a range, between polls

static const char *return_type(const Writer *writer) {
    if (call_is_direct(writer->call)) return "bool";
    if (ir_result(writer->code)->use_count > 1) return "Results";
    return DTYPES[writer->types->uses[ir_result(writer->code)->first_use].dtype].name;
}

static void write_check(Writer *writer, Text condition, int site, const char *value) {
    writer_line(writer, "if (%s) return fail<%s>(report, %d, %s);", condition.chars,
                return_type(writer), site, value);
}

// The condition under which a use's rule refuses its value.
static Text refusal(const Writer *writer, int use) {
    const UseType *type = &writer->types->uses[use];
    const Text given = spell_given(writer->call, use);
    const Text misfit = spell("!fits<%s>(%s)", DTYPES[type->dtype].name, given.chars);
    switch (type->rule) {
    case RULE_LOWER_BOUND: return spell("%s > 0 && %s", given.chars, misfit.chars);
    case RULE_UPPER_BOUND: return spell("%s < 0 && %s", given.chars, misfit.chars);
    case RULE_COUNT: return spell("%s < 0 || %s", given.chars, misfit.chars);
    case RULE_STEP: return spell("%s == 0 || %s", given.chars, misfit.chars);
    case RULE_SUBSCRIPT:
        return spell(writer->call->marks[use] & MARK_FROM_END ? "!is_subscript(%s, %s)"
                                                              : "%s >= %s",
                     spell_use(writer->call, use).chars, emit_subscript_extent(writer, use).chars);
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
    if (call->marks[site] & MARK_CHECK && instruction->opcode == IR_REQUIRE)
        write_check(writer, spell("!%s", spell_use(call, instruction->first_use).chars), site, "0");
    else if (call->marks[site] & MARK_CHECK)
        write_check(
            writer,
            spell("%s_fails(%s)", OPS[instruction->op].name, spell_operands(call, index).chars),
            site, "0");
}

// Arrays are declared at the start of the routine.
static void declare_phis(Writer *writer, int join) {
    EACH_PHI(phi, writer->code, join)
    if (!writer->code->instructions[phi].size)
        writer_line(writer, "%s v%d{};", writer_type(writer, phi), phi);
}

// With `takes_copies`, it assigns the PHI's stand-in.
static void assign_phi(Writer *writer, int jump, int phi, bool takes_copies) {
    const Code *code = writer->code;
    const int use = ir_incoming(code, jump, phi), source = code->uses[use].value;
    const int target = code->instructions[jump].link;
    const bool enters_loop = target == jump + 1 && code->instructions[target].opcode == IR_LOOP;
    const Text name = spell(takes_copies ? "next%d" : "v%d", phi);
    if (source == phi) return;
    if (code->instructions[phi].size)
        writer_line(writer, "%s_items(%s, %s);", code->uses[use].moves ? "move" : "copy",
                    name.chars, spell_name(writer->call, source).chars);
    else if (enters_loop || takes_copies)
        writer_line(writer, "%s %s = %s;", writer_type(writer, phi), name.chars,
                    spell_use(writer->call, use).chars);
    else writer_line(writer, "%s = %s;", name.chars, spell_use(writer->call, use).chars);
}

static void assign_phis(Writer *writer, int jump) {
    const Code *code = writer->code;
    const int target = code->instructions[jump].link;
    const bool takes_copies = ir_overwrites_source(code, jump);
    EACH_PHI(phi, code, target) assign_phi(writer, jump, phi, takes_copies);
    EACH_PHI(phi, code, target) {
        if (!takes_copies || code->uses[ir_incoming(code, jump, phi)].value == phi) continue;
        writer_line(writer,
                    code->instructions[phi].size ? "move_items(v%d, next%d);" : "v%d = next%d;",
                    phi, phi);
    }
}

// Such a loop is two in C++ (Stretches, in kernels/math/watch.cuh).
static bool has_stretches(const Writer *writer, int header) {
    return writer->code->instructions[header].use_count && call_polls_in(writer->call, header);
}

// A `break` would run into the assignments for a loop that runs out, so with PHIs it is a `goto`.
static bool is_goto(const Writer *writer, int jump) {
    const Code *code = writer->code;
    const int target = code->instructions[jump].link;
    if (code->instructions[target].opcode != IR_JOIN || target == jump + 1) return false;
    const int block = code->instructions[target].opener;
    const Instruction *opener = &code->instructions[block];
    if (opener->opcode != IR_BLOCK) return false;
    return !opener->is_loop || ir_next_phi(code, target) != NONE ||
           has_stretches(writer, code->instructions[block + 1].link);
}

static void write_jump(Writer *writer, int jump) {
    const Code *code = writer->code;
    const int target = code->instructions[jump].link;
    const Instruction *arrival = &code->instructions[target];
    assign_phis(writer, jump);
    if (target == jump + 1) return;
    if (is_goto(writer, jump)) writer_line(writer, "goto done%d;", target);
    else if (arrival->opcode == IR_LOOP && arrival->link != jump + 1)
        writer_line(writer, "continue;");
    else if (arrival->opcode == IR_JOIN && code->instructions[arrival->opener].is_loop)
        writer_line(writer, "break;");
}

static void write_join(Writer *writer, int join) {
    const Code *code = writer->code;
    if (!code->instructions[code->instructions[join].opener].is_loop) writer_close_braces(writer);
    EACH_JUMP(jump, code, join) {
        if (!is_goto(writer, jump)) continue;
        writer_line(writer, "done%d:;", join);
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
    writer_open_braces(writer, "} else");
}

static void write_range(Writer *writer, int header) {
    const Call *call = writer->call;
    const Instruction *loop = &writer->code->instructions[header];
    const int counter = header + 1 + loop->phi_count, first = loop->first_use;
    const bool is_narrow = call->marks[site_of_instruction(writer->code, header)] & MARK_NARROW;
    const bool has_fixed_step = types_of_use(writer->types, first + 2)->stage == STAGE_CONSTANT;
    const i64 fixed_step = has_fixed_step ? call->host.passed[first + 2].scalar.integer : 0;
    const char *keyword = writer->is_unrolled[header] ? "FOR_UNROLLED" : "for";
    if (fixed_step == 1 || (fixed_step && is_narrow)) {
        Text (*spell_bound)(const Call *, int) = is_narrow ? spell_narrow : spell_use;
        writer_open_braces(writer, spell("%s (%s k = %s; k %c %s; k += %lld)", keyword,
                                         is_narrow ? "i32" : "i64", spell_bound(call, first).chars,
                                         fixed_step > 0 ? '<' : '>',
                                         spell_bound(call, first + 1).chars, fixed_step)
                                       .chars);
        writer_line(writer, "const i64 k%d = k;", counter);
        return;
    }
    const Text start = spell_use(call, first), stop = spell_use(call, first + 1),
               step = spell_use(call, first + 2);
    writer_open_braces(writer,
                       spell("%s (u64 turn = 0, turns = range_length(%s, %s, %s); turn < turns; "
                             "turn++)",
                             keyword, start.chars, stop.chars, step.chars)
                           .chars);
    writer_line(writer, "const i64 k%d = i64(%s + turn * %s);", counter, start.chars, step.chars);
}

static void write_poll(Writer *writer, int header, const char *turns) {
    const int mark = writer->call->marks[site_of_instruction(writer->code, header)];
    writer_line(writer, "if (watch.stops(%s * %d)) return false;", turns,
                mark & MARK_LONG_TURN ? LONG_TURN_WEIGHT : 1);
}

static void write_stretches(Writer *writer, int header) {
    const Call *call = writer->call;
    const Instruction *loop = &writer->code->instructions[header];
    const int mark = call->marks[site_of_instruction(writer->code, header)];
    const char *type = mark & MARK_NARROW ? "i32" : "u64";
    const Text start = spell_use(call, loop->first_use),
               stop = spell_use(call, loop->first_use + 1),
               step = spell_use(call, loop->first_use + 2);
    writer_open_braces(
        writer,
        spell("for (Stretches<%s> range = {%s(%s), range_length(%s, %s, %s)}; range.next(%d);)",
              type, type, start.chars, start.chars, stop.chars, step.chars,
              mark & MARK_LONG_TURN ? STRETCH_OF_LONG_TURNS : STRETCH)
            .chars);
    write_poll(writer, header, "range.turns");
    writer_open_braces(
        writer,
        spell("for (int turn = 0; turn < range.turns; turn++, range.k += %s(%s))", type, step.chars)
            .chars);
    writer_line(writer, "const i64 k%d = i64(range.k);", header + 1 + loop->phi_count);
}

static void write_loop(Writer *writer, int header) {
    if (has_stretches(writer, header)) write_stretches(writer, header);
    else if (writer->code->instructions[header].use_count) write_range(writer, header);
    else {
        writer_open_braces(writer, "for (;;)");
        if (call_polls_in(writer->call, header)) write_poll(writer, header, "1");
    }
}

static void write_end(Writer *writer, const Instruction *end) {
    if (has_stretches(writer, end->link)) writer_close_braces(writer);
    writer_close_braces(writer);
}

static void write_result(Writer *writer, const Instruction *result) {
    const bool is_direct = call_is_direct(writer->call);
    if (result->use_count == 1 && !is_direct) {
        writer_line(writer, "return %s;", spell_use(writer->call, result->first_use).chars);
        return;
    }
    if (!is_direct) writer_line(writer, "Results results;");
    for (int k = 0; k < result->use_count; k++)
        if (!writer->code->shapes[k])
            writer_line(writer, is_direct ? "out%d.put(position, %s);" : "results.r%d = %s;", k,
                        spell_use(writer->call, result->first_use + k).chars);
    emit_closings(writer);
    writer_line(writer, is_direct ? "return true;" : "return results;");
}

static void write_instruction(Writer *writer, int index) {
    const Instruction *instruction = &writer->code->instructions[index];
    write_checks(writer, index);
    if (writer->types->values[index].stage != STAGE_VARYING) return;
    switch (instruction->opcode) {
    case IR_OPERATION:
    case IR_CAST:
        writer_line(writer, "const %s t%d = %s;", writer_type(writer, index), index,
                    spell_operation(writer->call, index).chars);
        break;
    case IR_READ:
    case IR_DRAW:
    case IR_LOAD:
    case IR_SUBSCRIPT:
    case IR_STORE:
    case IR_UPDATE:
    case IR_OUTPUT: emit_access(writer, index); break;
    case IR_IF:
        declare_phis(writer, writer->code->instructions[instruction->link].link);
        writer_open_braces(
            writer, spell("if (%s)", spell_use(writer->call, instruction->first_use).chars).chars);
        break;
    case IR_ELSE: write_else(writer, index); break;
    case IR_BLOCK:
        declare_phis(writer, instruction->link);
        if (!instruction->is_loop) writer_open_braces(writer, "");
        break;
    case IR_JOIN: write_join(writer, index); break;
    case IR_LOOP: write_loop(writer, index); break;
    case IR_END: write_end(writer, instruction); break;
    case IR_JUMP: write_jump(writer, index); break;
    case IR_RESULT: write_result(writer, instruction); break;
    default: break;
    }
}

static Text declare_parameter_slot(const Writer *writer, const Slot *slot) {
    const int k = slot->index;
    const DType dtype = kind_dtype(writer->types->signatures[k].kind);
    const bool adds = writer->code->parameters[k].update == OP_add;
    switch (slot->role) {
    case SLOT_ELEMENT: return spell("%s in%d", DTYPES[dtype].name, k);
    case SLOT_TABLE: return spell("Table<%s> table%d", DTYPES[dtype].name, k);
    case SLOT_ORIGIN: return spell("i64 table%d_origin", k);
    case SLOT_STRIDE: return spell("i64 %s", writer_stride(writer, k, slot->axis).chars);
    case SLOT_EXTENT: return spell("i64 %s", writer_extent(writer, k, slot->axis).chars);
    case SLOT_KEY: return spell("i64 key%d", k);
    case SLOT_SALT: return spell("i64 salt%d", k);
    case SLOT_TOTALS: return spell("Table<%s> totals%d", DTYPES[adds ? I64 : dtype].name, k);
    case SLOT_COPIES: return spell("i64 copies%d", k);
    case SLOT_COPY_SIZE: return spell("i64 copy_size%d", k);
    case SLOT_TOPS:
        return spell("Table<%s> tops%d", dtype == F64 || dtype == C128 ? "f64" : "f32", k);
    case SLOT_LIMBS: return spell("i64 limbs%d", k);
    default: return spell("i64 width%d", k);
    }
}

static Text declare_slot(const Writer *writer, const Slot *slot, int number) {
    static const char *const OF_THE_CALL[] = {
        [SLOT_NUMBER] = "i64 element",      [SLOT_POSITION] = "i64 position",
        [SLOT_SIZE] = "i64 size",           [SLOT_WORKSPACE] = "Table<u8> workspace",
        [SLOT_THREADS] = "i64 threads",     [SLOT_REPORT] = "Table<i64> report",
        [SLOT_STOP_WORD] = "i64 stop_word", [SLOT_STOP_TICKET] = "i64 stop_ticket",
    };
    const Types *types = writer->types;
    if (slot->role == SLOT_SCALAR)
        return spell("%s s%d", DTYPES[types_passed_dtype(types, slot->index)].name, number);
    if (slot->role == SLOT_OUTPUT)
        return spell(
            "Table<%s> out%d",
            DTYPES[types->uses[ir_result(writer->code)->first_use + slot->index].dtype].name,
            slot->index);
    return slot->role < SLOT_NUMBER ? declare_parameter_slot(writer, slot)
                                    : spell("%s", OF_THE_CALL[slot->role]);
}

static void write_head(Writer *writer, int weight) {
    const Call *call = writer->call;
    const Instruction *result = ir_result(writer->code);
    FILE *file = writer->file;
    if (result->use_count > 1 && !call_is_direct(call)) {
        fputs("struct Results {\n", file);
        for (int k = 0; k < result->use_count; k++)
            fprintf(file, "    %s r%d;\n",
                    DTYPES[writer->types->uses[result->first_use + k].dtype].name, k);
        fputs("};\n", file);
    }
    const bool is_inlined = weight <= INLINED_WEIGHT || call_is_direct(call);
    fprintf(file, "static %s %s run(int", is_inlined ? "INLINE" : "OUTLINE", return_type(writer));
    Slot extras[MAX_EXTRA_SLOTS];
    for (int k = 0; k < call->typed->slot_count; k++)
        fprintf(file, ", %s", declare_slot(writer, &call->typed->slots[k], k).chars);
    for (int k = 0, count = slots_list_extras(call, extras); k < count; k++)
        fprintf(file, ", %s", declare_slot(writer, &extras[k], NONE).chars);
    fputs(") {", file);
    if (call_is_long(call)) writer_line(writer, "Watch watch(report, stop_word, stop_ticket);");
    emit_declarations(writer);
}

bool emit_routine(const Call *call, Routine *routine) {
    const Code *code = call->code;
    routine->loops = code->has_loops;
    for (int index = 0; index < code->count; index++)
        routine->weight += call_weight_of(call, index);
    Unrolling unrolling;
    const bool chosen = unroll_choose(call, &unrolling);
    PY_FREED bool *is_unrolled = unrolling.is_unrolled;
    if (!chosen) return false;
    routine->fills_registers = unrolling.holds_long_array;

    FREED char *bytes = NULL;
    size_t size = 0;
    Writer writer = {call,       code, call->types, is_unrolled, open_memstream(&bytes, &size),
                     .indent = 1};
    if (!writer.file) return PyErr_NoMemory();
    write_head(&writer, routine->weight);
    for (int index = 0; index < code->count; index++) write_instruction(&writer, index);
    writer_close_braces(&writer);
    if (call->monoid) monoid_write(&writer);
    fputc('\n', writer.file);
    const bool failed = ferror(writer.file);
    if (fclose(writer.file) || failed) return PyErr_NoMemory();
    routine->text = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    return routine->text;
}
