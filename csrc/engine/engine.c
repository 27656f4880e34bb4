// Creating, evaluating and fetching buffers.
#include "engine/engine.h"

#include "device/memory.h"
#include "device/readback.h"
#include "engine/defer.h"
#include "engine/lock.h"
#include "engine/pressure.h"
#include "engine/schedule.h"
#include "graph/retired.h"

bool engine_allocate(View *result) {
    SCOPED_LOCK const bool locked = engine_enter();
    return locked && pressure_allocate(result);
}

bool engine_zeros(View *result) {
    SCOPED_LOCK const bool locked = engine_enter();
    return locked && buffer_allocate(result) &&
           device.backend->clear(view_data(result), buffer_bytes(result->buffer));
}

static bool list_pending(const View *const *views, i64 count, BufferList *pending) {
    for (i64 k = 0; k < count; k++)
        if (views[k]->buffer->node && view_size(views[k]) &&
            !buffer_list_add(pending, views[k]->buffer))
            return false;
    return true;
}

PyObject *engine_explain(const View *const *views, i64 count) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return NULL;
    HELD_LIST BufferList pending = {0};
    if (!list_pending(views, count, &pending)) return NULL;
    if (!pending.count)
        return PyUnicode_FromString("// This array is not deferred, so no kernel is behind it.\n");
    OWNED PyObject *kernels = schedule_explain(pending.items, pending.count);
    PyObject *text = kernels ? PyUnicode_FromString("") : NULL;
    for (Py_ssize_t k = 0; text && k < PyList_GET_SIZE(kernels); k++)
        PyUnicode_AppendAndDel(
            &text, PyUnicode_FromFormat("%s// Kernel %zd of %zd\n%U", k ? "\n" : "", k + 1,
                                        PyList_GET_SIZE(kernels), PyList_GET_ITEM(kernels, k)));
    return text;
}

void engine_count(View *view) {
    view->buffer = &counter;
    view->dtype = I64;
}

void engine_flatten(const View *view, View *flat) {
    flat->buffer = view->buffer;
    flat->offset = 0;
    flat->dtype = view->dtype;
    flat->read_only = view->read_only;
    flat->ndim = 1;
    flat->dims[0] = (Dim){buffer_bytes(view->buffer) / dtype_size(view->dtype), 1};
}

bool engine_is_aligned(const View *view, i64 bytes) { return (u64)view->buffer->data % bytes == 0; }

PyObject *engine_facts(const View *view) {
    Buffer *buffer = view->buffer;
    if (buffer->shared) Py_CLEAR(buffer->facts);
    if (!buffer->facts) buffer->facts = PyDict_New();
    return buffer->facts;
}

bool engine_evaluate(const View *view) {
    if (!view->buffer->node || !view_size(view)) return true;
    SCOPED_LOCK const bool locked = engine_enter();
    return locked && pressure_store(&view->buffer, 1);
}

bool engine_evaluate_together(const View *const *views, i64 count) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    HELD_LIST BufferList pending = {0};
    return list_pending(views, count, &pending) && pressure_store(pending.items, pending.count);
}

static bool store_all_held(void) {
    HELD_LIST BufferList held = {0};
    for (const Node *node = oldest_node; node; node = node->newer)
        if (node->result->holders && !buffer_list_add(&held, node->result)) return false;
    return pressure_store(held.items, held.count);
}

static bool launch_all_held(void) {
    SCOPED_LOCK const bool locked = engine_enter();
    return locked && store_all_held() && engine_flush_unlocked(queue_need_all());
}

bool engine_synchronize(void) {
    if (!launch_all_held()) return false;
    if (!device.backend->wait()) return false;
    retired_release_owners();
    return true;
}

// An element picked from a stored array is read where it lies, with no launch.
static const char *find_lone_element(const View *view) {
    const Node *node = view->buffer->node;
    if (!node || node->rank || node->work.kind != NODE_STEP || node->work.step.op != OP_positive)
        return NULL;
    const Edge *edge = node->edges;
    const bool plain = edge->buffer && edge->buffer != &counter && edge->buffer->data &&
                       edge->dtype == view->dtype && view->buffer->dtype == view->dtype;
    return plain ? edge->buffer->data + edge->offset * dtype_size(edge->dtype) : NULL;
}

// Where a dense view's elements lie, once the device has been given all that writes them. While
// this waits for a compile, other threads have the lock, and may move the elements.
static const char *find_elements(const View *view) {
    for (const char *flushed = NULL;;) {
        const char *data = find_lone_element(view);
        if (!data && !pressure_store(&view->buffer, 1)) return NULL;
        if (!data) data = view_data(view);
        if (data == flushed) return queue_flush((Need){.before = {data}}) ? data : NULL;
        if (!engine_flush_unlocked((Need){.before = {data}})) return NULL;
        flushed = data;
    }
}

// They may do so during a long wait for the device, too.
static bool fetch(const View *view, void *host, i64 bytes) {
    const char *data = find_elements(view);
    if (!data) return false;
    if (view->buffer->shared) readback_discard();
    bool done = false;
    if (!device.backend->try_download(host, data, bytes, &done)) return false;
    if (done) return true;
    if (!engine_wait_unlocked()) return false;
    data = find_elements(view);
    return data && device.backend->download(host, data, bytes);
}

bool engine_download(const View *source, void *host) {
    const i64 bytes = view_size(source) * dtype_size(source->dtype);
    if (!bytes) return true;
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    if (!source->buffer->node || bytes == buffer_bytes(source->buffer) || find_lone_element(source))
        return fetch(source, host, bytes);

    // Of a pending buffer, only the part that is read is computed.
    HELD View part;
    view_copy(&part, source);
    part.buffer = NULL;
    part.offset = 0;
    return defer_copy(source, &part) && fetch(&part, host, bytes);
}

bool engine_release_memory(void) {
    if (!device.backend) return true;
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked || !pressure_relieve(0, NULL) ||
        (memory_use.withheld && !engine_flush_unlocked(queue_need_all())) ||
        !engine_wait_unlocked())
        return false;
    grid_scratch_release();
    return memory_release();
}
