#include "lang/emit_memory.h"

#include "lang/storage.h"

static void declare_array(Writer *writer, int index, Text name, i64 *offset) {
    const char *type = writer_type(writer, index);
    const i64 size = writer->code->instructions[index].size;
    const i64 workspace_bytes = writer->call->typed->workspace_bytes;
    if (size <= SHORT_ARRAY) {
        writer_line(writer, "ShortArray<%s, %lld> %s;", type, size, name.chars);
    } else if (!workspace_bytes) {
        writer_line(writer, "%s %s_items[%lld];", type, name.chars, size);
        writer_line(writer, "LongArray<%s, %lld, 1> %s = {%s_items};", type, size, name.chars,
                    name.chars);
    } else {
        writer_line(writer, "auto %s = own_workspace.array<%s, %lld>(%lld);", name.chars, type,
                    size, *offset);
        *offset += storage_bytes(writer->types, index);
    }
}

static void declare_updates(Writer *writer, int table) {
    const Signature *signature = &writer->types->signatures[table];
    const Op op = writer->code->parameters[table].update;
    const char *type = spell_kind(signature->kind);
    if (op == OP_positive)
        writer_line(writer, "Overwrites<%s> table%d = {totals%d};", type, table, table);
    else if (op != OP_add)
        writer_line(writer, "Extremes<fold::%s<%s>> table%d = {totals%d};", OPS[op].name, type,
                    table, table);
    else if (!kind_is_inexact(signature->kind))
        writer_line(writer,
                    "Counts table%d = {own_copy(totals%d, position, copies%d, copy_size%d)};",
                    table, table, table, table);
    else
        writer_line(writer,
                    "FixedSums<%s> table%d = {own_copy(totals%d, position, copies%d, copy_size%d), "
                    "tops%d, limbs%d, width%d};",
                    type, table, table, table, table, table, table, table);
}

void emit_declarations(Writer *writer) {
    const Code *code = writer->code;
    const i64 workspace_bytes = writer->call->typed->workspace_bytes;
    for (int k = 0; k < code->parameter_count; k++) {
        if (code->parameters[k].is_updated) declare_updates(writer, k);
        if (code->parameters[k].is_generator)
            writer_line(writer, "RandomStream stream%d = {u64(element), u64(key%d), u64(salt%d)};",
                        k, k, k);
    }
    if (workspace_bytes)
        writer_line(writer, "const Workspace own_workspace(workspace, position %% threads, %lld);",
                    workspace_bytes);
    i64 offset = 0;
    for (int index = 0; index < code->count; index++) {
        const int copies = storage_copies(code, index);
        if (copies > 0) declare_array(writer, index, spell_name(writer->call, index), &offset);
        if (copies > 1) declare_array(writer, index, spell("next%d", index), &offset);
    }
}

void emit_closings(Writer *writer) {
    for (int k = 0; k < writer->code->parameter_count; k++)
        if (types_sums_floats(writer->types, k)) writer_line(writer, "table%d.close(position);", k);
}

Text emit_subscript_extent(const Writer *writer, int use) {
    const Instruction *user = &writer->code->instructions[writer->code->uses[use].user];
    if (user->opcode == IR_SUBSCRIPT) return spell("%lld", user->size);
    return writer_extent(writer, user->parameter, use - user->first_use);
}

// Counted from the start of its axis.
static Text spell_subscript(const Writer *writer, int use, bool is_long) {
    const Text subscript = spell_use(writer->call, use);
    if (!(writer->call->marks[use] & MARK_FROM_END)) return subscript;
    return spell("from_start<%s>(%s, %s)", is_long ? "u64" : "u32", subscript.chars,
                 emit_subscript_extent(writer, use).chars);
}

static void write_read(Writer *writer, int index) {
    const Instruction *read = &writer->code->instructions[index];
    const int table = read->parameter;
    const Signature *signature = &writer->types->signatures[table];
    const char *type = signature->is_long ? "i64" : "i32";
    writer_line(writer, "const %s t%d = table%d.at(", writer_type(writer, index), index, table);
    if (signature->is_reversed) fprintf(writer->file, "%s(table%d_origin) + ", type, table);
    for (int axis = 0; axis < read->use_count; axis++) {
        fprintf(writer->file, "%s%s(%s)", axis ? " + " : "", type,
                spell_subscript(writer, read->first_use + axis, signature->is_long).chars);
        if (signature_stride(signature, axis) != 1)
            fprintf(writer->file, " * %s(%s)", type, writer_stride(writer, table, axis).chars);
    }
    fputs(");", writer->file);
}

// Cells are numbered in C order, by Horner's rule.
static void write_update(Writer *writer, const Instruction *update) {
    const int table = update->parameter, ndim = update->use_count - 1;
    const bool is_long = writer->types->signatures[table].is_long;
    writer_line(writer, "table%d.update(", table);
    for (int axis = 1; axis < ndim; axis++) fputc('(', writer->file);
    for (int axis = 0; axis < ndim; axis++) {
        if (axis) fprintf(writer->file, ") * %s + ", writer_extent(writer, table, axis).chars);
        fputs(spell_subscript(writer, update->first_use + axis, is_long).chars, writer->file);
    }
    fprintf(writer->file, ", %s);", spell_use(writer->call, update->first_use + ndim).chars);
}

static Text spell_item(const Writer *writer, const Instruction *access) {
    return spell("%s[%s]", spell_name(writer->call, ir_operand(writer->code, access, 0)).chars,
                 spell_use(writer->call, access->first_use + 1).chars);
}

void emit_access(Writer *writer, int index) {
    static const char *const DRAWS[] = {
        [DRAW_WORD] = "next_word", [DRAW_LONG] = "next_long", [DRAW_EXTRA] = "extra_long"};
    const Instruction *access = &writer->code->instructions[index];
    const int use = access->first_use;
    const char *type = writer_type(writer, index);
    switch (access->opcode) {
    case IR_READ: write_read(writer, index); break;
    case IR_UPDATE: write_update(writer, access); break;
    case IR_DRAW:
        writer_line(writer, "const %s t%d = stream%d.%s();", type, index, access->parameter,
                    DRAWS[access->axis]);
        break;
    case IR_SUBSCRIPT:
        writer_line(writer, "const i64 t%d = %s;", index,
                    spell_subscript(writer, use, access->size > INT32_MAX).chars);
        break;
    case IR_LOAD:
        writer_line(writer, "const %s t%d = %s;", type, index, spell_item(writer, access).chars);
        break;
    case IR_STORE:
        if (storage_copies(writer->code, ir_operand(writer->code, access, 0)))
            writer_line(writer, "%s = %s;", spell_item(writer, access).chars,
                        spell_use(writer->call, use + 2).chars);
        break;
    default:
        writer_line(writer, "out%d.put(position + %s * size, %s);", access->axis,
                    spell_use(writer->call, use).chars, spell_use(writer->call, use + 1).chars);
    }
}
