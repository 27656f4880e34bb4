#include "plan/partition.h"

#include "device/memory.h"
#include "jit/queue.h"
#include "plan/tuning.h"

enum { PARTITIONS_KEPT = 8 };

// The record of a check has no cuts, and its tiles have no items.
struct Partition {
    Partition *next;
    Offsets offsets;
    Cutting cutting;
    i64 bytes;
    Cut *cuts; // on the device
};

void partitions_free(Partition **list) {
    while (*list) {
        Partition *partition = *list;
        *list = partition->next;
        if (partition->cuts) scratch_free(partition->cuts, partition->bytes);
        PyMem_Free(partition);
    }
}

// What was found for a longer axis serves a shorter one.
static bool suits(const Partition *known, const Offsets *offsets, Cutting cutting) {
    const Offsets *own = &known->offsets;
    return own->data == offsets->data && own->dtype == offsets->dtype &&
           own->stride == offsets->stride && own->count == offsets->count &&
           known->cutting.tile_items == cutting.tile_items &&
           known->cutting.with_ends == cutting.with_ends && own->facts.last <= cutting.length &&
           (cutting.with_ends || cutting.length <= known->cutting.length);
}

// The list is in order of last use, and drops its oldest to make room for one more.
static const Partition *recall(const Offsets *offsets, Cutting cutting) {
    Partition **link = offsets->known;
    for (int kept = 1; *link; link = &(*link)->next, kept++) {
        Partition *found = *link;
        if (suits(found, offsets, cutting)) {
            *link = found->next;
            found->next = *offsets->known;
            *offsets->known = found;
            return found;
        }
        if (kept == PARTITIONS_KEPT) break;
    }
    partitions_free(link);
    return NULL;
}

static bool remember(const Offsets *offsets, Cutting cutting, Cut *cuts, i64 bytes) {
    Partition *partition = PyMem_Malloc(sizeof *partition);
    if (!partition) {
        PyErr_NoMemory();
        return false;
    }
    *partition = (Partition){*offsets->known, *offsets, cutting, bytes, cuts};
    *offsets->known = partition;
    return true;
}

static Segments describe(const Offsets *offsets, Cut *cuts) {
    return (Segments){offsets->count - 1, offsets->facts.first, offsets->facts.last,
                      offsets->data,      offsets->stride,      cuts};
}

// The kernel has no program: it reads the offsets by itself.
static bool launch_partition(const Offsets *offsets, const PartitionArgs *args, i64 threads) {
    Program program;
    memset(&program.spec, 0, offsetof(Spec, operands));
    program.kind = PROGRAM_MAP;
    program.ndim = program.weight = 0;
    program.loops = false;
    program.sources = NULL;
    program.segments = (Segments){.offsets = offsets->data};
    program.spec.geometry =
        (Geometry){.family = FAMILY_PARTITION,
                   .threads = tuning.threads,
                   .resident = tuning_resident(tuning.threads, tuning.registers, 0),
                   .pack = 1,
                   .batch = tuning.check_batch,
                   .offset = offsets->dtype};
    Layout layout;
    layout_clear(&layout);
    const Grid grid = {divide_up(threads, tuning.threads), tuning.threads, args, sizeof *args};
    return launch_program(&program, &layout, &grid);
}

static bool run_check(const Offsets *offsets, i64 length, OffsetReport *report) {
    const PartitionArgs args = {describe(offsets, NULL), length,
                                .report = scratch_allocate(sizeof *report)};
    if (!args.report) return false;
    const bool done =
        device.backend->clear(args.report, sizeof *report) &&
        launch_partition(offsets, &args, divide_up(offsets->count, tuning.check_batch)) &&
        queue_flush((Need){.before = {args.report}}) &&
        device.backend->download(report, args.report, sizeof *report);
    scratch_free(args.report, sizeof *report);
    return done;
}

bool offsets_check(Offsets *offsets, i64 length) {
    const Cutting check = {length, 0, true};
    const Partition *known = recall(offsets, check);
    if (known) {
        offsets->facts = known->offsets.facts;
        return true;
    }
    OffsetReport report;
    if (!run_check(offsets, length, &report)) return false;
    offsets->facts = (OffsetFacts){
        .bad = report.bad_from_end ? offsets->count - report.bad_from_end : -1,
        .empty = report.empty_from_end ? offsets->count - report.empty_from_end : -1,
        .first = report.first,
        .last = report.last,
        .longest = report.longest,
    };
    return report.bad_from_end || remember(offsets, check, NULL, 0);
}

static bool find_cuts(const Program *program, Cutting cutting, Segments *segments) {
    const Offsets *offsets = &program->offsets;
    const Partition *known = recall(offsets, cutting);
    *segments = describe(offsets, known ? known->cuts : NULL);
    if (known || program->sources) return true;

    const i64 cut_count = divide_up(cutting.length + offsets->count - 1, cutting.tile_items) + 1;
    const i64 bytes = cut_count * (i64)sizeof(Cut);
    segments->cuts = scratch_allocate(bytes);
    if (!segments->cuts) return false;
    const PartitionArgs args = {*segments, cutting.length,    cutting.tile_items,
                                cut_count, cutting.with_ends, NULL};
    if (launch_partition(offsets, &args, cut_count) &&
        remember(offsets, cutting, segments->cuts, bytes))
        return true;
    scratch_free(segments->cuts, bytes);
    return false;
}

bool partition_segments(Program *program, Cutting cutting, Segments *segments) {
    if (!find_cuts(program, cutting, segments)) return false;
    program->segments = *segments;
    return true;
}
