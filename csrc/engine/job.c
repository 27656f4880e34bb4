#include "engine/job.h"

#include "engine/fuse.h"
#include "engine/pressure.h"

// A reverse scan is a forward scan of flipped views.
static const View *orient(const Job *job, const View *view, View *flipped) {
    if (!job->reverse) return view;
    view_copy(flipped, view);
    for (int axis = 0; axis < view->ndim; axis++)
        if (job->axis < 0 || axis == job->axis) view_flip(flipped, axis);
    return flipped;
}

Program *job_prepare(const Job *job, const View *source, const View *target) {
    if (job->offsets && !buffer_store(job->offsets->buffer)) return NULL;
    View flipped;
    return fuse(orient(job, source, &flipped), job->places,
                job->kind == JOB_COPY ? target : source);
}

static void describe(const View *view, Operand *operand) {
    operand->data = view_data(view), operand->table_bytes = 0;
    for (int axis = 0; axis < view->ndim; axis++)
        operand->strides[axis] = view_broadcast_stride(view, view->ndim, axis);
}

typedef struct {
    const char *first, *end;
} Range;

static Range range_of(const Program *program, const Operand *operand, DType dtype) {
    Range range = {operand->data,
                   operand->data + greatest(dtype_size(dtype), operand->table_bytes)};
    for (int axis = 0; axis < program->ndim; axis++) {
        const i64 reach = operand->strides[axis] * (program->shape[axis] - 1) * dtype_size(dtype);
        *(reach < 0 ? &range.first : &range.end) += reach;
    }
    return range;
}

bool job_overlaps(const Job *job, const Program *program, const View *target) {
    View flipped;
    Operand output;
    describe(orient(job, target, &flipped), &output);
    const Range written = range_of(program, &output, target->dtype);
    for (int k = 1; k <= program->spec.input_count; k++) {
        const Operand *input = &program->operands[k];
        const DType dtype = program->spec.operands[k].dtype;
        if (program->spec.operands[k].role == ROLE_COUNTER) continue;
        const Range read = range_of(program, input, dtype);
        const bool in_step =
            !input->table_bytes && input->data == output.data && dtype == target->dtype &&
            memcmp(input->strides, output.strides, program->ndim * sizeof(i64)) == 0;
        if (read.first < written.end && written.first < read.end && !in_step) return true;
    }
    return false;
}

static Offsets offsets_of(Job *job) {
    const View *view = job->offsets;
    return (Offsets){view_data(view),           view->dtype,
                     view->dims[0].stride,      view->dims[0].extent,
                     &view->buffer->partitions, &job->facts};
}

bool job_launch(Job *job, Program *program, const View *target) {
    View flipped;
    describe(orient(job, target, &flipped), &program->operands[0]);
    program->spec.operands[0].dtype = target->dtype, program->spec.reducer = job->reducer;
    i64 *strides = program->operands[0].strides;
    if (job->kind == JOB_COPY) return plan_map(program);
    if (job->kind == JOB_REDUCE) return plan_reduce(program, job->axes, job->lost);
    if (job->kind == JOB_SCAN) return plan_scan(program, job->axis, job->exclusive);
    if (!job->offsets) {
        memset(strides, 0, program->ndim * sizeof *strides);
        return (job->kind == JOB_SELECT ? plan_select : plan_scatter)(program, view_size(target));
    }
    const Offsets offsets = offsets_of(job);
    strides[job->axis] = target->dims[job->axis].stride;
    return (job->kind == JOB_SEGMENTS ? plan_segments : plan_ragged_scan)(program, job->axis,
                                                                          &offsets);
}

bool run_job(Job *job, const View *source, View *result) {
    Program *program =
        relieve_pressure(result, source->buffer) ? job_prepare(job, source, result) : NULL;
    if (program) program->writes_new_memory = true;
    return program && allocate_result(result) && job_launch(job, program, result);
}

bool job_check_offsets(Job *job, const View *source) {
    if (!buffer_store(job->offsets->buffer)) return false;
    const Offsets offsets = offsets_of(job);
    return offsets_check(&offsets, source->dims[job->axis].extent);
}
