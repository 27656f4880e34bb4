// Compiles kernels for the GPU.
#ifndef PYGPURED_NVRTC_H
#define PYGPURED_NVRTC_H

#include "core/base.h"

// Loads NVRTC, and checks that it suits the driver and the GPU. Returns a string that changes
// with anything about the compiler that could change its output.
PyObject *nvrtc_open(void);

// `headers` is a dict of str to bytes. Returns a cubin, or PTX for a GPU newer than NVRTC.
PyObject *nvrtc_compile(const char *source, PyObject *headers);

#endif
