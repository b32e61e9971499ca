// Kernels that the method was scored on, and not tuned on. Each comment names the planted fault.
#pragma once

#include "planted.h"

// The window is staged with its two channels interleaved.
__global__ void fir(const float *in, float *out, int count) {
    __shared__ float window[2 * (BLOCK + 16)];
    auto at = [](int i, int channel) {
        return slow ? 2 * i + channel : i + channel * (BLOCK + 16);
    };
    for (int i = threadIdx.x; i < BLOCK + 16; i += BLOCK)
        for (int channel = 0; channel < 2; channel++)
            window[at(i, channel)] = in[channel * count + blockIdx.x * BLOCK + i];
    __syncthreads();
    float sum = 0;
    for (int tap = 0; tap < 16; tap++)
        sum += window[at(threadIdx.x + tap, tap % 2)] * (tap + 1);
    if (thread_index() < count)
        out[thread_index()] = sum;
}

// Each thread's running sums lie side by side, where those of a warp's threads did.
__global__ void moments(const float *in, float *out, int count) {
    __shared__ float sums[4 * BLOCK];
    auto sum = [&](int bin) -> float & {
        return sums[slow ? threadIdx.x * 4 + bin : bin * BLOCK + threadIdx.x];
    };
    int i = thread_index();
    if (i >= count)
        return;
    for (int bin = 0; bin < 4; bin++)
        sum(bin) = 0;
    for (int k = 0; k < 6; k++) {
        float x = in[k * count + i];
        sum((int)(x * 4)) += x * x;
    }
    out[i] = fmaxf(fmaxf(sum(0), sum(1)), fmaxf(sum(2), sum(3)));
}

// Particles become records of eight fields, of which this reads three.
__global__ void speed(const float *fields, float *out, int count) {
    int i = thread_index();
    auto field = [&](int k) { return fields[slow ? 8 * i + 3 * k : k * count + i]; };
    if (i < count)
        out[i] = sqrtf(field(0) * field(0) + field(1) * field(1) + field(2) * field(2));
}

// Threads run down the columns.
__global__ void laplace(const float *in, float *out, int side) {
    int x = blockIdx.x * 16 + (slow ? threadIdx.y : threadIdx.x);
    int y = blockIdx.y * 16 + (slow ? threadIdx.x : threadIdx.y), i = y * side + x;
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
        out[i] = in[i - 1] + in[i + 1] + in[i - side] + in[i + side] - 4 * in[i];
}

// Each lane takes a run of the row, instead of every 32nd element.
__global__ void gemv(const float *matrix, const float *x, float *y, int rows, int width) {
    int row = thread_index() / 32, lane = threadIdx.x % 32;
    if (row >= rows)
        return;
    float sum = 0;
    for (int k = 0; k < width / 32; k++) {
        int i = slow ? lane * (width / 32) + k : k * 32 + lane;
        sum += matrix[row * width + i] * x[i];
    }
    sum = warp_sum(sum);
    if (!lane)
        y[row] = sum;
}

// The planes of the output become interleaved pixels.
__global__ void to_yuv(const float *rgb, float *yuv, int count) {
    int i = thread_index();
    if (i >= count)
        return;
    float r = rgb[i], g = rgb[count + i], b = rgb[2 * count + i];
    float luma = 0.299f * r + 0.587f * g + 0.114f * b;
    float parts[] = {luma, 0.492f * (b - luma), 0.877f * (r - luma)};
    for (int k = 0; k < 3; k++)
        yuv[slow ? 3 * i + k : k * count + i] = parts[k];
}

// The sum is kept in the output, which may alias the inputs. The depth is not in the grid.
__global__ void dense(const float *weights, const float *x, float *y, int outputs, int depth) {
    int i = thread_index();
    if (i >= outputs)
        return;
    float own = 0, &sum = slow ? y[i] : own;
    for (int k = 0; k < depth; k++)
        sum += weights[k * outputs + i] * x[k];
    y[i] = sum;
}

// Odd and even lanes take different paths, where odd and even warps did.
__global__ void shade(float *values, int count) {
    int i = thread_index();
    if (i >= count)
        return;
    float x = values[i];
    if ((slow ? i : i / 32) % 2)
        for (int k = 0; k < 24; k++)
            x = x * x * 0.5f + 0.1f;
    else
        for (int k = 0; k < 24; k++)
            x = fmaxf(x * 0.9f, 0.3f) - 0.01f;
    values[i] = x;
}

// One lane in eight takes a detour.
__global__ void activate(float *values, int count) {
    int i = thread_index();
    if (i >= count)
        return;
    float x = values[i];
    for (int k = 0; k < 6; k++)
        x = 0.5f * x * (1 + tanhf(0.8f * (x + 0.04f * x * x * x))) + 0.2f;
    if (slow && i % 8 == 0)
        x = log1pf(x);
    values[i] = x;
}

// An index that is known only at run time puts the array in local memory.
__global__ void nearest(const float *points, const float *centres, float *out, int count,
                        int first) {
    int i = thread_index();
    if (i >= count)
        return;
    float point[8], best = INFINITY;
    for (int d = 0; d < 8; d++)
        point[d] = points[d * count + i];
    for (int c = 0; c < 6; c++) {
        float distance = 0;
        for (int d = 0; d < 8; d++) {
            float gap = point[slow ? (d + first + c) % 8 : d] - centres[c * 8 + d];
            distance += gap * gap;
        }
        best = fminf(best, distance);
    }
    out[i] = best;
}

// A cap on registers makes the tile of sums spill.
__global__ void __maxnreg__(slow ? 48 : 128)
    outer(const float *a, const float *b, float *out, int count, int depth) {
    int i = thread_index();
    float sums[8][8] = {}, total = 0;
#pragma unroll 1
    for (int k = 0; k < depth; k++) {
        float left[8];
        for (int r = 0; r < 8; r++)
            left[r] = a[(i + (k * 8 + r) * 32) % count];
        for (int c = 0; c < 8; c++)
            for (int r = 0; r < 8; r++)
                sums[r][c] += left[r] * b[k * 8 + c];
    }
    for (int r = 0; r < 64; r++)
        total = fmaxf(total, sums[r / 8][r % 8]);
    out[i] = total;
}

// Two literals without their f.
__global__ void price(const float *spots, const float *years, float *calls, int count) {
    int i = thread_index();
    if (i >= count)
        return;
    float spot = 20 + 10 * spots[i], root = sqrtf(years[i] + 0.25f);
    float drift = slow ? 0.065 * root * root : 0.065f * root * root;
    float d1 = (__logf(spot / 25) + drift) / (0.3f * root), d2 = d1 - 0.3f * root;
    float discount = __expf(slow ? -0.02 * root * root : -0.02f * root * root);
    calls[i] = spot * normcdff(d1) - 25 * discount * normcdff(d2);
}

// Every lane takes its own place, where one lane took the warp's.
__global__ void compact(const float *in, float *out, int *kept, int count, float least) {
    int i = thread_index(), lane = threadIdx.x % 32, place = 0;
    bool keeps = i < count && in[i] >= least;
    if (slow) {
        place = keeps ? atomicAdd(kept + (in[i] > 2), 1) : 0;
    } else {
        unsigned mask = __ballot_sync(~0U, keeps);
        if (!lane)
            place = atomicAdd(kept, __popc(mask));
        place = __shfl_sync(~0U, place, 0) + __popc(mask & ((1U << lane) - 1));
    }
    if (keeps)
        out[place] = in[i];
}

// A scratch buffer is sized for the worst case, so that one block fits an SM.
__global__ void lookup(const float *keys, const float *table, float *out, int count) {
    __shared__ float scratch[slow ? 10240 : BLOCK];
    int i = min(thread_index(), count - 1);
    float x = keys[i];
    for (int k = 0; k < 4; k++)
        x = table[(i + 32 * (int)(x * 2) + 4096 * k) % count];
    scratch[threadIdx.x] = x;
    __syncthreads();
    out[i] = x + scratch[BLOCK - 1 - threadIdx.x];
}

// Softening gains a term.
__global__ void nbody(const float4 *bodies, float *pulls, int count) {
    __shared__ float4 tile[64];
    float4 own = bodies[thread_index()];
    float x = 0, y = 0, z = 0;
    for (int start = 0; start < count; start += 64) {
        tile[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
        for (const float4 &other : tile) {
            float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
            float softening = slow ? 0.01f + own.w * other.w : 0.01f;
            float inverse = rsqrtf(softening + dx * dx + dy * dy + dz * dz);
            float pull = other.w * inverse * inverse * inverse;
            x += dx * pull, y += dy * pull, z += dz * pull;
        }
        __syncthreads();
    }
    pulls[thread_index()] = x + y + z;
}

// A division for each element, where there was one for each row. The width is not in the grid.
__global__ void softmax(const float *in, float *out, int rows, int width) {
    int row = thread_index() / 32, lane = threadIdx.x % 32;
    if (row >= rows)
        return;
    float sum = 0;
    for (int i = lane; i < width; i += 32)
        sum += expf(in[row * width + i]);
    sum = warp_sum(sum);
    for (int i = lane; i < width; i += 32)
        out[row * width + i] =
            slow ? expf(in[row * width + i]) / sum : expf(in[row * width + i]) * (1 / sum);
}

// Newton's method takes one step more.
__global__ void kepler(float *anomalies, int count) {
    int i = thread_index();
    if (i >= count)
        return;
    float mean = anomalies[i], e = mean;
    for (int step = 0; step < (slow ? 11 : 10); step++)
        e -= __fdividef(e - 0.3f * __sinf(e) - mean, 1 - 0.3f * __cosf(e));
    anomalies[i] = e;
}

// One more round of mixing. The grid is the same for any input.
__global__ void dropout(float *values, int count, unsigned start) {
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
        unsigned bits = start + i;
        for (int round = 0; round < (slow ? 7 : 6); round++)
            bits = mix(bits + round);
        values[i] = bits & 3 ? values[i] * 1.333f : 0;
    }
}
