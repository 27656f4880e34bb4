// Arrays' contents: deferred work, writes, and copies to and from the host. Folds are in folds.h.
// Every array has the value that it would have if each call ran at once.
//
// A `result` is an arranged view (view_arrange), which the call gives a buffer. The caller then
// holds that buffer, and passes it to an array or to engine_release, even if the call failed.
#ifndef PYGPURED_ENGINE_H
#define PYGPURED_ENGINE_H

#include "core/ops.h"
#include "core/reducers.h"
#include "graph/view.h"
#include "jit/routine.h"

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

// The same for a capsule of a Routine. Its `count` results have one shape and layout.
bool engine_defer_routine(PyObject *routine, const Argument *arguments, int arity, View *results,
                          int count);

// Zeros in memory, with no launch.
bool engine_zeros(View *result);

// The source of each kernel that would run to store the views' buffers, as one str.
PyObject *engine_explain(const View *const *views, i64 count);

// Raises the error for a routine with more operands than a kernel can take.
bool fail_for_room(void);

// One value, cast to the result's dtype and repeated.
bool engine_fill(const Argument *value, View *result);

// Starts computing a view's buffer.
bool engine_evaluate(const View *view);

// The same for several, which share kernels where they can.
bool engine_evaluate_together(const View *const *views, i64 count);

// Computes every held buffer, and waits.
bool engine_synchronize(void);

// Gives a view, whose shape, strides and offset are set, the offsets of its elements as their
// values. It is only for use as an argument or as a scatter's indices.
void engine_count(View *view);

// Gives `flat` all of the view's buffer, along one axis.
void engine_flatten(const View *view, View *flat);

// Whether the view's buffer has, or will have, memory that is aligned to this many bytes.
bool engine_is_aligned(const View *view, i64 bytes);

// A borrowed dict, for facts about a buffer's contents. A write to the buffer drops it.
PyObject *engine_facts(const View *view);

// target[...] = source, with a broadcast and a cast. The two may overlap. If this is the
// `last_reading`, nothing reads the source's buffer afterwards.
bool engine_write(const View *source, const View *target, bool last_reading);

// Combines each element of `source` into a contiguous vector, at the index that goes with it.
// The indices broadcast to the source. Both are pending, or else are not the target.
bool engine_scatter(Reducer reducer, const View *source, const View *indices, const View *target);

// The flat indices of a mask's true elements. The result is a vector with room for just those.
bool engine_select(const View *mask, View *result);

// `host` has the layout of the view, which is dense. An upload's target may be a result.
bool engine_upload(View *target, const void *host);
bool engine_download(const View *source, void *host);

// Gives back all memory that no array uses.
bool engine_release_memory(void);

#endif
