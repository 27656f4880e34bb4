// The lock is a few variables that the GIL guards, so taking a free one costs one store.
//
// Turns. Threads wait in a queue, without the GIL, and unlocking makes the first of them the owner.
// A thread that calls in a loop therefore cannot overtake the others, as it could with a mutex.
//
// A call that reads an array and then writes it takes the lock twice. It keeps its turn between
// them, so that `x += 1` in several threads loses nothing.
//
// Dying arrays. An array can die at any moment, even inside the owner's own call. Its deallocator
// never waits for the lock: a buffer's last holder passes to `dropped`, which is emptied on
// unlocking, so the graph stays as its owner knows it.
//
// Exit. Python ends a daemon thread wherever it next wants the GIL, which may be halfway through a
// call. So just before that, the exiting thread takes a turn and closes the lock to all others,
// and finalizers find the graph whole. If its turn does not come soon, they get an error instead.
#include "engine/lock.h"

#include "device/device.h"
#include "engine/engine.h"
#include "graph/graph.h"
#include "graph/retired.h"
#include "plan/tuning.h"

#include <pthread.h>
#include <semaphore.h>

enum { EXIT_PATIENCE_SECONDS = 3 };

typedef struct Waiter {
    PyThreadState *thread;
    sem_t granted;
    struct Waiter *next;
} Waiter;

static PyThreadState *owner;
static PyThreadState *exiting; // once set, the only thread that gets the lock
static PyThreadState *keeper;  // of its turn, while the lock is free
static Waiter *waiters;        // oldest first
static Buffer *dropped;

static bool try_lock(PyThreadState *thread) {
    if (owner || (keeper && keeper != thread) || (exiting && exiting != thread)) return false;
    owner = thread;
    return true;
}

// The link in the queue that leads to `waiter`, or for NULL, the last one.
static Waiter **link_to(const Waiter *waiter) {
    Waiter **link = &waiters;
    while (*link != waiter) link = &(*link)->next;
    return link;
}

// Whether the lock came before a signal and the deadline, which may be NULL.
static bool wait_for_turn(PyThreadState *thread, const struct timespec *deadline) {
    Waiter waiter = {.thread = thread};
    sem_init(&waiter.granted, 0, 0);
    *link_to(NULL) = &waiter;
    WITHOUT_GIL(deadline ? sem_timedwait(&waiter.granted, deadline) : sem_wait(&waiter.granted));
    *link_to(&waiter) = waiter.next;
    sem_destroy(&waiter.granted);
    return owner == thread; // NOLINT(clang-analyzer-core.StackAddressEscape): it has left the queue
}

static bool lock(bool is_interruptible) {
    PyThreadState *thread = PyThreadState_Get();
    while (!try_lock(thread)) {
        if (owner == thread)
            return FAIL(PyExc_RuntimeError, "pygpured was called from a finalizer or signal "
                                            "handler that interrupted another pygpured call");
        if (!Py_IsInitialized())
            return FAIL(PyExc_RuntimeError,
                        "pygpured cannot be used during this exit, because a daemon thread was "
                        "stopped halfway through a call. Join that thread before exiting");
        if (wait_for_turn(thread, NULL)) break;
        if (is_interruptible && PyErr_CheckSignals() < 0) return false;
    }
    return true;
}

static void pass_on(void) {
    while (dropped) {
        Buffer *buffer = dropped;
        dropped = buffer->next_dropped;
        buffer_drop(buffer);
    }
    owner = NULL;
    if (!waiters || keeper || exiting || !Py_IsInitialized()) return;
    owner = waiters->thread;
    sem_post(&waiters->granted);
}

static void drop_later(Buffer *buffer) {
    buffer->next_dropped = dropped;
    dropped = buffer;
}

bool engine_lock(void) { return lock(false); }

void engine_unlock(void) {
    PyThreadState *thread = owner;
    do {
        pass_on();
        for (Buffer *buffer = retired_collect(); buffer; buffer = retired_collect())
            drop_later(buffer);
    } while (dropped && try_lock(thread));
}

static bool open_device(void) {
    if (!device_open()) return false;
    tuning_open();
    return true;
}

// A thread that keeps its turn has been through here already.
static bool make_room_in_queue(void) {
    return !queue_is_full() || keeper || engine_flush_unlocked((Need){.own = true});
}

bool engine_enter(void) {
    if (!lock(true)) return false;
    if (device.backend ? make_room_in_queue() : open_device()) return true;
    engine_unlock();
    return false;
}

bool engine_keep_turn(void) {
    if (!engine_enter()) return false;
    keeper = owner;
    engine_unlock();
    return true;
}

void engine_end_turn(const bool *is_kept) {
    if (!*is_kept || keeper != PyThreadState_Get()) return;
    keeper = NULL;
    if (try_lock(PyThreadState_Get())) engine_unlock();
}

bool engine_wait_unlocked(void) {
    keeper = NULL;
    engine_unlock();
    const bool finished = device.backend->wait();
    return engine_lock() && finished; // a thread that could lock before can lock again
}

bool engine_flush_unlocked(Need need) {
    for (;;) {
        Build *awaited = NULL;
        if (!queue_advance(need, &awaited)) return false;
        if (!awaited) return true;
        OWNED PyObject *held = Py_NewRef(awaited->capsule);
        keeper = NULL;
        engine_unlock();
        const bool is_built = build_wait(awaited);
        if (!engine_lock() || !is_built) return false;
    }
}

void engine_hold(const View *view) { view->buffer->holders++; }
bool engine_has_one_holder(const View *view) { return view->buffer->holders == 1; }

void engine_release(const View *view) {
    Buffer *buffer = view->buffer;
    if (!buffer) return;
    if (buffer->holders > 1) {
        buffer->holders--;
        return;
    }
    drop_later(buffer);
    if (try_lock(PyThreadState_Get())) engine_unlock();
}

static void close_to_other_threads(PyObject *Py_UNUSED(capsule)) {
    if (PyEval_GetFrame()) return; // a program has run or cleared the exit handlers, and goes on
    PyThreadState *thread = PyThreadState_Get();
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += EXIT_PATIENCE_SECONDS;
    const bool locked = try_lock(thread) || wait_for_turn(thread, &deadline);
    exiting = thread;
    builds_close(locked && oldest_node);
    if (locked) engine_unlock();
}

static void forget_waiters(void) { waiters = NULL; }

// Exit handlers may still need daemon threads, so the lock must close after the last of them.
// That is when atexit drops their arguments: ours is a capsule, for a handler that does nothing.
bool engine_install_lock(void) {
    pthread_atfork(NULL, NULL, forget_waiters);
    OWNED PyObject *nothing = import_name("builtins", "id");
    if (!nothing) return false;
    OWNED PyObject *capsule = PyCapsule_New((void *)&exiting, NULL, close_to_other_threads);
    if (!capsule) return false;
    OWNED PyObject *registered = call_python("atexit", "register", "(OO)", nothing, capsule);
    return registered && builds_install();
}
