// The offsets of segments, on the device.
#ifndef PYGPURED_OFFSETS_H
#define PYGPURED_OFFSETS_H

#include "core/dtype.h"

// Offsets that were checked, or cut into tiles. A list of them is kept with the offsets.
typedef struct Partition Partition;
void partitions_free(Partition **list);

// What the check of offsets found.
typedef struct {
    i64 bad;   // the first position that falls or is out of range, or -1. If so, the rest is unset
    i64 empty; // the first empty segment, or -1
    i64 first, last, longest;
} OffsetFacts;

typedef struct {
    char *data;
    DType dtype;
    i64 stride, count;
    Partition **known;
    OffsetFacts facts;
} Offsets;

// Sets offsets->facts, for an axis of this length. It waits, unless they are known.
bool offsets_check(Offsets *offsets, i64 length);

#endif
