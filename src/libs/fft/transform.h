// A batch of Fourier transforms, as passes of the one kernel.
#pragma once

#include "libs/common/library.h"
#include "libs/fft/arguments.h"

enum { MAX_FFT_LENGTH = 1 << 29 }; // so that a chirp's convolution still has 32-bit indices

typedef struct {
    Values values;
    bool is_basic;                 // packed; in place, real rows are padded to their spectra's size
    int64_t strides[MAX_RANK + 1]; // otherwise: of the batch, then of each dimension
} DataLayout;

typedef struct {
    int rank;
    uint32_t sizes[MAX_RANK + 1]; // the batch, then each dimension, outermost first
    bool is_double;
    DataLayout input, output;
} Transform;

// For a transform out of place.
CUresult transform_workspace_bytes(const Transform *transform, size_t *bytes);

// Out of place, the input is left as it was.
CUresult transform_run(const Transform *transform, void *input, void *output, bool is_inverse,
                       Workspace workspace, CUstream stream);
