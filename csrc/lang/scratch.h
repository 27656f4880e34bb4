// Memory for one pass of one call. That of short code lies on the stack, to keep small calls quick.
#ifndef PYGPURED_LANG_SCRATCH_H
#define PYGPURED_LANG_SCRATCH_H

#include "core/base.h"

typedef struct {
    void *allocated;
    _Alignas(max_align_t) char local[4 * KIB];
} Scratch;

// A variable marked SCRATCH must be given to scratch_take, once, before it leaves scope.
#define SCRATCH __attribute__((cleanup(scratch_free))) Scratch

// Memory with unspecified contents.
static inline void *scratch_take(Scratch *scratch, size_t size) {
    scratch->allocated = NULL;
    if (size <= sizeof scratch->local) return scratch->local;
    scratch->allocated = malloc(size);
    return scratch->allocated ? scratch->allocated : PyErr_NoMemory();
}

static inline void scratch_free(Scratch *scratch) {
    if (scratch->allocated) free(scratch->allocated);
}

#endif
