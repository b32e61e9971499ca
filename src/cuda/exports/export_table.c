// cuGetExportTable hands out NVIDIA's private tables, which we do not imitate. A caller that cannot
// do without them is NVIDIA's own runtime, inside a file that the redirect could not patch.
#include "cuda/exports/export_table.h"

#include <dlfcn.h>
#include <string.h>

#include "cuda/exports/exports.h"
#include "metrics/channel.h"

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (starts_with(text, *prefixes))
            return true;
    return false;
}

static void explain_refusal(const void *caller) {
    static const char *const carry_on[] = {"libnvrtc", "libnvJitLink", "libnvfatbin", NULL};
    static const char *const closed[] = {"libcublas",   "libcudnn",    "libcufft",    "libcurand",
                                         "libcusolver", "libcusparse", "libcupti",    "libnccl",
                                         "libnvjpeg",   "libnpp",      "libcutensor", "libcufile",
                                         NULL};
    Dl_info object;
    const char *path = dladdr(caller, &object) ? object.dli_fname : "the program";
    const char *name = basename(path);
    if (starts_with_any(name, carry_on))
        return;
    if (starts_with_any(name, closed))
        channel_notice(NOTICE_UNSUPPORTED,
                       "%s cannot run on the simulator: it needs private interfaces of NVIDIA's "
                       "driver",
                       name);
    else if (starts_with(name, "libcudart"))
        channel_notice(NOTICE_UNSUPPORTED,
                       "this build of Warpgauge has no runtime to stand in for %s. Rebuild the "
                       "program with CUDA %d, or see docs/loading.md",
                       name, CUDA_VERSION / 1000);
    else if (strstr(path, "/cuda/bindings/"))
        channel_notice(NOTICE_UNSUPPORTED,
                       "a call of cuda.bindings.runtime cannot be redirected: the function is "
                       "newer than CUDA %d.%d, or Python was told to ignore PYTHONPATH. "
                       "cuda.bindings.driver works in any case",
                       CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    else
        channel_notice(NOTICE_UNSUPPORTED,
                       "%s holds a statically linked CUDA runtime that cannot be redirected, "
                       "because its symbols were stripped or it is not CUDA 12 or 13. Rebuild it "
                       "without stripping, or with `nvcc -cudart shared` (for make and CMake, set "
                       "NVCC_APPEND_FLAGS='-cudart shared')",
                       path);
}

static void remark(const char *message) {
    channel_notice(NOTICE_REMARK, "%s", message);
}

static void press_stopwatch(int start) {
    stopwatch_press(STOPWATCH_BY_HOOK, start);
}

CUresult cuGetExportTable(const void **ppExportTable, const CUuuid *pExportTableId) {
    static const WarpgaugeTable table = {
        .unsupported = export_unsupported, .remark = remark, .press_stopwatch = press_stopwatch};
    if (!ppExportTable || !pExportTableId)
        return CUDA_ERROR_INVALID_VALUE;
    if (memcmp(pExportTableId, &WARPGAUGE_TABLE_ID, sizeof *pExportTableId) == 0) {
        *ppExportTable = &table;
        return CUDA_SUCCESS;
    }
    *ppExportTable = NULL;
    explain_refusal(__builtin_return_address(0));
    return CUDA_ERROR_NOT_SUPPORTED;
}
