#include "engine/sums.h"

#include "engine/lock.h"
#include "engine/pressure.h"
#include "engine/stages.h"

bool engine_sums(const Summing *summing, View *result) {
    SCOPED_LOCK const bool locked = engine_enter();
    const View *offsets = summing->offsets;
    *result = (View){.dtype = F64, .ndim = 1, .dims = {{summing->length, 1}}};
    if (!locked || !stages_store_if_costly(summing->terms) ||
        !stages_store_if_costly(summing->indices) ||
        (offsets && !pressure_store(&offsets->buffer, 1)) || !view_arrange(result, NULL) ||
        !pressure_allocate(result))
        return false;
    SumStep step = {summing->limbs,
                    summing->page,
                    {.size = view_size(summing->terms),
                     .length = summing->length,
                     .width = summing->width,
                     .offsets = offsets ? (const i64 *)view_data(offsets) : NULL,
                     .totals = (double *)view_data(result)}};
    HELD View zeros = {0};
    const i64 bytes = sums_prepare(&step);
    if (bytes) {
        if (!stages_allocate(bytes, true, &zeros)) return false;
        sums_place(&step, view_data(&zeros));
    }
    Lowering lowering;
    lower_begin(&lowering);
    for (; step.args.stage <= SUMS_FINISH; step.args.stage++)
        if (!stages_launch(&lowering, PROGRAM_SUMS, &step, summing->terms, summing->indices))
            return false;
    return true;
}
