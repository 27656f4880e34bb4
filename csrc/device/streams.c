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

void *streams_mark(void) {
    if (!device.is_gpu) return NULL;
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    CUevent event = NULL;
    if (!context.usable || driver.cuStreamQuery(STREAM) != CUDA_ERROR_NOT_READY) return NULL;
    if (driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)) {
        streams_drain();
        return NULL;
    }
    if (driver.cuEventRecord(event, STREAM)) streams_drain();
    return event;
}

bool streams_have_passed(void *mark) {
    if (!mark) return true;
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    return !context.usable || driver.cuEventQuery(mark) != CUDA_ERROR_NOT_READY;
}

void streams_finish_mark(void *mark) {
    if (!mark) return;
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return;
    WITHOUT_GIL(driver.cuEventSynchronize(mark));
    driver.cuEventDestroy_v2(mark);
}

void streams_drain(void) {
    if (!device.is_gpu) return;
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (context.usable) driver.cuCtxSynchronize();
}
