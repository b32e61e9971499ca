// Launches whose traffic and work can be worked out by hand.
#include <cstdlib>

__global__ void sweep(const float4 *in, float4 *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i];
}

// Every block reads the same 8 KiB, twice.
__global__ void consult(const float *table, float *out) {
    float sum = 0;
    for (int turn = 0; turn < 16; turn++)
        sum += table[(turn + blockIdx.x) % 8 * 256 + threadIdx.x];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void chase(const int *next, int *out, int steps) {
    int at = 0;
    for (int step = 0; step < steps; step++)
        at = next[at + 32 * step];
    *out = at;
}

__global__ void orbit(double *out, int turns) {
    double x = threadIdx.x;
    for (int turn = 0; turn < turns; turn++)
        x = x * x + 0.25;
    out[threadIdx.x] = x;
}

__global__ void hoard(float *out) {
    extern __shared__ float kept[];
    kept[threadIdx.x * 32] = threadIdx.x;
    __syncthreads();
    atomicAdd(out, kept[threadIdx.x]);
}

int main(int argc, char **argv) {
    constexpr int MIB = 1 << 20;
    int scale = argc > 1 ? atoi(argv[1]) : 1;
    char *a, *b;
    cudaMalloc(&a, 4 * MIB);
    cudaMalloc(&b, 4 * MIB);
    cudaMemset(a, 0, 2 * MIB);
    for (int pass = 0; pass < 2; pass++)
        sweep<<<4 * MIB / 16 / 256, 256>>>((float4 *)a, (float4 *)b);
    consult<<<512 * scale, 256>>>((float *)a, (float *)b);
    chase<<<1, 1>>>((int *)a, (int *)b, 100 * scale);
    orbit<<<216, 256>>>((double *)b, 200 * scale);
    cudaFuncSetAttribute(hoard, cudaFuncAttributeMaxDynamicSharedMemorySize, 80 << 10);
    hoard<<<64 * scale, 64, 80 << 10>>>((float *)b);
    return cudaDeviceSynchronize() != cudaSuccess;
}
