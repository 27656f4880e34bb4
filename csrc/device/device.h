// The process's one device. Work on it runs in the order in which it was given.
#ifndef PYGPURED_DEVICE_H
#define PYGPURED_DEVICE_H

#include "device/stop.h"

typedef struct {
    void *module, *function;
} Kernel;

typedef struct {
    Kernel kernel;
    int blocks, threads;
    int shared_bytes; // besides those that the kernel declares
    void *params;
    i64 param_bytes; // a multiple of PARAM_ALIGNMENT
    // The counters of grid scratch. A launch that is stopped halfway puts them back to zero.
    void *counters;
    i64 counter_bytes;
    i64 work;      // roughly, instructions in all
    bool can_stop; // a signal may end it halfway
    Stop stop;     // where its loops poll
} Launch;

enum { PARAM_ALIGNMENT = 16 };
enum { UPLOAD_WAITS_FROM = 2 * MIB }; // bytes, from which an upload first waits for earlier work

// Any of these may release the GIL. All but `wait` take one caller at a time.
typedef struct {
    // Running out of memory is no error here: it leaves *data NULL.
    bool (*allocate)(i64 bytes, void **data);
    void (*free)(void *data);
    bool (*map_host)(i64 bytes, void **memory); // that kernels can reach too, and that stays
    bool (*trim)(void);                         // gives freed memory back to the system
    bool (*clear)(void *data, i64 bytes);
    // Both copies have finished with the host's memory when they return.
    bool (*upload)(void *data, const void *host, i64 bytes);
    bool (*download)(void *host, const void *data, i64 bytes);
    // Gives up, and leaves *done false, if earlier work takes more than some milliseconds.
    bool (*try_download)(void *host, const void *data, i64 bytes, bool *done);
    bool (*load)(const char *image, i64 bytes, Kernel *kernel);
    void (*unload)(Kernel kernel); // once its launches have finished
    bool (*launch)(const Launch *launch);
    // For the work so far. A signal handler can interrupt it, as it can a download.
    bool (*wait)(void);
} Backend;

typedef struct {
    const Backend *backend; // NULL until the device is open
    bool is_gpu;
    char name[24], model[96];
    int ordinal;
    int architecture;   // 90 for sm_90
    int driver_version; // 12040 for CUDA 12.4
    int units;          // multiprocessors
    // What one multiprocessor has for all its resident blocks. From sm_80, the driver takes 1 KiB
    // of this shared memory for each block.
    int shared_per_unit, registers_per_unit, threads_per_unit;
    int l2_bytes;
    i64 memory_limit;
    i64 launches, compiles;
} Device;

extern Device device;

// Opens the device that PYGPURED_DEVICE names, unless it is open.
bool device_open(void);

// Each fills in `device`. Where there is no driver or no GPU, cuda_open sets *absent to the reason.
bool cuda_open(int ordinal, const char **absent);
void cpu_open(void);

#endif
