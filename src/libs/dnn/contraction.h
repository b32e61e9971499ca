// Chooses and launches the kernels for a contraction, which kernels/arguments.h defines.
#pragma once

#include "libs/dnn/dnn.h"

typedef enum { METHOD_DIRECT, METHOD_GEMM, METHOD_TENSOR_GEMM, METHOD_COUNT } Method;

typedef struct {
    cudnnDataType_t type;
    Method method;
    bool may_split; // the depth, over more blocks, which takes a workspace
} Algorithm;

typedef struct {
    int64_t size, a_stride, other_stride, step;
} Digit;

// A digit of samples or channels, which varies fastest or slowest, with one for each axis if any.
Index index_of(Digit lone, bool lone_is_fastest, const Digit axes[AXES]);

// One group, no padding and an alpha of 1.
Contraction plain_contraction(Index rows, int64_t columns, Index depth);

// Completes a contraction whose indices, window origins and extents are set.
void contraction_find_edges(Contraction *work);

bool method_has_type(Method method, cudnnDataType_t type, const Card *card);

// The GEMMs have bits for only so many taps that can reach padding.
bool contraction_fits_gemm(const Contraction *work);

// Whether tf32 would save enough time to be worth its lost precision.
bool tf32_pays(double multiplications);

size_t contraction_workspace(const Handle *handle, const Contraction *work, Algorithm algorithm);

// Allocates what the workspace lacks.
Status contraction_run(const Handle *handle, Contraction work, Algorithm algorithm,
                       Workspace workspace);
