// The last step of every plan. The layout decides how each operand is walked, which completes the
// kernel's key. The same pass packs the family's arguments, the operands and the scalars.
#include "plan/launch.h"

#include "device/memory.h"
#include "jit/jit.h"
#include "jit/queue.h"
#include "plan/explain.h"
#include "plan/tuning.h"

enum {
    PARAM_BYTES = 4096, // what every driver accepts
    ARGS_BYTES = 320,   // for the largest of the families' arguments
};
_Static_assert(sizeof(ScanArgs) <= ARGS_BYTES && sizeof(SegmentArgs) <= ARGS_BYTES &&
                   sizeof(TeamArgs) <= ARGS_BYTES && sizeof(WindowArgs) <= ARGS_BYTES,
               "no room for arguments");

// Kernels may overshoot the end by a block's elements before they test an index.
static const i64 NARROW_INDEX_LIMIT = (1LL << 31) - (1 << 24);

typedef struct {
    _Alignas(PARAM_ALIGNMENT) char bytes[PARAM_BYTES];
    i64 size;
} Params;

Divisor divisor(i64 value) {
    const int shift = log2_up(value);
    const u64 excess = (1ULL << shift) - value;
    return (Divisor){value, excess ? (u64)(((unsigned __int128)excess << 64) / (u64)value) : 0,
                     shift};
}

bool program_has_room(const Program *program, int operands, int scalars) {
    const size_t rank = program->ndim + 2;
    return operands <= MAX_OPERANDS && scalars <= MAX_SCALARS &&
           ARGS_BYTES + rank * sizeof(Divisor) + operands * (1 + rank) * sizeof(i64) +
                   (1 + scalars) * sizeof (Scalar){0}.bytes <=
               PARAM_BYTES;
}

static inline void append(Params *params, const void *value, i64 size, i64 alignment) {
    params->size = round_up(params->size, alignment);
    memcpy(params->bytes + params->size, value, size);
    params->size += size;
}

// A group of no axes is passed as one axis of extent 1.
static int passed_rank(const Group *group) { return group->rank ? group->rank : 1; }

static void append_extents(Params *params, const Group *group) {
    for (int k = 0; k < passed_rank(group); k++) {
        // The outermost is never divided by.
        const Divisor extent = divisor(k ? group->extents[k] : 1);
        append(params, &extent, sizeof extent, sizeof(i64));
    }
}

// Returns how far the operand reaches along the group.
static i64 append_strides(Params *params, const Group *group, const Operand *operand) {
    i64 span = 0;
    for (int k = 0; k < passed_rank(group); k++) {
        const i64 stride = group->rank ? operand->strides[group->axes[k]] : 0;
        append(params, &stride, sizeof stride, sizeof stride);
        if (stride) span += llabs(stride) * (group->extents[k] - 1);
    }
    return span;
}

// Also completes the spec with what follows from the layout.
static void append_program(Params *params, Program *program, const Layout *layout) {
    Spec *spec = &program->spec;
    params->size = round_up(params->size, _Alignof(Params));
    append_extents(params, &layout->major);
    append_extents(params, &layout->minor);
    // On a GPU, knowing a small program's strides would gain nothing, and cost more kernels.
    const i64 plainest = device.is_gpu && program_is_small(program) ? WALK_LINEAR : WALK_FIXED;
    i64 span = greatest(layout->major.size, layout->minor.size);
    for (int k = 0; k < spec->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        append(params, (const void *)&operand->data, sizeof operand->data, sizeof(i64));
        const i64 major_span = append_strides(params, &layout->major, operand);
        span = greatest(span, major_span + append_strides(params, &layout->minor, operand));
        spec->operands[k].major_walk = greatest(layout_walk(&layout->major, operand), plainest);
        spec->operands[k].minor_walk = greatest(layout_walk(&layout->minor, operand), plainest);
        spec->operands[k].access = layout_access(program, layout, k, spec->geometry.pack);
    }
    for (int k = 0; k < spec->scalar_count; k++) {
        const i64 size = greatest(dtype_size(spec->scalars[k]), sizeof(i64));
        append(params, program->scalars[k].bytes, size, size);
    }
    spec->geometry.major_rank = passed_rank(&layout->major);
    spec->geometry.minor_rank = passed_rank(&layout->minor);
    spec->geometry.index = span < NARROW_INDEX_LIMIT ? I32 : I64;
}

static bool computes_complex128(const Spec *spec) {
    for (int k = 0; k < spec->instruction_count; k++)
        if (spec->instructions[k].step.result == C128) return true;
    return false;
}

static void make_room_for_heavy_work(Program *program) {
    Geometry *geometry = &program->spec.geometry;
    const i64 unrolled = (i64)geometry->pack * geometry->batch * greatest(geometry->spread, 1);
    const bool holds_rows = geometry->family == FAMILY_ROWS || geometry->spread > 1;
    geometry->calls_costly = program->weight * unrolled >
                             (holds_rows ? tuning.rows_inlined_weight : tuning.inlined_weight);
    if (program->weight > tuning.light_weight || program->loops ||
        computes_complex128(&program->spec))
        geometry->resident =
            least(geometry->resident, tuning_resident(geometry->threads, 2 * tuning.registers, 0));
    for (int k = 0; k < program->spec.call_count; k++)
        if (program->routines[k]->fills_registers) geometry->resident = 1;
}

// Roughly, the instructions of the whole launch.
static i64 estimate_work(const Program *program, const Layout *layout, const Grid *grid) {
    const double major = (double)layout->major.size, minor = (double)layout->minor.size;
    const bool adds_results = program->kind == PROGRAM_SEGMENTS || program->kind == PROGRAM_RAGGED;
    const i64 each =
        program->spec.operand_count + program->weight * (program->loops ? tuning.loop_turns : 1);
    const double work = (adds_results ? major + minor : major * minor) * (double)each / 4;
    return (work < 0x1p62 ? (i64)work : 1LL << 62) + grid->blocks;
}

// Any word of a family's arguments may point to memory that it writes. A number that only looks
// like a pointer costs no more than a needless wait. Launches can share grid scratch in any order,
// as if they only read it.
static int list_touches(const Program *program, const Grid *grid, Touch *touches) {
    int count = 0;
    for (int k = 0; k < program->spec.operand_count; k++) {
        const bool is_unstored = k == 0 && program->kind == PROGRAM_EACH;
        if (program->spec.operands[k].role != ROLE_COUNTER && !is_unstored)
            touches[count++] = (Touch){program->operands[k].data, program->operands[k].is_written};
    }
    const Segments segments = program->segments;
    if (segments.offsets) touches[count++] = (Touch){segments.offsets, false};
    for (size_t at = 0; at < grid->args_size; at += sizeof(void *)) {
        const void *word = NULL;
        memcpy((void *)&word, (const char *)grid->args + at, sizeof word);
        if (word != segments.offsets && memory_block_at(word))
            touches[count++] = (Touch){word, word != segments.cuts && !grid_scratch_is_at(word)};
    }
    return count;
}

bool launch_program(Program *program, const Layout *layout, const Grid *grid) {
    if (grid->blocks >= NARROW_INDEX_LIMIT)
        return FAIL(PyExc_MemoryError, "the array needs %lld blocks, too many for one launch",
                    grid->blocks);
    const Spec *spec = &program->spec;
    Params params;
    params.size = 0;
    append(&params, grid->args, (i64)grid->args_size, 1);
    append_program(&params, program, layout);
    make_room_for_heavy_work(program);
    if (program->sources) return explain_launch(program, grid);

    const int shared_bytes = (int)(spec->geometry.shared_kib * KIB);
    Launch call = {.blocks = (int)grid->blocks,
                   .threads = (int)grid->threads,
                   .shared_bytes = shared_bytes > MAX_STATIC_SHARED ? shared_bytes : 0,
                   .params = params.bytes,
                   .param_bytes = round_up(params.size, PARAM_ALIGNMENT),
                   .can_stop = program->loops && program->writes_new_memory,
                   .stop = program->stop,
                   .work = estimate_work(program, layout, grid)};
    if (call.can_stop) grid_scratch_describe(&call);
    Build *build = jit_build(spec, program->routines);
    if (!build) return false;
    Touch touches[MAX_OPERANDS + ARGS_BYTES / sizeof(void *)];
    const bool is_issued =
        queue_is_open_to(build)
            ? build_launch(build, &call)
            : queue_launch(build, &call, touches, list_touches(program, grid, touches));
    if (!is_issued) return false;
    device.launches++;
    return true;
}
