#include "plan/families.h"
#include "plan/tuning.h"

bool plan_fits(Program *program) {
    if (program->kind == PROGRAM_RAGGED) return ragged_fits(program);
    return program->kind != PROGRAM_ROWS || !program->staged || rows_fit(program);
}

bool plan_launch(Program *program) {
    program->spec.geometry = (Geometry){0};
    program->segments = (Segments){0};
    switch (program->kind) {
    case PROGRAM_MAP: return plan_map(program);
    case PROGRAM_EACH: return plan_each(program);
    case PROGRAM_ROWS: return plan_rows(program);
    case PROGRAM_SCAN: return plan_scan(program);
    case PROGRAM_SEGMENTS: return program->window ? plan_windows(program) : plan_segments(program);
    case PROGRAM_RAGGED: return plan_ragged(program);
    case PROGRAM_SELECT: return plan_select(program);
    case PROGRAM_SCATTER: return plan_scatter(program);
    case PROGRAM_SORT: return plan_sort(program);
    case PROGRAM_RANKS: return plan_ranks(program);
    case PROGRAM_SUMS: return plan_sums(program);
    }
    Py_UNREACHABLE();
}

bool plan_scan_is_short(const Fold *fold, i64 length, i64 inner) {
    if (fold->rescans) return false;
    const i64 bytes = length * greatest(dtype_size(fold->part), dtype_size(fold->result));
    if (inner == 1) return bytes <= tuning.short_scan_bytes;
    return inner >= tuning.short_scan_columns && bytes <= tuning.short_column_bytes;
}

bool plan_segments_are_short(const Fold *fold, const OffsetFacts *facts) {
    return facts->longest <= tuning.short_segment && dtype_size(fold->term) <= dtype_size(C128);
}

// Each stack has tiles of its own, so many short stacks go faster as the columns of one.
bool plan_prefers_segments_outermost(i64 stack_size) { return stack_size < tuning.short_stack; }
