#include "engine/pressure.h"

#include "device/memory.h"
#include "engine/fuse.h"

// An expression over a few fresh arrays is left whole, and so is one over small arrays.
enum { FREE_ORPHANS = 2, FREE_BYTES = 8 * MIB, SMALL_REQUEST = 64 * KIB };

bool relieve_pressure(const View *result, const Buffer *spared) {
    static i64 stubborn_bytes; // those that the last search could not free
    stubborn_bytes = least(stubborn_bytes, orphans.bytes);
    const i64 request = view_size(result) * dtype_size(result->dtype);
    const bool tight = request > (device.memory_limit - memory_use.in_use) / 2;
    const bool piling = request >= SMALL_REQUEST && orphans.count > FREE_ORPHANS &&
                        orphans.bytes > greatest(FREE_BYTES, 2 * stubborn_bytes);
    if (!orphans.count || !(tight || piling)) return true;

    for (Node *node = oldest_node, *next = NULL; node; node = next) {
        next = node->newer;
        Buffer *buffer = node->result;
        if (!buffer->holders || buffer == spared ||
            survey_beneath(buffer).orphan_bytes <= buffer_bytes(buffer) || buffer_store(buffer))
            continue;
        if (!PyErr_ExceptionMatches(PyExc_MemoryError)) return false;
        PyErr_Clear();
    }
    stubborn_bytes = orphans.bytes;
    return true;
}

bool allocate_result(View *result) {
    if (!buffer_create(result)) return false;
    Buffer *buffer = result->buffer;
    return !buffer->size || (buffer->data = memory_allocate(buffer_bytes(buffer)));
}
