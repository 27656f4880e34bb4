// Compiled kernels on disk. The cache is disposable: whatever goes wrong with it is a miss.
//
// An entry is named by its key's SHA-256 and holds SHA-256(name + image), then the image.
// It is code that will run, so a folder or entry that another user can write is ignored.
#ifndef PYGPURED_DISK_CACHE_H
#define PYGPURED_DISK_CACHE_H

#include "core/base.h"

// The SHA-256 of `bytes`, as bytes in hexadecimal.
PyObject *disk_cache_digest(PyObject *bytes);

// Returns the image, or None. `name` is a digest.
PyObject *disk_cache_read(const char *folder, const char *name);
bool disk_cache_write(const char *folder, const char *name, PyObject *image);

#endif
