// A build is one kernel on its way from source to the device. Worker threads compile them, oldest
// first. The GIL guards all of this, so a build needs the engine's lock only to be loaded.
#ifndef PYGPURED_BUILD_H
#define PYGPURED_BUILD_H

#include "device/device.h"

// Its owners hold a reference to its capsule. The last to let go unloads the kernel.
typedef struct Build {
    PyObject *capsule;
    PyObject *source, *name; // bytes; the name is that of its entry in the cache on disk
    PyObject *image;         // once it is compiled, and until it is loaded
    PyObject *error;         // of the last compile, if that failed
    Kernel kernel;
    pid_t compiling_in; // the process whose workers have it, or 0
    int queued;         // launches
    struct Build *next; // among those that no worker has taken yet
} Build;

static inline Build *build_of(PyObject *capsule) { return PyCapsule_GetPointer(capsule, NULL); }
static inline bool build_is_ready(const Build *build) {
    return build->kernel.function || build->image;
}

// The compiler's description, as a borrowed str.
PyObject *build_compiler(void);

// The name of the build that this source would get.
PyObject *build_name(PyObject *source);

// Returns the capsule of a new build, which is ready if the cache on disk has it.
PyObject *build_create(PyObject *source, PyObject *name);

// Has it compiled, unless it is ready or that is under way.
bool build_start(Build *build);

// Waits for a build that was started, and raises its error. A signal handler can interrupt this.
bool build_wait(Build *build);

// Gives the device a launch of a build that is ready.
bool build_launch(Build *build, Launch *launch);

// Changes whenever a compile ends.
extern u64 builds_ended;

// Prepares the workers for forks. Called once, at import.
bool builds_install(void);

// Ends the workers, once their compiles in hand are over. This thread then compiles for itself.
// If more kernels `may_be_wanted`, it first imports what that takes, while it still can.
void builds_close(bool may_be_wanted);

#endif
