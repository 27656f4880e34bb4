// Everything that decides a kernel's source, and nothing else. Its bytes are the cache's key,
// so unused parts are zero. kernels/entry.cuh says what the fields mean.
#ifndef PYGPURED_SPEC_H
#define PYGPURED_SPEC_H

#include "core/dtype.h"
#include "core/ops.h"

enum {
    MAX_INPUTS = 32,
    MAX_SCALARS = 64,
    MAX_STEPS = 64,
    MAX_ROUTINE_ARITY = MAX_INPUTS + MAX_SCALARS,
    STEP_ROOM = 2 * MAX_STEPS, // a call of a routine takes several
};

// Values are numbered: inputs from 0, then scalars, then the results of steps.
enum { FIRST_SCALAR = MAX_INPUTS, FIRST_STEP = FIRST_SCALAR + MAX_SCALARS };

typedef enum __attribute__((packed)) {
    FAMILY_MAP,
    FAMILY_TRANSPOSE,
    FAMILY_REDUCE,
    FAMILY_SCAN,
    FAMILY_SCAN_SHORT,
    FAMILY_PARTITION,
    FAMILY_SEGMENTS,
    FAMILY_SCATTER,
} Family;

typedef struct {
    Op op;
    DType result, types[MAX_ARITY]; // operands are cast to `types` first
    uint8_t operands[MAX_ARITY];
} Step;

// A function that was generated from statements.
typedef struct {
    u64 serial;     // never used for another
    PyObject *text; // bytes that define `run`, whose first argument is a dummy
    int weight;     // of its code, however often that runs
    bool loops;
} Routine;

// This follows a step of OP_routine. `steps` counts that one too.
typedef struct __attribute__((packed, may_alias)) {
    u64 serial;
    uint8_t steps, arity, operands[];
} RoutineCall;

typedef struct {
    DType dtype;
    uint8_t major_walk, minor_walk, reach, role;
} Access;

// The bytes that are read from memory for each element.
static inline int streamed_size(const Access *access) {
    return access->role <= ROLE_CROSSWISE ? dtype_size(access->dtype) : 0;
}

typedef struct {
    uint16_t threads, resident, pack, batch, spread, run, runs, levels;
    Family family;
    Reducer reducer;
    bool columns, exclusive, ragged, selects, calls_costly, has_place;
    DType index, value, cell, part, total, offset;
    uint8_t major_rank, minor_rank;
    uint8_t input_count, scalar_count, step_count, last, place;
    Access operands[1 + MAX_INPUTS]; // the output, then the inputs
    DType scalars[MAX_SCALARS];
    Step steps[STEP_ROOM];
} Spec;

static inline size_t spec_size(const Spec *spec) {
    return offsetof(Spec, steps) + spec->step_count * sizeof(Step);
}

// The kernel's source, as bytes. There is a routine for each call, in order.
PyObject *spec_source(const Spec *spec, const Routine *const *routines, bool for_gpu);

#endif
