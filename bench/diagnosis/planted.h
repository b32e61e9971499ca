// A program of several cases, each a kernel with a planted regression that -DSLOW=1 switches on.
// Usage: PROGRAM CASE SIZE SEED. SIZE is about the number of elements, and SEED varies the data.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <vector>

constexpr bool slow = SLOW;
constexpr int BLOCK = 256;

struct Case {
    const char *name;
    void (*run)(int size);
};

static unsigned seed;

__host__ __device__ inline unsigned mix(unsigned x) {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

__device__ inline int thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline float warp_sum(float value) {
    for (int offset = 16; offset; offset /= 2)
        value += __shfl_xor_sync(~0U, value, offset);
    return value;
}

static int blocks_for(int count, int each = BLOCK) {
    return (count + each - 1) / each;
}

static int side_of(int size, int multiple) {
    return blocks_for((int)std::sqrt((double)size), multiple) * multiple;
}

template <class T>
static T *device_array(size_t count) {
    T *array;
    cudaMalloc(&array, count * sizeof(T));
    cudaMemset(array, 0, count * sizeof(T));
    return array;
}

template <class T>
static T *device_copy(const std::vector<T> &host) {
    T *array = device_array<T>(host.size());
    cudaMemcpy(array, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
    return array;
}

// These two never regress: a real program has kernels beside the one at fault.
__global__ void randomise(float4 *values, int count, unsigned start) {
    int i = thread_index();
    unsigned bits = mix(start + i);
    if (i < count)
        values[i] = {(bits & 255) / 256.f, (bits >> 8 & 255) / 256.f, (bits >> 16 & 255) / 256.f,
                     (bits >> 24) / 256.f};
}

__global__ void checksum(const float *values, int count, float *total) {
    float sum = 0;
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x)
        sum += values[i];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}

static float *random_floats(int count) {
    int groups = blocks_for(count, 4);
    float4 *values = device_array<float4>(groups);
    randomise<<<blocks_for(groups), BLOCK>>>(values, groups, mix(seed++));
    return &values->x;
}

static void finish(const float *values, int count) {
    checksum<<<16, BLOCK>>>(values, count, device_array<float>(1));
}

static int run_case(std::initializer_list<Case> cases, int argc, char **argv) {
    for (const Case &each : cases)
        if (argc == 4 && !strcmp(each.name, argv[1])) {
            seed = mix(atoi(argv[3]));
            each.run(atoi(argv[2]));
            return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
        }
    fprintf(stderr, "usage: %s CASE SIZE SEED\n", argv[0]);
    return 2;
}
