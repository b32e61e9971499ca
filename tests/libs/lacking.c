// Asks for what our libraries lack, twice, and carries on as a careless program would.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufftXt.h>
#include <curand.h>
#include <stdio.h>

int main(void) {
    cublasHandle_t blas;
    cufftHandle plan;
    curandGenerator_t generator;
    if (cublasCreate(&blas) || cufftCreate(&plan))
        return 1;
    for (int i = 0; i < 2; i++) {
        long long n = 8;
        size_t bytes;
        int refused =
            cublasSgetrfBatched(blas, 1, NULL, 1, NULL, NULL, 1) == CUBLAS_STATUS_NOT_SUPPORTED;
        refused += cublasLtLoggerSetLevel(1) == CUBLAS_STATUS_NOT_SUPPORTED;
        refused += cufftXtMakePlanMany(plan, 1, &n, NULL, 1, 1, CUDA_C_16F, NULL, 1, 1, CUDA_C_16F,
                                       1, &bytes, CUDA_C_16F) == CUFFT_NOT_SUPPORTED;
        refused += curandCreateGenerator(&generator, CURAND_RNG_QUASI_SOBOL32) ==
                   CURAND_STATUS_ARCH_MISMATCH;
        printf("%d refused\n", refused);
    }
    return 0;
}
