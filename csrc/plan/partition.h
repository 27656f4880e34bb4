// Checks offsets and cuts them into tiles (kernels/families/partition.cuh), once for as long as
// they last.
#ifndef PYGPURED_PARTITION_H
#define PYGPURED_PARTITION_H

#include "plan/launch.h"

// How an axis of `length` rows is cut. A tile's items are rows and, `with_ends`, segment ends.
typedef struct {
    i64 length, tile_items;
    bool with_ends;
} Cutting;

// Finds the cuts of a program's offsets, which were checked. It does not wait.
bool partition_segments(Program *program, Cutting cutting, Segments *segments);

#endif
