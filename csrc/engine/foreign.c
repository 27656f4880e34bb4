#include "engine/foreign.h"

#include "device/device.h"
#include "device/readback.h"
#include "device/streams.h"
#include "engine/fuse.h"
#include "engine/lock.h"

// Beyond these, we wait for the oldest retired buffer, rather than hold more of others' memory.
enum { MOST_RETIRED = 32, MOST_RETIRED_BYTES = 1024 * MIB };

struct Import {
    PyObject *owner;
    i64 stream;
    void *mark;
};

_Thread_local int foreign_held_back;
static struct {
    Buffer *oldest, *newest;
    i64 count, bytes;
} retired;

bool foreign_import(View *view, char *data, PyObject *owner, i64 stream) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    if (!streams_order(stream, OUR_STREAM) || !buffer_create(view)) return false;
    Buffer *buffer = view->buffer;
    i64 low = 0, high = 0;
    view_reach(view, &low, &high);
    view->offset = 0;
    if (!buffer->size) return true;
    if (!(buffer->import = PyMem_Malloc(sizeof(Import)))) return PyErr_NoMemory(), false;
    *buffer->import = (Import){Py_NewRef(owner), stream, NULL};
    buffer->data = data + low * dtype_size(view->dtype), buffer->size = high - low + 1,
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
    if (!streams_check_context(NULL) || !buffer_detach_readers(buffer, NULL) ||
        (stream > 0 && !streams_order(OUR_STREAM, stream)))
        return false;
    readback_discard();
    buffer->shared = true, buffer->on_other_streams |= stream != OUR_STREAM;
    *data = view_data(view);
    return true;
}

bool foreign_may_alias(const View *a, const View *b) {
    return a->buffer == b->buffer || (a->buffer->shared && b->buffer->shared);
}

bool foreign_start(const View *view) {
    return !view->buffer->node || !view->buffer->node->cost.reads_shared || engine_evaluate(view);
}

void foreign_retire(Buffer *buffer) {
    Import *import = buffer->import;
    import->mark = streams_mark();
    if (import->mark && import->stream != OUR_STREAM) streams_drain();
    buffer->next_dropped = NULL;
    *(retired.count++ ? &retired.newest->next_dropped : &retired.oldest) = buffer;
    retired.newest = buffer, retired.bytes += buffer_bytes(buffer);
}

void foreign_release_owners(void) {
    while (retired.count && (retired.count > MOST_RETIRED ||
                             (retired.count > 2 && retired.bytes > MOST_RETIRED_BYTES) ||
                             streams_have_passed(retired.oldest->import->mark))) {
        Buffer *buffer = retired.oldest;
        retired.oldest = buffer->next_dropped, retired.count--,
        retired.bytes -= buffer_bytes(buffer);
        streams_finish_mark(buffer->import->mark);
        Py_DECREF(buffer->import->owner);
        PyMem_Free(buffer->import);
        PyMem_Free(buffer);
    }
}
