// What each of our stand-ins for NVIDIA's libraries needs: refusing by name, a context, and its
// kernels. They call only the driver API, so one library serves programs of either runtime.
#pragma once

#include <cuda.h>
#include <stdbool.h>

#include "base/bits.h"

// Returns the first result that is not zero, which is success in every CUDA API.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        __typeof__(call) tried = (call);                                                           \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

// Generated for each library: its API's "not supported", and the number that ends its soname.
extern const int library_not_supported;
extern const int library_soname_version;

// Says once that the program needed this ("... is not supported"), so that `warpgauge run` ends
// with status 3. Returns library_not_supported.
int library_refuse(const char *format, ...) PRINTF_LIKE(1, 2);

// NVIDIA_TF32_OVERRIDE=0 overrules whatever a program asks of any of NVIDIA's libraries.
bool library_may_use_tf32(void);

typedef struct {
    int compute_capability; // 80 for 8.0
    int sms;
    int shared_bytes_per_block; // the most that a kernel may ask for
    int fp32_per_fp64;          // the ratio of their rates
} Card;

// Describes the card of the thread's context. A thread without one gets the primary context of
// device 0, as it would from the runtime.
CUresult library_card(Card *card);

// One .cu file, compiled and embedded by warpgauge_kernels in CMake. It is loaded at first use.
typedef struct {
    const unsigned char *fatbin;
    CUlibrary loaded;
} KernelImage;

typedef struct {
    unsigned grid[3], block[3]; // a 0 stands for 1
    unsigned shared_bytes;
    CUstream stream;
} Launch;

// Every kernel is extern "C", has a name that starts with STAND_IN_PREFIX, and takes one structure.
// `format` and what follows make the name.
CUresult library_launch(KernelImage *image, Launch launch, const void *argument, const char *format,
                        ...) PRINTF_LIKE(4, 5);

// Device memory for the work that a call puts on a stream, which may be capturing a graph.
typedef struct {
    void *address;
    CUstream stream;
    bool is_allocated;
} Scratch;

typedef struct {
    void *address;
    size_t bytes;
} Workspace;

// Takes the caller's workspace if that is large enough, and otherwise allocates in stream order.
CUresult scratch_acquire(Scratch *scratch, size_t bytes, Workspace workspace, CUstream stream);
void scratch_release(Scratch *scratch);
