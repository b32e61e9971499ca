// Runs one kernel of library/kernels.cu from a PTX file, and checks its answer:
//   host FILE.ptx transpose|relax SIZE
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = 32, ROWS = 8, LARGEST = 512 };

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != CUDA_SUCCESS) {                                                              \
            fprintf(stderr, "%s failed\n", #call);                                                 \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static float numbers[LARGEST * LARGEST];

int main(int argc, char **argv) {
    int n = argc == 4 ? (int)strtol(argv[3], NULL, 10) : 0;
    if (n < TILE || n > LARGEST)
        return 2;
    size_t bytes = sizeof(float) * n * n;
    for (int i = 0; i < n * n; i++)
        numbers[i] = (float)i;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr in, out;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoad(&module, argv[1]));
    CHECK(cuModuleGetFunction(&kernel, module, argv[2]));
    CHECK(cuMemAlloc(&in, bytes));
    CHECK(cuMemAlloc(&out, bytes));
    CHECK(cuMemcpyHtoD(in, numbers, bytes));
    int is_transpose = !strcmp(argv[2], "transpose");
    unsigned blocks = is_transpose ? n / TILE : 1;
    CHECK(cuLaunchKernel(kernel, blocks, blocks, 1, TILE, is_transpose ? ROWS : 1, 1, 0, NULL,
                         (void *[]){&out, &in, &n}, NULL));
    CHECK(cuMemcpyDtoH(numbers, out, bytes));
    CHECK(cuDevicePrimaryCtxRelease(0));
    return numbers[1] != (is_transpose ? (float)n : 2);
}
