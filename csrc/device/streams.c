#include "device/streams.h"

#include "device/device.h"
#include "device/driver.h"

bool streams_order(i64 first, i64 then) {
    static CUevent event;
    if (!device.is_gpu || first == then) return true;
    IN_CONTEXT;
    return (event || CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING)) &&
           CALL(cuEventRecord, event, (CUstream)first) &&
           CALL(cuStreamWaitEvent, (CUstream)then, event, 0);
}

bool streams_check_context(const void *data) {
    if (!device.is_gpu) return true;
    CUcontext current = NULL;
    CUdevice gpu = 0;
    if (!CALL(cuCtxGetCurrent, &current) ||
        (current && current != driver.context && !CALL(cuCtxGetDevice, &gpu)))
        return false;
    if (current && current != driver.context && gpu == device.ordinal)
        return FAIL(PyExc_RuntimeError,
                    "memory cannot be shared with a private CUDA context. With PyCUDA, replace "
                    "`import pycuda.autoinit` by `import pycuda.autoprimaryctx`");
    IN_CONTEXT;
    int ordinal = device.ordinal;
    if (data && !CALL(cuPointerGetAttribute, &ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                      (CUdeviceptr)data))
        return false;
    return ordinal == device.ordinal ||
           FAIL(PyExc_ValueError,
                "the array is on cuda:%d, but pygpured runs on %s: see PYGPURED_DEVICE", ordinal,
                device.name);
}

void *mark_make(void) {
    if (!device.is_gpu) return NULL;
    TRY_CONTEXT;
    CUevent event = NULL;
    if (!context.usable || driver.cuStreamQuery(STREAM) != CUDA_ERROR_NOT_READY) return NULL;
    if (driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)) return streams_drain(), NULL;
    if (driver.cuEventRecord(event, STREAM)) streams_drain();
    return event;
}

bool mark_is_passed(void *mark) {
    if (!mark) return true;
    TRY_CONTEXT;
    return !context.usable || driver.cuEventQuery(mark) != CUDA_ERROR_NOT_READY;
}

void mark_finish(void *mark) {
    if (!mark) return;
    TRY_CONTEXT;
    if (!context.usable) return;
    WITHOUT_GIL(driver.cuEventSynchronize(mark));
    driver.cuEventDestroy_v2(mark);
}

void streams_drain(void) {
    if (!device.is_gpu) return;
    TRY_CONTEXT;
    if (context.usable) driver.cuCtxSynchronize();
}
