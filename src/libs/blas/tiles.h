// The shapes in which GEMM kernels are compiled. The kernels and the planner both expand these.
#pragma once

// The tile of D that a block computes, the k that it takes at a time, how its warps divide the
// tile, its stages in shared memory, and the percentage of its pipe's rate that it can sustain.
// clang-format off
//                                   rows columns depth  warps  stages rate
#define F32_TILES(X, family)  X(family,  64,  64, 16,    2, 2,   2,    70) \
                              X(family,  32,  32, 16,    1, 2,   2,    55)
#define F64_TILES(X, family)  X(family,  64,  64, 16,    2, 2,   2,    90) \
                              X(family,  32,  32, 16,    1, 4,   2,    70)
#define C32_TILES(X, family)  X(family,  32,  32, 16,    1, 4,   2,    60)
#define C64_TILES(X, family)  X(family,  64,  64,  8,    2, 4,   2,    90) \
                              X(family,  32,  32,  8,    1, 4,   2,    70)
#define I32_TILES(X, family)  X(family,  64,  64, 16,    2, 2,   2,    80)

// The rest have a kernel for each pair of layouts.
#define LARGE_F32_TILES(X, family) X(family, 128, 128, 16, 2, 2, 2,    90)
#define LARGE_C32_TILES(X, family) X(family,  64,  64, 16, 2, 2, 2,    90)
#define HALF_TILES(X, family) X(family, 256, 128, 64,    4, 2,   3,    92) \
                              X(family, 128, 128, 64,    2, 2,   2,    85) \
                              X(family,  64,  64, 64,    2, 2,   3,    55)
#define TF32_TILES(X, family) X(family, 256, 128, 32,    4, 2,   3,    92) \
                              X(family, 128, 128, 32,    2, 2,   2,    85) \
                              X(family,  64,  64, 32,    2, 2,   3,    55)
#define DMMA_TILES(X, family) X(family, 128,  64, 16,    2, 2,   2,    90)
// These need no cp.async, which came with sm_80.
#define SM70_TILES(X, family) X(family, 256, 128, 32,    4, 2,   2,    85) \
                              X(family,  64,  64, 32,    2, 2,   2,    55)
#define HALF_SUM_TILES(X, family) X(family, 256, 128, 32, 4, 2,  2,    85)
// clang-format on

// Kernels for one layout copy in whole chunks, so their factors must be made of aligned ones. Those
// on tensor cores also read C and write D a chunk of sums at a time.
enum { CHUNK_BYTES = 16 };

// A factor's share of one stage. The padding keeps fragments free of bank conflicts.
#define TENSOR_PADDING_BYTES(element_bytes) ((element_bytes) == 8 ? 32 : 16)
#define TENSOR_STAGE_BYTES(outer, depth, element_bytes)                                            \
    ((outer) * ((depth) * (element_bytes) + TENSOR_PADDING_BYTES(element_bytes)))
