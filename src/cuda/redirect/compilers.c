#include "cuda/redirect/compilers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"

// nvrtcCompileProgram and nvJitLinkCreate both have this shape.
typedef int Compile(void *program, int count, const char *const *options);

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool compilers_include(const char *file_name) {
    return starts_with(file_name, "libnvrtc") || starts_with(file_name, "libnvJitLink");
}

static bool keeps_ptx(const char *option) {
    static const char *const names[] = {"-lineinfo", "--generate-line-info", "-G",
                                        "--device-debug"};
    for (size_t i = 0; option && i < COUNT_OF(names); i++)
        if (strcmp(option, names[i]) == 0)
            return true;
    return false;
}

// NULL where the options are to stay as they are.
static const char **with_line_information(int count, const char *const *options) {
    if (count < 0 || (count > 0 && !options))
        return NULL;
    for (int i = 0; i < count; i++)
        if (keeps_ptx(options[i]))
            return NULL;
    const char **more = calloc((size_t)count + 1, sizeof *more);
    for (int i = 0; more && i <= count; i++)
        more[i] = i < count ? options[i] : "-lineinfo";
    return more;
}

static int compile(uintptr_t original, void *program, int count, const char *const *options) {
    Compile *function = (Compile *)original; // NOLINT(performance-no-int-to-ptr)
    const char **more = with_line_information(count, options);
    int result = more ? function(program, count + 1, more) : function(program, count, options);
    free(more);
    return result;
}

// A process may hold several versions of a compiler, and each needs a wrapper of its own.
static uintptr_t originals[6];

#define WRAPPER(index)                                                                             \
    static int compile_##index(void *program, int count, const char *const *options) {             \
        return compile(originals[index], program, count, options);                                 \
    }
WRAPPER(0)
WRAPPER(1)
WRAPPER(2)
WRAPPER(3)
WRAPPER(4)
WRAPPER(5)

uintptr_t compilers_wrap(const char *name, uintptr_t function) {
    static Compile *const wrappers[] = {compile_0, compile_1, compile_2,
                                        compile_3, compile_4, compile_5};
    if (strcmp(name, "nvrtcCompileProgram") != 0 && !strstr(name, "nvJitLinkCreate"))
        return function;
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        uintptr_t held = 0;
        if (__atomic_compare_exchange_n(&originals[i], &held, function, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST) ||
            held == function)
            return (uintptr_t)wrappers[i];
    }
    return function;
}

// Triton carries several, such as ptxas-blackwell.
static bool is_ptxas(void) {
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return false;
    return strcmp(basename(path), "ptxas") == 0 || starts_with(basename(path), "ptxas-");
}

static bool drops_ptx(const char *option) {
    return strcmp(option, "-suppress-debug-info") == 0 ||
           strcmp(option, "--suppress-debug-info") == 0;
}

void compilers_wrap_program(int count, char **arguments, char **environment) {
    char **changed = count > 0 && is_ptxas() ? calloc((size_t)count + 2, sizeof *changed) : NULL;
    if (!changed)
        return;
    int kept = 0;
    bool keeps = false;
    for (int i = 0; i < count; i++) {
        keeps |= keeps_ptx(arguments[i]) || strcmp(arguments[i], "-g") == 0;
        if (!drops_ptx(arguments[i]))
            changed[kept++] = arguments[i];
    }
    changed[kept] = keeps ? NULL : "-lineinfo";
    // If this fails, ptxas runs as it was asked to, and loading its output says that PTX is
    // missing.
    if (!keeps || kept < count)
        execve("/proc/self/exe", changed, environment);
    free(changed);
}
