// Starting NVML, and what it says of the machine as a whole.
#include <cuda.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "cuda/nvml/nvml.h"
#include "gpu/builtin.h"
#include "gpu/description.h"
#include "metrics/channel.h"

// The first driver release for each version of CUDA, since clients compare them.
#if CUDA_VERSION >= 13000
#define DRIVER_RELEASE "580.65.06"
#define NVML_RELEASE "13." DRIVER_RELEASE
#else
#define DRIVER_RELEASE "525.60.13"
#define NVML_RELEASE "12." DRIVER_RELEASE
#endif

Gpu nvml_gpu;
static unsigned card_count; // 0 where the description could not be read
static atomic_int users;

static void describe_cards(void) {
    RunSettings settings = channel_settings();
    Error error;
    if (settings.gpu_description
            ? gpu_parse(&nvml_gpu, settings.gpu_description, "the GPU description", &error)
            : gpu_load(&nvml_gpu, DEFAULT_GPU, &error))
        card_count = MAX(settings.devices, 1);
    else
        channel_notice(NOTICE_UNSUPPORTED, "%s", error.message);
    channel_open();
}

NvmlResult nvml_count(unsigned *count) {
    if (users <= 0)
        return NVML_UNINITIALIZED;
    if (!count)
        return NVML_INVALID_ARGUMENT;
    *count = card_count;
    return NVML_SUCCESS;
}

NvmlResult nvml_check(NvmlDevice device, const void *answer) {
    unsigned count;
    NVML_TRY(nvml_count(&count));
    return answer && device >= 1 && device <= count ? NVML_SUCCESS : NVML_INVALID_ARGUMENT;
}

NvmlResult nvml_give_text(const char *text, char *buffer, unsigned size) {
    if (!buffer)
        return NVML_INVALID_ARGUMENT;
    if (strlen(text) >= size)
        return NVML_INSUFFICIENT_SIZE;
    memcpy(buffer, text, strlen(text) + 1);
    return NVML_SUCCESS;
}

NVML_FUNCTION(nvmlInit_v2, void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_cards);
    if (!card_count)
        return NVML_UNKNOWN;
    users++;
    return NVML_SUCCESS;
}
NVML_ALIAS(nvmlInit, nvmlInit_v2);

NVML_FUNCTION(nvmlInitWithFlags, unsigned flags) {
    (void)flags;
    return nvmlInit_v2();
}

NVML_FUNCTION(nvmlShutdown, void) {
    int before = users;
    while (before > 0 && !atomic_compare_exchange_weak(&users, &before, before - 1))
        continue;
    return before > 0 ? NVML_SUCCESS : NVML_UNINITIALIZED;
}

__attribute__((visibility("default"))) const char *nvmlErrorString(NvmlResult result);
const char *nvmlErrorString(NvmlResult result) {
    switch (result) {
    case NVML_SUCCESS: return "Success";
    case NVML_UNINITIALIZED: return "Uninitialized";
    case NVML_INVALID_ARGUMENT: return "Invalid Argument";
    case NVML_NOT_SUPPORTED: return "Not Supported";
    case NVML_NOT_FOUND: return "Not Found";
    case NVML_INSUFFICIENT_SIZE: return "Insufficient Size";
    default: return "Unknown Error";
    }
}

NVML_FUNCTION(nvmlSystemGetDriverVersion, char *version, unsigned size) {
    NVML_TRY(nvml_check(1, version));
    return nvml_give_text(DRIVER_RELEASE, version, size);
}

NVML_FUNCTION(nvmlSystemGetNVMLVersion, char *version, unsigned size) {
    return nvml_give_text(NVML_RELEASE, version, size);
}

NVML_FUNCTION(nvmlSystemGetCudaDriverVersion_v2, int *version) {
    if (!version)
        return NVML_INVALID_ARGUMENT;
    *version = CUDA_VERSION;
    return NVML_SUCCESS;
}
NVML_ALIAS(nvmlSystemGetCudaDriverVersion, nvmlSystemGetCudaDriverVersion_v2);
