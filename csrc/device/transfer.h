// Copies between ordinary host memory and the GPU.
#ifndef PYGPURED_TRANSFER_H
#define PYGPURED_TRANSFER_H

#include "core/base.h"

// These are the backend's (device/device.h).
bool transfer_wait(void);
bool transfer_up(void *data, const void *host, i64 bytes);
bool transfer_down(void *host, const void *data, i64 bytes);
bool transfer_try_down(void *host, const void *data, i64 bytes, bool *done);

#endif
