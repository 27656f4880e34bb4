// The link needs pinned memory, and one thread fills that several times slower than the link
// empties it. So a copy is cut into chunks, and each worker passes its chunks through two stages.
#include "device/transfer.h"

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

static bool record(Transfer *transfer, CUresult result, const char *call) {
    if (result && !atomic_exchange(&transfer->error, result)) transfer->failed_call = call;
    return !result;
}
#define TRY(function, ...) record(transfer, driver.function(__VA_ARGS__), #function)

static void move_chunk(void *context, int worker, i64 first, i64 end) {
    Transfer *transfer = context;
    Stage *stage = &movers[worker].stages[transfer->up ? movers[worker].turn ^= 1 : 0];
    const size_t bytes = end - first;
    if (transfer->error || (worker && !TRY(cuCtxSetCurrent, driver.context))) return;
    if (transfer->up) {
        if (!TRY(cuEventSynchronize, stage->idle)) return;
        memcpy(stage->memory, transfer->host + first, bytes);
        if (TRY(cuMemcpyHtoDAsync_v2, transfer->data + first, stage->memory, bytes, STREAM))
            TRY(cuEventRecord, stage->idle, STREAM);
    } else if (TRY(cuMemcpyDtoHAsync_v2, stage->memory, transfer->data + first, bytes, STREAM) &&
               (transfer->alone ? TRY(cuStreamSynchronize, STREAM)
                                : TRY(cuEventRecord, stage->idle, STREAM) &&
                                      TRY(cuEventSynchronize, stage->idle)))
        memcpy(transfer->host + first, stage->memory, bytes);
}

static bool move(Transfer transfer, i64 bytes) {
    const int workers = (int)clamp(bytes / BYTES_PER_MOVER, 1,
                                   least(transfer.up ? UP_MOVERS : MOVERS, workers_available()));
    const i64 chunk = clamp(power_below(bytes / workers / 2), SMALLEST_CHUNK, STAGE_BYTES);
    for (int k = 0; k < 2 * workers; k++) {
        Stage *stage = &movers[k / 2].stages[k % 2];
        if (!(stage->memory || CALL(cuMemHostAlloc, &stage->memory, STAGE_BYTES, 0)) ||
            !(stage->idle || CALL(cuEventCreate, &stage->idle, CU_EVENT_DISABLE_TIMING)))
            return false;
    }
    transfer.alone = workers == 1;
    WITHOUT_GIL(workers_run(move_chunk, &transfer, bytes, chunk, workers));
    return driver_check(transfer.error, transfer.failed_call);
}

static CUresult poll_stream(bool yields) {
    CUresult result = CUDA_ERROR_NOT_READY;
    for (int k = 0; k < POLLS && (result = driver.cuStreamQuery(STREAM)) == CUDA_ERROR_NOT_READY;
         k++)
        if (yields) sched_yield();
    return result;
}

bool transfer_wait(void) {
    IN_CONTEXT;
    for (bool is_long = false;; is_long = true) {
        CUresult result = CUDA_SUCCESS;
        WITHOUT_GIL(result = poll_stream(is_long));
        if (result != CUDA_ERROR_NOT_READY) return driver_check(result, "cuStreamQuery");
        if (PyErr_CheckSignals() < 0) return false;
    }
}

bool transfer_up(void *data, const void *host, i64 bytes) {
    IN_CONTEXT;
    readback_discard();
    return (bytes < STAGE_BYTES || transfer_wait()) &&
           move((Transfer){.host = (char *)host, .data = (CUdeviceptr)data, .up = true}, bytes);
}

bool transfer_down(void *host, const void *data, i64 bytes) {
    IN_CONTEXT;
    return readback_collect(host, data, bytes) ||
           (transfer_wait() && move((Transfer){.host = host, .data = (CUdeviceptr)data}, bytes));
}
