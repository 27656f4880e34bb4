// Compiles only if our declarations of the driver and NVRTC agree with NVIDIA's.
#include <cuda.h>
#include <nvrtc.h>

#include "device/driver_api.h"
#include "jit/nvrtc_api.h"

#define X(name, ...)                                                                               \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), RESULT(__VA_ARGS__)), #name);
#define RESULT(...) CUresult(__VA_ARGS__)
DRIVER_FUNCTIONS(X)
#undef RESULT
#define RESULT(...) nvrtcResult(__VA_ARGS__)
NVRTC_FUNCTIONS(X)
#undef X

#define X(name, value) _Static_assert((name) == (value), #name);
DRIVER_CONSTANTS(X)

#define SAME_SIZE(ours, theirs) _Static_assert(sizeof(ours) == sizeof(theirs), #ours)
#define SAME_PLACE(ours, field, theirs, their_field)                                               \
    _Static_assert(offsetof(ours, field) == offsetof(theirs, their_field), #field)

SAME_SIZE(PoolProperties, CUmemPoolProps);
SAME_PLACE(PoolProperties, location_type, CUmemPoolProps, location.type);
SAME_PLACE(PoolProperties, location, CUmemPoolProps, location.id);
SAME_SIZE(LaunchAttribute, CUlaunchAttribute);
SAME_PLACE(LaunchAttribute, value, CUlaunchAttribute, value);
SAME_SIZE(LaunchConfig, CUlaunchConfig);
SAME_PLACE(LaunchConfig, block, CUlaunchConfig, blockDimX);
SAME_PLACE(LaunchConfig, shared_bytes, CUlaunchConfig, sharedMemBytes);
SAME_PLACE(LaunchConfig, stream, CUlaunchConfig, hStream);
SAME_PLACE(LaunchConfig, attributes, CUlaunchConfig, attrs);
SAME_PLACE(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs);
