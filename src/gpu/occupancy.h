// How many blocks of a kernel fit on one SM at a time.
#pragma once

#include "gpu/gpu.h"

typedef struct {
    uint32_t threads;
    uint32_t registers_per_thread;
    uint32_t shared_bytes; // static and dynamic
} BlockDemand;

// Stored in profiles as the metric occupancy_limiter: add values only at the end.
typedef enum {
    LIMITED_BY_WARPS,
    LIMITED_BY_BLOCKS,
    LIMITED_BY_REGISTERS,
    LIMITED_BY_SHARED_MEMORY,
} OccupancyLimiter;

typedef struct {
    uint32_t blocks_per_sm; // 0 when not even one fits
    uint32_t warps_per_block;
    uint32_t shared_bytes_per_block; // as allocated, with the system's share
    uint32_t preferred_shared_bytes; // that the SM sets aside even if the blocks need less
    OccupancyLimiter limiter;
} Occupancy;

Occupancy gpu_occupancy(const Gpu *gpu, BlockDemand demand);
// `carve_out` is the kernel's preference for shared memory, in percent plus one; 0 for none.
Occupancy gpu_preferred_occupancy(const Gpu *gpu, BlockDemand demand, uint32_t carve_out);

// The bytes that an SM sets aside from L1 in order to have `shared_bytes` of shared memory.
uint64_t gpu_carve_out(const Gpu *gpu, uint64_t shared_bytes);
