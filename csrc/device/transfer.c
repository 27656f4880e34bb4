// The link needs pinned memory, and one thread fills that several times slower than the link
// empties it. So a copy is cut into chunks, and each worker passes its chunks through two stages.
#include "device/transfer.h"

#include "device/device.h"
#include "device/driver.h"
#include "device/readback.h"
#include "device/workers.h"

#include <sched.h>
#include <stdatomic.h>

enum {
    MOVERS = 16, // on the way down, where they also fault in the new pages
    UP_MOVERS = 12,
    POLLS = 4096,          // between looks at signals: some milliseconds
    BYTES_PER_MOVER = MIB, // less does not pay for waking a thread
    STAGE_BYTES = 2 * MIB,
    SMALLEST_CHUNK = 256 * KIB,
};

typedef struct {
    void *memory;
    CUevent idle;
} Stage;

static struct {
    Stage stages[2];
    int turn;
} movers[MOVERS];

typedef struct {
    char *host;
    CUdeviceptr data;
    bool up, alone; // one worker has the stream to itself, and waits for that instead of an event
    atomic_int error;
    const char *failed_call;
} Transfer;

// Workers cannot raise, so they keep the first error for the caller.
static bool record(Transfer *transfer, CUresult result, const char *call) {
    if (result && !atomic_exchange(&transfer->error, result)) transfer->failed_call = call;
    return !result;
}
#define TRY(transfer, function, ...) record(transfer, driver.function(__VA_ARGS__), #function)

// A worker fills one of its stages while the link empties the other.
static void upload_chunk(Transfer *transfer, int worker, i64 first, size_t bytes) {
    movers[worker].turn ^= 1;
    const Stage *stage = &movers[worker].stages[movers[worker].turn];
    if (!TRY(transfer, cuEventSynchronize, stage->idle)) return;
    memcpy(stage->memory, transfer->host + first, bytes);
    if (!TRY(transfer, cuMemcpyHtoDAsync_v2, transfer->data + first, stage->memory, bytes, STREAM))
        return;
    TRY(transfer, cuEventRecord, stage->idle, STREAM);
}

static bool wait_for_stage(Transfer *transfer, const Stage *stage) {
    if (transfer->alone) return TRY(transfer, cuStreamSynchronize, STREAM);
    if (!TRY(transfer, cuEventRecord, stage->idle, STREAM)) return false;
    return TRY(transfer, cuEventSynchronize, stage->idle);
}

static void download_chunk(Transfer *transfer, int worker, i64 first, size_t bytes) {
    const Stage *stage = &movers[worker].stages[0];
    if (!TRY(transfer, cuMemcpyDtoHAsync_v2, stage->memory, transfer->data + first, bytes, STREAM))
        return;
    if (!wait_for_stage(transfer, stage)) return;
    memcpy(transfer->host + first, stage->memory, bytes);
}

static void move_chunk(void *context, int worker, i64 first, i64 end) {
    Transfer *transfer = context;
    if (transfer->error) return;
    if (worker && !TRY(transfer, cuCtxSetCurrent, driver.context)) return;
    if (transfer->up) upload_chunk(transfer, worker, first, end - first);
    else download_chunk(transfer, worker, first, end - first);
}

static bool prepare_stage(Stage *stage) {
    if (!stage->memory && !CALL(cuMemHostAlloc, &stage->memory, STAGE_BYTES, 0)) return false;
    return stage->idle || CALL(cuEventCreate, &stage->idle, CU_EVENT_DISABLE_TIMING);
}

static bool move(Transfer transfer, i64 bytes) {
    const int workers = (int)clamp(bytes / BYTES_PER_MOVER, 1,
                                   least(transfer.up ? UP_MOVERS : MOVERS, workers_available()));
    const i64 chunk = clamp(power_below(bytes / workers / 2), SMALLEST_CHUNK, STAGE_BYTES);
    for (int k = 0; k < 2 * workers; k++)
        if (!prepare_stage(&movers[k / 2].stages[k % 2])) return false;
    transfer.alone = workers == 1;
    WITHOUT_GIL(workers_run(move_chunk, &transfer, bytes, chunk, workers));
    return driver_check(transfer.error, transfer.failed_call);
}

// Most waits are short, and end soonest if the stream itself is polled.
static CUresult poll_stream(void) {
    CUresult result = CUDA_ERROR_NOT_READY;
    for (int k = 0; k < POLLS && result == CUDA_ERROR_NOT_READY; k++)
        result = driver.cuStreamQuery(STREAM);
    return result;
}

static CUresult poll_event(CUevent event) {
    CUresult result = CUDA_ERROR_NOT_READY;
    for (int k = 0; k < POLLS && result == CUDA_ERROR_NOT_READY; k++) {
        sched_yield();
        result = driver.cuEventQuery(event);
    }
    return result;
}

static bool wait_briefly(bool *is_idle) {
    CUresult result = CUDA_SUCCESS;
    WITHOUT_GIL(result = poll_stream());
    *is_idle = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY || driver_check(result, "cuStreamQuery");
}

// A long wait is for an event, since other threads could keep the stream busy for ever.
static bool wait_for_event(CUevent event) {
    if (!CALL(cuEventRecord, event, STREAM)) return false;
    for (;;) {
        if (PyErr_CheckSignals() < 0) return false;
        CUresult result = CUDA_SUCCESS;
        WITHOUT_GIL(result = poll_event(event));
        if (result != CUDA_ERROR_NOT_READY) return driver_check(result, "cuEventQuery");
    }
}

bool transfer_wait(void) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    bool is_idle = false;
    if (!wait_briefly(&is_idle)) return false;
    if (is_idle) return true;
    CUevent event = NULL;
    if (!CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING)) return false;
    const bool finished = wait_for_event(event);
    UNCHECKED(cuEventDestroy_v2(event));
    return finished;
}

bool transfer_up(void *data, const void *host, i64 bytes) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    readback_discard();
    if (bytes >= UPLOAD_WAITS_FROM && !transfer_wait()) return false;
    return move((Transfer){.host = (char *)host, .data = (CUdeviceptr)data, .up = true}, bytes);
}

bool transfer_try_down(void *host, const void *data, i64 bytes, bool *done) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    *done = readback_collect(host, data, bytes);
    if (*done) return true;
    if (!wait_briefly(done)) return false;
    return !*done || move((Transfer){.host = host, .data = (CUdeviceptr)data}, bytes);
}

bool transfer_down(void *host, const void *data, i64 bytes) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    if (!transfer_wait()) return false;
    return move((Transfer){.host = host, .data = (CUdeviceptr)data}, bytes);
}
