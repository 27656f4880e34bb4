#include "device/device.h"

#include <errno.h>

Device device;

// Reads all of `text` as a whole number.
static bool read_count(const char *text, i64 *count) {
    char *end = NULL;
    errno = 0;
    *count = strtoll(text, &end, 10);
    return Py_ISDIGIT(*text) && !*end && !errno;
}

static bool open_named(const char *name) {
    i64 ordinal = 0;
    if (name && strcmp(name, "cpu") == 0) {
        cpu_open();
        return true;
    }
    if (name && strcmp(name, "cuda") != 0 &&
        (strncmp(name, "cuda:", 5) != 0 || !read_count(name + 5, &ordinal) || ordinal > INT_MAX))
        return FAIL(PyExc_ValueError, "PYGPURED_DEVICE is '%s', but must be cuda, cuda:N or cpu",
                    name);

    const char *absent = NULL;
    if (!cuda_open((int)ordinal, &absent)) return false;
    if (!absent) return true;
    if (name)
        return FAIL(PyExc_RuntimeError,
                    "PYGPURED_DEVICE is '%s', but %s. Set it to cpu to run without a GPU", name,
                    absent);
    if (PyErr_WarnFormat(
            PyExc_RuntimeWarning, 1,
            "pygpured runs on the CPU, because %s. Set PYGPURED_DEVICE=cpu to silence this warning",
            absent) < 0)
        return false;
    cpu_open();
    return true;
}

bool device_open(void) {
    if (device.backend) return true;
    const char *limit_text = setting("PYGPURED_MEMORY_LIMIT");
    i64 limit = LLONG_MAX;
    if (limit_text && !read_count(limit_text, &limit))
        return FAIL(PyExc_ValueError,
                    "PYGPURED_MEMORY_LIMIT is '%s', but must be a whole number of bytes",
                    limit_text);
    if (!open_named(setting("PYGPURED_DEVICE"))) return false;
    device.memory_limit = least(device.memory_limit, limit);
    return true;
}
