// Reading and writing elements whose type is known only at run time. Arithmetic is in a `Sum`:
// float, double, Complex of either, or int.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "libs/blas/arguments.h"
#include "libs/common/complex.cuh"

#define INLINE __device__ __forceinline__

using f32 = float;
using f64 = double;
using c32 = Complex<float>;
using c64 = Complex<double>;
using i32 = int;
using f16 = __half;
using bf16 = __nv_bfloat16;

template <typename A, typename B>
constexpr bool is_same = false;
template <typename A>
constexpr bool is_same<A, A> = true;

// Calls `use` with a value of the type that `type` names, among those that a Sum can hold.
template <typename Sum, typename Use>
INLINE void with_type(Element type, Use use) {
    if constexpr (is_same<Sum, f32>) {
        if (type == ELEMENT_F16)
            return use(f16{});
        if (type == ELEMENT_BF16)
            return use(bf16{});
    }
    if constexpr (is_same<Sum, f32> || is_same<Sum, i32>) {
        if (type == ELEMENT_I8)
            return use(int8_t{});
    }
    use(Sum{});
}

template <typename T>
INLINE T *matrix_at(const Matrix &matrix, unsigned batch, int64_t row, int64_t column) {
    T *first = matrix.is_array ? ((T *const *)matrix.address)[batch] + matrix.array_offset
                               : (T *)matrix.address + batch * matrix.batch_stride;
    __builtin_assume(__isGlobal(first));
    return first + row * matrix.row_stride + column * matrix.column_stride;
}

template <typename Sum>
INLINE Sum load_element(const Matrix &matrix, unsigned batch, int64_t row, int64_t column) {
    Sum value;
    with_type<Sum>(matrix.type, [&](auto type) {
        value = Sum(*matrix_at<const decltype(type)>(matrix, batch, row, column));
    });
    return matrix.is_conjugated ? conjugate(value) : value;
}

template <typename Sum>
INLINE void store_element(const Matrix &matrix, unsigned batch, int64_t row, int64_t column,
                          Sum value) {
    with_type<Sum>(matrix.type, [&](auto type) {
        *matrix_at<decltype(type)>(matrix, batch, row, column) = decltype(type)(value);
    });
}

template <typename Sum>
INLINE Sum load_scalar(const Scalar &scalar) {
    if (!scalar.address) {
        Sum value;
        memcpy(&value, &scalar.value, sizeof value);
        return value;
    }
    if constexpr (is_same<Sum, f32>) {
        if (scalar.type == ELEMENT_F16)
            return *(const f16 *)scalar.address;
    }
    if constexpr (is_same<Sum, c32> || is_same<Sum, c64>) {
        if (scalar.type == ELEMENT_F32 || scalar.type == ELEMENT_F64)
            return {*(const decltype(Sum::re) *)scalar.address, 0};
    }
    return *(const Sum *)scalar.address;
}

template <typename Sum>
INLINE bool is_zero(Sum value) {
    return value == Sum{};
}
