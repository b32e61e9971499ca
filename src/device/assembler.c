#include "device/assembler.h"
#include "base/bits.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ptx/cubin.h"

enum { MAX_TEXT_BYTES = 512 << 10, MAX_CUBIN_BYTES = 64 << 20 };
enum { OLDEST_TARGET = 75 }; // that every ptxas from CUDA 12 on has

typedef struct {
    char text[PATH_MAX];
} Path;

PRINTF_LIKE(2, 3) static bool format_path(Path *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    return length > 0 && (size_t)length < sizeof path->text;
}

static bool is_program(const Path *path, struct stat *about) {
    return !stat(path->text, about) && S_ISREG(about->st_mode) && !access(path->text, X_OK);
}

static bool find_ptxas(Path *path, struct stat *about) {
    const char *chosen = getenv("WARPGAUGE_PTXAS");
    if (chosen && *chosen)
        return strcmp(chosen, "none") != 0 && format_path(path, "%s", chosen) &&
               is_program(path, about);
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        size_t length = strcspn(folder, ":");
        if (length && format_path(path, "%.*s/ptxas", (int)length, folder) &&
            is_program(path, about))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

static bool make_cache(Path *folder) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache ? !format_path(folder, "%s/warpgauge/ptxas/", cache)
                        : !home || !format_path(folder, "%s/.cache/warpgauge/ptxas/", home))
        return false;
    for (char *slash = folder->text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(folder->text, 0700); // most exist already
        *slash = '/';
    }
    return true;
}

// The card's own, unless the text was written for a later one.
static void choose_target(const PtxSource *source, unsigned capability, Path *option) {
    const char *target = memmem(source->text, source->length, ".target sm_", strlen(".target sm_"));
    char written[8] = "";
    if (target) {
        target += strlen(".target sm_");
        size_t left = source->length - (size_t)(target - source->text);
        memcpy(written, target, MIN(left, sizeof written - 1));
        written[strspn(written, "0123456789af")] = '\0';
    }
    capability = MAX(capability, OLDEST_TARGET);
    if (strtoul(written, NULL, 10) >= capability)
        format_path(option, "-arch=sm_%s", written);
    else
        format_path(option, "-arch=sm_%u", capability);
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = hash_mix(hash, (uint8_t)bytes[i]);
    return hash_mix(hash, length);
}

static bool write_file(const Path *path, const char *bytes, size_t length) {
    FILE *file = fopen(path->text, "we");
    if (!file)
        return false;
    bool written = fwrite(bytes, 1, length, file) == length;
    return !fclose(file) && written;
}

// With an empty environment, so that none of our libraries is preloaded into it. A program that
// reaps every child hides the status from us; what ptxas wrote then has to speak for itself.
static bool run_quietly(char *const *arguments) {
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions))
        return false;
    pid_t child;
    int status = 0;
    bool started =
        !posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) &&
        !posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) &&
        !posix_spawn(&child, arguments[0], &actions, NULL, arguments, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    while (started && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return started && status == 0;
}

static bool read_resources(const Path *path, const char *kernel, CubinResources *resources) {
    FILE *file = fopen(path->text, "re");
    if (!file)
        return false;
    struct stat about;
    Arena arena = {0};
    size_t size = fstat(fileno(file), &about) ? 0 : (size_t)MIN(about.st_size, MAX_CUBIN_BYTES);
    uint8_t *bytes = ARENA_NEW(&arena, uint8_t, size);
    Error error;
    Cubin cubin;
    CubinKernels kernels;
    bool is_read = bytes && fread(bytes, 1, size, file) == size &&
                   cubin_open((Bytes){bytes, size}, &cubin, &error) &&
                   cubin_read_kernels(&cubin, &arena, &kernels, &error);
    uint32_t index = is_read ? names_find(&kernels.names, kernel, strlen(kernel)) : NAME_MISSING;
    if (index != NAME_MISSING) {
        *resources = kernels.kernels[index];
        resources->is_assembled = true;
    }
    arena_release(&arena);
    (void)fclose(file);
    return index != NAME_MISSING;
}

bool assemble_kernel(const PtxSource *source, const char *kernel, unsigned compute_capability,
                     CubinResources *resources) {
    Path ptxas, folder, target, kept, input, output;
    struct stat about;
    if (source->length > MAX_TEXT_BYTES || !find_ptxas(&ptxas, &about) || !make_cache(&folder))
        return false;
    choose_target(source, compute_capability, &target);
    uint64_t key = hash_mix((uint64_t)about.st_size, (uint64_t)about.st_mtime);
    key = hash_bytes(hash_bytes(key, kernel, strlen(kernel)), target.text, strlen(target.text));
    key = hash_bytes(key, source->text, source->length);
    if (!format_path(&kept, "%s%016llx.cubin", folder.text, (unsigned long long)key) ||
        !format_path(&input, "%s.%d.ptx", kept.text, getpid()) ||
        !format_path(&output, "%s.%d", kept.text, getpid()))
        return false;
    if (read_resources(&kept, kernel, resources))
        return true;

    char *arguments[] = {ptxas.text, target.text, "-e",       (char *)kernel,
                         "-o",       output.text, input.text, NULL};
    bool found = write_file(&input, source->text, source->length) && run_quietly(arguments) &&
                 read_resources(&output, kernel, resources);
    if (!found || rename(output.text, kept.text))
        (void)unlink(output.text);
    (void)unlink(input.text);
    return found;
}
