#include "device/streams.h"

#include "device/device.h"
#include "device/driver.h"

bool streams_order(i64 first, i64 then) {
    static CUevent event;
    if (!device.is_gpu || first == then) return true;
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    if (!event && !CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING)) return false;
    if (!CALL(cuEventRecord, event, (CUstream)first)) return false;
    return CALL(cuStreamWaitEvent, (CUstream)then, event, 0);
}

bool streams_check_context(const void *data) {
    if (!device.is_gpu) return true;
    CUcontext current = NULL;
    CUdevice gpu = 0;
    if (!CALL(cuCtxGetCurrent, &current)) return false;
    const bool is_private = current && current != driver.context;
    if (is_private && !CALL(cuCtxGetDevice, &gpu)) return false;
    if (is_private && gpu == device.ordinal)
        return FAIL(PyExc_RuntimeError,
                    "memory cannot be shared with a private CUDA context. With PyCUDA, replace "
                    "`import pycuda.autoinit` by `import pycuda.autoprimaryctx`");
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    int ordinal = device.ordinal;
    if (data && !CALL(cuPointerGetAttribute, &ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                      (CUdeviceptr)data))
        return false;
    return ordinal == device.ordinal ||
           FAIL(PyExc_ValueError,
                "the array is on cuda:%d, but pygpured runs on %s: see PYGPURED_DEVICE", ordinal,
                device.name);
}

bool streams_mark(void **mark) {
    *mark = NULL;
    if (!device.is_gpu) return true;
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return true;
    const CUresult progress = UNCHECKED(cuStreamQuery(STREAM));
    if (progress != CUDA_ERROR_NOT_READY) return progress == CUDA_SUCCESS;
    CUevent event = NULL;
    if (UNCHECKED(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING))) return false;
    if (UNCHECKED(cuEventRecord(event, STREAM))) {
        UNCHECKED(cuEventDestroy_v2(event));
        return false;
    }
    *mark = event;
    return true;
}

bool streams_pass_mark(void **mark, bool waits) {
    if (!*mark) return true;
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (context.usable) {
        const CUresult progress =
            waits ? UNCHECKED(cuEventSynchronize(*mark)) : UNCHECKED(cuEventQuery(*mark));
        if (progress != CUDA_SUCCESS) return false;
        UNCHECKED(cuEventDestroy_v2(*mark));
    }
    *mark = NULL;
    return true;
}

bool streams_drain(void) {
    if (!device.is_gpu) return true;
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    return !context.usable || UNCHECKED(cuCtxSynchronize()) == CUDA_SUCCESS;
}
