// Arrays' contents: deferred work, writes, sums, and copies to and from the host.
// Every array has the value that it would have if each call ran at once.
//
// A `result` is an arranged view (view_arrange), which the call gives a buffer. The caller then
// holds that buffer, and passes it to an array or to engine_release, even if the call failed.
#ifndef PYGPURED_ENGINE_H
#define PYGPURED_ENGINE_H

#include "graph/view.h"
#include "plan/plan.h"

// An operand of an element-wise step: a view, or else a scalar.
typedef struct {
    const View *view;
    Scalar scalar;
    bool whole; // the view is a table, which is not broadcast
} Argument;

// Each array holds its buffer. Neither call waits or fails.
void engine_hold(const View *view);
void engine_release(const View *view);
bool engine_has_one_holder(const View *view);

// A view marked HELD is released when it leaves scope.
#define HELD __attribute__((cleanup(engine_release)))

// Memory with unspecified contents.
bool engine_allocate(View *result);

// One element-wise step, computed when it is needed. The arguments broadcast to the result.
bool engine_defer(const Step *step, const Argument *arguments, View *result);

// The same for a capsule of a Routine, whose result has the dtype of `result`.
bool engine_defer_routine(PyObject *routine, const Argument *arguments, int count, View *result);

// Zeros in memory, with no launch.
bool engine_zeros(View *result);

// The source of the kernel that would store the view's buffer, as a str.
PyObject *engine_explain(const View *view);

// Raises the error for a routine with more operands than a kernel can take.
bool fail_for_room(void);

// One value, cast to the result's dtype and repeated.
bool engine_fill(const Argument *value, View *result);

// Starts computing a view's buffer.
bool engine_evaluate(const View *view);

// Computes every held buffer, and waits.
bool engine_synchronize(void);

// Gives a view, whose shape, strides and offset are set, the offsets of its elements as their
// values. It is only for use as an argument or as a job's places.
void engine_count(View *view);

// Gives `flat` all of the view's buffer, along one axis.
void engine_flatten(const View *view, View *flat);

// Whether the view's buffer has, or will have, memory that is aligned to this many bytes.
bool engine_is_aligned(const View *view, i64 bytes);

// A borrowed dict, for facts about a buffer's contents. A write to the buffer drops it.
PyObject *engine_facts(const View *view);

// Work that reads one view and runs at the call. plan/plan.h says what each kind does.
typedef struct {
    enum {
        JOB_COPY,
        JOB_REDUCE,
        JOB_SCAN,
        JOB_SEGMENTS,
        JOB_RAGGED_SCAN,
        JOB_SELECT,
        JOB_SCATTER
    } kind;
    Reducer reducer;
    u64 axes;    // bit k is set where axis k is reduced; the target keeps it, with extent 1
    double lost; // degrees of freedom
    int axis;    // of a scan or of segments; -1 scans all axes in C order
    bool exclusive, reverse;
    const View *places; // broadcast to the source
    const View *offsets;
    OffsetFacts facts; // is set where there are offsets
    bool last_reading; // nothing reads the source's buffer after this job
} Job;

// Writes `target`, in its dtype. It is an existing view, which may overlap the source, or a result.
// A copy broadcasts its source. A scatter's source and places are pending, or else are not the
// target.
bool engine_run(Job *job, const View *source, View *target);

// `host` has the layout of the view, which is dense. An upload's target may be a result.
bool engine_upload(View *target, const void *host);
bool engine_download(const View *source, void *host);

// Gives back all memory that no array uses.
bool engine_release_memory(void);

#endif
