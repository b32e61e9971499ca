// Kernels whose lines have counts that can be worked out by hand. Comments name the lines.
#include <cstdlib>
#include <cstring>

#include <unistd.h>

__device__ float fetch(const float *in, int index) {
    return __ldg(in + index); // fetch
}

__device__ float fetch_strided(const float *in, int stride) {
    return fetch(in, threadIdx.x * stride); // middle
}

// Blocks of 64 threads.
__global__ void counted(const float *in, float *out) {
    __shared__ float row[64 * 4];
    float near = fetch(in, threadIdx.x);                   // near
    float far = fetch_strided(in + blockIdx.x * 1024, 16); // far
    row[threadIdx.x * 4] = near + far;                     // banks <b>=1+1</b>
    __syncthreads();                                       // barrier
    if (threadIdx.x % 4 == 0)                              // branch
        atomicAdd(out, row[threadIdx.x]);                  // atomic
}

// The first block spins until the last has run.
__global__ void waiting(volatile int *flag) {
    if (blockIdx.x == gridDim.x - 1)
        *flag = 1;
    while (!*flag)
        continue;
}

__global__ void library(double *values) {
    double x = values[threadIdx.x] + 1.5;
    values[threadIdx.x] = pow(x, x); // power
}

__global__ void angles(float *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = sinf(values[i] + 1e6f); // sine
}

// Arguments: launches of `counted`, its blocks, and "abruptly" to end without running destructors
// or "angles" to launch that kernel too.
int main(int argc, char **argv) {
    int launches = argc > 1 ? atoi(argv[1]) : 1, blocks = argc > 2 ? atoi(argv[2]) : 3;
    float *data;
    cudaMalloc(&data, (blocks + 1) * 4096);
    cudaMemset(data, 0, (blocks + 1) * 4096);
    waiting<<<8, 32>>>((int *)data);
    library<<<1, 32>>>((double *)data + 32);
    for (int i = 0; i < launches; i++)
        counted<<<blocks, 64>>>(data, data + blocks * 1024);
    if (argc > 3 && !strcmp(argv[3], "angles"))
        angles<<<blocks, 1024>>>(data);
    int status = cudaDeviceSynchronize() != cudaSuccess;
    if (argc > 3 && !strcmp(argv[3], "abruptly"))
        _exit(status);
    return status;
}
