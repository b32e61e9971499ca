#pragma once

#include "libs/dnn/kernels/numbers.cuh"

template <typename T>
__device__ void blend(const Blend &work) {
    uint32_t number = thread_number();
    if (number >= work.count)
        return;
    int32_t x = 0, y = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < work.dimensions; i++) {
        uint32_t digit = take_digit(number, work.sizes[i]);
        x += digit * work.x_strides[i];
        y += digit * work.y_strides[i];
    }
    store_blended<T>(work.y, y, work.x ? load<T>(work.x, x) : 1, work.alpha, work.beta);
}

KERNELS(blend, Blend, blend)
