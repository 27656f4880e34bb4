#include "lang/monoid.h"

enum { MOST_STATE_BYTES = 32 };

// The position of a slot's operand among the fields of both states, or NONE.
static int field_of(const Call *call, const Slot *slot) {
    const LangMonoid *monoid = call->monoid;
    for (int k = 0; slot->role == SLOT_ELEMENT && k < 2 * monoid->count; k++)
        if (call->operands[slot->index].view == monoid->fields[k]) return k;
    return NONE;
}

static RecordLayout layout_of(const LangMonoid *monoid) {
    DType dtypes[MAX_FIELDS];
    for (int k = 0; k < monoid->count; k++) dtypes[k] = monoid->identity[k].dtype;
    return records_layout(dtypes, monoid->count);
}

bool monoid_can_fold(const Call *call) {
    const Typed *typed = call->typed;
    const RecordLayout layout = layout_of(call->monoid);
    if (call_can_fail(call) || call_is_direct(call) || typed->slot_count > 2 * MAX_FIELDS ||
        layout.slots * layout.slot_bytes > MOST_STATE_BYTES)
        return false;
    for (int k = 0; k < typed->slot_count; k++)
        if (field_of(call, &typed->slots[k]) == NONE) return false;
    return true;
}

// Of the identity, or else of the routine's results.
static void write_record(Writer *writer, bool is_identity) {
    const LangMonoid *monoid = writer->call->monoid;
    const RecordLayout layout = layout_of(monoid);
    writer_line(writer, "return record_of<%d>(", layout.slot_bytes);
    for (int slot = 0; slot < layout.slots; slot++) {
        const int k = (int)least(slot, monoid->count - 1);
        const Text value = is_identity ? spell_scalar(&monoid->identity[k])
                                       : spell(monoid->count > 1 ? "both.r%d" : "both", k);
        fprintf(writer->file, "%scast<%s>(%s)", slot ? ", " : "",
                DTYPES[monoid->identity[k].dtype].name, value.chars);
    }
    fputs(");", writer->file);
}

void monoid_write(Writer *writer) {
    const Call *call = writer->call;
    const LangMonoid *monoid = call->monoid;
    const RecordLayout layout = layout_of(monoid);
    writer_open_braces(writer, "struct Operation");
    writer_line(writer, "using State = Record<%d>;", layout.slots * layout.slot_bytes);
    writer_open_braces(writer, "static INLINE State identity()");
    write_record(writer, true);
    writer_close_braces(writer);
    writer_open_braces(writer, "static INLINE State combine(State a, State b)");
    writer_line(writer, "const auto both = run(0");
    for (int slot = 0; slot < call->typed->slot_count; slot++) {
        const int field = field_of(call, &call->typed->slots[slot]), k = field % monoid->count;
        fprintf(writer->file, ", field_of<%s, %d, %d>(%s)", DTYPES[monoid->identity[k].dtype].name,
                layout.slot_bytes, k, field < monoid->count ? "a" : "b");
    }
    fputs(");", writer->file);
    write_record(writer, false);
    writer_close_braces(writer);
    writer_close_braces(writer);
    fputc(';', writer->file);
}
