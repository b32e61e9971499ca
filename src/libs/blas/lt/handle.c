// A cuBLASLt handle holds nothing, so a cuBLAS handle serves as one, as NVIDIA documents.
#include <stdlib.h>

#include "libs/blas/lt/descriptors.h"

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
    Card card;
    REQUIRE(handle);
    if (library_card(&card) != CUDA_SUCCESS)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = malloc(1);
    return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
    free(handle);
    return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

const char *cublasLtGetStatusName(cublasStatus_t status) {
    return status_name(status);
}

const char *cublasLtGetStatusString(cublasStatus_t status) {
    return status_description(status);
}

size_t cublasLtGetVersion(void) {
    return blas_version();
}

size_t cublasLtGetCudartVersion(void) {
    return blas_runtime_version();
}

cublasStatus_t cublasLtGetProperty(libraryPropertyType type, int *value) {
    return blas_property(type, value);
}
