// Creating and evaluating buffers.
#include "device/memory.h"
#include "device/readback.h"
#include "engine/foreign.h"
#include "engine/fuse.h"
#include "engine/job.h"
#include "engine/lock.h"
#include "engine/pressure.h"
#include "graph/retired.h"

bool engine_allocate(View *result) {
    IN_ENGINE;
    return relieve_pressure(result, NULL) && allocate_result(result);
}

static bool defer_work(const Work *work, const Argument *arguments, View *result) {
    IN_ENGINE;
    if (!buffer_create(result)) return false;
    Buffer *buffer = result->buffer;
    if (!buffer->size) return true;
    if (!buffer_defer(result, work, arguments)) return false;
    return buffer->node->cost.reads_shared && !foreign_held_back ? buffer_store(buffer)
                                                                 : fuse_bound(buffer);
}

bool engine_defer(const Step *step, const Argument *arguments, View *result) {
    const Work work = {*step, OPS[step->op].arity, OPS[step->op].weight, NULL};
    if (!defer_work(&work, arguments, result)) return false;
    facts_derive_bounds(step, arguments, result);
    return true;
}

bool engine_defer_routine(PyObject *routine, const Argument *arguments, int count, View *result) {
    const Routine *code = PyCapsule_GetPointer(routine, NULL);
    const Step step = {.op = OP_routine, .result = result->dtype};
    return defer_work(&(Work){step, count, code->loops ? LOOP_WEIGHT : code->weight, routine},
                      arguments, result);
}

bool engine_zeros(View *result) {
    IN_ENGINE;
    return allocate_result(result) &&
           device.backend->clear(view_data(result), buffer_bytes(result->buffer));
}

PyObject *engine_explain(const View *view) {
    if (!view->buffer->node)
        return PyUnicode_FromString("// This array is not deferred, so no kernel is behind it.\n");
    IN_ENGINE;
    OWNED PyObject *source = buffer_explain(view->buffer);
    return source ? PyUnicode_FromString(PyBytes_AS_STRING(source)) : NULL;
}

bool engine_fill(const Argument *value, View *result) {
    return engine_defer(
        &(Step){.op = OP_positive, .result = result->dtype, .types = {result->dtype}}, value,
        result);
}

void engine_count(View *view) { view->buffer = &counter, view->dtype = I64; }

void engine_flatten(const View *view, View *flat) {
    flat->buffer = view->buffer, flat->offset = 0, flat->dtype = view->dtype,
    flat->read_only = view->read_only;
    flat->ndim = 1, flat->dims[0] = (Dim){buffer_bytes(view->buffer) / dtype_size(view->dtype), 1};
}

bool engine_is_aligned(const View *view, i64 bytes) { return (u64)view->buffer->data % bytes == 0; }

PyObject *engine_facts(const View *view) {
    Buffer *buffer = view->buffer;
    if (buffer->shared) Py_CLEAR(buffer->facts);
    return buffer->facts ? buffer->facts : (buffer->facts = PyDict_New());
}

bool engine_evaluate(const View *view) {
    if (!view->buffer->node || !view_size(view)) return true;
    IN_ENGINE;
    return buffer_store(view->buffer);
}

// Storing a buffer frees only its own node and older ones.
static bool store_all_held(void) {
    IN_ENGINE;
    for (Node *node = oldest_node, *next = NULL; node; node = next) {
        next = node->newer;
        if (node->result->holders && !buffer_store(node->result)) return false;
    }
    return true;
}

bool engine_synchronize(void) {
    if (!store_all_held()) return false;
    if (!device.backend->wait()) return false;
    retired_release_owners();
    return true;
}

// An element picked from a stored array is read where it lies, with no launch.
static const char *find_lone_element(const View *view) {
    const Node *node = view->buffer->node;
    if (!node || node->rank || node->work.step.op != OP_positive) return NULL;
    const Edge *edge = node->edges;
    const bool plain = edge->buffer && edge->buffer != &counter && edge->buffer->data &&
                       edge->dtype == view->dtype && view->buffer->dtype == view->dtype;
    return plain ? edge->buffer->data + edge->offset * dtype_size(edge->dtype) : NULL;
}

// Where a dense view's elements lie, or NULL if computing them failed.
static const char *find_elements(const View *view) {
    const char *element = find_lone_element(view);
    if (element) return element;
    return buffer_store(view->buffer) ? view_data(view) : NULL;
}

// During a long wait, other threads have the lock, and may move the elements.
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
    IN_ENGINE;
    if (!source->buffer->node || bytes == buffer_bytes(source->buffer) || find_lone_element(source))
        return fetch(source, host, bytes);

    // Of a pending buffer, only the part that is read is computed.
    HELD View part;
    view_copy(&part, source);
    part.buffer = NULL, part.offset = 0;
    return run_job(&(Job){.kind = JOB_COPY}, source, &part) && fetch(&part, host, bytes);
}

bool engine_release_memory(void) {
    if (!device.backend) return true;
    IN_ENGINE;
    if (!engine_wait_unlocked()) return false;
    grid_scratch_release();
    return memory_release();
}
