// Kernels in which each thread handles one double, by how many threads an SM may hold.
#pragma once

#include <climits>

#include "probe.h"

enum StreamKind { WRITE, READ, SCALE, TRIAD_OF_3, TRIAD_OF_4, THREE_POINT, FIVE_POINT };

constexpr int arrays_read(StreamKind kind) {
    return kind == WRITE ? 0 : kind == TRIAD_OF_3 ? 2 : kind == TRIAD_OF_4 ? 3 : 1;
}

constexpr int arrays_used(StreamKind kind) {
    return arrays_read(kind) + (kind != READ);
}

// The rows of the grid repeat the work.
template <StreamKind kind>
__global__ void stream(double *out, const double *__restrict__ x, const double *__restrict__ y,
                       const double *__restrict__ z, size_t count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    if (kind == WRITE)
        out[i] = 7;
    else if (kind == READ && x[i] == -1)
        out[i] = 7;
    else if (kind == SCALE)
        out[i] = 3 * x[i];
    else if (kind == TRIAD_OF_3)
        out[i] = 3 * x[i] + y[i];
    else if (kind == TRIAD_OF_4)
        out[i] = x[i] * z[i] + y[i];
    else if (kind == THREE_POINT)
        out[i] = 0.3 * x[i - 1] + 0.4 * x[i] + 0.3 * x[i + 1];
    else if (kind == FIVE_POINT)
        out[i] = 0.1 * x[i - 2] + 0.2 * x[i - 1] + 0.4 * x[i] + 0.2 * x[i + 1] + 0.1 * x[i + 2];
}

// Four arrays in one buffer, with a margin for the stencils.
struct Arrays {
    static constexpr size_t MARGIN = 512;
    size_t count;
    Buffer<double> all;
    explicit Arrays(size_t least)
        : count((least / MARGIN + 1) * MARGIN), all(4 * count + 2 * MARGIN) {
    }
    double *at(size_t array, size_t first) const {
        return all.items + MARGIN + array * count + first;
    }
};

// Unused shared memory lets only `blocks_per_sm` fit.
template <StreamKind kind>
static void run_stream(const Arrays &arrays, size_t first, dim3 grid, size_t threads,
                       size_t blocks_per_sm) {
    size_t shared = 0;
    check(cudaFuncSetAttribute(stream<kind>, cudaFuncAttributePreferredSharedMemoryCarveout, 5));
    for (int fit = INT_MAX; fit > static_cast<int>(blocks_per_sm);)
        check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fit, stream<kind>, 32, shared += 256));
    stream<kind><<<grid, threads, shared>>>(arrays.at(0, first), arrays.at(1, first),
                                            arrays.at(2, first), arrays.at(3, first),
                                            grid.x * threads);
}

// The traffic of a stream in half as many instructions.
__global__ void churn(double2 *out, size_t apart, int reads, bool writes) {
    out += blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    double sum = 0;
    for (int array = 1; array <= reads; array++)
        sum += out[array * apart].x;
    if (writes || sum == -1)
        *out = {sum, sum};
}

// Enough for blocks to fall out of step, and more of them where they are small. Write-backs come
// in bursts of about a wave, which only a longer run evens out.
static size_t waves_for(size_t threads_per_sm, bool writes_back = false) {
    return std::clamp<size_t>(4096 / threads_per_sm, writes_back ? 8 : 4, 16);
}

// Point: threads, blocks on an SM. No line is used while L2 may still hold it. Gives GB/s.
template <StreamKind kind>
static double dram_stream(const Point &point) {
    static const size_t in_l2 = l2_bytes() / sizeof(double);
    static const Arrays arrays(3 * in_l2 + 64 * 2048 * sm_count());
    static size_t next = 0;
    if (!next) {
        // L2 starts with this kernel's share of lines that must be written back.
        next = in_l2 / arrays_used(kind) / 1024 * 1024;
        churn<<<next / 1024, 512>>>(reinterpret_cast<double2 *>(arrays.at(0, 0)), arrays.count / 2,
                                    arrays_read(kind), kind != READ);
    }
    size_t threads = point.at(0), wave = point.at(1) * sm_count();
    double ns =
        ns_per_unit(waves_for(threads * point[1], kind != READ) * wave, 3, [&](size_t blocks) {
            size_t count = (blocks * threads / Arrays::MARGIN + 1) * Arrays::MARGIN;
            next = next + count > arrays.count ? 0 : next;
            run_stream<kind>(arrays, next, blocks, threads, point[1]);
            next += count;
        });
    return arrays_used(kind) * threads * sizeof(double) / ns;
}

// Point: threads, blocks on an SM, bytes of each array. Gives GB/s.
template <StreamKind kind>
static double l2_stream(const Point &point) {
    size_t threads = point.at(0), blocks = point.at(2) / sizeof(double) / threads | 1;
    Arrays arrays(blocks * threads);
    auto run = [&](size_t rows) {
        run_stream<kind>(arrays, 0, dim3(blocks, rows), threads, point[1]);
    };
    run(4);
    size_t rows = waves_for(threads * point[1]) * point[1] * sm_count() / blocks + 1;
    return arrays_used(kind) * blocks * threads * sizeof(double) / ns_per_unit(rows, 3, run);
}

// Point: elements, threads. Launches follow each other, and their cost is included. Gives GB/s.
static double small_kernels(const Point &point) {
    size_t count = point.at(0), threads = point.at(1);
    Arrays arrays(count);
    auto there_and_back = [&] {
        for (size_t to = 0; to < 2; to++)
            stream<SCALE><<<count / threads + 1, threads>>>(arrays.at(to, 0), arrays.at(1 - to, 0),
                                                            nullptr, nullptr, count);
    };
    there_and_back();
    return 4 * count * sizeof(double) / time_ns(there_and_back);
}
