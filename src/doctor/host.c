// The installation, the processor, and the tools that some commands call.
#include <errno.h>
#include <gnu/libc-version.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/process.h"
#include "base/processors.h"
#include "doctor/examining.h"
#include "report/words.h"

static bool is_installed(Checkup *checkup, const char *name) {
    return !access(checkup_text(checkup, "%s%s", checkup->libraries, name), R_OK);
}

static void examine_installation(Checkup *checkup) {
    static const char *const needed[] = {"libwarpgauge-redirect.so", "libcuda.so.1",
                                         "warpgauge-replay", "python/sitecustomize.py"};
    const char *folder = checkup->libraries;
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (is_installed(checkup, needed[i]))
            continue;
        report_check(checkup, HEALTH_PROBLEM, "installation", "%s%s is missing", folder, needed[i])
            ->cure = "install again; bin/ and lib/warpgauge/ must stay side by side";
        return;
    }
    if (strchr(folder, ':'))
        report_check(checkup, HEALTH_PROBLEM, "installation", "the linker cannot load from %s",
                     folder)
            ->cure = "move Warpgauge to a path without ':'";
    else
        report_check(checkup, HEALTH_OK, "installation", WARPGAUGE_VERSION ", in %s", folder);
}

static void examine_stand_ins(Checkup *checkup) {
    static const struct {
        const char *soname, *name;
    } stand_ins[] = {{"libcudart.so.12", "the CUDA 12 runtime"},
                     {"libcudart.so.13", "the CUDA 13 runtime"},
                     {"libcublas.so.13", "cuBLAS"},
                     {"libcudnn.so.9", "cuDNN"},
                     {"libcufft.so.12", "cuFFT"},
                     {"libcurand.so.10", "cuRAND"},
                     {"libnvidia-ml.so.1", "NVML"}};
    const char *present = NULL, *absent = NULL;
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
        const char **list = is_installed(checkup, stand_ins[i].soname) ? &present : &absent;
        *list =
            *list ? checkup_text(checkup, "%s, %s", *list, stand_ins[i].name) : stand_ins[i].name;
    }
    if (present)
        report_check(checkup, HEALTH_OK, "stand-ins", "%s", present);
    if (absent)
        report_check(checkup, HEALTH_WARNING, "stand-ins", "none for %s", absent)->cure =
            "build Warpgauge again where pip can fetch NVIDIA's headers, and without INSTALL=no";
}

static void examine_processor(Checkup *checkup) {
    struct utsname host;
    uname(&host);
    bool is_fast = false;
#ifdef __x86_64__
    is_fast = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    report_check(checkup, is_fast ? HEALTH_OK : HEALTH_NOTE, "host", "%s, glibc %s, %s %s",
                 host.machine, gnu_get_libc_version(),
                 words_plural(processors_available(), "processor", "processors").text,
                 is_fast ? "with AVX2" : "without AVX2, so simulating is slower");
    if (!access("/proc/driver/nvidia/version", F_OK))
        report_check(checkup, HEALTH_OK, "real GPU", "present; programs use it except under `run`");
}

static int try_counter(uint32_t type, uint64_t event) {
    struct perf_event_attr counter = {.size = sizeof counter,
                                      .type = type,
                                      .config = event,
                                      .exclude_kernel = 1,
                                      .exclude_hv = 1};
    int descriptor = (int)syscall(SYS_perf_event_open, &counter, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return descriptor < 0 ? errno : close(descriptor);
}

static void examine_counters(Checkup *checkup) {
    static const char subject[] = "CPU counters";
    int cause = try_counter(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    if (!cause)
        report_check(checkup, HEALTH_OK, subject, "the processor's, for `record`");
    else if (cause == EACCES || cause == EPERM)
        report_check(checkup, HEALTH_NOTE, subject, "not permitted; only `record` uses them")
            ->cure = "sysctl kernel.perf_event_paranoid=2; in a container, also --cap-add PERFMON";
    else if (!try_counter(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK))
        report_check(checkup, HEALTH_NOTE, subject,
                     "only the kernel's, as in most virtual machines; only `record` uses them");
    else
        report_check(checkup, HEALTH_NOTE, subject, "none (%s); only `record` uses them",
                     strerror(cause));
}

static void examine_compiler(Checkup *checkup) {
    const char *path = find_on_path(checkup, "nvcc");
    if (!path) {
        report_check(checkup, HEALTH_NOTE, "nvcc",
                     "not on PATH; needed only to build CUDA programs")
            ->cure = "install a CUDA 12 or 13 toolkit, which needs no GPU or driver";
        return;
    }
    const char *output = output_of(checkup, WORDS(path, "--version"), NULL);
    const char *release = output ? strstr(output, "release ") : NULL;
    release = release ? release + strlen("release ") : "?";
    long major = strtol(release, NULL, 10);
    bool suits = is_installed(checkup, checkup_text(checkup, "libcudart.so.%ld", major));
    report_check(checkup, suits ? HEALTH_OK : HEALTH_WARNING, "nvcc", "CUDA %.*s, %s",
                 (int)strcspn(release, ",\n"), release, path)
        ->cure = suits ? NULL : "build programs with a CUDA whose runtime is among the stand-ins";
}

static void examine_assembler(Checkup *checkup) {
    const char *chosen = getenv("WARPGAUGE_PTXAS");
    const char *path = chosen && *chosen ? chosen : find_on_path(checkup, "ptxas");
    if (path && !access(path, X_OK))
        report_check(checkup, HEALTH_OK, "ptxas", "%s", path);
    else
        report_check(checkup, HEALTH_NOTE, "ptxas",
                     "none, so register counts are estimated for code without a cubin")
            ->cure = "put ptxas on PATH, or name it in WARPGAUGE_PTXAS";
}

static void examine_tools(Checkup *checkup) {
    static const struct {
        const char *subject, *program, *use, *cure;
    } tools[] = {
        {"git", "git", "`bench`, `bisect` and a profile's commit", "apt-get install git"},
        {"rclone", "rclone", "results in object storage", "apt-get install rclone"},
        {"Slurm", "sbatch", "`bench` on a cluster", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        const char *path = find_on_path(checkup, tools[i].program);
        if (path)
            report_check(checkup, HEALTH_OK, tools[i].subject, "%s", path);
        else
            report_check(checkup, HEALTH_NOTE, tools[i].subject, "not on PATH; needed only for %s",
                         tools[i].use)
                ->cure = tools[i].cure;
    }
}

void examine_host(Checkup *checkup) {
    examine_installation(checkup);
    examine_stand_ins(checkup);
    examine_processor(checkup);
    examine_compiler(checkup);
    examine_assembler(checkup);
    examine_counters(checkup);
    examine_tools(checkup);
}
