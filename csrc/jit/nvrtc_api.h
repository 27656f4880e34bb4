// The part of NVRTC's API that is used. A test checks it against NVIDIA's nvrtc.h.
#ifndef PYGPURED_NVRTC_API_H
#define PYGPURED_NVRTC_API_H

#include <stddef.h>

#ifndef __NVRTC_H__
typedef int nvrtcResult; // 0 is success
typedef void *nvrtcProgram;
#endif

// X(name, parameters...). Each returns an nvrtcResult.
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcVersion, int *major, int *minor)                                                        \
    X(nvrtcGetNumSupportedArchs, int *count)                                                       \
    X(nvrtcGetSupportedArchs, int *architectures)                                                  \
    X(nvrtcCreateProgram, nvrtcProgram *program, const char *source, const char *name,             \
      int header_count, const char *const *headers, const char *const *header_names)               \
    X(nvrtcCompileProgram, nvrtcProgram program, int option_count, const char *const *options)     \
    X(nvrtcGetProgramLogSize, nvrtcProgram program, size_t *size)                                  \
    X(nvrtcGetProgramLog, nvrtcProgram program, char *log)                                         \
    X(nvrtcGetCUBINSize, nvrtcProgram program, size_t *size)                                       \
    X(nvrtcGetCUBIN, nvrtcProgram program, char *cubin)                                            \
    X(nvrtcGetPTXSize, nvrtcProgram program, size_t *size)                                         \
    X(nvrtcGetPTX, nvrtcProgram program, char *ptx)                                                \
    X(nvrtcDestroyProgram, nvrtcProgram *program)

#endif
