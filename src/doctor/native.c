// A compiled program or library: whether the redirect reaches it, and what it needs from CUDA.
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/process.h"
#include "doctor/binary.h"
#include "doctor/device_code.h"

#define SYSTEM_LINKER "/lib64/ld-linux-x86-64.so.2"
#define SHARED_RUNTIME_CURE "or with `nvcc -cudart shared` (NVCC_APPEND_FLAGS='-cudart shared')"

// NVIDIA's libraries need its driver's private interfaces. Their functions start with these names.
static const char *const closed_libraries[] = {"cudart",   "cublas",   "cudnn", "cufft", "curand",
                                               "cusolver", "cusparse", "cupti", "nccl",  "nvjpeg",
                                               "npp",      "cutensor", "cufile"};

typedef struct {
    const char *soname;
    const char *path; // NULL where it is not found
    const char *stand_in;
} Dependency;

typedef LIST(Dependency) Dependencies;

static bool starts_with(const char *text, const char *prefix) {
    return !strncasecmp(text, prefix, strlen(prefix));
}

static const char *closed_library_of(const char *soname) {
    for (size_t i = 0; starts_with(soname, "lib") && i < COUNT_OF(closed_libraries); i++)
        if (starts_with(soname + strlen("lib"), closed_libraries[i]))
            return closed_libraries[i];
    return NULL;
}

// Compilers hold a runtime and device code of their own, and work without using them.
static bool is_compiler(const char *soname) {
    return starts_with(soname, "libnvrtc") || starts_with(soname, "libnvJitLink") ||
           starts_with(soname, "libnvfatbin");
}

static void examine_privileges(Checkup *checkup, const char *path) {
    struct stat status;
    if (stat(path, &status))
        return;
    bool sets_user = status.st_mode & S_ISUID, sets_group = status.st_mode & S_ISGID;
    bool has_capabilities = getxattr(path, "security.capability", NULL, 0) > 0;
    bool affects_us = (sets_user && status.st_uid != getuid()) ||
                      (sets_group && status.st_gid != getgid()) || (has_capabilities && getuid());
    if (sets_user || sets_group || has_capabilities)
        report_check(checkup, affects_us ? HEALTH_PROBLEM : HEALTH_NOTE, "privileges",
                     "it %s, so the linker ignores Warpgauge%s",
                     sets_user    ? "is setuid"
                     : sets_group ? "is setgid"
                                  : "has capabilities",
                     affects_us ? "" : " for other users")
            ->cure = "run a plain copy of it";
}

static bool has_function(Bytes file, const char *name) {
    BinarySymbol symbol;
    return symbols_find_defined(binary_symbols(file, SHT_SYMTAB), name, &symbol);
}

// The redirect knows each version by a function that no other has.
static bool examine_static_runtime(Checkup *checkup, const char *name, Bytes file, Health worst) {
    static const char mark[] = "CUDA driver version is insufficient for CUDA runtime version";
    Bytes constants = file;
    binary_section(file, ".rodata", &constants);
    int version = has_function(file, "cudaGetDeviceProperties_v2") ? 12
                  : has_function(file, "cudaMemGetDefaultMemPool") ? 13
                                                                   : 0;
    if (version && find_stand_in(checkup, checkup_text(checkup, "libcudart.so.%d", version)))
        report_check(checkup, HEALTH_OK, "runtime", "%s has CUDA %d's, linked statically", name,
                     version);
    else if (version || has_function(file, "cudaDriverGetVersion"))
        report_check(checkup, worst, "runtime",
                     "%s has a static runtime of a CUDA that is not among the stand-ins", name)
            ->cure = "build it with a CUDA that is";
    else if (memmem(constants.start, constants.size, mark, strlen(mark)) &&
             memmem(constants.start, constants.size, "cudaErrorInsufficientDriver",
                    strlen("cudaErrorInsufficientDriver")))
        report_check(checkup, worst, "runtime",
                     "%s has a static runtime, but its symbols were stripped", name)
            ->cure = "build it without `strip` and -s, " SHARED_RUNTIME_CURE;
    else
        return false;
    return true;
}

static void examine_static_libraries(Checkup *checkup, const char *name, Bytes file) {
    static const char *const landmarks[] = {
        "cublasCreate_v2",       "cublasLtCreate",   "cudnnCreate",    "cufftPlan1d",
        "curandCreateGenerator", "cusolverDnCreate", "cusparseCreate", "ncclCommInitRank"};
    for (size_t i = 0; i < COUNT_OF(landmarks); i++)
        if (has_function(file, landmarks[i]))
            report_check(checkup, HEALTH_WARNING, "library",
                         "%s has NVIDIA's %s linked statically, so it cannot be replaced", name,
                         landmarks[i])
                ->cure = "link that library dynamically";
}

// The system's linker lists them without running any of their code, as for ldd.
static Dependencies list_dependencies(Checkup *checkup, const char *path) {
    Dependencies dependencies = {0};
    char *real = realpath(path, NULL);
    const char *whole = checkup_text(checkup, "%s", real ? real : path);
    free(real);
    char *listing = output_of(checkup, WORDS(SYSTEM_LINKER, whole),
                              WORDS("LD_TRACE_LOADED_OBJECTS=1", "LD_AUDIT", "LD_PRELOAD"));
    if (!listing)
        report_check(checkup, HEALTH_PROBLEM, "linking", "the dynamic linker cannot load it")
            ->cure = "build it again, or copy it whole";
    for (char *line; (line = strsep(&listing, "\n"));) {
        line += strspn(line, "\t");
        char *arrow = strstr(line, " => "), *address = strstr(line, " (0x");
        if (!arrow && (*line != '/' || !address))
            continue;
        if (address)
            *address = '\0';
        if (arrow)
            *arrow = '\0';
        const char *soname = basename(line), *found = arrow ? arrow + strlen(" => ") : line;
        *LIST_PUSH(&checkup->arena, dependencies) =
            (Dependency){soname, address ? found : NULL, find_stand_in(checkup, soname)};
    }
    return dependencies;
}

// What a stand-in lacks is a weak stub. So are per-thread variants, which call the plain function.
static bool is_stub(Checkup *checkup, Symbols exports, const char *name) {
    const char *variant = strstr(name, "_ptds") ? strstr(name, "_ptds") : strstr(name, "_ptsz");
    if (variant)
        name = checkup_text(checkup, "%.*s", (int)(variant - name), name);
    BinarySymbol symbol;
    return symbols_find_defined(exports, name, &symbol) && symbol.is_weak;
}

// The functions of a library that `file` calls in vain, as text; NULL for none.
static const char *list_lacking(Checkup *checkup, Bytes file, const Dependency *library) {
    enum { MOST_NAMED = 4 };
    const char *closed = closed_library_of(library->soname), *list = NULL;
    Bytes ours = {0};
    Error ignored;
    if (library->stand_in ? !binary_open(library->stand_in, &ours, &ignored) : !closed)
        return NULL;
    Symbols exports = binary_symbols(ours, SHT_DYNSYM);
    uint32_t count = 0;
    BinarySymbol symbol;
    for (Symbols imports = binary_symbols(file, SHT_DYNSYM); symbols_next(&imports, &symbol);) {
        bool lacks =
            !symbol.is_defined && (library->stand_in ? is_stub(checkup, exports, symbol.name)
                                                     : starts_with(symbol.name, closed));
        if (lacks && count++ < MOST_NAMED)
            list = checkup_text(checkup, "%s%s%s", list ? list : "", list ? ", " : "", symbol.name);
    }
    binary_close(ours);
    return count > MOST_NAMED ? checkup_text(checkup, "%s and %u more", list, count - MOST_NAMED)
                              : list;
}

static void examine_object(Checkup *checkup, const char *name, Bytes file,
                           Dependencies dependencies, Health worst) {
    checkup->uses_cuda |= examine_static_runtime(checkup, name, file, worst);
    checkup->uses_cuda |= examine_device_code(checkup, name, file, worst);
    examine_static_libraries(checkup, name, file);
    for (uint32_t i = 0; i < dependencies.count; i++) {
        const char *lacking = list_lacking(checkup, file, &dependencies.items[i]);
        if (lacking)
            report_check(checkup, HEALTH_WARNING, "functions",
                         "%s imports %s, which Warpgauge lacks", name, lacking)
                ->cure = "it runs as long as it calls none of them";
    }
}

// True for a library that is neither NVIDIA's nor missing.
static bool examine_dependency(Checkup *checkup, const Dependency *library) {
    const char *soname = library->soname, *closed = closed_library_of(soname);
    bool is_runtime = closed && !strcmp(closed, "cudart");
    const char *subject = is_runtime ? "runtime" : "library";
    checkup->uses_cuda |= closed || library->stand_in;
    if (library->stand_in)
        report_check(checkup, HEALTH_OK, subject, "%s is replaced by Warpgauge's", soname);
    else if (is_runtime && strstr(soname, "libcudart.so."))
        report_check(checkup, HEALTH_PROBLEM, subject, "%s is not among the stand-ins", soname)
            ->cure = "build the program with a CUDA that is";
    else if (!library->path)
        report_check(checkup, HEALTH_PROBLEM, subject, "%s is not found", soname)->cure =
            "install it, or add its folder to LD_LIBRARY_PATH";
    else if (is_runtime)
        report_check(checkup, HEALTH_NOTE, subject, "%s is patched, if it is of CUDA 12 or 13",
                     soname);
    else if (closed)
        report_check(checkup, HEALTH_NOTE, subject,
                     "%s has no stand-in: it loads, but its calls fail", soname);
    else if (is_compiler(soname))
        report_check(checkup, HEALTH_OK, subject, "%s is made to keep the PTX of what it compiles",
                     soname);
    else
        return true;
    return false;
}

static void examine_linked(Checkup *checkup, const char *path, Bytes file) {
    Dependencies dependencies = list_dependencies(checkup, path);
    examine_object(checkup, basename(path), file, dependencies, HEALTH_PROBLEM);
    for (uint32_t i = 0; i < dependencies.count; i++) {
        const Dependency *library = &dependencies.items[i];
        Bytes contents;
        Error ignored;
        if (!examine_dependency(checkup, library) ||
            !binary_open(library->path, &contents, &ignored))
            continue;
        examine_object(checkup, library->soname, contents, dependencies, HEALTH_WARNING);
        binary_close(contents);
    }
}

void examine_native(Checkup *checkup, const char *path, Bytes file) {
    Elf64_Ehdr header = {0};
    bytes_read(file, 0, &header, sizeof header);
    bool is_library = header.e_type == ET_DYN && !binary_has_segment(file, PT_INTERP) &&
                      !(binary_dynamic_value(file, DT_FLAGS_1) & DF_1_PIE);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) {
        report_check(checkup, HEALTH_PROBLEM, "file", "%s is not whole, or not for x86-64", path)
            ->cure = "build it for this host";
    } else if (!is_library && !binary_has_segment(file, PT_INTERP)) {
        report_check(checkup, HEALTH_PROBLEM, "file",
                     "%s is fully static, so only the programs that it starts can be simulated",
                     path)
            ->cure = "link it without -static";
    } else {
        report_check(checkup, HEALTH_OK, "file", "%s is %s", path,
                     is_library ? "a shared library" : "a dynamically linked program");
        if (!is_library)
            examine_permission(checkup, path);
        examine_privileges(checkup, path);
        examine_linked(checkup, path, file);
    }
}
