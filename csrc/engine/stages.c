#include "engine/stages.h"

#include "device/device.h"
#include "engine/pressure.h"
#include "engine/schedule.h"

// A kernel has a copy of its program for each of a thread's terms, and may run it several times.
enum { FUSED_WEIGHT = 32 };

bool stages_store_if_costly(const View *view) {
    const Node *node = view ? view->buffer->node : NULL;
    if (!node || (!node->cost.loops && node->cost.weight <= FUSED_WEIGHT)) return true;
    return pressure_store(&view->buffer, 1);
}

bool stages_allocate(i64 bytes, bool is_zeroed, View *scratch) {
    *scratch = (View){.dtype = U8, .ndim = 1, .dims = {{bytes, 1}}};
    return pressure_allocate(scratch) &&
           (!is_zeroed || device.backend->clear(view_data(scratch), bytes));
}

bool stages_launch(Lowering *lowering, ProgramKind kind, const void *step, const View *terms,
                   const View *indices) {
    static char unused; // as the program's output
    const Goal goal = {kind, terms, indices, terms, REDUCER_overwrite, terms, NULL, NULL};
    if (!schedule_prepare(lowering, &goal)) return false;
    lowering->program.step = step;
    return schedule_launch(lowering, &unused);
}
