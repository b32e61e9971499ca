// A plan of cuFFT only describes its transform; nothing is computed ahead.
#pragma once

#include <cufftXt.h>

#include "libs/fft/transform.h"

typedef struct {
    bool exists, is_made;
    Transform transform;
    cufftType type;
    Workspace workspace;
    CUstream stream;
} Plan;

cufftResult plan_load(cufftHandle handle, Plan *plan);
cufftResult plan_store(cufftHandle handle, Plan plan); // for a handle that was loaded
