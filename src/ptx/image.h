// What a program hands to CUDA as device code: a fatbin or its wrapper, a cubin, or PTX text.
#pragma once

#include "ptx/module.h"

#define IMAGE_SIZE_UNKNOWN SIZE_MAX // the CUDA API passes only a pointer

typedef struct Image Image;

// What ptxas gave a kernel.
typedef struct {
    uint32_t registers;
    uint32_t stack_bytes;
    unsigned architecture;
    bool is_assembled; // the program came without a cubin, and we had ptxas make one
} CubinResources;

// Chooses the PTX and the cubin that best suit a compute capability and unpacks them into memory
// of its own. An image without PTX fails with ERROR_UNSUPPORTED, saying how to rebuild it.
Image *image_open(const void *data, size_t size, unsigned compute_capability, Error *error);
void image_close(Image *image);

// One text, or one for each object of an -rdc build.
const PtxSource *image_sources(const Image *image, size_t *count);

// False when no cubin has the kernel.
bool image_kernel_resources(const Image *image, const char *kernel, CubinResources *resources);
