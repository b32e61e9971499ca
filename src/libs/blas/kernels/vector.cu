// The routines of level 1 that go element by element.
#include "libs/blas/kernels/numbers.cuh"

// Which vectors a routine reads and writes.
enum { X = 1, Y = 2 };

// A thread loads all of its elements before it stores any, so that the loads overlap.
template <typename T, int READS, int WRITES, typename Change>
INLINE void each_element(const VectorArguments &work, Change change) {
    int64_t first = (int64_t)blockIdx.x * VECTOR_EACH * VECTOR_THREADS + threadIdx.x;
    int left = min(work.length - first, (int64_t)VECTOR_EACH * VECTOR_THREADS);
    T *x = (T *)work.x.address + first * work.x.row_stride;
    T *y = (T *)work.y.address + first * work.y.row_stride;
    int64_t x_step = VECTOR_THREADS * work.x.row_stride,
            y_step = VECTOR_THREADS * work.y.row_stride;
    T xs[VECTOR_EACH], ys[VECTOR_EACH];
    for (int i = 0; i < VECTOR_EACH; i++) {
        if (READS & X && i * VECTOR_THREADS < left)
            xs[i] = x[i * x_step];
        if (READS & Y && i * VECTOR_THREADS < left)
            ys[i] = y[i * y_step];
    }
    for (int i = 0; i < VECTOR_EACH; i++) {
        change(xs[i], ys[i]);
        if (WRITES & X && i * VECTOR_THREADS < left)
            x[i * x_step] = xs[i];
        if (WRITES & Y && i * VECTOR_THREADS < left)
            y[i * y_step] = ys[i];
    }
}

template <typename T, typename Sum>
INLINE void axpy(const VectorArguments &work) {
    Sum alpha = load_scalar<Sum>(work.alpha);
    if (!is_zero(alpha))
        each_element<T, X | Y, Y>(work,
                                  [&](T x, T &y) { y = multiply_add(alpha, Sum(x), Sum(y)); });
}

template <typename T, typename Sum>
INLINE void scal(const VectorArguments &work) {
    Sum alpha = load_scalar<Sum>(work.alpha);
    each_element<T, X, X>(work, [&](T &x, T &) { x = alpha * Sum(x); });
}

template <typename T, typename Sum>
INLINE void copy(const VectorArguments &work) {
    each_element<T, X, Y>(work, [](T x, T &y) { y = x; });
}

template <typename T, typename Sum>
INLINE void swap(const VectorArguments &work) {
    each_element<T, X | Y, X | Y>(work, [](T &x, T &y) {
        T old = x;
        x = y;
        y = old;
    });
}

template <typename T, typename Sum>
INLINE void rot(const VectorArguments &work) {
    Sum cosine = load_scalar<Sum>(work.alpha), sine = load_scalar<Sum>(work.beta);
    each_element<T, X | Y, X | Y>(work, [&](T &x, T &y) {
        T old = x;
        x = cosine * old + sine * y;
        y = cosine * y - conjugate(sine) * old;
    });
}

#define KERNEL(name, T, Sum)                                                                       \
    extern "C" __global__ void __launch_bounds__(VECTOR_THREADS)                                   \
        standin_cublas_##name##_##T(const VectorArguments work) {                                  \
        name<T, Sum>(work);                                                                        \
    }
#define KERNELS(name)                                                                              \
    KERNEL(name, f32, f32) KERNEL(name, f64, f64) KERNEL(name, c32, c32) KERNEL(name, c64, c64)

KERNELS(axpy)
KERNELS(scal)
KERNELS(copy)
KERNELS(swap)
KERNELS(rot)
KERNEL(axpy, f16, f32)
KERNEL(axpy, bf16, f32)
KERNEL(scal, f16, f32)
KERNEL(scal, bf16, f32)
