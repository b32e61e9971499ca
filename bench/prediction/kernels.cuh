// The kernels that the shipped models are trained on. They stress one part of a card or several,
// and their results do not matter. Inputs are zeros, so irregular addresses come from a hash.
//
// `n` is the number of threads, and `p` is each kernel's own parameter.
#pragma once

#include <cuda_fp16.h>
#include <mma.h>

#define KERNEL(name)                                                                               \
    __global__ void name(const float *__restrict__ a, const float *b, float *out, int n, int p)

__device__ inline int thread() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline unsigned scramble(unsigned x) {
    x = (x ^ x >> 15) * 0x2c1b3c6dU;
    return (x ^ x >> 13) * 0x297a2d39U >> 4;
}

KERNEL(fill) {
    out[thread()] = p;
}

KERNEL(blend) {
    out[thread()] = 0.25f * a[thread()] + 0.75f * b[thread()];
}

KERNEL(wide_copy) {
    ((float4 *)out)[thread()] = ((const float4 *)a)[thread()];
}

KERNEL(clamp_in_place) {
    for (int i = thread(); i < n * p; i += n)
        out[i] = fminf(fmaxf(out[i], -1.f), 1.f);
}

KERNEL(strided_read) {
    out[thread()] = a[thread() * p];
}

KERNEL(strided_write) {
    out[thread() * p] = a[thread()];
}

KERNEL(column_sums) {
    float sum = 0;
    for (int row = 0; row < p; row++)
        sum += a[row * n + thread()];
    out[thread()] = sum;
}

KERNEL(row_per_thread) {
    float sum = 0;
    for (int column = 0; column < p; column++)
        sum += a[thread() * p + column] * b[column];
    out[thread()] = sum;
}

KERNEL(row_per_warp) {
    float most = 0;
    for (int column = threadIdx.x % 32; column < 32 * p; column += 32)
        most = fmaxf(most, a[thread() / 32 * 32 * p + column]);
    for (int distance = 16; distance; distance /= 2)
        most = fmaxf(most, __shfl_xor_sync(~0U, most, distance));
    if (threadIdx.x % 32 == 0)
        out[thread() / 32] = most;
}

KERNEL(table_lookup) {
    float sum = 0;
    for (int i = 0; i < 4; i++)
        sum += b[(scramble(thread() * 4 + i) + (int)a[thread()]) & (p - 1)];
    out[thread()] = sum;
}

KERNEL(scatter) {
    out[scramble(thread()) & (p - 1)] = a[thread()];
}

KERNEL(chase) {
    unsigned at = thread() / 32;
    for (int step = 0; step < 24; step++)
        at = scramble(at + (int)a[(at & (p / 32 - 1)) * 32 + threadIdx.x % 32]);
    out[thread()] = at;
}

KERNEL(ragged_lists) {
    float sum = 0;
    int length = scramble(thread()) % p;
    for (int i = 0; i < length; i++)
        sum += b[(thread() + scramble(i + thread() / 8) % 4096 + (int)a[i * n + thread()])];
    out[thread()] = sum;
}

KERNEL(fir_filter) {
    float sum = 0;
    for (int tap = 0; tap < p; tap++)
        sum += a[thread() + tap] * b[tap];
    out[thread()] = sum;
}

KERNEL(box_blur) {
    float sum = 0;
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 3; x++)
            sum += a[thread() + y * p + x];
    out[thread()] = sum / 9;
}

KERNEL(untiled_product) {
    float sum = 0;
    for (int k = 0; k < p; k++)
        sum += a[thread() / 128 * p + k] * b[k * 128 + thread() % 128];
    out[thread()] = sum;
}

KERNEL(polynomial) {
    float x = a[thread()], y = 1;
    for (int i = 0; i < p; i++)
        y = y * x + 0.5f;
    out[thread()] = y;
}

KERNEL(independent_sums) {
    float x = a[thread()], y[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (int i = 0; i < p; i++)
        for (float &each : y)
            each = each * x + 0.5f;
    out[thread()] = y[0] + y[1] + y[2] + y[3] + y[4] + y[5] + y[6] + y[7];
}

KERNEL(double_orbit) {
    double x = a[thread()], v = 1;
    for (int i = 0; i < p; i++) {
        v -= 0.01 * x;
        x += 0.01 * v;
    }
    out[thread()] = x;
}

KERNEL(half_activation) {
    __half2 x = ((const __half2 *)a)[thread()], y = x, z = __float2half2_rn(0.5f);
    for (int i = 0; i < p; i++) {
        y = __hfma2(y, x, z);
        z = __hfma2(z, x, x);
    }
    ((__half2 *)out)[thread()] = __hadd2(y, z);
}

KERNEL(waves) {
    float x = a[thread()] + 1;
    for (int i = 0; i < p; i++)
        x = __sinf(x) + __expf(-x * x);
    out[thread()] = x;
}

KERNEL(pricing) {
    float x = a[thread()] + 2, y = b[thread()] + 3;
    for (int i = 0; i < p; i++)
        x = logf(x + y) / sqrtf(y + i) + expf(-x);
    out[thread()] = x;
}

KERNEL(hashing) {
    unsigned x = thread();
    for (int i = 0; i < p; i++)
        x = scramble(x) + x % (p + 3);
    out[thread()] = x;
}

KERNEL(escape_time) {
    float cx = thread() % 256 / 100.f - 2, cy = thread() / 256 * 512.f / n - 1, x = 0, y = 0;
    int turns = 0;
    for (; turns < p && x * x + y * y < 4; turns++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    out[thread()] = turns;
}

KERNEL(uneven_blocks) {
    float x = 0;
    for (int i = scramble(blockIdx.x) % 8 ? p / 8 : p; i; i--)
        x = x * x + a[thread() + 32 * i];
    out[thread()] = x;
}

KERNEL(gravity) {
    __shared__ float2 bodies[1024];
    float x = a[thread()], pull = 0;
    bodies[threadIdx.x] = ((const float2 *)b)[threadIdx.x];
    __syncthreads();
    for (int i = 0; i < p; i++) {
        float dx = bodies[i].x - x, inverse = rsqrtf(dx * dx + 0.1f);
        pull += bodies[i].y * dx * inverse * inverse * inverse;
    }
    out[thread()] = pull;
}

KERNEL(banked_table) {
    __shared__ float table[2048];
    table[threadIdx.x] = a[thread()];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < 24; i++)
        sum += table[(threadIdx.x * p + i) % 2048];
    out[thread()] = sum;
}

KERNEL(prefix_sums) {
    __shared__ float sums[1024];
    sums[threadIdx.x] = a[thread()];
    for (int distance = 1; distance < blockDim.x; distance *= 2) {
        __syncthreads();
        float before = threadIdx.x >= distance ? sums[threadIdx.x - distance] : 0;
        __syncthreads();
        sums[threadIdx.x] += before;
    }
    out[thread()] = sums[threadIdx.x];
}

KERNEL(block_minimum) {
    __shared__ float least[1024];
    float own = 1;
    for (int i = 0; i < p; i++)
        own = fminf(own, a[i * n + thread()]);
    least[threadIdx.x] = own;
    for (int half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            least[threadIdx.x] = fminf(least[threadIdx.x], least[threadIdx.x + half]);
    }
    if (!threadIdx.x)
        out[blockIdx.x] = least[0];
}

// Each thread keeps 4 by 4 sums.
KERNEL(outer_products) {
    __shared__ float4 left[1024], right[1024];
    float sums[4][4] = {};
    for (int tile = 0; tile < p; tile++) {
        left[threadIdx.x] =
            ((const float4 *)a)[(blockIdx.x / 4 * p + tile) * blockDim.x + threadIdx.x];
        right[threadIdx.x] =
            ((const float4 *)b)[(blockIdx.x % 4 * p + tile) * blockDim.x + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < 8; k++) {
            float4 x = left[k * 8 + threadIdx.x / 8 % 8], y = right[k * 8 + threadIdx.x % 8];
            for (int i = 0; i < 16; i++)
                sums[i / 4][i % 4] += (&x.x)[i / 4] * (&y.x)[i % 4];
        }
        __syncthreads();
    }
    for (int i = 0; i < 16; i++)
        out[i * n + thread()] = sums[i / 4][i % 4];
}

KERNEL(staged_distances) {
    __shared__ float points[1024], centres[1024];
    float sum = 0;
    for (int tile = 0; tile < p; tile++) {
        points[threadIdx.x] = a[tile * n + thread()];
        centres[threadIdx.x] = b[tile * blockDim.x + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < 8; k++)
            sum += fabsf(points[threadIdx.x / 8 * 8 + k] - centres[k * 32 + threadIdx.x % 32]);
        __syncthreads();
    }
    out[thread()] = sum;
}

template <class Sum, int REUSES>
KERNEL(tensor_tiles) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> x;
    fragment<matrix_b, 16, 16, 16, __half, col_major> y;
    fragment<accumulator, 16, 16, 16, Sum> sums;
    fill_fragment(sums, 0);
    for (int k = 0; k < p; k++) {
        load_matrix_sync(x, (const __half *)a + (thread() / 128 * p + k) * 256, 16);
        load_matrix_sync(y, (const __half *)b + (thread() / 32 % 4 * p + k) * 256, 16);
        for (int again = 0; again < REUSES; again++)
            mma_sync(sums, x, y, sums);
    }
    store_matrix_sync((Sum *)out + thread() / 32 * 256, sums, 16, mem_row_major);
}

KERNEL(global_tally) {
    atomicAdd(out + (scramble(thread()) & (p - 1)), a[thread()]);
}

KERNEL(compaction) {
    if (scramble(thread() + (int)a[thread()]) % p == 0)
        out[32 + atomicAdd((unsigned *)out, 1) % n] = thread();
}

KERNEL(shared_tally) {
    __shared__ int tally[1024];
    tally[threadIdx.x] = 0;
    __syncthreads();
    for (int i = 0; i < 8; i++)
        atomicAdd(tally + (scramble(thread() + i + (int)a[i * n + thread()]) & (p - 1)), 1);
    __syncthreads();
    atomicAdd((int *)out + threadIdx.x, tally[threadIdx.x]);
}

KERNEL(private_array) {
    float recent[16];
    for (int i = 0; i < 16; i++)
        recent[i] = i;
    for (int i = 0; i < p; i++)
        recent[(i * 7 + blockIdx.x) % 16] += a[i * n + thread()];
    out[thread()] = recent[p % 16];
}

KERNEL(lone_lane) {
    if (threadIdx.x % 32)
        return;
    float sum = 0;
    for (int i = 0; i < p; i++)
        out[thread() / 32 * p + i] = sum += b[thread() / 32 * p + i];
}

// Reads `b`, which may be mapped host memory.
KERNEL(upload) {
    out[thread()] = b[thread() % (1 << 18)];
}
