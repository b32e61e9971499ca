#include "libs/blas/api.h"

cublasStatus_t status_from_driver(CUresult result) {
    switch (result) {
    case CUDA_SUCCESS: return CUBLAS_STATUS_SUCCESS;
    case CUDA_ERROR_OUT_OF_MEMORY: return CUBLAS_STATUS_ALLOC_FAILED;
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_NO_DEVICE: return CUBLAS_STATUS_NOT_INITIALIZED;
    case CUDA_ERROR_NOT_SUPPORTED: return CUBLAS_STATUS_NOT_SUPPORTED;
    default: return CUBLAS_STATUS_EXECUTION_FAILED;
    }
}

typedef struct {
    cublasStatus_t status;
    const char *name, *description;
} StatusWords;

static StatusWords words_for(cublasStatus_t status) {
#define STATUS(name, description)                                                                  \
    { CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, description }
    static const StatusWords table[] = {
        STATUS(SUCCESS, "success"),
        STATUS(NOT_INITIALIZED, "the library was not initialized"),
        STATUS(ALLOC_FAILED, "an allocation failed"),
        STATUS(INVALID_VALUE, "an argument is invalid"),
        STATUS(ARCH_MISMATCH, "the device lacks a needed feature"),
        STATUS(MAPPING_ERROR, "an access to device memory failed"),
        STATUS(EXECUTION_FAILED, "a kernel failed to run"),
        STATUS(INTERNAL_ERROR, "an internal operation failed"),
        STATUS(NOT_SUPPORTED, "the request is not supported"),
        STATUS(LICENSE_ERROR, "a licence check failed"),
    };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].status == status)
            return table[i];
    return (StatusWords){status, "<unknown>", "unknown status"};
}

const char *status_name(cublasStatus_t status) {
    return words_for(status).name;
}

const char *status_description(cublasStatus_t status) {
    return words_for(status).description;
}

int blas_version(void) {
    return library_soname_version == 12 ? 120901 : 130100;
}

size_t blas_runtime_version(void) {
    return library_soname_version == 12 ? 12090 : 13000;
}

cublasStatus_t blas_property(libraryPropertyType type, int *value) {
    REQUIRE(value && type <= PATCH_LEVEL);
    *value = blas_version() /
             (type == MAJOR_VERSION   ? 10000
              : type == MINOR_VERSION ? 100
                                      : 1) %
             100;
    return CUBLAS_STATUS_SUCCESS;
}

bool operation_is_valid(cublasOperation_t operation) {
    return operation == CUBLAS_OP_N || operation == CUBLAS_OP_T || operation == CUBLAS_OP_C;
}

Matrix matrix_after(cublasOperation_t operation, Matrix matrix) {
    matrix.is_conjugated = operation == CUBLAS_OP_C;
    return operation == CUBLAS_OP_N ? matrix : matrix_transposed(matrix);
}

// The types of the sums and the arithmetic. The emulated and the fast forms only permit a shortcut.
static Element read_compute_type(cublasComputeType_t compute, GemmMath *math) {
    enum { EMULATED_32F = 78, EMULATED_64F = 79 }; // which older headers lack
    *math = GEMM_MATH_DEFAULT;
    switch ((int)compute) {
    case CUBLAS_COMPUTE_16F: *math = GEMM_MATH_HALF_SUMS; return ELEMENT_F16;
    case CUBLAS_COMPUTE_16F_PEDANTIC: *math = GEMM_MATH_PEDANTIC; return ELEMENT_F16;
    case CUBLAS_COMPUTE_32F_PEDANTIC: *math = GEMM_MATH_PEDANTIC; return ELEMENT_F32;
    case CUBLAS_COMPUTE_64F_PEDANTIC: *math = GEMM_MATH_PEDANTIC; return ELEMENT_F64;
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
        *math = library_may_use_tf32() ? GEMM_MATH_TF32 : GEMM_MATH_DEFAULT;
        return ELEMENT_F32;
    case EMULATED_32F:
    case CUBLAS_COMPUTE_32F: return ELEMENT_F32;
    case EMULATED_64F:
    case CUBLAS_COMPUTE_64F: return ELEMENT_F64;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return ELEMENT_I32;
    default: return ELEMENT_UNKNOWN;
    }
}

static bool is_documented(Element compute, Element factor, Element result) {
    switch (compute) {
    case ELEMENT_F16: return factor == ELEMENT_F16 && result == ELEMENT_F16;
    case ELEMENT_I32: return factor == ELEMENT_I8 && result == ELEMENT_I32;
    case ELEMENT_F64: return factor == result && element_real(factor) == ELEMENT_F64;
    case ELEMENT_F32:
        if (factor == result)
            return element_real(element_sum(factor)) == ELEMENT_F32;
        return result == ELEMENT_F32 && element_bytes(factor) < element_bytes(result);
    default: return false;
    }
}

cublasStatus_t choose_math(cublasComputeType_t compute, cudaDataType a, cudaDataType b,
                           cudaDataType d, GemmMath *math, Element *scale) {
    Element factor = element_from_cuda(a), result = element_from_cuda(d);
    Element computed_in = read_compute_type(compute, math);
    if (factor == ELEMENT_UNKNOWN || result == ELEMENT_UNKNOWN || result == ELEMENT_I8)
        return library_refuse("a cuBLAS product of cudaDataType %d into %d (FP8, FP4, 8-bit "
                              "results and complex integers)",
                              a, d);
    if (a != b || !is_documented(computed_in, factor, result))
        return CUBLAS_STATUS_NOT_SUPPORTED; // by NVIDIA's library either
    *scale = computed_in == ELEMENT_F16 ? ELEMENT_F16 : element_sum(result);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t check_sizes_fit(int64_t m, int64_t n, int64_t k) {
    enum { LARGEST = INT32_MAX - 1023 }; // which leaves room to round up to a tile
    if (MAX(MAX(m, n), k) > LARGEST)
        return library_refuse("a cuBLAS matrix with a dimension over %d", LARGEST);
    return CUBLAS_STATUS_SUCCESS;
}
