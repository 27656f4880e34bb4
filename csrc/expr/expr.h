// Arrays' contents: deferred work, writes, sums, and copies to and from the host.
// Every array has the value that it would have if each call ran at once.
//
// A `result` is an arranged view (view_arrange), which the call gives a buffer. The caller then
// holds that buffer, and passes it to an array or to expr_release, even if the call failed.
#ifndef PYGPURED_EXPR_H
#define PYGPURED_EXPR_H

#include "expr/view.h"
#include "jit/spec.h"

// An operand of an element-wise step: a view, or else a scalar.
typedef struct {
    const View *view;
    Scalar scalar;
} Argument;

// Each array holds its buffer. Neither call waits or fails.
void expr_hold(const View *view);
void expr_release(const View *view);
bool expr_has_one_holder(const View *view);

// A view marked HELD is released when it leaves scope.
#define HELD __attribute__((cleanup(expr_release)))

// Memory with unspecified contents.
bool expr_allocate(View *result);

// One element-wise step, computed when it is needed. The arguments broadcast to the result.
bool expr_defer(const Step *step, const Argument *arguments, View *result);

// One value, cast to the result's dtype and repeated.
bool expr_fill(const Argument *value, View *result);

// Starts computing a view's buffer.
bool expr_evaluate(const View *view);

// Computes every held buffer, and waits.
bool expr_synchronize(void);

// Work that reads one view and runs at the call.
typedef struct {
    enum { JOB_COPY, JOB_SUM, JOB_SCAN, JOB_SEGMENTS } kind;
    u64 axes; // bit k is set where a sum takes axis k; the target keeps it, with extent 1
    int axis; // of a scan or of segments; -1 scans all axes in C order
    bool exclusive, reverse;
    const View *offsets;
    i64 bad_offset;    // is set to the first bad position, where there is one
    bool last_reading; // nothing reads the source's buffer after this job
} Job;

// Writes `target`, in its dtype. It is an existing view, which may overlap the source, or a result.
// A copy broadcasts its source.
bool expr_run(Job *job, const View *source, View *target);

// `host` has the layout of the view, which is dense. An upload's target may be a result.
bool expr_upload(View *target, const void *host);
bool expr_download(const View *source, void *host);

// Gives back all memory that no array uses.
bool expr_release_memory(void);

#endif
