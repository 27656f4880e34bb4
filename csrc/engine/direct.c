// The routine becomes a node only for as long as it takes to lower it, so that its operands fuse.
#include "engine/direct.h"

#include "device/memory.h"
#include "engine/defer.h"
#include "engine/lock.h"
#include "engine/pressure.h"
#include "engine/schedule.h"
#include "plan/tuning.h"

enum { MOST_THREADS = 1 << 30, WORKSPACE_BYTES = 1 << 30, SHARE_OF_MEMORY = 4 };

// Whole blocks, or whole warps of one.
static i64 count_threads(i64 size, i64 bytes_each) {
    if (!bytes_each) return MOST_THREADS;
    const i64 room =
        least(WORKSPACE_BYTES, (device.memory_limit - memory_use.in_use) / SHARE_OF_MEMORY);
    const i64 threads =
        least(least(round_up(size, tuning.threads), tuning.workspace_threads * device.units),
              room / bytes_each);
    if (threads >= tuning.threads && size >= tuning.threads)
        return threads / tuning.threads * tuning.threads;
    return round_up(clamp(least(threads, size), 1, tuning.threads), tuning.warp);
}

bool direct_prepare(DirectRun *run, i64 bytes_each, View *workspace, bool polls) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked || (polls && !stop_prepare(&run->stop))) return false;
    run->threads = count_threads(view_size(run->shape), bytes_each);
    if (!bytes_each) return true;
    *workspace = (View){.dtype = U8, .ndim = 1, .dims = {{run->threads * bytes_each, 1}}};
    return pressure_allocate(workspace);
}

bool direct_launch(const DirectRun *run) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    HELD View unstored;
    view_copy(&unstored, run->shape);
    unstored.buffer = NULL;
    unstored.dtype = BOOL;
    if (!defer_call(run->routine, run->arguments, run->arity, &unstored, 1)) return false;
    View whole;
    Lowering lowering;
    const Goal goal = lower_storing(unstored.buffer, &whole);
    lower_begin(&lowering);
    if (!schedule_prepare(&lowering, &goal)) return false;
    lower_count_computed(&lowering);
    lowering.program.kind = PROGRAM_EACH;
    lowering.program.length = run->threads;
    lowering.program.stop = run->stop;
    return plan_launch(&lowering.program);
}
