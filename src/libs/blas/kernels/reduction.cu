// The routines of level 1 that reduce vectors to one number, always in the same order. Each is a
// value that starts as zeros, takes elements, joins its like, and stores its result.
#include "libs/blas/kernels/numbers.cuh"

template <typename Number>
INLINE Number real_part(Number value) {
    return value;
}

template <typename Real>
INLINE Real real_part(Complex<Real> value) {
    return value.re;
}

// The BLAS's measure of size.
template <typename Real>
INLINE Real magnitude(Real value) {
    return fabs(value);
}

template <typename Real>
INLINE Real magnitude(Complex<Real> value) {
    return fabs(value.re) + fabs(value.im);
}

template <typename T, typename Sum>
struct dot {
    static constexpr bool READS_Y = true;
    Sum sum;

    INLINE void take(const ReductionArguments &work, int64_t, Sum x, Sum y) {
        sum = multiply_add(work.x.is_conjugated ? conjugate(x) : x, y, sum);
    }
    INLINE void join(dot other) {
        sum = sum + other.sum;
    }
    INLINE void store(const ReductionArguments &work) const {
        *(T *)work.result = sum;
    }
};

template <typename T, typename Sum>
struct asum {
    static constexpr bool READS_Y = false;
    decltype(real_part(Sum{})) sum;

    INLINE void take(const ReductionArguments &, int64_t, Sum x, Sum) {
        sum += magnitude(x);
    }
    INLINE void join(asum other) {
        sum += other.sum;
    }
    INLINE void store(const ReductionArguments &work) const {
        *(decltype(sum) *)work.result = sum;
    }
};

// Blue's method: squares that would overflow or vanish are summed apart, scaled by powers of two.
template <typename T, typename Sum>
struct nrm2 {
    using Real = decltype(real_part(Sum{}));
    static constexpr bool READS_Y = false, IS_SINGLE = is_same<Real, f32>;
    static constexpr Real SMALL = IS_SINGLE ? 0x1p-63 : 0x1p-511, UP = IS_SINGLE ? 0x1p86 : 0x1p563;
    static constexpr Real LARGE = IS_SINGLE ? 0x1p44 : 0x1p486,
                          DOWN = IS_SINGLE ? 0x1p-84 : 0x1p-538;
    Real small, medium, large;

    INLINE void add(Real x) {
        Real size = fabs(x), scaled = x * (size > LARGE ? DOWN : size < SMALL ? UP : 1);
        large += size > LARGE ? scaled * scaled : 0;
        small += size < SMALL ? scaled * scaled : 0;
        medium += size > LARGE || size < SMALL ? 0 : scaled * scaled;
    }
    INLINE void add(Complex<Real> x) {
        add(x.re);
        add(x.im);
    }
    INLINE void take(const ReductionArguments &, int64_t, Sum x, Sum) {
        add(x);
    }
    INLINE void join(nrm2 other) {
        small += other.small;
        medium += other.medium;
        large += other.large;
    }
    INLINE void store(const ReductionArguments &work) const {
        Real scale = large > 0 ? DOWN : medium < SMALL ? UP : 1;
        Real sum = large > 0        ? large + medium * DOWN * DOWN
                   : medium < SMALL ? small + medium * UP * UP
                                    : medium;
        *(decltype(real_part(T{})) *)work.result = sqrt(sum) / scale;
    }
};

// The first of the largest or the least, counted from 1.
template <typename Sum, bool IS_LARGEST>
struct Extreme {
    static constexpr bool READS_Y = false;
    int64_t place;
    decltype(real_part(Sum{})) size;

    INLINE void take(const ReductionArguments &, int64_t index, Sum x, Sum) {
        join({index + 1, magnitude(x)});
    }
    INLINE void join(Extreme other) {
        bool wins = IS_LARGEST ? other.size > size : other.size < size;
        bool loses = IS_LARGEST ? other.size < size : other.size > size;
        if (other.place && (!place || wins || (!loses && other.place < place)))
            *this = other;
    }
    INLINE void store(const ReductionArguments &work) const {
        if (work.has_long_index)
            *(int64_t *)work.result = place;
        else
            *(int *)work.result = place;
    }
};

template <typename T, typename Sum>
using amax = Extreme<Sum, true>;
template <typename T, typename Sum>
using amin = Extreme<Sum, false>;

template <typename T, typename Sum, typename Value>
INLINE void take_elements(const ReductionArguments &work, Value &value) {
    const T *x = (const T *)work.x.address, *y = (const T *)work.y.address;
    int64_t step = gridDim.x * blockDim.x;
#pragma unroll 1
    for (int64_t at = blockIdx.x * blockDim.x + threadIdx.x; at < work.length;
         at += VECTOR_EACH * step) {
        T xs[VECTOR_EACH], ys[VECTOR_EACH] = {};
        for (int i = 0; i < VECTOR_EACH; i++) { // past the end, the last again
            int64_t index = min(at + i * step, work.length - 1);
            xs[i] = x[index * work.x.row_stride];
            if (Value::READS_Y)
                ys[i] = y[index * work.y.row_stride];
        }
        for (int i = 0; i < VECTOR_EACH; i++)
            if (at + i * step < work.length)
                value.take(work, at + i * step, Sum(xs[i]), Sum(ys[i]));
    }
}

template <typename T, typename Sum, typename Value>
INLINE void reduce(const ReductionArguments &work) {
    static_assert(sizeof(Value) <= PART_BYTES);
    __shared__ Value values[VECTOR_THREADS];
    Value value = {}, *parts = (Value *)work.parts;
    if (!work.part_count)
        take_elements<T, Sum>(work, value);
#pragma unroll 1
    for (int i = threadIdx.x; i < work.part_count; i += blockDim.x)
        value.join(parts[i]);
#pragma unroll 1
    for (unsigned half = blockDim.x / 2; half; half /= 2) {
        if (threadIdx.x - half < half)
            values[threadIdx.x] = value;
        __syncthreads();
        if (threadIdx.x < half)
            value.join(values[threadIdx.x + half]);
    }
    if (threadIdx.x == 0 && gridDim.x == 1)
        value.store(work);
    else if (threadIdx.x == 0)
        parts[blockIdx.x] = value;
}

#define KERNEL(name, T, Sum)                                                                       \
    extern "C" __global__ void __launch_bounds__(VECTOR_THREADS)                                   \
        standin_cublas_##name##_##T(const ReductionArguments work) {                               \
        reduce<T, Sum, name<T, Sum>>(work);                                                        \
    }
#define KERNELS(name)                                                                              \
    KERNEL(name, f32, f32) KERNEL(name, f64, f64) KERNEL(name, c32, c32) KERNEL(name, c64, c64)

KERNELS(dot)
KERNELS(asum)
KERNELS(nrm2)
KERNELS(amax)
KERNELS(amin)
KERNEL(dot, f16, f32)
KERNEL(dot, bf16, f32)
KERNEL(nrm2, f16, f32)
KERNEL(nrm2, bf16, f32)
