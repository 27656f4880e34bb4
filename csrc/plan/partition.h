// Checks offsets and cuts them into tiles (kernels/partition.cuh), once for as long as they last.
#ifndef PYGPURED_PARTITION_H
#define PYGPURED_PARTITION_H

#include "plan/launch.h"

// How an axis of `length` rows is cut. A tile's items are rows and, `with_ends`, segment ends.
typedef struct {
    i64 length, tile_items;
    bool with_ends;
} Cutting;

// Sets offsets->facts and, unless the offsets are bad, `segments`.
bool find_segments(const Offsets *offsets, Cutting cutting, Segments *segments);

#endif
