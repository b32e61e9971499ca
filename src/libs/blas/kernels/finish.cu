// Adds up the splits of a product, in a fixed order, and applies any epilogue to the result. A warp
// takes 32 rows of one column.
#include "libs/blas/kernels/epilogue.cuh"

INLINE float gelu_slope(float x) {
    float gate = gelu_gate(x);
    return gate + x * gate * (1 - gate) * (GELU_LINEAR + 3 * GELU_CUBIC * x * x);
}

// ReLU's auxiliary matrix has one bit for each element, and its strides count bits.
INLINE uint8_t *mask_byte(const Matrix &mask, int row, int column) {
    return (uint8_t *)mask.address +
           (blockIdx.z * mask.batch_stride + column * mask.column_stride + row) / 8;
}

template <typename Sum>
INLINE Sum use_auxiliary(const Epilogue &epilogue, int row, int column, unsigned lanes, Sum value) {
    const Matrix &auxiliary = epilogue.auxiliary;
    switch (epilogue.activation) {
    case ACTIVATION_RELU: {
        unsigned positive = __ballot_sync(lanes, value > 0);
        if (row % 8 == 0)
            *mask_byte(auxiliary, row, column) = positive >> row % 32;
        return value;
    }
    case ACTIVATION_RELU_GRADIENT:
        return *mask_byte(auxiliary, row, column) >> row % 8 & 1 ? value : 0;
    case ACTIVATION_GELU_GRADIENT:
        return value * gelu_slope(load_element<Sum>(auxiliary, blockIdx.z, row, column));
    default: store_element(auxiliary, blockIdx.z, row, column, value); return value;
    }
}

template <typename Sum>
INLINE void finish(const FinishArguments &work) {
    const Epilogue &epilogue = work.epilogue;
    unsigned down = (work.m - 1u) / blockDim.x + 1;
    int row = blockIdx.x % down * blockDim.x + threadIdx.x;
    int column = blockIdx.x / down * blockDim.y + threadIdx.y;
    bool is_outside = row >= work.m || column >= work.n ||
                      (epilogue.part == PART_LOWER && row < column) ||
                      (epilogue.part == PART_UPPER && row > column);
    unsigned lanes = __ballot_sync(~0u, !is_outside);
    if (is_outside)
        return;

    int64_t size = (int64_t)work.leading * work.n;
    const Sum *part = (const Sum *)work.sums + blockIdx.z * size * work.splits +
                      (int64_t)column * work.leading + row;
    Sum sum = {};
#pragma unroll 8
    for (int split = 0; split < work.splits; split++)
        sum = sum + part[split * size];
    Sum value[] = {scale_and_add(epilogue, blockIdx.z, row, column, sum)};
    if constexpr (has_activations<Sum>) {
        if (epilogue.auxiliary.address)
            value[0] = use_auxiliary(epilogue, row, column, lanes, value[0]);
    }
    activate(epilogue.activation, value);
    store_element(epilogue.d, blockIdx.z, row, column, value[0]);
}

#define KERNEL(Sum)                                                                                \
    extern "C" __global__ void __launch_bounds__(VECTOR_THREADS)                                   \
        standin_cublas_finish_##Sum(const FinishArguments work) {                                  \
        finish<Sum>(work);                                                                         \
    }

KERNEL(f32)
KERNEL(f64)
KERNEL(c32)
KERNEL(c64)
KERNEL(i32)
