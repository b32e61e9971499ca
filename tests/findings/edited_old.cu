// A program before some edits; edited_new.cu is the same after them.
#include "edited.h"

__global__ void transpose(const float *in, float *out) {
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32, y = blockIdx.y * 32;
    for (int row = threadIdx.y; row < 32; row += 8)
        tile[row][threadIdx.x] = in[(y + row) * SIDE + x + threadIdx.x];
    __syncthreads();
    for (int row = threadIdx.y; row < 32; row += 8)
        out[(x + row) * SIDE + y + threadIdx.x] = tile[threadIdx.x][row];
}

__global__ void blend(const float *a, const float *b, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float first = a[i];
    float second = b[i];
    out[i] = 0.25f * first + 0.75f * second;
}

__global__ void negate(float *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = -values[i];
}

__global__ void clamp(float *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = fminf(fmaxf(values[i], 0), 1);
}

int main() {
    transpose<<<dim3(32, 32), dim3(32, 8)>>>(zeros(), zeros());
    blend<<<ITEMS / 256, 256>>>(zeros(), zeros(), zeros());
    negate<<<64, 256>>>(zeros());
    clamp<<<64, 256>>>(zeros());
    return cudaDeviceSynchronize() != cudaSuccess;
}
