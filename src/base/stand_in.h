// The kernels of our own cuBLAS, cuDNN, cuFFT and cuRAND take the place of NVIDIA's, whose times
// differ. Their names say so, and a name goes wherever a launch does: profiles, checkpoints, CSV.
#pragma once

#include <stdbool.h>
#include <string.h>

#define STAND_IN_PREFIX "standin_cu" // as in standin_cublas_dot_f32

static inline bool kernel_is_stand_in(const char *name) {
    return strncmp(name, STAND_IN_PREFIX, strlen(STAND_IN_PREFIX)) == 0;
}
