#include "plan/launch.h"

#include "jit/jit.h"
#include "plan/tuning.h"

enum {
    PARAM_BYTES = 4096, // what every driver accepts
    ARGS_BYTES = 320,   // for the largest of the families' arguments
    INLINED_WEIGHT = 1024,
    LIGHT_WEIGHT = 256,
    TYPICAL_TURNS = 64,
};
_Static_assert(sizeof(ScanArgs) <= ARGS_BYTES && sizeof(SegmentArgs) <= ARGS_BYTES &&
                   sizeof(ReduceArgs) <= ARGS_BYTES,
               "no room for arguments");

// Kernels may overshoot the end by a block's reach before they test an index.
static const i64 NARROW_INDEX_LIMIT = (1LL << 31) - (1 << 24);

typedef struct {
    _Alignas(16) char bytes[PARAM_BYTES];
    i64 size;
} Params;

Divisor divisor(i64 value) {
    const int shift = log2_up(value);
    const u64 excess = (1ULL << shift) - value;
    return (Divisor){value, excess ? (u64)(((unsigned __int128)excess << 64) / (u64)value) : 0,
                     shift};
}

bool program_has_room(const Program *program, int inputs, int scalars) {
    const size_t rank = program->ndim + 1;
    return inputs <= MAX_INPUTS && scalars <= MAX_SCALARS &&
           ARGS_BYTES + rank * sizeof(Divisor) + (1 + inputs) * (1 + rank) * sizeof(i64) +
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
        const Divisor extent =
            divisor(k ? group->extents[k] : 1); // the outermost is never divided by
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

static void append_program(Params *params, Program *program, const Layout *layout) {
    Spec *spec = &program->spec;
    params->size = round_up(params->size, _Alignof(Params));
    append_extents(params, &layout->major);
    append_extents(params, &layout->minor);
    i64 span = layout->major.size * layout->minor.size;
    for (int k = 0; k <= spec->input_count; k++) {
        const Operand *operand = &program->operands[k];
        append(params, (const void *)&operand->data, sizeof operand->data, sizeof(i64));
        const i64 major_span = append_strides(params, &layout->major, operand);
        span = greatest(span, major_span + append_strides(params, &layout->minor, operand));
        spec->operands[k].major_walk = walk_of(&layout->major, operand);
        spec->operands[k].minor_walk = walk_of(&layout->minor, operand);
        spec->operands[k].reach = reach_of(program, layout, k, spec->pack);
    }
    for (int k = 0; k < spec->scalar_count; k++) {
        const i64 size = greatest(dtype_size(spec->scalars[k]), sizeof(i64));
        append(params, program->scalars[k].bytes, size, size);
    }
    spec->major_rank = passed_rank(&layout->major), spec->minor_rank = passed_rank(&layout->minor);
    if (spec->index != I64) spec->index = span < NARROW_INDEX_LIMIT ? I32 : I64;
}

bool launch(Program *program, const Layout *layout, i64 blocks, const void *args,
            size_t args_size) {
    if (blocks >= NARROW_INDEX_LIMIT)
        return FAIL(PyExc_MemoryError, "the array needs %lld blocks, too many for one launch",
                    blocks);
    Spec *spec = &program->spec;
    Params params;
    params.size = 0;
    append(&params, args, (i64)args_size, 1);
    append_program(&params, program, layout);
    // The CPU's compiler calls the math library anyway.
    spec->calls_costly =
        device.is_gpu && program->weight * spec->pack * spec->batch * spec->spread > INLINED_WEIGHT;
    if (program->weight > LIGHT_WEIGHT || program->loops || spec->value == C128)
        spec->resident = least(spec->resident, 2);

    Launch call = {.blocks = (int)blocks,
                   .threads = spec->threads,
                   .params = params.bytes,
                   .can_stop = program->loops && program->writes_new_memory,
                   .work = layout->major.size * layout->minor.size *
                               (1 + spec->input_count +
                                program->weight * (program->loops ? TYPICAL_TURNS : 1LL)) /
                               4 +
                           blocks};
    if (program->source)
        return (*program->source = spec_source(spec, program->routines, device.is_gpu));
    if (!jit_kernel(spec, program->routines, &call.kernel)) return false;
    if (!device.backend->launch(&call))
        return grid_scratch_release(), false; // its counters may be left halfway
    device.launches++;
    return true;
}
