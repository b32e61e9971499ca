#include "cli/environment.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/child.h"

// What a client compiled for a real GPU holds no PTX, and what Triton compiles for us may be for
// an older card. So neither side may find the other's files.
static const struct {
    const char *variable, *folder;
} caches[] = {
    {"CUPY_CACHE_DIR", "cupy"},
    {"NUMBA_CACHE_DIR", "numba"},
    {"PYCUDA_CACHE_DIR", "pycuda"},
    {"PYTORCH_KERNEL_CACHE_PATH", "jiterator"},
    {"TORCHINDUCTOR_CACHE_DIR", "inductor"},
    {"TORCH_EXTENSIONS_DIR", "torch-extensions"},
    {"TRITON_CACHE_DIR", "triton"},
};

static const char *value_of(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

// Releases the text.
static bool set(const char *variable, Text *value, Error *error) {
    bool ok = !value->failed && !setenv(variable, text_string(value), true);
    text_release(value);
    return ok || error_no_memory(error);
}

static bool set_to_installed(const char *variable, const char *name, Error *error) {
    Text path = {0};
    bool found = append_installed_path(&path, name, error);
    return set(variable, &path, error) && found;
}

// Nothing reads the variable but NVTX, at a program's first call of it.
static bool offer_nvtx_injection(Error *error) {
    static const char name[] = "NVTX_INJECTION64_PATH";
    const char *other = value_of(name);
    if (!other || strstr(other, "/warpgauge/libcuda.so"))
        return set_to_installed(name, "libcuda.so.1", error);
    fprintf(stderr, "warpgauge: %s names another tool, so ranges are not recorded\n", name);
    return true;
}

static void append_user_cache(Text *path) {
    const char *cache = value_of("XDG_CACHE_HOME"), *home = value_of("HOME");
    const struct passwd *user = cache || home ? NULL : getpwuid(getuid());
    if (cache)
        text_format(path, "%s", cache);
    else
        text_format(path, "%s/.cache", home ? home : user ? user->pw_dir : ".");
}

static bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

// A cache that the user has placed stays there, since CI may be keeping that folder.
static bool separate_cache(const char *variable, const char *folder, Error *error) {
    char ours[64];
    snprintf(ours, sizeof ours, "/warpgauge/%s", folder);
    const char *chosen = value_of(variable);
    if (chosen && ends_with(chosen, ours))
        return true;
    Text path = {0};
    if (chosen)
        text_format(&path, "%s", chosen);
    else
        append_user_cache(&path);
    text_format(&path, "%s", ours);
    return set(variable, &path, error);
}

// Python imports the first sitecustomize on its path; ours goes on to the one that it hides.
static bool hook_python(Error *error) {
    const char *others = value_of("PYTHONPATH");
    Text path = {0};
    bool found = append_installed_path(&path, "python", error);
    if (found && others && !strncmp(others, path.bytes, path.length))
        text_format(&path, "%s", others + path.length);
    else if (others)
        text_format(&path, ":%s", others);
    return set("PYTHONPATH", &path, error) && found;
}

bool environment_prepare(Error *error) {
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        if (!separate_cache(caches[i].variable, caches[i].folder, error))
            return false;
    // Inductor then times with Triton's do_bench, which our hook shortens, and not its own loop.
    if (setenv("TORCHINDUCTOR_USE_EXPERIMENTAL_BENCHMARKER", "0", false))
        return error_no_memory(error);
    return offer_nvtx_injection(error) && hook_python(error) &&
           set_to_installed("TRITON_LIBCUDA_PATH", "", error);
}
