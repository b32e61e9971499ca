// Runs PTX kernels inside a test, with no launcher and no CUDA API. Whatever goes wrong with the
// rig itself fails the test.
#pragma once

#include "device/simulation.h"
#include "exec/spread.h"

typedef struct {
    const char *gpu;         // NULL for a100
    const char *settings[8]; // "key=value"
    bool timed, portable, check;
    bool general;     // the handlers that `check` uses, without its checks
    uint32_t threads; // 0 for one; they are used however crowded the machine is
} RigOptions;

typedef struct Rig Rig;

Rig *rig_open(RigOptions options);
void rig_close(Rig *rig);
const Gpu *rig_gpu(const Rig *rig);
BatchCounts rig_batches(const Rig *rig);

// Zeroed device memory. The pointer is both the test's and the kernel's.
void *rig_allocate(Rig *rig, size_t bytes);
// The same, but a kernel can see that the host may write to it.
void *rig_allocate_mapped(Rig *rig, size_t bytes);
// For a test's own regions, such as textures.
AddressSpace *rig_memory(Rig *rig);

typedef struct {
    Dim3 grid, block; // a zero counts as one
    uint32_t dynamic_shared_bytes;
    const void *pointers[8]; // the kernel's parameters, as .u64 each; or else
    const void *parameters;  // their bytes
    TimingWish wish;
    bool allows_stray_loads;
    bool stops_for_host;       // give it up as soon as it waits for the host
    uint64_t max_instructions; // 0 for 10^8
    const struct TextureView *(*find_texture)(void *context, uint64_t handle);
} RigLaunch;

typedef struct {
    bool ran;          // to its end
    ErrorKind refusal; // why the text was not accepted
    FaultKind fault;
    bool polled_host; // when it was given up as stuck
    char message[2048];
    char printed[4096];
    MetricValues metrics;
    Hotspot hotspots[MAX_HOTSPOTS]; // with their lines, but not their files
    uint32_t hotspot_count;
} RigResult;

// Runs the first kernel of a module. Text without a .version gets a header for sm_90.
// The result lasts until the next run.
const RigResult *rig_try(Rig *rig, const char *ptx, RigLaunch launch);

// The same, but fails the test unless the kernel runs to its end.
const RigResult *rig_run(Rig *rig, const char *ptx, RigLaunch launch);

// A module around the body of a kernel. It declares %p<32>, 16-bit %h<32>, %r<128>, %f<64>,
// %rd<64> and %fd<32>, and loads the first four pointers into %a, %b, %c and %d, %tid.x into %t
// and %ctaid.x into %n.
#define RIG_KERNEL(body) RIG_KERNEL_START body "\nret;\n}\n"
#define RIG_KERNEL_START                                                                           \
    ".visible .entry test(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 d) {\n"         \
    ".reg .pred %p<32>; .reg .b16 %h<32>; .reg .b32 %r<128>, %t, %n; .reg .f32 %f<64>;\n"          \
    ".reg .b64 %rd<64>, %a, %b, %c, %d; .reg .f64 %fd<32>;\n"                                      \
    "ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %c, [c]; ld.param.u64 %d, [d];\n"    \
    "mov.u32 %t, %tid.x; mov.u32 %n, %ctaid.x;\n"

// The instructions that RIG_KERNEL adds to each warp.
enum { RIG_KERNEL_INSTRUCTIONS = 7 };
