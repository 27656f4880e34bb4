#include "engine/foreign.h"

#include "core/interval.h"
#include "device/memory.h"
#include "device/streams.h"
#include "engine/engine.h"
#include "engine/lock.h"
#include "engine/write.h"
#include "graph/retired.h"

_Thread_local int foreign_held_back;

bool foreign_import(View *view, char *data, PyObject *owner, i64 stream) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    if (!streams_order(stream, OUR_STREAM)) return false;
    if (!buffer_create(view)) return false;
    Buffer *buffer = view->buffer;
    i64 low = 0, high = 0;
    view_reach(view, &low, &high);
    view->offset = 0;
    if (!buffer->size) return true;
    buffer->import = PyMem_Malloc(sizeof(Import));
    if (!buffer->import) {
        PyErr_NoMemory();
        return false;
    }
    *buffer->import = (Import){Py_NewRef(owner), stream, NULL};
    buffer->data = data + low * dtype_size(view->dtype);
    buffer->size = high - low + 1;
    buffer->shared = true;
    view->offset = -low;
    return true;
}

bool foreign_export(const View *view, i64 stream, char **data) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    *data = NULL;
    if (!view_size(view)) return true;
    Buffer *buffer = view->buffer;
    if (!streams_check_context(NULL)) return false;
    if (!write_take_over(buffer)) return false;
    buffer_forget(buffer);
    if (stream > 0 && !streams_order(OUR_STREAM, stream)) return false;
    buffer->shared = true;
    memory_share(buffer->data);
    buffer->on_other_streams |= stream != OUR_STREAM;
    *data = view_data(view);
    return true;
}

bool foreign_may_alias(const View *a, const View *b) {
    return a->buffer == b->buffer || (a->buffer->shared && b->buffer->shared);
}

// The bytes that a view spans, from the start of its buffer unless other libraries share that.
static Interval byte_span(const View *view) {
    i64 low = 0, high = 0;
    view_reach(view, &low, &high);
    const i64 start = view->buffer->shared ? (i64)view->buffer->data : 0;
    const i64 size = dtype_size(view->dtype);
    return (Interval){start + (view->offset + low) * size,
                      start + (view->offset + high + 1) * size - 1};
}

bool foreign_spans_overlap(const View *a, const View *b) {
    if (!view_size(a) || !view_size(b) || !foreign_may_alias(a, b)) return false;
    const Interval common = interval_overlap(byte_span(a), byte_span(b));
    return common.low <= common.high;
}

bool foreign_start(const View *view) {
    return !view->buffer->node || !view->buffer->node->cost.reads_shared || engine_evaluate(view);
}
