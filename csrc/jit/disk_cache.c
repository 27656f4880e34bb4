#include "jit/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { DIGEST_LENGTH = 64, CACHE_BYTES = 256 * MIB, WRITES_PER_SWEEP = 64 };
static const char SUFFIX[] = ".kernel";

static void close_file(const int *file) {
    if (*file >= 0) close(*file);
}
#define CLOSED __attribute__((cleanup(close_file)))

PyObject *disk_cache_digest(PyObject *bytes) {
    static PyObject *sha256;
    if (!sha256 && !(sha256 = import_name("hashlib", "sha256"))) return NULL;
    OWNED PyObject *hash = PyObject_CallOneArg(sha256, bytes);
    OWNED PyObject *text = hash ? PyObject_CallMethod(hash, "hexdigest", NULL) : NULL;
    return text ? PyUnicode_AsASCIIString(text) : NULL;
}

static PyObject *checksum(const char *name, PyObject *image) {
    OWNED PyObject *joined = PyBytes_FromString(name);
    PyBytes_Concat(&joined, image);
    return joined ? disk_cache_digest(joined) : NULL;
}

// Opens a file or folder that only this user can write, or returns -1.
static int open_private(int folder, const char *path, int flags, struct stat *status) {
    const int file = openat(folder, path, flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file >= 0 && fstat(file, status) == 0 && status->st_uid == geteuid() &&
        !(status->st_mode & (S_IWGRP | S_IWOTH)))
        return file;
    close_file(&file);
    return -1;
}

PyObject *disk_cache_read(const char *folder, const char *name) {
    char entry[NAME_MAX], stored[DIGEST_LENGTH];
    PyOS_snprintf(entry, sizeof entry, "%s%s", name, SUFFIX);
    struct stat status;
    CLOSED const int directory = open_private(AT_FDCWD, folder, O_DIRECTORY, &status);
    CLOSED const int file =
        directory < 0 ? -1 : open_private(directory, entry, O_NOFOLLOW, &status);
    if (file < 0 || status.st_size <= DIGEST_LENGTH || status.st_size > CACHE_BYTES) Py_RETURN_NONE;

    const Py_ssize_t size = status.st_size - DIGEST_LENGTH;
    OWNED PyObject *image = PyBytes_FromStringAndSize(NULL, size);
    if (!image) return NULL;
    if (read(file, stored, DIGEST_LENGTH) != DIGEST_LENGTH ||
        read(file, PyBytes_AS_STRING(image), size) != size)
        Py_RETURN_NONE;
    OWNED PyObject *expected = checksum(name, image);
    if (!expected) return NULL;
    if (memcmp(stored, PyBytes_AS_STRING(expected), DIGEST_LENGTH) != 0) Py_RETURN_NONE;
    futimens(file, NULL); // marks it as recently used
    return Py_NewRef(image);
}

// Entries, and the temporary files of writers that died. The folder may hold the user's files too.
static int is_ours(const struct dirent *entry) {
    return strspn(entry->d_name, "0123456789abcdef") == DIGEST_LENGTH &&
           strncmp(entry->d_name + DIGEST_LENGTH, SUFFIX, strlen(SUFFIX)) == 0;
}

typedef struct {
    const char *name;
    i64 used, bytes;
} Entry;

static int newest_first(const void *a, const void *b) {
    const i64 difference = ((const Entry *)b)->used - ((const Entry *)a)->used;
    return (difference > 0) - (difference < 0);
}

// Removes the least recently used entries that do not fit in CACHE_BYTES.
static void sweep(int directory) {
    struct dirent **names = NULL;
    const int count = scandirat(directory, ".", &names, is_ours, NULL);
    FREED Entry *entries = count > 0 ? calloc(count, sizeof *entries) : NULL;
    if (entries) {
        for (int k = 0; k < count; k++) {
            struct stat status = {0};
            fstatat(directory, names[k]->d_name, &status, AT_SYMLINK_NOFOLLOW);
            entries[k] = (Entry){names[k]->d_name, status.st_mtime, status.st_size};
        }
        qsort(entries, count, sizeof *entries, newest_first);
        i64 bytes = 0;
        for (int k = 0; k < count; k++) {
            bytes += entries[k].bytes;
            if (bytes > CACHE_BYTES) unlinkat(directory, entries[k].name, 0);
        }
    }
    for (int k = 0; k < count; k++) free(names[k]);
    free((void *)names);
}

bool disk_cache_write(const char *folder, const char *name, PyObject *image) {
    static int writes;
    OWNED PyObject *sum = checksum(name, image);
    if (!sum) return false;
    struct stat status;
    CLOSED const int directory = open_private(AT_FDCWD, folder, O_DIRECTORY, &status);
    char entry[NAME_MAX], temporary[PATH_MAX];
    PyOS_snprintf(entry, sizeof entry, "%s%s", name, SUFFIX);
    PyOS_snprintf(temporary, sizeof temporary, "%s/%s.XXXXXX", folder, entry);
    CLOSED const int file = directory < 0 ? -1 : mkostemp(temporary, O_CLOEXEC);
    if (file < 0) return true;
    if (write(file, PyBytes_AS_STRING(sum), DIGEST_LENGTH) != DIGEST_LENGTH ||
        write(file, PyBytes_AS_STRING(image), PyBytes_GET_SIZE(image)) != PyBytes_GET_SIZE(image) ||
        renameat(AT_FDCWD, temporary, directory, entry) != 0)
        unlink(temporary);
    if (writes++ % WRITES_PER_SWEEP == 0) sweep(directory);
    return true;
}
