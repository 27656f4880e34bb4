#include "engine/lock.h"

#include "device/device.h"
#include "engine/foreign.h"
#include "graph/graph.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

// The GIL guards these. An array can die at any moment, so while the lock is taken, a buffer's last
// holder passes to `dropped` and the graph stays as its owner knows it.
static PyThreadState *owner;
static Buffer *dropped;

bool engine_lock(void) {
    PyThreadState *thread = PyThreadState_Get();
    if (owner == thread)
        return FAIL(PyExc_RuntimeError, "pygpured was called from a finalizer or signal handler "
                                        "that interrupted another pygpured call");
    if (pthread_mutex_trylock(&mutex)) WITHOUT_GIL(pthread_mutex_lock(&mutex));
    owner = thread;
    return true;
}

void engine_unlock(void) {
    while (dropped) {
        Buffer *buffer = dropped;
        dropped = buffer->next_dropped;
        buffer_drop(buffer);
    }
    owner = NULL;
    pthread_mutex_unlock(&mutex);
    foreign_release_owners();
}

bool engine_enter(void) {
    if (!engine_lock()) return false;
    if (device_open()) return true;
    engine_unlock();
    return false;
}

void engine_hold(const View *view) { view->buffer->holders++; }
bool engine_has_one_holder(const View *view) { return view->buffer->holders == 1; }

void engine_release(const View *view) {
    Buffer *buffer = view->buffer;
    if (!buffer) return;
    if (owner && buffer->holders == 1) buffer->next_dropped = dropped, dropped = buffer;
    else buffer_drop(buffer);
    if (!owner) foreign_release_owners();
}
