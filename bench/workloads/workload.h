// Each workload takes a size, checks its own answer, and prints PASS or FAIL. Their kernels are
// those of the baseline in docs/performance.md, and must go on doing exactly the same work.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "../inputs.h"

static inline void check(cudaError_t status) {
    if (status != cudaSuccess) {
        printf("FAIL %s\n", cudaGetErrorString(status));
        exit(2);
    }
}

static inline int size_from(int argc, char **argv, int otherwise) {
    return argc > 1 ? atoi(argv[1]) : otherwise;
}

template <class T>
static T *on_host(size_t count) {
    return static_cast<T *>(calloc(count, sizeof(T)));
}

template <class T>
static T *to_device(const T *host, size_t count) {
    T *device;
    check(cudaMalloc(&device, count * sizeof(T)));
    check(cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

template <class T>
static void to_host(T *host, const T *device, size_t count) {
    check(cudaMemcpy(host, device, count * sizeof(T), cudaMemcpyDeviceToHost));
}

static inline bool near(double got, double want) {
    return fabs(got - want) <= 1e-4 * (1.0 + fabs(want));
}

static inline int verdict(const char *name, int n, long mismatches) {
    printf("%s %s n=%d mismatches=%ld\n", mismatches ? "FAIL" : "PASS", name, n, mismatches);
    return mismatches != 0;
}
