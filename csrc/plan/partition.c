#include "plan/partition.h"

#include "device/memory.h"
#include "plan/tuning.h"

enum { PARTITIONS_KEPT = 4, CHECK_BATCH = 8 };

typedef struct {
    OffsetReport report;
    i64 padding;
    Cut cuts[];
} CutTable;

struct Partition {
    Partition *next;
    Offsets offsets;
    Cutting cutting;
    i64 first, last, bytes;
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
static bool cut_and_check(Partition *partition, i64 cut_count) {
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
                                partition->cutting.length,
                                partition->cutting.tile_items,
                                cut_count,
                                divide_up(cut_count, threads),
                                partition->cutting.with_ends,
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
    if (report.bad_from_end) offsets->facts->bad = offsets->count - report.bad_from_end;
    return true;
}

// Cuts made for a longer axis serve a shorter one.
static bool suits(const Partition *known, const Offsets *offsets, Cutting cutting) {
    const Offsets *own = &known->offsets;
    return own->data == offsets->data && own->dtype == offsets->dtype &&
           own->stride == offsets->stride && own->count == offsets->count &&
           known->cutting.tile_items == cutting.tile_items &&
           known->cutting.with_ends == cutting.with_ends && known->last <= cutting.length &&
           (cutting.with_ends || cutting.length <= known->cutting.length);
}

// Leaves *found NULL where the offsets are bad.
static bool find_partition(const Offsets *offsets, Cutting cutting, const Partition **found) {
    Partition **link = offsets->known;
    for (int kept = 1; *link; link = &(*link)->next, kept++) {
        if (suits(*link, offsets, cutting)) return *found = *link, true;
        if (kept == PARTITIONS_KEPT) break;
    }
    partitions_free(link);

    const i64 cut_count = divide_up(cutting.length + offsets->count - 1, cutting.tile_items) + 1;
    Partition *made = PyMem_Malloc(sizeof *made);
    if (!made) return PyErr_NoMemory(), false;
    *made = (Partition){.offsets = *offsets,
                        .cutting = cutting,
                        .bytes = (i64)(sizeof(CutTable) + cut_count * sizeof(Cut))};
    if (!(made->table = scratch_allocate(made->bytes))) return PyMem_Free(made), false;
    const bool ran = cut_and_check(made, cut_count);
    if (!ran || offsets->facts->bad >= 0) return partitions_free(&made), ran;
    made->next = *offsets->known;
    *found = *offsets->known = made;
    return true;
}

bool find_segments(const Offsets *offsets, Cutting cutting, Segments *segments) {
    const Partition *partition = NULL;
    offsets->facts->bad = -1;
    if (!find_partition(offsets, cutting, &partition)) return false;
    if (!partition) return true;
    *offsets->facts = (OffsetFacts){-1, partition->first, partition->last};
    *segments = (Segments){offsets->count - 1, partition->first, partition->last,
                           offsets->data,      offsets->stride,  partition->table->cuts};
    return true;
}

bool offsets_check(const Offsets *offsets, i64 length) {
    return find_segments(offsets, (Cutting){length, length + offsets->count, true}, &(Segments){0});
}
