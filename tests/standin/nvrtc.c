// A stand-in for NVRTC, which compiles with the host's c++ and this folder's platform/gpu.cuh.
// STANDIN_FOLDER is this folder's path.
#include "image.h"
#include "jit/nvrtc_api.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter" // the signatures are NVIDIA's

#define X(name, ...) nvrtcResult name(__VA_ARGS__);
NVRTC_FUNCTIONS(X)
#undef X

enum { COMPILATION_FAILED = 6, INTERNAL_ERROR = 11 };
// Every later GPU then has the same target, so the models share one cache of kernels.
static const int ARCHITECTURES[] = {60};

// A program is a temporary folder.
typedef struct {
    char folder[PATH_MAX / 2], path[PATH_MAX];
} Program;

static char *path_in(Program *program, const char *name) {
    snprintf(program->path, sizeof program->path, "%s/%s", program->folder, name);
    return program->path;
}

// The name may start with one folder.
static int write_file(Program *program, const char *name, const char *text) {
    mkdir(dirname(path_in(program, name)), S_IRWXU);
    FILE *file = fopen(path_in(program, name), "w");
    return file && (fputs(text, file) >= 0) + (fclose(file) == 0) == 2;
}

static long file_size(Program *program, const char *name) {
    struct stat status;
    return stat(path_in(program, name), &status) ? 0 : status.st_size;
}

static nvrtcResult read_file(Program *program, const char *name, char *to) {
    const long bytes = file_size(program, name);
    const int file = open(path_in(program, name), O_RDONLY);
    if (file < 0) return INTERNAL_ERROR;
    const long got = read(file, to, bytes);
    close(file);
    return got == bytes ? 0 : INTERNAL_ERROR;
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = 12;
    *minor = 9;
    return 0;
}
nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
    *count = sizeof ARCHITECTURES / sizeof(int);
    return 0;
}
nvrtcResult nvrtcGetSupportedArchs(int *architectures) {
    memcpy(architectures, ARCHITECTURES, sizeof ARCHITECTURES);
    return 0;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                               int header_count, const char *const *headers,
                               const char *const *header_names) {
    Program *made = *program = calloc(1, sizeof *made);
    if (!made) return INTERNAL_ERROR;
    snprintf(made->folder, sizeof made->folder, "%s/standin-XXXXXX", P_tmpdir);
    int written = mkdtemp(made->folder) && write_file(made, "kernel.cpp", source);
    for (int k = 0; written && k < header_count; k++)
        written = strcmp(header_names[k], "platform/gpu.cuh") == 0 ||
                  write_file(made, header_names[k], headers[k]);
    return written ? 0 : INTERNAL_ERROR;
}

#ifdef __SANITIZE_ADDRESS__ // it cannot follow the fibers' stacks
#define SANITIZERS "-fsanitize=address,undefined", "-fno-sanitize-recover", "--param=asan-stack=0"
#else // a misaligned access traps, as it does on a GPU
#define SANITIZERS "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"
#endif
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count,
                                const char *const *options) {
    char *const command[] = {"c++",
                             "-std=c++17",
                             "-Og",
                             "-shared",
                             "-fPIC",
                             "-fno-exceptions",
                             "-ffp-contract=off",
                             "-fno-strict-aliasing",
                             "-fsigned-char",
                             SANITIZERS,
                             "-I.",
                             "-I",
                             STANDIN_FOLDER,
                             "kernel.cpp",
                             "-o",
                             "kernel.so",
                             NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, ((Program *)program)->folder);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT,
                                     S_IRUSR | S_IWUSR);
    pid_t child = 0;
    int status = 1;
    if (posix_spawnp(&child, command[0], &actions, NULL, command, environ) == 0)
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {}
    posix_spawn_file_actions_destroy(&actions);
    return status ? COMPILATION_FAILED : 0;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
    *size = file_size(program, "log") + 1;
    return 0;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
    log[file_size(program, "log")] = 0;
    return read_file(program, "log", log);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
    *size = sizeof(ImageHeader) + file_size(program, "kernel.so");
    return 0;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *cubin) {
    const ImageHeader header = {IMAGE_MAGIC, file_size(program, "kernel.so")};
    memcpy(cubin, &header, sizeof header);
    return read_file(program, "kernel.so", cubin + sizeof header);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
    return nvrtcGetCUBINSize(program, size);
}
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *ptx) { return nvrtcGetCUBIN(program, ptx); }

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return remove(path);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
    nftw(((Program *)*program)->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    free(*program);
    return 0;
}
