// What the probes share. A steady rate is the difference between a short run and a long one, which
// leaves out the launch, the ramp and the tail.
#pragma once

#include <algorithm>
#include <vector>

#include "../workloads/workload.h"

// The numbers of one argument, such as 256,2.
using Point = std::vector<size_t>;

constexpr size_t KIB = 1024, LINE = 128;

static inline size_t attribute(cudaDeviceAttr which) {
    int value;
    check(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

static inline size_t sm_count() {
    return attribute(cudaDevAttrMultiProcessorCount);
}

static inline size_t l2_bytes() {
    return attribute(cudaDevAttrL2CacheSize);
}

static inline double cycles_in(double ns) {
    return ns * attribute(cudaDevAttrClockRate) / 1e6;
}

template <class T>
struct Buffer {
    T *items;
    explicit Buffer(size_t count) {
        check(cudaMalloc(&items, count * sizeof(T)));
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        cudaFree(items);
    }
};

template <class Work>
static double time_ns(Work work) {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    check(cudaEventRecord(start));
    work();
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float ms;
    check(cudaEventElapsedTime(&ms, start, stop));
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    return ms * 1e6;
}

// `run(n)` launches n units of work. The long run has `times` as many as the short one.
template <class Run>
static double ns_per_unit(size_t units, size_t times, Run run) {
    double shorter = time_ns([&] { run(units); });
    return (time_ns([&] { run(times * units); }) - shorter) / ((times - 1) * units);
}
