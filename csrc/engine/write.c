// Writes run at the call, and must not change what any deferred array is going to read. A buffer's
// readers are dealt with in whichever way takes the least memory:
//
//   - Small ones are computed first. Those that the write's own kernel computes on its way, like m
//     in `m = x.mean(1, keepdims=True); x -= m`, are stored by that kernel.
//   - Large ones keep the old contents. If all of the buffer is written, it takes new memory and
//     leaves them the old; otherwise they get a copy.
//
// A kernel may read the elements that it writes only in step, each in the thread that writes it.
// For any other overlap, it writes to new memory.
#include "engine/write.h"

#include "device/memory.h"
#include "engine/defer.h"
#include "engine/engine.h"
#include "engine/lock.h"
#include "engine/pressure.h"
#include "engine/schedule.h"

enum { MUCH_SMALLER = 4 };

// Whether the view is all of a buffer that can move.
static bool can_replace(const View *view) {
    return !view->buffer->shared && view->dtype == view->buffer->dtype &&
           view_size(view) == view->buffer->size;
}

// A stored copy, which the caller holds.
static bool store_copy(const View *source, View *copy) {
    view_copy(copy, source);
    return view_arrange(copy, source) && defer_copy(source, copy) &&
           schedule_store(&copy->buffer, 1);
}

static bool give_readers_a_copy(Buffer *buffer) {
    // Copying a bool would turn any other byte into 1.
    const View all = {buffer, 0, buffer->dtype == BOOL ? U8 : buffer->dtype, .ndim = 1,
                      .dims = {{buffer->size, 1}}};
    HELD View copy = {0};
    if (!pressure_relieve(buffer_bytes(buffer), NULL) || !store_copy(&all, &copy)) return false;
    buffer_move_readers(buffer, copy.buffer);
    return true;
}

bool write_detach_readers(Buffer *buffer, const Buffer *spared) {
    if (!pressure_store(&buffer, 1)) return false;
    HELD_LIST BufferList readers = {0};
    if (!walk_to_held_readers(buffer, spared, buffer_bytes(buffer), &readers)) return false;
    if (readers.bytes > buffer_bytes(buffer)) return give_readers_a_copy(buffer);
    return pressure_store(readers.items, readers.count);
}

// While this waits for compiles, other threads may give the buffer new readers, or other memory.
bool write_take_over(Buffer *buffer) {
    return write_detach_readers(buffer, NULL) &&
           engine_flush_unlocked((Need){.before = {buffer->data, true}}) &&
           write_detach_readers(buffer, NULL) &&
           queue_flush((Need){.before = {buffer->data, true}});
}

typedef struct {
    uintptr_t first, end;
} Range;

static Range range_of(const Program *program, const Operand *operand, uintptr_t start,
                      DType dtype) {
    Range range = {start, start + dtype_size(dtype)};
    for (int axis = 0; axis < program->ndim; axis++) {
        const i64 reach = operand->strides[axis] * (program->shape[axis] - 1) * dtype_size(dtype);
        *(reach < 0 ? &range.first : &range.end) += reach;
    }
    return range;
}

static Range range_of_buffer(const Buffer *buffer) {
    return (Range){(uintptr_t)buffer->data, (uintptr_t)buffer->data + buffer_bytes(buffer)};
}

static bool ranges_meet(Range a, Range b) { return a.first < b.end && b.first < a.end; }

// Whether the program could write an element of the target that it has yet to read.
static bool overlaps(const Lowering *lowering, const View *target) {
    const Program *program = &lowering->program;
    const Operand *output = &program->operands[0];
    const uintptr_t start =
        (uintptr_t)target->buffer->data + lowering->origins[0].offset * dtype_size(target->dtype);
    const Range written = range_of(program, output, start, target->dtype);
    // Idle threads reread elements that may have been written, and a routine trusts known bounds.
    const bool may_reread = !(program->spec.call_count && target->buffer->bounds.known);
    for (int k = 1; k < program->spec.operand_count; k++) {
        const Operand *input = &program->operands[k];
        const OperandSpec *spec = &program->spec.operands[k];
        if (spec->role == ROLE_COUNTER || spec->role == ROLE_OUTPUT) continue;
        const bool is_table = spec->role == ROLE_TABLE;
        const Range read = is_table ? range_of_buffer(lowering->origins[k].buffer)
                                    : range_of(program, input, (uintptr_t)input->data, spec->dtype);
        const bool in_step =
            !is_table && (uintptr_t)input->data == start && spec->dtype == target->dtype &&
            memcmp(input->strides, output->strides, program->ndim * sizeof(i64)) == 0;
        if (ranges_meet(read, written) && !(in_step && may_reread)) return true;
    }
    if (!program->offsets.count) return false;
    const Node *lead = lowering->lead;
    return ranges_meet(range_of_buffer(lead->edges[lead->work.arity - 1].buffer), written);
}

static bool prepare(Lowering *lowering, const Goal *goal) {
    if (!schedule_prepare(lowering, goal)) return false;
    lower_keep_results(lowering);
    return true;
}

static bool launch_in_place(Lowering *lowering, Buffer *buffer) {
    const bool done = schedule_launch(lowering, buffer->data);
    buffer_forget(buffer);
    return done;
}

static bool write_part(const Goal *goal) {
    const View *target = goal->over;
    Lowering lowering;
    if (!write_detach_readers(target->buffer, goal->spared)) return false;
    lower_begin(&lowering);
    if (!prepare(&lowering, goal)) return false;
    if (!overlaps(&lowering, target)) return launch_in_place(&lowering, target->buffer);

    HELD View copy = {0};
    if (!store_copy(goal->source, &copy)) return false;
    const Goal from_copy = {.kind = PROGRAM_MAP, .source = &copy, .over = target};
    return prepare(&lowering, &from_copy) && launch_in_place(&lowering, target->buffer);
}

// Prepares the write, after storing the small readers that it does not store itself. Sets *is_read
// if large ones are left.
static bool prepare_whole(Lowering *lowering, const Goal *goal, bool *is_read) {
    Buffer *buffer = goal->over->buffer;
    for (;;) {
        if (!prepare(lowering, goal)) return false;
        *is_read = buffer->node;
        if (*is_read || !buffer->readers) return true;
        HELD_LIST BufferList readers = {0};
        const i64 most_bytes = buffer_bytes(buffer) / MUCH_SMALLER;
        if (!walk_to_held_readers(buffer, goal->spared, LLONG_MAX, &readers)) return false;
        i64 bytes_left = 0;
        for (i64 k = 0; k < readers.count && bytes_left <= most_bytes; k++)
            if (!lower_stores(lowering, readers.items[k]))
                bytes_left += least(buffer_bytes(readers.items[k]), most_bytes + 1);
        *is_read = bytes_left > most_bytes;
        if (*is_read || !bytes_left) return true;
        if (!schedule_store(readers.items, readers.count)) return false;
    }
}

static bool write_whole(const Goal *goal) {
    const View *target = goal->over;
    Buffer *buffer = target->buffer;
    Lowering lowering;
    bool is_read = false;
    if (!pressure_relieve(buffer_bytes(buffer), goal->spared)) return false;
    lower_begin(&lowering);
    if (!prepare_whole(&lowering, goal, &is_read)) return false;
    if (!is_read && !overlaps(&lowering, target)) return launch_in_place(&lowering, buffer);

    HELD View replacement;
    view_copy(&replacement, target);
    lowering.program.writes_new_memory = true;
    if (!buffer_allocate(&replacement) || !schedule_launch(&lowering, replacement.buffer->data))
        return false;
    buffer_swap(buffer, replacement.buffer);
    return true;
}

// Whether the source's own memory can become the target's.
static bool can_hand_over(const View *source, const View *target) {
    const Buffer *buffer = source->buffer;
    return !buffer->node && !buffer->readers && can_replace(source) &&
           source->offset == target->offset && view_same_layout(source, target);
}

bool engine_write(const View *source, const View *target, bool last_reading) {
    if (!view_is_writable(target)) return false;
    const bool is_same = source->buffer == target->buffer && source->offset == target->offset &&
                         view_same_layout(source, target);
    if (is_same || !view_size(target)) return true;
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    const Goal goal = {.kind = PROGRAM_MAP,
                       .source = source,
                       .over = target,
                       .spared = last_reading ? source->buffer : NULL};
    if (!can_replace(target)) return write_part(&goal);
    if (!last_reading || !can_hand_over(source, target)) return write_whole(&goal);
    buffer_swap(target->buffer, source->buffer);
    return true;
}

// The family writes the target, a vector, at indices of its own.
static bool write_at_indices(const Goal *goal) {
    Lowering lowering;
    lower_begin(&lowering);
    if (!schedule_prepare(&lowering, goal)) return false;
    buffer_forget(goal->target->buffer);
    return schedule_launch(&lowering, view_data(goal->target));
}

bool engine_scatter(Reducer reducer, const View *source, const View *indices, const View *target) {
    if (!view_is_writable(target)) return false;
    if (!view_size(source) || !view_size(target)) return true;
    SCOPED_LOCK const bool locked = engine_enter();
    const Goal goal = {PROGRAM_SCATTER, source, indices, source, reducer, target, NULL, NULL};
    return locked && write_detach_readers(target->buffer, NULL) && write_at_indices(&goal);
}

bool engine_select(const View *mask, View *result) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked || !pressure_allocate(result)) return false;
    if (!view_size(result) || !view_size(mask)) return true;
    const Goal goal = {PROGRAM_SELECT, mask, NULL, mask, REDUCER_add, result, NULL, NULL};
    return write_at_indices(&goal);
}

static bool upload_in_place(const View *target, const void *host, i64 bytes) {
    buffer_forget(target->buffer);
    return device.backend->upload(view_data(target), host, bytes);
}

// New memory spares a pending buffer from being computed, large readers from being stored, and the
// call from waiting for queued launches.
static bool upload_whole(View *target, const void *host, i64 bytes) {
    Buffer *buffer = target->buffer;
    HELD_LIST BufferList readers = {0};
    if (!buffer->node && !walk_to_held_readers(buffer, NULL, bytes / MUCH_SMALLER, &readers))
        return false;
    if (!buffer->node && readers.bytes <= bytes / MUCH_SMALLER) {
        if (!pressure_store(readers.items, readers.count)) return false;
        if (!memory_block_at(buffer->data)->pins) return upload_in_place(target, host, bytes);
    }
    HELD View replacement;
    view_copy(&replacement, target);
    replacement.buffer = NULL;
    if (!pressure_relieve(bytes, buffer) || !buffer_allocate(&replacement) ||
        !device.backend->upload(view_data(&replacement), host, bytes))
        return false;
    buffer_swap(buffer, replacement.buffer);
    return true;
}

bool engine_upload(View *target, const void *host) {
    if (!view_is_writable(target)) return false;
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    const i64 bytes = view_size(target) * dtype_size(target->dtype);
    if (bytes >= UPLOAD_WAITS_FROM && !engine_wait_unlocked()) return false;
    if (!target->buffer && !pressure_allocate(target)) return false;
    if (!bytes) return true;
    if (can_replace(target)) return upload_whole(target, host, bytes);
    return write_take_over(target->buffer) && upload_in_place(target, host, bytes);
}
