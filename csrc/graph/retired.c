// A retired buffer passes through two queues. In `unsettled`, it awaits whatever must finish before
// the user's code goes on: every stream, for an export, whose consumer may have queued work on it
// anywhere; our stream, for an import from another, whose producer may write it next. An import
// then stays in `marked`, with no wait, until our work on it is over.
//
// The GIL guards the queues, and each question to the driver releases it. So a thread takes a
// buffer out before it asks, and puts it back if the answer is no.
#include "graph/retired.h"

#include "device/streams.h"

// Beyond these, we wait for the oldest import, rather than hold more of others' memory.
enum { MOST_MARKED = 32, MOST_MARKED_BYTES = 1024 * MIB };

typedef struct {
    Buffer *oldest, *newest;
    i64 count, bytes;
} Queue;

static Queue unsettled, marked;

static void put_first(Queue *queue, Buffer *buffer) {
    if (!queue->count) queue->newest = buffer;
    buffer->next_dropped = queue->oldest;
    queue->oldest = buffer;
    queue->count++;
    queue->bytes += buffer_bytes(buffer);
}

static void put_last(Queue *queue, Buffer *buffer) {
    if (queue->count) queue->newest->next_dropped = buffer;
    else queue->oldest = buffer;
    buffer->next_dropped = NULL;
    queue->newest = buffer;
    queue->count++;
    queue->bytes += buffer_bytes(buffer);
}

static Buffer *take_first(Queue *queue) {
    Buffer *buffer = queue->oldest;
    queue->oldest = buffer->next_dropped;
    queue->count--;
    queue->bytes -= buffer_bytes(buffer);
    return buffer;
}

void retired_add(Buffer *buffer) { put_last(&unsettled, buffer); }

// False where the driver will not say now, as on the thread of a host callback.
static bool settle(Buffer *buffer) {
    Import *import = buffer->import;
    if (buffer->on_other_streams) return streams_drain();
    if (!import->mark && !streams_mark(&import->mark)) return false;
    return import->stream == OUR_STREAM || streams_pass_mark(&import->mark, true);
}

void retired_release_owners(void) {
    while (marked.count) {
        const bool too_many =
            marked.count > MOST_MARKED || (marked.count > 2 && marked.bytes > MOST_MARKED_BYTES);
        Buffer *buffer = take_first(&marked);
        if (!streams_pass_mark(&buffer->import->mark, too_many)) {
            put_first(&marked, buffer);
            return;
        }
        Py_DECREF(buffer->import->owner);
        PyMem_Free(buffer->import);
        PyMem_Free(buffer);
    }
}

Buffer *retired_collect(void) {
    if (!unsettled.count && !marked.count) return NULL;
    // At exit, a host callback can never have the GIL, so a wait for its stream would not end.
    if (!Py_IsInitialized()) return NULL;
    while (unsettled.count) {
        Buffer *buffer = take_first(&unsettled);
        if (!settle(buffer)) {
            put_first(&unsettled, buffer);
            break;
        }
        if (!buffer->import) {
            buffer->on_other_streams = false;
            buffer->holders = 1;
            return buffer;
        }
        put_last(&marked, buffer);
    }
    retired_release_owners();
    return NULL;
}
