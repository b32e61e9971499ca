// Scales, adds, transposes and converts matrices, a square tile to a block.
#include "libs/blas/kernels/numbers.cuh"

constexpr int EACH = TRANSFORM_TILE / TRANSFORM_WARPS;

// Gives a thread its row of the tile, in columns TRANSFORM_WARPS apart. A matrix that is stored by
// rows is read by rows, and turned in shared memory.
template <typename Sum>
INLINE void load_tile(const TransformArguments &work, const Matrix &matrix, int first_row,
                      int first_column, Sum (&values)[EACH]) {
    __shared__ Sum tile[TRANSFORM_TILE][TRANSFORM_TILE + 1];
    bool turns = matrix.column_stride == 1 && matrix.row_stride != 1;
    int row = first_row + (turns ? threadIdx.y : threadIdx.x);
    int column = first_column + (turns ? threadIdx.x : threadIdx.y);
    int64_t step = TRANSFORM_WARPS * (turns ? matrix.row_stride : matrix.column_stride);
    int left = turns ? work.rows - row : work.columns - column;
    if (row >= work.rows || column >= work.columns)
        left = 0;
    with_type<Sum>(matrix.type, [&](auto type) {
        auto *from = matrix_at<const decltype(type)>(matrix, blockIdx.z, row, column);
        decltype(type) loaded[EACH] = {};
        for (int i = 0; i < EACH; i++)
            if (i * TRANSFORM_WARPS < left)
                loaded[i] = from[i * step];
        for (int i = 0; i < EACH; i++)
            values[i] = matrix.is_conjugated ? conjugate(Sum(loaded[i])) : Sum(loaded[i]);
    });
    if (!turns)
        return;
    for (int i = 0; i < EACH; i++)
        tile[threadIdx.y + i * TRANSFORM_WARPS][threadIdx.x] = values[i];
    __syncthreads();
    for (int i = 0; i < EACH; i++)
        values[i] = tile[threadIdx.x][threadIdx.y + i * TRANSFORM_WARPS];
    __syncthreads();
}

template <typename Sum>
INLINE void transform(const TransformArguments &work) {
    unsigned down = (work.padded_rows - 1u) / TRANSFORM_TILE + 1;
    int row = blockIdx.x % down * TRANSFORM_TILE, column = blockIdx.x / down * TRANSFORM_TILE;
    Sum alpha = load_scalar<Sum>(work.alpha), beta = load_scalar<Sum>(work.beta);
    Sum values[EACH] = {}, others[EACH];
    if (!is_zero(alpha))
        load_tile(work, work.a, row, column, values);
    if (!is_zero(alpha) && !(alpha == Sum{1})) // a copy must keep a complex infinity as it is
        for (Sum &value : values)
            value = alpha * value;
    if (!is_zero(beta)) {
        load_tile(work, work.b, row, column, others);
        for (int i = 0; i < EACH; i++)
            values[i] =
                work.multiplies ? values[i] * others[i] : multiply_add(beta, others[i], values[i]);
    }

    row += threadIdx.x;
    column += threadIdx.y;
    if (row >= work.padded_rows)
        return;
    with_type<Sum>(work.c.type, [&](auto type) {
        auto *to = matrix_at<decltype(type)>(work.c, blockIdx.z, row, column);
        for (int i = 0; i < EACH; i++)
            if (i * TRANSFORM_WARPS < work.columns - column)
                to[i * TRANSFORM_WARPS * work.c.column_stride] = decltype(type)(values[i]);
    });
}

#define KERNEL(Sum)                                                                                \
    extern "C" __global__ void __launch_bounds__(TRANSFORM_TILE *TRANSFORM_WARPS)                  \
        standin_cublas_transform_##Sum(const TransformArguments work) {                            \
        transform<Sum>(work);                                                                      \
    }

KERNEL(f32)
KERNEL(f64)
KERNEL(c32)
KERNEL(c64)
KERNEL(i32)
