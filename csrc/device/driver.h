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

// Raises for a result other than success.
bool driver_check(CUresult result, const char *call);
#define CALL(function, ...) driver_check(driver.function(__VA_ARGS__), #function)

// Makes our context current until the scope ends. In a forked child, or after a fatal error,
// `context.usable` is false, and driver_refuse raises the reason.
typedef struct {
    bool usable;
    CUcontext displaced;
} ContextScope;

ContextScope context_enter(void);
void context_leave(const ContextScope *scope);
bool driver_refuse(void);

#define TRY_CONTEXT                                                                                \
    const ContextScope context __attribute__((cleanup(context_leave))) = context_enter()
#define IN_CONTEXT                                                                                 \
    TRY_CONTEXT;                                                                                   \
    if (!context.usable) return driver_refuse()

#endif
