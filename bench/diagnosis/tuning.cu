// The cases that the method's constants were chosen on, and that the tests use.
#include "planted.h"

// The tile loses its padding.
__global__ void transpose(const float *in, float *out, int side) {
    __shared__ float tile[32][slow ? 32 : 33];
    int x = blockIdx.x * 32, y = blockIdx.y * 32;
    for (int row = threadIdx.y; row < 32; row += 8)
        tile[row][threadIdx.x] = in[(y + row) * side + x + threadIdx.x];
    __syncthreads();
    for (int row = threadIdx.y; row < 32; row += 8)
        out[(x + row) * side + y + threadIdx.x] = tile[threadIdx.x][row];
}

// Each thread takes a run of its own, instead of every 256th element.
__global__ void axpy(const float *x, float *y, int count) {
    for (int k = 0; k < 4; k++) {
        int i = blockIdx.x * BLOCK * 4 + k * BLOCK + threadIdx.x;
        int from = slow ? thread_index() * 4 + k : i;
        if (i < count)
            y[i] += 2 * x[from];
    }
}

// The threads that add are scattered over the warps.
__global__ void reduce(const float *in, float *out, int count) {
    __shared__ float part[BLOCK];
    int t = threadIdx.x;
    part[t] = thread_index() < count ? in[thread_index()] : 0;
    for (int step = 1; step < BLOCK; step *= 2) {
        __syncthreads();
        int partner = slow ? t + step : t + BLOCK / 2 / step;
        if (slow ? !(t & (2 * step - 1)) : t < BLOCK / 2 / step)
            part[t] = sqrtf(part[t] * part[t] + part[partner] * part[partner]);
    }
    if (!t)
        out[blockIdx.x] = part[0];
}

// Each product gets a needless scaling.
__global__ void product(const float *a, const float *b, float *c, int side, float scale) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0;
    for (int k = 0; k < side; k += 16) {
        left[y][x] = a[row * side + k + x];
        right[y][x] = b[(k + y) * side + column];
        __syncthreads();
        for (int i = 0; i < 16; i++)
            sum += (slow ? left[y][i] * scale : left[y][i]) * right[i][x];
        __syncthreads();
    }
    c[row * side + column] = sum;
}

// A second gather for each element.
__global__ void spmv(const int *starts, const int *columns, const float *values, const float *x,
                     float *y, int rows) {
    int row = thread_index() / 8, lane = threadIdx.x % 8;
    float sum = 0;
    if (row < rows)
        for (int i = starts[row] + lane; i < starts[row + 1]; i += 8)
            sum += values[i] * x[columns[i]] * (slow ? x[rows - 1 - columns[i]] : 1);
    for (int offset = 4; offset; offset /= 2)
        sum += __shfl_xor_sync(~0U, sum, offset);
    if (row < rows && !lane)
        y[row] = sum;
}

// A literal without its f. The grid is the same for any input.
__global__ void decay(float *values, int count) {
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x)
        values[i] = slow ? values[i] * 0.99 + 0.01 : values[i] * 0.99f + 0.01f;
}

// The polynomial is evaluated to a higher degree.
__global__ void series(float *values, int count, int terms) {
    int i = thread_index();
    if (i >= count)
        return;
    float x = values[i], sum = 0;
    for (int k = 0; k < terms; k++)
        sum = sum * x + 1.f / (k + 1);
    values[i] = sum;
}

// Counting goes straight to global memory.
__global__ void histogram(const float *values, int count, float *bins) {
    __shared__ unsigned own[64];
    if (threadIdx.x < 64)
        own[threadIdx.x] = 0;
    __syncthreads();
    for (int k = 0, i = blockIdx.x * BLOCK * 4 + threadIdx.x; k < 4 && i < count; k++, i += BLOCK) {
        int bin = values[i] * values[i] * 64;
        slow ? (void)atomicAdd(&bins[bin], 1.f) : (void)atomicAdd(&own[bin], 1U);
    }
    __syncthreads();
    if (threadIdx.x < 64)
        atomicAdd(&bins[threadIdx.x], (float)own[threadIdx.x]);
}

// Four times the threads, which each move a quarter as much.
__global__ void scale(const float *in, float *out, int count) {
    int i = thread_index();
    if (slow && i < count)
        out[i] = 3 * in[i];
    if (!slow && i < count / 4) {
        float4 v = reinterpret_cast<const float4 *>(in)[i];
        reinterpret_cast<float4 *>(out)[i] = {3 * v.x, 3 * v.y, 3 * v.z, 3 * v.w};
    }
}

// Blelloch's scan loses the padding of its indices.
__global__ void scan(const float *in, float *out) {
    __shared__ float tree[2 * BLOCK + 16];
    auto node = [&](int i) -> float & { return tree[slow ? i : i + i / 32]; };
    int t = threadIdx.x, base = blockIdx.x * 2 * BLOCK;
    node(t) = in[base + t];
    node(t + BLOCK) = in[base + t + BLOCK];
    for (int step = 1; step <= BLOCK; step *= 2) {
        __syncthreads();
        if (int i = 2 * step * (t + 1) - 1; i < 2 * BLOCK)
            node(i) += node(i - step);
    }
    for (int step = BLOCK / 2; step; step /= 2) {
        __syncthreads();
        if (int i = 2 * step * (t + 1) - 1; i + step < 2 * BLOCK)
            node(i + step) += node(i);
    }
    __syncthreads();
    out[base + t] = node(t);
    out[base + t + BLOCK] = node(t + BLOCK);
}

static void run_scan(int size) {
    int blocks = blocks_for(size / 2, 2 * BLOCK), count = blocks * 2 * BLOCK;
    float *in = random_floats(count), *out = device_array<float>(count);
    scan<<<blocks, BLOCK>>>(in, out);
    finish(out, count / 4);
}

static void run_transpose(int size) {
    int side = side_of(size * 2, 32);
    float *in = random_floats(side * side), *out = device_array<float>(side * side);
    transpose<<<dim3(side / 32, side / 32), dim3(32, 8)>>>(in, out, side);
    finish(out, size / 4);
}

static void run_axpy(int size) {
    float *x = random_floats(size * 2 + BLOCK * 4), *y = device_array<float>(size * 2);
    axpy<<<blocks_for(size * 2, BLOCK * 4), BLOCK>>>(x, y, size * 2);
    finish(y, size / 4);
}

static void run_reduce(int size) {
    float *in = random_floats(size / 2), *out = device_array<float>(blocks_for(size / 2));
    reduce<<<blocks_for(size / 2), BLOCK>>>(in, out, size / 2);
    finish(out, blocks_for(size / 2));
}

static void run_product(int size) {
    int side = side_of(size / 8, 16), count = side * side;
    float *a = random_floats(count), *b = random_floats(count), *c = device_array<float>(count);
    product<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(a, b, c, side, 1);
    finish(c, count);
}

static void run_spmv(int size) {
    int rows = size / 16, longest = 16 + mix(seed++) % 32;
    std::vector<int> starts{0}, columns;
    for (int row = 0; row < rows; row++) {
        for (int left = 1 + mix(seed++) % longest; left; left--)
            columns.push_back((row + mix(seed++) % 512) % rows);
        starts.push_back(columns.size());
    }
    float *values = random_floats(columns.size()), *x = random_floats(rows);
    float *y = device_array<float>(rows);
    spmv<<<blocks_for(rows * 8), BLOCK>>>(device_copy(starts), device_copy(columns), values, x, y,
                                          rows);
    finish(y, rows);
}

static void run_decay(int size) {
    float *values = random_floats(size * 2);
    decay<<<80, BLOCK>>>(values, size * 2);
    finish(values, size / 4);
}

static void run_series(int size) {
    float *values = random_floats(size / 2);
    series<<<blocks_for(size / 2), BLOCK>>>(values, size / 2, slow ? 36 : 32);
    finish(values, size / 4);
}

static void run_histogram(int size) {
    float *values = random_floats(size), *bins = device_array<float>(64);
    histogram<<<blocks_for(size, BLOCK * 4), BLOCK>>>(values, size, bins);
    finish(bins, 64);
}

static void run_scale(int size) {
    int count = size / 4 * 4;
    float *in = random_floats(count), *out = device_array<float>(count);
    scale<<<blocks_for(slow ? count : count / 4), BLOCK>>>(in, out, count);
    finish(out, size / 4);
}

int main(int argc, char **argv) {
    return run_case({{"transpose", run_transpose},
                     {"axpy", run_axpy},
                     {"reduce", run_reduce},
                     {"product", run_product},
                     {"spmv", run_spmv},
                     {"decay", run_decay},
                     {"series", run_series},
                     {"histogram", run_histogram},
                     {"scale", run_scale},
                     {"scan", run_scan}},
                    argc, argv);
}
