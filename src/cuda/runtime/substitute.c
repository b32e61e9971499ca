#include "cuda/runtime/substitute.h"

#include <stdlib.h>

#include "cuda/exports/export_table.h"

static const char prefix[] = "_ZN2at6native29vectorized_elementwise_kernelILi8E";
enum { WIDTH_AT = sizeof prefix - 3 };

static bool needs_twin(CUkernel twin) {
    CUfunction function;
    int target;
    return cuKernelGetFunction(&function, twin) == CUDA_SUCCESS &&
           cuFuncGetAttribute(&target, CU_FUNC_ATTRIBUTE_PTX_VERSION, function) == CUDA_SUCCESS &&
           target != 90 && target != 100;
}

bool substitute_kernel(CUlibrary library, const char *name, CUkernel *kernel) {
    char *twin_name = strncmp(name, prefix, strlen(prefix)) == 0 ? strdup(name) : NULL;
    if (!twin_name)
        return false;
    twin_name[WIDTH_AT] = '4';
    CUkernel twin;
    bool exists = cuLibraryGetKernel(&twin, library, twin_name) == CUDA_SUCCESS;
    free(twin_name);
    if (!exists || !needs_twin(twin))
        return false;
    const void *table;
    if (cuGetExportTable(&table, &WARPGAUGE_TABLE_ID) == CUDA_SUCCESS)
        ((const WarpgaugeTable *)table)
            ->remark("PyTorch's element-wise kernels take vectors of 4 here; on the real card some "
                     "take 8, but it has no PTX for those");
    *kernel = twin;
    return true;
}
