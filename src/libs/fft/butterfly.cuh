// Discrete Fourier transforms of a few values in registers.
#pragma once

#include "libs/common/complex.cuh"

// For constants, which the compiler folds. The angle is in turns, from 0 to 1.
__device__ constexpr double cosine_of(double turns) {
    double reduced = turns > 0.5 ? 1 - turns : turns, sign = reduced > 0.25 ? -1 : 1;
    double angle = 6.283185307179586477 * (reduced > 0.25 ? 0.5 - reduced : reduced), sum = 1;
    for (int n = 24; n > 0; n -= 2)
        sum = 1 - sum * angle * angle / (n * (n - 1));
    return sign * sum;
}

template <int RADIX>
struct Roots {
    double cosine[RADIX] = {}, sine[RADIX] = {};

    __device__ constexpr Roots() {
        for (int k = 0; k < RADIX; k++) {
            cosine[k] = cosine_of(double(k) / RADIX);
            sine[k] = cosine_of(double((4 * k + 3 * RADIX) % (4 * RADIX)) / (4 * RADIX));
        }
    }
};

template <typename Real>
__device__ Complex<Real> times_minus_i(Complex<Real> value) {
    return {value.im, -value.re};
}

template <typename Real, int RADIX>
__device__ __forceinline__ void butterfly(Complex<Real> (&x)[RADIX]) {
    using Value = Complex<Real>;
    constexpr Roots<RADIX> roots;
    constexpr int HALF = RADIX / 2;
    if constexpr (RADIX % 2 == 0) {
        Value even[HALF], odd[HALF];
#pragma unroll
        for (int k = 0; k < HALF; k++) {
            even[k] = x[2 * k];
            odd[k] = x[2 * k + 1];
        }
        butterfly(even);
        butterfly(odd);
#pragma unroll
        for (int k = 0; k < HALF; k++) {
            Value turned = k == 0 ? odd[k]
                           : 4 * k == RADIX
                               ? times_minus_i(odd[k])
                               : odd[k] * Value{Real(roots.cosine[k]), Real(-roots.sine[k])};
            x[k] = even[k] + turned;
            x[k + HALF] = even[k] - turned;
        }
    } else if constexpr (RADIX > 1) { // values n and -n share their cosines and sines
        Value first = x[0], sums[HALF], differences[HALF];
#pragma unroll
        for (int n = 1; n <= HALF; n++) {
            sums[n - 1] = x[n] + x[RADIX - n];
            differences[n - 1] = times_minus_i(x[n] - x[RADIX - n]);
            x[0] = x[0] + sums[n - 1];
        }
#pragma unroll
        for (int k = 1; k <= HALF; k++) {
            Value symmetric = first, opposed = {};
#pragma unroll
            for (int n = 1; n <= HALF; n++) {
                symmetric = symmetric + Real(roots.cosine[n * k % RADIX]) * sums[n - 1];
                opposed = opposed + Real(roots.sine[n * k % RADIX]) * differences[n - 1];
            }
            x[k] = symmetric + opposed;
            x[RADIX - k] = symmetric - opposed;
        }
    }
}
