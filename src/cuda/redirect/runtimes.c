#include "cuda/redirect/runtimes.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cuda/redirect/entry.h"
#include "cuda/redirect/libraries.h"

enum { MAX_FUNCTIONS = 1024 };
enum { CUDA_ERROR_SHARED_OBJECT_INIT_FAILED = 303 };

// Arrays, since a table of pointers would have to be relocated in every process.
typedef char Name[64];

typedef struct {
    const char *soname;
    const char *landmark; // a function that no other version has
    const Name *names;    // sorted
    size_t count;
    char *path;
    Redirect *redirects;
} Runtime;

#ifdef RUNTIME12_NAMES
static const Name names12[] = {
#include RUNTIME12_NAMES
};
_Static_assert(COUNT_OF(names12) <= MAX_FUNCTIONS, "raise MAX_FUNCTIONS");
#endif
#ifdef RUNTIME13_NAMES
static const Name names13[] = {
#include RUNTIME13_NAMES
};
_Static_assert(COUNT_OF(names13) <= MAX_FUNCTIONS, "raise MAX_FUNCTIONS");
#endif

static Runtime runtimes[] = {
#ifdef RUNTIME12_NAMES
    {"libcudart.so.12", "cudaGetDeviceProperties_v2", names12, COUNT_OF(names12), NULL, NULL},
#endif
#ifdef RUNTIME13_NAMES
    {"libcudart.so.13", "cudaMemGetDefaultMemPool", names13, COUNT_OF(names13), NULL, NULL},
#endif
};

bool runtimes_locate(void) {
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (!(runtimes[i].path = libraries_path(runtimes[i].soname)))
            return false;
    return true;
}

static int report_failure(void) {
    return CUDA_ERROR_SHARED_OBJECT_INIT_FAILED;
}

static const char *describe_failure(void) {
    return "Warpgauge's CUDA runtime could not be loaded";
}

// Runs on the program's own threads. Two may race here; both get the same answer.
static void *find_target(Redirect *redirect) {
    const Runtime *runtime = redirect->runtime;
    void *library = dlmopen(LM_ID_BASE, runtime->path, RTLD_NOW | RTLD_LOCAL);
    void *function = library ? dlsym(library, redirect->name) : NULL;
    if (function)
        return function;
    static bool reported;
    if (!__atomic_exchange_n(&reported, true, __ATOMIC_RELAXED))
        dprintf(STDERR_FILENO, "warpgauge: %s: %s\n", describe_failure(), dlerror());
    bool returns_text = strncmp(redirect->name, "cudaGetError", strlen("cudaGetError")) == 0;
    return returns_text ? (void *)describe_failure : (void *)report_failure;
}

static bool make_redirects(Runtime *runtime) {
    if (runtime->redirects)
        return true;
    runtime->redirects = calloc(runtime->count, sizeof(Redirect));
    for (size_t i = 0; runtime->redirects && i < runtime->count; i++)
        runtime->redirects[i] =
            (Redirect){.find = find_target, .runtime = runtime, .name = runtime->names[i]};
    return runtime->redirects != NULL;
}

static Runtime *recognize(const Object *object, Code *landmark) {
    for (size_t symbol = 0; symbol < object->symbol_count; symbol++) {
        const char *name = object_function(object, symbol, landmark);
        for (size_t i = 0; name && name[0] == 'c' && i < COUNT_OF(runtimes); i++)
            if (strcmp(name, runtimes[i].landmark) == 0)
                return &runtimes[i];
    }
    return NULL;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(left, right);
}

// Only names of the API are taken: a program may well have a cudaCheck of its own.
static void find_functions(const Object *object, const Runtime *runtime, Code pages,
                           Code *functions) {
    for (size_t symbol = 0; symbol < object->symbol_count; symbol++) {
        Code code;
        const char *name = object_function(object, symbol, &code);
        if (!name || code.start < pages.start || code.size > pages.size ||
            (size_t)(code.start - pages.start) > pages.size - code.size)
            continue;
        const Name *known =
            bsearch(name, runtime->names, runtime->count, sizeof(Name), compare_names);
        // For per-thread streams, NVIDIA's header gives each file a small cudaLaunchKernel of its
        // own that calls the _ptsz one. It must go on doing so.
        if (known && code.size > functions[known - runtime->names].size)
            functions[known - runtime->names] = code;
    }
}

static bool is_same_file(const Object *object, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == object->status.st_dev &&
           status.st_ino == object->status.st_ino;
}

void runtimes_redirect(const Object *object) {
    Code landmark;
    Runtime *runtime = recognize(object, &landmark);
    if (!runtime || is_same_file(object, runtime->path) || !make_redirects(runtime))
        return;
    Code pages = object_code_pages(object, landmark.start);
    Code functions[MAX_FUNCTIONS] = {0};
    find_functions(object, runtime, pages, functions);
    // Where this is forbidden, NVIDIA's runtime stays and fails loudly at cuGetExportTable.
    if (mprotect(pages.start, pages.size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return;
    entries_overwrite(functions, runtime->redirects, runtime->count);
    mprotect(pages.start, pages.size, PROT_READ | PROT_EXEC);
}
