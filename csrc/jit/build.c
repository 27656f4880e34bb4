// A worker lives only while there is something to compile. It holds the GIL between compiles, and
// the compilers release it.
#include "jit/build.h"

#include "core/hooks.h"
#include "device/workers.h"
#include "jit/disk_cache.h"
#include "jit/nvrtc.h"

#include <pthread.h>

enum { NAP_MICROSECONDS = 500, NAPS_PER_REPORT = 16 };

static PyObject *compiler, *headers, *folder;
static PyObject *salt; // the digest of the compiler and the headers

static Build *untaken; // oldest first
static int worker_count;
static PyThreadState *closer; // once set, the only thread that compiles
u64 builds_ended;

PyObject *build_compiler(void) {
    if (!compiler)
        compiler = device.is_gpu ? nvrtc_open() : hook_call(HOOK_describe_host_compiler, "()");
    return compiler;
}

static bool open_toolchain(void) {
    if (salt) return true;
    if (!build_compiler() || !(headers || (headers = hook_call(HOOK_kernel_headers, "()"))) ||
        !(folder || (folder = hook_call(HOOK_make_cache_folder, "()"))))
        return false;
    OWNED PyObject *both = PyUnicode_FromFormat("%A %A", compiler, headers);
    OWNED PyObject *bytes = both ? PyUnicode_AsASCIIString(both) : NULL;
    return bytes && (salt = disk_cache_digest(bytes));
}

PyObject *build_name(PyObject *source) {
    OWNED PyObject *key = open_toolchain() ? PySequence_Concat(salt, source) : NULL;
    return key ? disk_cache_digest(key) : NULL;
}

static void destroy(PyObject *capsule) {
    Build *build = build_of(capsule);
    if (build->kernel.function) device.backend->unload(build->kernel);
    Py_XDECREF(build->source);
    Py_XDECREF(build->name);
    Py_XDECREF(build->image);
    Py_XDECREF(build->error);
    free(build);
}

PyObject *build_create(PyObject *source, PyObject *name) {
    OWNED PyObject *stored = disk_cache_read(PyBytes_AS_STRING(folder), PyBytes_AS_STRING(name));
    if (!stored) return NULL;
    Build *build = calloc(1, sizeof *build);
    if (!build) return PyErr_NoMemory();
    build->capsule = PyCapsule_New(build, NULL, destroy);
    if (!build->capsule) {
        free(build);
        return NULL;
    }
    build->source = Py_NewRef(source);
    build->name = Py_NewRef(name);
    if (stored != Py_None) build->image = Py_NewRef(stored);
    return build->capsule;
}

static PyObject *take_error(void) {
    OWNED PyObject *type = NULL;
    OWNED PyObject *traceback = NULL;
    PyObject *error = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    return error;
}

static void compile_oldest(void) {
    Build *build = untaken;
    untaken = build->next;
    OWNED PyObject *image = device.is_gpu ? nvrtc_compile(PyBytes_AS_STRING(build->source), headers)
                                          : hook_call(HOOK_compile_for_host, "(O)", build->source);
    if (image && disk_cache_write(PyBytes_AS_STRING(folder), PyBytes_AS_STRING(build->name), image))
        build->image = Py_NewRef(image);
    else build->error = take_error();
    build->compiling_in = 0;
    builds_ended++;
    Py_DECREF(build->capsule);
}

static void *work(void *Py_UNUSED(unused)) {
    const PyGILState_STATE state = PyGILState_Ensure();
    while (untaken && !closer) compile_oldest();
    worker_count--;
    PyGILState_Release(state);
    return NULL;
}

// A forked child has its parent's builds, but none of its workers.
static bool is_compiling(const Build *build) { return build->compiling_in == getpid(); }

static bool add_worker(void) {
    pthread_t thread = 0;
    errno = pthread_create(&thread, NULL, work, NULL);
    if (errno) return PyErr_SetFromErrno(PyExc_OSError);
    pthread_detach(thread);
    worker_count++;
    return true;
}

bool build_start(Build *build) {
    if (build_is_ready(build) || is_compiling(build)) return true;
    Py_CLEAR(build->error);
    if (!closer && worker_count < workers_available() && !add_worker()) return false;
    Build **last = &untaken;
    while (*last) last = &(*last)->next;
    *last = build;
    build->next = NULL;
    build->compiling_in = getpid();
    Py_INCREF(build->capsule);
    device.compiles++;
    return true;
}

// A compile takes far longer than a nap, and a nap needs no care at a fork or a signal.
static void nap(void) { WITHOUT_GIL(usleep(NAP_MICROSECONDS)); }

bool build_wait(Build *build) {
    for (int naps = 0; is_compiling(build); naps++) {
        if (untaken && closer == PyThreadState_Get()) compile_oldest();
        else nap();
        if (PyErr_CheckSignals() < 0) return false;
        if (naps % NAPS_PER_REPORT || closer) continue;
        OWNED PyObject *reported = hook_call(HOOK_report_wait, "()");
        if (!reported) return false;
    }
    if (!build->error) return true;
    // A new exception, so that the build keeps no traceback, nor the arrays in its frames.
    OWNED PyObject *copy = call_python("copy", "copy", "(O)", build->error);
    if (copy) PyErr_SetObject((PyObject *)Py_TYPE(copy), copy);
    return false;
}

static bool load(Build *build) {
    Kernel kernel;
    if (!device.backend->load(PyBytes_AS_STRING(build->image), PyBytes_GET_SIZE(build->image),
                              &kernel))
        return false;
    build->kernel = kernel;
    Py_CLEAR(build->image);
    Py_CLEAR(build->source);
    return true;
}

bool build_launch(Build *build, Launch *launch) {
    if (!build->kernel.function && !load(build)) return false;
    launch->kernel = build->kernel;
    return device.backend->launch(launch);
}

static void wait_for_workers(void) {
    while (worker_count) nap();
}

// A child must not inherit a compiler's pipes, which would then never close.
static PyObject *before_fork(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(unused)) {
    wait_for_workers();
    Py_RETURN_NONE;
}

static void forget_workers(void) {
    worker_count = 0;
    untaken = NULL;
}

bool builds_install(void) {
    static PyMethodDef definition = {"before_fork", before_fork, METH_NOARGS, NULL};
    pthread_atfork(NULL, NULL, forget_workers);
    OWNED PyObject *install = import_name("os", "register_at_fork");
    OWNED PyObject *keywords =
        install ? Py_BuildValue("{sN}", "before", PyCFunction_New(&definition, NULL)) : NULL;
    OWNED PyObject *installed =
        keywords ? PyObject_VectorcallDict(install, NULL, 0, keywords) : NULL;
    return installed;
}

void builds_close(bool may_be_wanted) {
    if (may_be_wanted && !open_toolchain()) PyErr_Clear();
    closer = PyThreadState_Get();
    wait_for_workers();
}
