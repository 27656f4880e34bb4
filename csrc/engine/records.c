#include "engine/records.h"

#include "engine/broadcast.h"

RecordLayout records_layout(const DType *dtypes, int count) {
    RecordLayout layout = {(int)power_above(count), dtype_size(RECORD4)};
    for (int k = 0; k < count; k++)
        layout.slot_bytes = (int)greatest(layout.slot_bytes, dtype_size(dtypes[k]));
    return layout;
}

static bool add_step(Step step, const View *first, const View *second, View *result) {
    const Argument arguments[] = {{.view = first}, {.view = second}};
    result->buffer = NULL;
    return broadcast_layout(arguments, op_arity(step.op), step.result, result) &&
           engine_defer(&step, arguments, result);
}

static bool join_halves(const View *first, const View *second, int half_bytes, View *result) {
    const DType half = dtype_record(half_bytes);
    const Step step = {OP_join_halves, dtype_record(2 * half_bytes), .types = {half, half}};
    return add_step(step, first, second, result);
}

static bool cast_bits(const View *source, DType dtype, View *result) {
    return add_step((Step){OP_positive, dtype, .types = {dtype}}, source, NULL, result);
}

bool records_pack(const View *const *fields, int count, View *result) {
    DType dtypes[MAX_FIELDS];
    for (int k = 0; k < count; k++) dtypes[k] = fields[k]->dtype;
    const int bytes = records_layout(dtypes, count).slot_bytes;
    if (count == 1) return cast_bits(fields[0], dtype_record(bytes), result);
    if (count == 2) return join_halves(fields[0], fields[1], bytes, result);
    HELD View first = {0};
    HELD View second = {0};
    result->buffer = NULL;
    return join_halves(fields[0], fields[1], bytes, &first) &&
           join_halves(fields[2], fields[count - 1], bytes, &second) &&
           join_halves(&first, &second, 2 * bytes, result);
}

// A cast takes the first half, or less.
bool records_unpack(const View *records, RecordLayout layout, int field, View *result) {
    if (field == 0) return cast_bits(records, result->dtype, result);
    const int half_slots = (int)power_below(field), half_bytes = half_slots * layout.slot_bytes;
    const Step step = {OP_second_half, dtype_record(half_bytes),
                       .types = {dtype_record(2 * half_bytes)}};
    HELD View half = {0};
    result->buffer = NULL;
    return add_step(step, records, NULL, &half) &&
           records_unpack(&half, layout, field - half_slots, result);
}
