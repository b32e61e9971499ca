#include "libs/common/library.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/exports/export_table.h"

enum { SHARED_BYTES_WITHOUT_ASKING = 48 << 10, WIDEST_ACCESS_BYTES = 16 };

int library_refuse(const char *format, ...) {
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    const void *table;
    if (cuGetExportTable(&table, &WARPGAUGE_TABLE_ID) == CUDA_SUCCESS)
        ((const WarpgaugeTable *)table)->unsupported(what);
    return library_not_supported;
}

bool library_may_use_tf32(void) {
    const char *setting = getenv("NVIDIA_TF32_OVERRIDE");
    return !setting || strcmp(setting, "0") != 0;
}

static CUresult bind_context(void) {
    CUcontext context = NULL;
    if (cuCtxGetCurrent(&context) == CUDA_SUCCESS && context)
        return CUDA_SUCCESS;
    TRY(cuInit(0));
    TRY(cuDevicePrimaryCtxRetain(&context, 0));
    return cuCtxSetCurrent(context);
}

CUresult library_card(Card *card) {
    CUdevice device;
    int major, minor;
    TRY(bind_context());
    TRY(cuCtxGetDevice(&device));
    TRY(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    TRY(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    card->compute_capability = 10 * major + minor;
    TRY(cuDeviceGetAttribute(&card->sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
    TRY(cuDeviceGetAttribute(&card->fp32_per_fp64,
                             CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, device));
    return cuDeviceGetAttribute(&card->shared_bytes_per_block,
                                CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device);
}

// A CUlibrary belongs to no context, so it outlives cudaDeviceReset and serves every device.
static CUresult load_once(KernelImage *image) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
    void *yes = (void *)1;
    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&lock);
    if (!image->loaded)
        result = cuLibraryLoadData(&image->loaded, image->fatbin, NULL, NULL, 0, &option, &yes, 1);
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult library_launch(KernelImage *image, Launch launch, const void *argument, const char *format,
                        ...) {
    char name[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);

    CUkernel kernel;
    CUfunction function;
    TRY(bind_context());
    TRY(load_once(image));
    TRY(cuLibraryGetKernel(&kernel, image->loaded, name));
    TRY(cuKernelGetFunction(&function, kernel));
    if (launch.shared_bytes > SHARED_BYTES_WITHOUT_ASKING)
        TRY(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               (int)launch.shared_bytes));
    void *parameters[] = {(void *)argument};
    return cuLaunchKernel(function, MAX(launch.grid[0], 1), MAX(launch.grid[1], 1),
                          MAX(launch.grid[2], 1), MAX(launch.block[0], 1), MAX(launch.block[1], 1),
                          MAX(launch.block[2], 1), launch.shared_bytes, launch.stream, parameters,
                          NULL);
}

CUresult scratch_acquire(Scratch *scratch, size_t bytes, Workspace workspace, CUstream stream) {
    bool is_aligned = (uintptr_t)workspace.address % WIDEST_ACCESS_BYTES == 0;
    *scratch = (Scratch){workspace.address, stream, false};
    if (!bytes || (workspace.address && bytes <= workspace.bytes && is_aligned))
        return CUDA_SUCCESS;
    CUdeviceptr address;
    TRY(bind_context());
    TRY(cuMemAllocAsync(&address, bytes, stream));
    *scratch = (Scratch){(void *)address, stream, true};
    return CUDA_SUCCESS;
}

void scratch_release(Scratch *scratch) {
    if (scratch->is_allocated)
        cuMemFreeAsync((CUdeviceptr)scratch->address, scratch->stream);
    *scratch = (Scratch){0};
}
