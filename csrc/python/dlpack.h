// The structures of DLPack 1, the protocol by which array libraries share memory.
#ifndef PYGPURED_DLPACK_H
#define PYGPURED_DLPACK_H

#include <stdint.h>

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_READ_ONLY = 1, DL_IS_COPIED = 2 };

// At each of DLPack's type codes, NumPy's kind.
#define DL_KINDS "iuf--cb"

typedef struct {
    char *data;
    int32_t device_type, device_number, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; // in elements; no strides mean C order
    uint64_t byte_offset;
} Tensor;

// In a capsule named "dltensor".
typedef struct LegacyTensor {
    Tensor tensor;
    void *manager;
    void (*deleter)(struct LegacyTensor *);
} LegacyTensor;

// In a capsule named "dltensor_versioned".
typedef struct VersionedTensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct VersionedTensor *);
    uint64_t flags;
    Tensor tensor;
} VersionedTensor;

#endif
