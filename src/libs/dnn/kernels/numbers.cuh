// The four element types, and what kernels of any type share.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "libs/dnn/kernels/arguments.h"

using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;

template <typename T>
struct Widened {
    using Type = f32;
};
template <>
struct Widened<f64> {
    using Type = f64;
};

// What arithmetic on elements of type T is done in.
template <typename T>
using Real = typename Widened<T>::Type;

template <typename T>
__device__ Real<T> value_of(const Scalar &scalar) {
    if constexpr (sizeof(T) == sizeof(f64))
        return scalar.wide;
    else
        return scalar.narrow;
}

template <typename T>
__device__ Real<T> load(const void *array, int32_t offset) {
    return Real<T>(static_cast<const T *>(array)[offset]);
}

template <typename T>
__device__ void store(void *array, int32_t offset, Real<T> value) {
    static_cast<T *>(array)[offset] = T(value);
}

// With a beta of zero the old value is not read: it may be anything, even NaN.
template <typename T>
__device__ void store_blended(void *array, int32_t offset, Real<T> value, const Scalar &alpha,
                              const Scalar &beta) {
    value *= value_of<T>(alpha);
    if (value_of<T>(beta) != 0)
        value += value_of<T>(beta) * load<T>(array, offset);
    store<T>(array, offset, value);
}

// Divides `number`, and returns the remainder.
__device__ inline uint32_t take_digit(uint32_t &number, const Divisor &base) {
    uint32_t quotient = (__umulhi(number, base.magic) + number) >> base.shift;
    uint32_t digit = number - quotient * base.value;
    number = quotient;
    return digit;
}

__device__ inline uint32_t thread_number() {
    return blockIdx.x * THREADS + threadIdx.x;
}

#define KERNEL(name, Arguments, ...)                                                               \
    extern "C" __global__ void __launch_bounds__(THREADS)                                          \
        standin_cudnn_##name(const __grid_constant__ Arguments arguments) {                        \
        __VA_ARGS__(arguments);                                                                    \
    }

// The kernels standin_cudnn_NAME_f16 and so on, each of which calls function<type>.
#define KERNELS(name, Arguments, function)                                                         \
    KERNEL(name##_f16, Arguments, function<f16>)                                                   \
    KERNEL(name##_bf16, Arguments, function<bf16>)                                                 \
    KERNEL(name##_f32, Arguments, function<f32>)                                                   \
    KERNEL(name##_f64, Arguments, function<f64>)
