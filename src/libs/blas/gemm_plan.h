// Chooses the kernel for a product, and how to divide the work.
#pragma once

#include "libs/blas/gemm.h"

typedef struct {
    int rows, columns, depth, warps, stages, rate_percent;
} Tile;

// Each kind asks more of its matrices than the one before; see CHUNK_BYTES.
typedef enum { KIND_ANY_LAYOUT, KIND_ONE_LAYOUT, KIND_TENSOR } FamilyKind;

typedef struct {
    const char *name;
    KernelImage *image;
    Element factor; // to which A and B are converted, if they differ
    FamilyKind kind;
    const Tile *tiles; // ends with an empty one
} Family;

typedef struct {
    const Family *family; // NULL for a matrix-vector product
    const Tile *tile;
    unsigned blocks, block[2], shared_bytes;
    int32_t splits, k_per_split;
} GemmPlan;

Element gemm_sum_type(const Gemm *gemm);

bool gemm_has_tensor_cores(const Gemm *gemm, const Card *card);

// For a product with no dimension of 0.
GemmPlan gemm_plan(const Gemm *gemm, const Card *card);
