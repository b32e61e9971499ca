// Substitution with a small triangle. A warp takes one column of B, and a lane one row.
#include "libs/blas/kernels/numbers.cuh"

template <typename Real>
INLINE Real divide(Real a, Real b) {
    return a / b;
}

// Scaled, so that the square of b neither overflows nor vanishes.
template <typename Real>
INLINE Complex<Real> divide(Complex<Real> a, Complex<Real> b) {
    Real scale = 1 / (fabs(b.re) + fabs(b.im));
    b = scale * b;
    return 1 / (b.re * b.re + b.im * b.im) * (scale * a * conjugate(b));
}

template <typename T>
INLINE void solve(const SolveArguments &work) {
    __shared__ T triangle[SOLVE_ROWS][SOLVE_ROWS], solved[VECTOR_THREADS / SOLVE_ROWS][SOLVE_ROWS];
    int row = threadIdx.x, column = blockIdx.x * blockDim.y + threadIdx.y;
    T alpha = load_scalar<T>(work.alpha);
    for (int j = threadIdx.y; j < work.rows && row < work.rows; j += blockDim.y)
        if (j == row ? !work.has_unit_diagonal : (j < row) == work.is_lower)
            triangle[j][row] = load_element<T>(work.t, blockIdx.z, row, j);
    __syncthreads();
    if (column >= work.columns)
        return;

    T value = {}, *known = solved[threadIdx.y];
    if (row < work.rows && !is_zero(alpha))
        value = alpha * load_element<T>(work.b, blockIdx.z, row, column);
#pragma unroll 1
    for (int step = 0; step < work.rows && !is_zero(alpha); step++) {
        int j = work.is_lower ? step : work.rows - 1 - step;
        if (row == j)
            known[j] = value = work.has_unit_diagonal ? value : divide(value, triangle[j][j]);
        __syncwarp();
        if (work.is_lower ? row > j && row < work.rows : row < j)
            value = value - triangle[j][row] * known[j];
    }
    if (row < work.rows)
        store_element(work.b, blockIdx.z, row, column, value);
}

#define KERNEL(T)                                                                                  \
    extern "C" __global__ void __launch_bounds__(VECTOR_THREADS)                                   \
        standin_cublas_trsm_##T(const SolveArguments work) {                                       \
        solve<T>(work);                                                                            \
    }

KERNEL(f32)
KERNEL(f64)
KERNEL(c32)
KERNEL(c64)
