// The element types.
#ifndef PYGPURED_DTYPE_H
#define PYGPURED_DTYPE_H

#include "core/base.h"

typedef enum __attribute__((packed)) {
    BOOL,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    C64,
    C128,
    DTYPE_COUNT,
    // Only the states of folds have these (kernels/folds/monoids.cuh).
    RANK64 = DTYPE_COUNT,
    RANK128,
    RANK256,
    MOMENTS32,
    MOMENTS64,
    FLOAT_PAIR,
    // Several values in one, as the term or the state of a fold (kernels/math/record.cuh).
    RECORD4,
    RECORD8,
    RECORD16,
    RECORD32,
    RECORD64,
    TYPE_COUNT,
} DType;

typedef struct {
    const char *name; // in kernels
    char kind;        // NumPy's: one of "biufc"
    int size, number;
} DTypeInfo;

extern const DTypeInfo DTYPES[TYPE_COUNT];

typedef struct {
    union {
        i64 integer;
        float f32[2];
        double f64[2];
        char bytes[16];
    };
    DType dtype;
} Scalar;

static inline int dtype_size(DType dtype) { return DTYPES[dtype].size; }
static inline bool dtype_is_integer(DType dtype) { return dtype >= I8 && dtype <= U64; }
static inline bool dtype_is_inexact(DType dtype) { return dtype >= F16; }
static inline bool dtype_is_complex(DType dtype) { return dtype >= C64; }

static inline bool dtype_is_narrow_integer(DType dtype) {
    return !dtype_is_inexact(dtype) && dtype_size(dtype) < 4;
}

// The dtype of at least four bytes that holds the same values.
static inline DType dtype_widened(DType dtype) {
    return dtype == F16 ? F32 : dtype_is_narrow_integer(dtype) ? I32 : dtype;
}

// The size is a power of two.
static inline DType dtype_record(int bytes) { return RECORD4 + log2_up(bytes / 4); }

// A borrowed reference.
PyArray_Descr *dtype_descr(DType dtype);

// Either byte order gives the same DType. An unsupported type is a TypeError.
bool dtype_from_descr(PyArray_Descr *descr, DType *dtype);

// Reads a `dtype=` argument. None leaves *dtype as it is.
bool dtype_from_object(PyObject *object, DType *dtype);

#endif
