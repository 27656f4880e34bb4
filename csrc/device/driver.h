// The CUDA driver, opened at run time, and the guards around its calls.
#ifndef PYGPURED_DRIVER_H
#define PYGPURED_DRIVER_H

#include "core/base.h"
#include "device/driver_api.h"

typedef struct {
#define X(name, ...) CUresult (*(name))(__VA_ARGS__);
    DRIVER_FUNCTIONS(X)
#undef X
    CUcontext context; // the GPU's primary one, which other libraries share
} Driver;

extern Driver driver;

// The legacy default stream, which is ordered with other libraries' default streams.
#define STREAM ((CUstream)1)

// Loads and starts the driver. Where there is no driver or no GPU, sets *absent to the reason.
bool driver_open(const char **absent);

// The result of a call, which is made without the GIL. Almost any call can wait, for room in the
// queue or for another thread's call, and what it waits for may be a host callback in Python.
#define UNCHECKED(call)                                                                            \
    ({                                                                                             \
        CUresult call_result = CUDA_SUCCESS;                                                       \
        WITHOUT_GIL(call_result = driver.call);                                                    \
        call_result;                                                                               \
    })

// Raises for a result other than success.
bool driver_check(CUresult result, const char *call);
#define CALL(function, ...) driver_check(UNCHECKED(function(__VA_ARGS__)), #function)

// Calls need our context to be current, and another library's must be put back afterwards:
//     SCOPED_CONTEXT const ContextScope context = driver_enter_context();
//     if (!context.usable) return driver_refuse();
// The context is not usable in a forked child, or after a fatal error. driver_refuse raises why.
typedef struct {
    bool usable;
    CUcontext displaced;
} ContextScope;

ContextScope driver_enter_context(void);
void driver_leave_context(const ContextScope *scope);
bool driver_refuse(void);

#define SCOPED_CONTEXT __attribute__((cleanup(driver_leave_context)))

#endif
