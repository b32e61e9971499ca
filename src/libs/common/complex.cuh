// Complex numbers in kernels, laid out as cuComplex and cuDoubleComplex are.
#pragma once

template <typename Real>
struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;

    friend __device__ Complex operator+(Complex a, Complex b) {
        return {a.re + b.re, a.im + b.im};
    }
    friend __device__ Complex operator-(Complex a, Complex b) {
        return {a.re - b.re, a.im - b.im};
    }
    friend __device__ Complex operator*(Complex a, Complex b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    friend __device__ Complex operator*(Real a, Complex b) {
        return {a * b.re, a * b.im};
    }
    friend __device__ bool operator==(Complex a, Complex b) {
        return a.re == b.re && a.im == b.im;
    }
};

template <typename Real>
__device__ Real conjugate(Real value) {
    return value;
}

template <typename Real>
__device__ Complex<Real> conjugate(Complex<Real> value) {
    return {value.re, -value.im};
}

template <typename Real>
__device__ Real multiply_add(Real a, Real b, Real c) {
    return a * b + c;
}

// Four fused operations, where a * b + c would take six.
template <typename Real>
__device__ Complex<Real> multiply_add(Complex<Real> a, Complex<Real> b, Complex<Real> c) {
    return {fma(-a.im, b.im, fma(a.re, b.re, c.re)), fma(a.im, b.re, fma(a.re, b.im, c.im))};
}
