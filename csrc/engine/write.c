// Writes, which must not change what any deferred array is going to read.
#include "device/device.h"
#include "engine/fuse.h"
#include "engine/job.h"
#include "engine/lock.h"
#include "engine/pressure.h"

// Whether the view is all of a buffer that can move.
static bool can_replace(const View *view) {
    return !view->buffer->shared && view->dtype == view->buffer->dtype &&
           view_size(view) == view->buffer->size;
}

// When a whole buffer is written, it can take new memory and leave its old contents to its readers.
static bool make_replacement(const View *target, View *replacement) {
    view_copy(replacement, target);
    return allocate_result(replacement);
}

static bool write_through_copy(Job *job, Program *program, const View *target) {
    HELD View copy;
    view_copy(&copy, target);
    if (!view_arrange(&copy, target) || !allocate_result(&copy) || !job_launch(job, program, &copy))
        return false;
    Job back = {.kind = JOB_COPY};
    return (program = job_prepare(&back, &copy, target)) && job_launch(&back, program, target);
}

static bool write_existing(Job *job, const View *source, const View *target) {
    Buffer *buffer = target->buffer;
    const Buffer *spared = job->last_reading ? source->buffer : NULL;
    const bool copies = job->kind != JOB_SCATTER, whole = copies && can_replace(target);
    if (whole && spared && !spared->node && !spared->readers && can_replace(source) &&
        source->offset == target->offset && view_same_layout(source, target))
        return buffer_swap(buffer, source->buffer), true;
    Program *program =
        whole || buffer_detach_readers(buffer, spared) ? job_prepare(job, source, target) : NULL;
    if (!program) return false;
    const bool overlaps = copies && !buffer->node && job_overlaps(job, program, target);
    if (whole && (buffer->node || overlaps || find_held_reader(buffer, spared))) {
        HELD View replacement;
        if (!make_replacement(target, &replacement) || !job_launch(job, program, &replacement))
            return false;
        buffer_swap(buffer, replacement.buffer);
        return true;
    }
    buffer_forget(buffer);
    return overlaps ? write_through_copy(job, program, target) : job_launch(job, program, target);
}

static bool run_locked(Job *job, const View *source, View *target, bool empty) {
    IN_ENGINE;
    const bool done = empty            ? !job->offsets || job_check_offsets(job, source)
                      : target->buffer ? write_existing(job, source, target)
                                       : run_job(job, source, target);
    if (job->offsets && job->offsets->buffer->shared) buffer_forget(job->offsets->buffer);
    return done;
}

bool engine_run(Job *job, const View *source, View *target) {
    job->facts.bad = -1;
    if (!view_is_writable(target)) return false;
    if (job->kind == JOB_COPY && source->buffer == target->buffer &&
        source->offset == target->offset && view_same_layout(source, target))
        return true;
    const bool empty = !view_size(source) || !view_size(target);
    if (!run_locked(job, source, target, empty)) return false;
    return !empty || target->buffer ||
           engine_fill(&(Argument){.scalar.dtype = target->dtype}, target);
}

bool engine_upload(View *target, const void *host) {
    if (!view_is_writable(target)) return false;
    IN_ENGINE;
    const i64 bytes = view_size(target) * dtype_size(target->dtype);
    if (bytes >= UPLOAD_WAITS_FROM && !engine_wait_unlocked()) return false;
    Buffer *buffer = target->buffer;
    if (bytes && buffer && can_replace(target) && (buffer->node || buffer->readers)) {
        HELD View replacement = {0};
        if (!relieve_pressure(target, buffer) || !make_replacement(target, &replacement) ||
            !device.backend->upload(view_data(&replacement), host, bytes))
            return false;
        buffer_swap(buffer, replacement.buffer);
        return true;
    }
    if (buffer ? bytes && !buffer_detach_readers(buffer, NULL)
               : !relieve_pressure(target, NULL) || !allocate_result(target))
        return false;
    return !bytes || device.backend->upload(view_data(target), host, bytes);
}
