// On sm_90 and sm_100, PyTorch launches element-wise kernels that take vectors of 8, and it leaves
// them empty for every other target, such as the one that it has PTX for. Their twins with vectors
// of 4 take the same grid and give the same results.
#pragma once

#include "cuda/runtime/runtime.h"

// Whether another kernel must run in place of the named one; if so, gives it.
bool substitute_kernel(CUlibrary library, const char *name, CUkernel *kernel);
