// Matrix-vector products. A block's x runs along whichever dimension of A is contiguous, and the
// threads that share a row add up their parts in shared memory.
#include "libs/blas/kernels/epilogue.cuh"

template <typename T, typename Sum>
INLINE Sum partial_dot(const ProductArguments &product, int row, int first, int end, int step) {
    constexpr int IN_FLIGHT = 4;
    const T *a = matrix_at<const T>(product.a, blockIdx.z, row, first);
    const T *x = matrix_at<const T>(product.b, blockIdx.z, first, 0);
    int64_t a_step = step * product.a.column_stride, x_step = step * product.b.row_stride;
    Sum sum = {};
    auto add = [&](T from_a, T from_x) {
        Sum left = Sum(from_a), right = Sum(from_x);
        sum = multiply_add(product.a.is_conjugated ? conjugate(left) : left,
                           product.b.is_conjugated ? conjugate(right) : right, sum);
    };
    int left = end - first;
    if (!product.b.address) {
#pragma unroll 1
        for (; left > 0; left -= step, a += a_step)
            sum = sum + Sum(*a);
    }
#pragma unroll 1
    for (; left > (IN_FLIGHT - 1) * step; left -= IN_FLIGHT * step)
        for (int i = 0; i < IN_FLIGHT; i++, a += a_step, x += x_step)
            add(*a, *x);
#pragma unroll 1
    for (; left > 0; left -= step, a += a_step, x += x_step)
        add(*a, *x);
    return sum;
}

template <typename T, typename Sum>
INLINE void gemv(const ProductArguments &product) {
    __shared__ Sum parts[VECTOR_THREADS];
    const Epilogue &epilogue = product.epilogue;
    bool along_k = product.a.row_stride != 1 || product.m == 1;
    int part = along_k ? threadIdx.x : threadIdx.y, count = along_k ? blockDim.x : blockDim.y;
    int64_t row =
        along_k ? blockIdx.x * blockDim.y + threadIdx.y : blockIdx.x * blockDim.x + threadIdx.x;
    int first = blockIdx.y * product.k_per_split;
    int end = first + min(product.k_per_split, product.k - first);

    Sum sum = {};
    if (row < product.m && !is_zero(load_scalar<Sum>(epilogue.alpha)))
        sum = partial_dot<T, Sum>(product, row, first + part, end, count);
    Sum *mine = &parts[threadIdx.y * blockDim.x + threadIdx.x];
    *mine = sum;
#pragma unroll 1
    for (int half = count / 2; half; half /= 2) {
        __syncthreads();
        if (part < half)
            *mine = sum = sum + mine[along_k ? half : half * blockDim.x];
    }
    if (part || row >= product.m)
        return;
    unsigned batch = blockIdx.z * gridDim.y + blockIdx.y;
    Sum value[] = {scale_and_add(epilogue, batch, row, 0, sum)};
    activate(epilogue.activation, value);
    store_element(epilogue.d, batch, row, 0, value[0]);
}

#define KERNEL(T, Sum)                                                                             \
    extern "C" __global__ void __launch_bounds__(VECTOR_THREADS)                                   \
        standin_cublas_gemv_##T(const ProductArguments product) {                                  \
        gemv<T, Sum>(product);                                                                     \
    }

KERNEL(f16, f32)
KERNEL(bf16, f32)
KERNEL(f32, f32)
KERNEL(f64, f64)
KERNEL(c32, c32)
KERNEL(c64, c64)
