// Seeded kernels that mean nothing, but mix all that the ways of running one could disagree on.
#pragma once

#include <stdint.h>

#include "base/text.h"

// The kernel takes four buffers of this size: one that it mostly reads, one that it mostly writes,
// one that it updates in place, and one for reductions. The last must start as zeros.
enum { RANDOM_BUFFERS = 4, RANDOM_BUFFER_BYTES = 1 << 18 };

typedef struct {
    Text ptx;
    uint32_t blocks, threads;
} RandomKernel;

RandomKernel random_kernel(uint64_t seed);
