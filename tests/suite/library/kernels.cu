// The small library whose history test_history.py makes, by editing this file.
constexpr int TILE = 32, ROWS = 8;
constexpr int STEPS = 12800;

extern "C" __global__ void transpose(float *out, const float *in, int n) {
    __shared__ float tile[TILE][TILE + 1];
    int x = blockIdx.x * TILE, y = blockIdx.y * TILE;
    for (int row = threadIdx.y; row < TILE; row += ROWS)
        tile[row][threadIdx.x] = in[(y + row) * n + x + threadIdx.x];
    __syncthreads();
    for (int row = threadIdx.y; row < TILE; row += ROWS)
        out[(x + row) * n + y + threadIdx.x] = tile[threadIdx.x][row];
}

// Converges on twice the input.
extern "C" __global__ void relax(float *out, const float *in, int n) {
    int index = threadIdx.y * n + threadIdx.x;
    float source = in[index], value = 0;
#pragma unroll 32
    for (int step = 0; step < STEPS; step++)
        value = value * 0.5f + source;
    out[index] = value;
}
