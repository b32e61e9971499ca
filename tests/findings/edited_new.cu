// The program of edited_old.cu after some edits. Its kernels are in another order, `transpose` has
// a new name and has lost its padding, one load of `blend` has a stride, `negate` has only a new
// name, and `clamp` has given way to something else.
#include "edited.h"

__global__ void blend(const float *a, const float *b, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    float second = b[i * 32 % (SIDE * SIDE)];
    float first = a[i];
    out[i] = 0.25f * first + 0.75f * second;
}

__global__ void flip_sign(float *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = -values[i];
}

__global__ void number(int *indices, int first) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    indices[i] = first + i;
}

__global__ void turn_over(const float *in, float *out) {
    __shared__ float tile[32][32];
    int x = blockIdx.x * 32, y = blockIdx.y * 32;

    // Rows in.
    for (int row = threadIdx.y; row < 32; row += 8)
        tile[row][threadIdx.x] = in[(y + row) * SIDE + x + threadIdx.x];
    __syncthreads();

    // Columns out.
    for (int row = threadIdx.y; row < 32; row += 8)
        out[(x + row) * SIDE + y + threadIdx.x] = tile[threadIdx.x][row];
}

int main() {
    turn_over<<<dim3(32, 32), dim3(32, 8)>>>(zeros(), zeros());
    blend<<<ITEMS / 256, 256>>>(zeros(), zeros(), zeros());
    flip_sign<<<64, 256>>>(zeros());
    number<<<64, 256>>>((int *)zeros(), 1);
    return cudaDeviceSynchronize() != cudaSuccess;
}
