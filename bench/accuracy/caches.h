// Read bandwidth by the size of the data, and L1's cost of a strided load.
#pragma once

#include "probe.h"

constexpr unsigned LOADS_PER_TURN = 16;

// The warps of a block take pieces in turn, round and round.
template <class T>
__global__ void reread(const T *__restrict__ data, T *sink, unsigned pieces, unsigned first,
                       unsigned turns) {
    unsigned piece = (first + threadIdx.x / 32) % pieces, step = blockDim.x / 32 % pieces;
    T sum = 0;
#pragma unroll 1
    for (unsigned turn = 0; turn < turns; turn++) {
        const T *at = data + (piece * LOADS_PER_TURN * 32 + threadIdx.x % 32);
#pragma unroll
        for (unsigned load = 0; load < LOADS_PER_TURN; load += 2)
            sum += at[load * 32] * at[load * 32 + 32];
        piece += step;
        piece -= piece >= pieces ? pieces : 0;
    }
    if (sum == T(-1))
        *sink = sum;
}

// Each block reads one piece, and the grid goes round the data.
__global__ void sweep(const double *__restrict__ data, double *sink, size_t pieces, size_t first) {
    const double *at = data + (first + blockIdx.x) % pieces * LOADS_PER_TURN * 1024 + threadIdx.x;
    double sum = 0;
#pragma unroll
    for (unsigned load = 0; load < LOADS_PER_TURN; load += 2)
        sum += at[load * 1024] * at[load * 1024 + 1024];
    if (sum == -1)
        *sink = sum;
}

constexpr size_t SWEEP_PIECE = LOADS_PER_TURN * 1024 * sizeof(double);

// Leaves L2 as a pass over the data would, which ends just before their beginning. What lies
// further back than L2 can hold makes no difference.
static void warm_l2(const void *data, size_t pieces, double *sink) {
    size_t count = std::min(2 * pieces, 3 * l2_bytes() / 2 / SWEEP_PIECE);
    sweep<<<count, 1024>>>(static_cast<const double *>(data), sink, pieces, 2 * pieces - count);
}

// Point: bytes, threads. One block on each SM reads all the data. Gives GB/s.
template <class T>
static double cache_bandwidth(const Point &point) {
    constexpr size_t PIECE = LOADS_PER_TURN * 32 * sizeof(T), BEYOND_L1 = 384 * KIB;
    size_t pieces = std::max<size_t>(point.at(0) / PIECE, 1), warps = point.at(1) / 32;
    size_t sweep_pieces = pieces * PIECE / SWEEP_PIECE + 1;
    Buffer<T> data(sweep_pieces * SWEEP_PIECE / sizeof(T));
    Buffer<double> sink(1);
    warm_l2(data.items, sweep_pieces, sink.items);
    // Where L1 may keep some of the data, even the short run must get well past its first lap.
    size_t unit = point[0] < BEYOND_L1 ? std::max(4 * point[0], 96 * KIB) : 128 * KIB, next = 0;
    double ns = ns_per_unit(unit / PIECE / warps + 1, 2, [&](size_t turns) {
        reread<<<sm_count(), warps * 32>>>(data.items, reinterpret_cast<T *>(sink.items), pieces,
                                           next, turns);
        next = (next + turns * warps) % pieces;
    });
    return sm_count() * warps * PIECE / ns;
}

// Point: bytes. No SM reads a line again before the grid has gone round. Gives GB/s.
static double l2_bandwidth(const Point &point) {
    // An odd count keeps the blocks that share an SM from reading the same piece.
    size_t pieces = point.at(0) / SWEEP_PIECE | 1, next = 0;
    Buffer<double> data(pieces * SWEEP_PIECE / sizeof(double)), sink(1);
    warm_l2(data.items, pieces, sink.items);
    return SWEEP_PIECE / ns_per_unit(2 * sm_count(), 2, [&](size_t blocks) {
               sweep<<<blocks, 1024>>>(data.items, sink.items, pieces, next);
               next = (next + blocks) % pieces;
           });
}

// `drift` is zero, but the compiler must load again in every turn.
template <class T>
__global__ void gather(T *data, unsigned stride, unsigned drift, unsigned turns) {
    const T *at = data + threadIdx.x % 64 * stride;
    T sum = 0;
#pragma unroll 1
    for (unsigned turn = 0; turn < turns; turn++, at += drift)
#pragma unroll
        for (unsigned offset = 0; offset < 32; offset += 8)
            sum += at[offset] * at[offset + 4];
    if (sum == T(-1))
        *data = sum;
}

// Point: the distance between lanes, in elements. Gives one SM's cycles for each warp's load.
template <class T>
static double strided_load(const Point &point) {
    constexpr size_t WARPS = 32, LOADS = 8, TURNS = 16;
    Buffer<T> data(64 * point.at(0) + 32);
    auto run = [&](size_t turns) { gather<<<1, WARPS * 32>>>(data.items, point[0], 0, turns); };
    run(1);
    return cycles_in(ns_per_unit(TURNS, 3, run)) / (WARPS * LOADS);
}
