// Handles and their settings, versions, and copies between the host and the device.
#include "libs/blas/classic/handle.h"

#include <stdlib.h>

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    Card card;
    REQUIRE(handle);
    if (library_card(&card) != CUDA_SUCCESS)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = calloc(1, sizeof **handle);
    return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    REQUIRE_HANDLE(handle);
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version) {
    (void)handle; // which may be NULL
    REQUIRE(version);
    *version = blas_version();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
    return blas_property(type, value);
}

size_t cublasGetCudartVersion(void) {
    return blas_runtime_version();
}

const char *cublasGetStatusName(cublasStatus_t status) {
    return status_name(status);
}

const char *cublasGetStatusString(cublasStatus_t status) {
    return status_description(status);
}

// As documented, this also gives up the caller's workspace.
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    REQUIRE_HANDLE(handle);
    handle->stream = stream;
    handle->workspace = (Workspace){0};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t bytes) {
    REQUIRE_HANDLE(handle);
    REQUIRE((uintptr_t)workspace % 256 == 0);
    handle->workspace = (Workspace){workspace, bytes};
    return CUBLAS_STATUS_SUCCESS;
}

#define GETTER(name, Type, field)                                                                  \
    cublasStatus_t cublasGet##name(cublasHandle_t handle, Type *value) {                           \
        REQUIRE_HANDLE(handle);                                                                    \
        REQUIRE(value);                                                                            \
        *value = handle->field;                                                                    \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }

#define SETTING(name, Type, field, is_valid)                                                       \
    GETTER(name, Type, field)                                                                      \
    cublasStatus_t cublasSet##name(cublasHandle_t handle, Type value) {                            \
        REQUIRE_HANDLE(handle);                                                                    \
        REQUIRE(is_valid);                                                                         \
        handle->field = value;                                                                     \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }

// Newer headers have modes that permit emulation, in bits 2 and 3.
enum { MATH_MODE_LIMIT = 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION };

GETTER(Stream_v2, cudaStream_t, stream)
SETTING(PointerMode_v2, cublasPointerMode_t, pointer_mode, value <= CUBLAS_POINTER_MODE_DEVICE)
SETTING(MathMode, cublasMath_t, math_mode, (unsigned)value < MATH_MODE_LIMIT)
// A permission and a hint, neither of which we use.
SETTING(AtomicsMode, cublasAtomicsMode_t, atomics_mode, value <= CUBLAS_ATOMICS_ALLOWED)
SETTING(SmCountTarget, int, sm_count_target, value >= 0)

// Without a stream it waits for the copy.
static cublasStatus_t copy_matrix(int64_t rows, int64_t columns, int64_t size, const void *from,
                                  int64_t from_leading, void *to, int64_t to_leading,
                                  const cudaStream_t *stream) {
    REQUIRE(rows >= 0 && columns >= 0 && size > 0 && from_leading > 0 && to_leading > 0);
    if (!rows || !columns)
        return CUBLAS_STATUS_SUCCESS;
    if (columns == 1 || (from_leading == rows && to_leading == rows)) {
        from_leading = to_leading = rows *= columns;
        columns = 1;
    }
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = (CUdeviceptr)from,
                          .srcPitch = from_leading * size,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = (CUdeviceptr)to,
                          .dstPitch = to_leading * size,
                          .WidthInBytes = rows * size,
                          .Height = columns};
    Card card;
    TRY(status_from_driver(library_card(&card)));
    CUresult result = stream ? cuMemcpy2DAsync(&copy, *stream) : cuMemcpy2DUnaligned(&copy);
    return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

#define COPIES(verb, suffix, Int)                                                                  \
    cublasStatus_t cublas##verb##Vector##suffix(Int n, Int size, const void *x, Int incx, void *y, \
                                                Int incy) {                                        \
        return copy_matrix(1, n, size, x, incx, y, incy, NULL);                                    \
    }                                                                                              \
    cublasStatus_t cublas##verb##VectorAsync##suffix(Int n, Int size, const void *x, Int incx,     \
                                                     void *y, Int incy, cudaStream_t stream) {     \
        return copy_matrix(1, n, size, x, incx, y, incy, &stream);                                 \
    }                                                                                              \
    cublasStatus_t cublas##verb##Matrix##suffix(Int rows, Int columns, Int size, const void *a,    \
                                                Int lda, void *b, Int ldb) {                       \
        return copy_matrix(rows, columns, size, a, lda, b, ldb, NULL);                             \
    }                                                                                              \
    cublasStatus_t cublas##verb##MatrixAsync##suffix(Int rows, Int columns, Int size,              \
                                                     const void *a, Int lda, void *b, Int ldb,     \
                                                     cudaStream_t stream) {                        \
        return copy_matrix(rows, columns, size, a, lda, b, ldb, &stream);                          \
    }

FOR_BOTH_WIDTHS(COPIES, Set)
FOR_BOTH_WIDTHS(COPIES, Get)
