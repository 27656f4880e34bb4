#include "plan/families.h"
#include "plan/tuning.h"

bool program_is_small(const Program *program) {
    // Where there are segments, the axes of the terms and those of the results count apart.
    const bool has_segments = program->kind == PROGRAM_SEGMENTS || program->kind == PROGRAM_RAGGED;
    i64 sizes[2] = {1, 1};
    for (int axis = 0; axis < program->ndim; axis++) {
        i64 *size = &sizes[has_segments && program->folded >> axis & 1];
        if (program->shape[axis] >= tuning.small) return false; // before it can overflow
        *size *= program->shape[axis];
        if (*size >= tuning.small) return false;
    }
    return true;
}

bool plan_fits(Program *program) {
    if (program->kind == PROGRAM_RAGGED) return ragged_fits(program);
    return program->kind != PROGRAM_ROWS || !program->staged || small_suits_rows(program) ||
           rows_fit(program);
}

bool plan_launch(Program *program) {
    program->spec.geometry = (Geometry){0};
    program->segments = (Segments){0};
    switch (program->kind) {
    case PROGRAM_MAP: return plan_map(program);
    case PROGRAM_EACH: return plan_each(program);
    case PROGRAM_ROWS:
        return small_suits_rows(program) ? plan_small_rows(program) : plan_rows(program);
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

bool plan_scan_is_short(const Fold *fold, i64 length, i64 inner, i64 size) {
    if (fold->rescans) return false;
    if (size < tuning.small) return true;
    const i64 bytes = length * greatest(dtype_size(fold->part), dtype_size(fold->result));
    if (inner == 1) return bytes <= tuning.short_scan_bytes;
    return inner >= tuning.short_scan_columns && bytes <= tuning.short_column_bytes;
}

bool plan_segments_are_short(const Fold *fold, const OffsetFacts *facts) {
    return facts->longest <= tuning.short_segment && dtype_size(fold->term) <= dtype_size(C128);
}

// Each stack has tiles of its own, so many short stacks go faster as the columns of one.
bool plan_prefers_segments_outermost(i64 stack_size) { return stack_size < tuning.short_stack; }
