// Sums of ragged segments (kernels/partition.cuh and segments.cuh).
#include "device/memory.h"
#include "plan/tiling.h"
#include "plan/tuning.h"

enum { PARTITIONS_KEPT = 4, CHECK_BATCH = 8, SHORT_STACK = 1024 };

typedef struct {
    OffsetReport report;
    i64 padding;
    Cut cuts[];
} CutTable;

struct Partition {
    Partition *next;
    Offsets offsets;
    i64 tile_items, first, last, bytes;
    CutTable *table; // on the device
};

void partitions_free(Partition **list) {
    while (*list) {
        Partition *partition = *list;
        *list = partition->next;
        scratch_free(partition->table, partition->bytes);
        PyMem_Free(partition);
    }
}

// Runs the partition kernel, whose program just reads the offsets, and waits for its report.
static bool cut_and_check(Partition *partition, i64 length, i64 cut_count, i64 *bad) {
    static Program program;
    const Offsets *offsets = &partition->offsets;
    const int threads = tuning()->threads;
    program.ndim = 1, program.shape[0] = offsets->count;
    program.operands[1].data = offsets->data, program.operands[1].strides[0] = offsets->stride;
    program.spec = (Spec){.family = FAMILY_PARTITION,
                          .threads = threads,
                          .resident = tuning()->resident,
                          .pack = 1,
                          .batch = CHECK_BATCH,
                          .spread = 1,
                          .value = I64,
                          .input_count = 1,
                          .operands[1].dtype = offsets->dtype};
    Layout layout;
    layout_clear(&layout);
    group_add(&layout.minor, &program, 0);
    const PartitionArgs args = {offsets->count - 1,
                                length,
                                partition->tile_items,
                                cut_count,
                                divide_up(cut_count, threads),
                                &partition->table->report,
                                partition->table->cuts};
    OffsetReport report;
    if (!device.backend->clear(args.report, sizeof report) ||
        !launch(&program, &layout,
                args.cut_blocks + divide_up(offsets->count, (i64)threads * CHECK_BATCH), &args,
                sizeof args) ||
        !device.backend->download(&report, args.report, sizeof report))
        return false;
    partition->first = report.first, partition->last = report.last;
    if (report.bad_from_end) *bad = offsets->count - report.bad_from_end;
    return true;
}

static bool same_offsets(const Offsets *a, const Offsets *b) {
    return a->data == b->data && a->dtype == b->dtype && a->stride == b->stride &&
           a->count == b->count;
}

// Leaves *found NULL where the offsets are bad.
static bool find_partition(const Offsets *offsets, i64 length, i64 tile_items,
                           const Partition **found, i64 *bad) {
    *bad = -1;
    Partition **link = offsets->known;
    for (int kept = 1; *link; link = &(*link)->next, kept++) {
        if (same_offsets(&(*link)->offsets, offsets) && (*link)->tile_items == tile_items &&
            (*link)->last <= length)
            return *found = *link, true;
        if (kept == PARTITIONS_KEPT) break;
    }
    partitions_free(link);

    const i64 cut_count = divide_up(length + offsets->count - 1, tile_items) + 1;
    Partition *made = PyMem_Malloc(sizeof *made);
    if (!made) return PyErr_NoMemory(), false;
    *made = (Partition){.offsets = *offsets,
                        .tile_items = tile_items,
                        .bytes = (i64)(sizeof(CutTable) + cut_count * sizeof(Cut))};
    if (!(made->table = scratch_allocate(made->bytes))) return PyMem_Free(made), false;
    const bool ran = cut_and_check(made, length, cut_count, bad);
    if (!ran || *bad >= 0) return partitions_free(&made), ran;
    made->next = *offsets->known;
    *found = *offsets->known = made;
    return true;
}

bool offsets_check(const Offsets *offsets, i64 length, i64 *bad) {
    const Partition *partition = NULL;
    return find_partition(offsets, length, length + offsets->count, &partition, bad);
}

// Each stack has tiles of its own, so many short stacks go faster as the columns of one.
bool segments_prefer_outermost(i64 stack_size) { return stack_size < SHORT_STACK; }

// The kernel indexes its output by itself, so this takes the output's strides out of the program.
static i64 group_by_output(Program *program, int axis, i64 segments, Layout *layout) {
    i64 *strides = program->operands[0].strides, inner = 1;
    strides[axis] = strides[axis] * segments * 2 -
                    1; // between the inner and the outer axes, even for one segment
    for (int other = 0; other < program->ndim; other++) {
        if (other != axis) strides[other] *= 2;
        if (other != axis && strides[other] < strides[axis]) inner *= program->shape[other];
    }
    Axes axes;
    sort_axes(program, 0, &axes);
    memset(strides, 0, program->ndim * sizeof *strides);
    layout_clear(layout);
    for (int k = 0; k < axes.count; k++) group_add(&layout->minor, program, axes.at[k]);
    return inner;
}

bool plan_segments(Program *program, int axis, const Offsets *offsets, i64 *bad) {
    Spec *spec = &program->spec;
    choose_sum_types(program);
    spec->family = FAMILY_SEGMENTS, spec->offset = offsets->dtype;
    const i64 length = program->shape[axis], segments = offsets->count - 1;
    Layout layout;
    const i64 inner = group_by_output(program, axis, segments, &layout),
              stacks = layout.minor.size / (length * inner);

    SegmentArgs args = {.length = length,
                        .segments = segments,
                        .offsets = offsets->data,
                        .offset_stride = offsets->stride};
    Tiling *tiling = &args.tiling;
    tiling_shape(tiling, program, &layout, length + segments, inner);
    const Partition *partition = NULL;
    if (!find_partition(offsets, length, tiling->tile_items, &partition, bad)) return false;
    if (!partition) return true;
    args.first = partition->first, args.last = partition->last, args.cuts = partition->table->cuts;
    return tiling_chain(tiling, spec, stacks,
                        divide_up(args.last - args.first + segments, tiling->tile_items), true) &&
           launch(program, &layout, tiling->blocks, &args, sizeof args);
}
