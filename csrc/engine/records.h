// Folds of tuples. The fields are packed into one record, which is folded like any other term and
// then taken apart. Both of those are element-wise steps, so they fuse with the fold.
//
// Each call gives `result` a buffer, as engine.h describes.
#ifndef PYGPURED_ENGINE_RECORDS_H
#define PYGPURED_ENGINE_RECORDS_H

#include "engine/engine.h"

enum { MAX_FIELDS = 4 };

// A record has a power of two of equal slots. The last field fills any that are spare.
typedef struct {
    int slots, slot_bytes;
} RecordLayout;

RecordLayout records_layout(const DType *dtypes, int count);

// The fields broadcast.
bool records_pack(const View *const *fields, int count, View *result);

// `result` comes with the field's dtype.
bool records_unpack(const View *records, RecordLayout layout, int field, View *result);

#endif
