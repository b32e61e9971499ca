// A block gathers some lines into shared memory, transforms them there, and scatters them.
#include "libs/fft/arguments.h"
#include "libs/fft/butterfly.cuh"

#define INLINE __device__ __forceinline__

// Exact where the number times the divisor is below 2^31.
struct Divider {
    unsigned divisor, factor;

    INLINE explicit Divider(unsigned by) : divisor(by), factor((1u << 31) / by + 1) {
    }
    INLINE unsigned divide(unsigned number, unsigned &rest) const {
        unsigned quotient = __umulhi(2 * number, factor);
        rest = number - quotient * divisor;
        return quotient;
    }
};

// exp(-pi i half_turns)
INLINE Complex<float> clockwise(float half_turns) {
    Complex<float> value;
    sincospif(-half_turns, &value.im, &value.re);
    return value;
}

INLINE Complex<double> clockwise(double half_turns) {
    Complex<double> value;
    sincospi(-half_turns, &value.im, &value.re);
    return value;
}

template <typename Real>
INLINE Complex<Real> chirp(uint64_t n, uint64_t count) {
    int64_t phase = (n * n + count) % (2 * count) - count;
    return clockwise(Real(phase) / Real(count));
}

template <typename Real>
INLINE Complex<Real> read(const Side &side, int64_t offset, unsigned n, unsigned length) {
    using Value = Complex<Real>;
    Value value = {};
    bool is_mirrored = side.values == VALUES_HERMITIAN && n > side.count / 2;
    offset += (is_mirrored ? side.count - n : n) * side.stride;
    if (side.values == VALUES_CHIRP) {
        n = min(n, length - n);
        value.re = 1 / Real(length);
    }
    if (n >= side.count)
        return {};
    if (side.values == VALUES_REAL)
        value.re = ((const Real *)side.address)[offset];
    else if (side.values != VALUES_CHIRP)
        value = ((const Value *)side.address)[offset];
    if (is_mirrored != side.is_conjugated)
        value = conjugate(value);
    if (side.has_chirp)
        value = value * chirp<Real>(n, side.count);
    if (side.filter)
        value = value * ((const Value *)side.filter)[n];
    return side.filter || side.values == VALUES_CHIRP ? conjugate(value) : value;
}

template <typename Real>
INLINE void write(const Side &side, int64_t offset, unsigned k, Complex<Real> value) {
    if (k >= (side.values == VALUES_HERMITIAN ? side.count / 2 + 1 : side.count))
        return;
    if (side.has_chirp)
        value = conjugate(value) * chirp<Real>(k, side.count);
    offset += k * side.stride;
    if (side.values == VALUES_REAL)
        ((Real *)side.address)[offset] = value.re;
    else
        ((Complex<Real> *)side.address)[offset] = side.is_conjugated ? conjugate(value) : value;
}

// One step of Stockham's algorithm, which sorts as it goes from one buffer to the other.
template <int RADIX, typename Real>
INLINE void step(const PassArguments &work, unsigned lines, unsigned done,
                 const Complex<Real> *from, Complex<Real> *to) {
    Divider per_line(work.span / RADIX), by_done(done);
#pragma unroll 1
    for (unsigned task = threadIdx.x; task < lines * per_line.divisor; task += blockDim.x) {
        unsigned j, phase, start = per_line.divide(task, j) * work.pitch;
        unsigned first = by_done.divide(j, phase) * done * RADIX + phase;
        Complex<Real> x[RADIX], powers[RADIX];
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            x[r] = from[start + FFT_PLACE(j + r * per_line.divisor)];
        if (done > 1) {
            powers[1] = clockwise(Real(2 * phase) / Real(done * RADIX));
#pragma unroll
            for (int r = 1; r < RADIX; r++) {
                if (r > 1)
                    powers[r] = powers[r / 2] * powers[r - r / 2];
                x[r] = x[r] * powers[r];
            }
        }
        butterfly(x);
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            to[start + FFT_PLACE(first + r * done)] = x[r];
    }
}

struct Line {
    int64_t input, output;
    unsigned first_in, first_out, phase;
};

INLINE Line find_line(const PassArguments &work, uint64_t number) {
    unsigned per_sequence = work.length / work.span, j = number % per_sequence;
    unsigned sequence = number / per_sequence, phase = j % work.done;
    Line line = {0, 0, j, (j - phase) * work.span + phase, phase};
    for (int d = 0; d < MAX_RANK; sequence /= work.outer_counts[d++]) {
        line.input += sequence % work.outer_counts[d] * work.input.outer_strides[d];
        line.output += sequence % work.outer_counts[d] * work.output.outer_strides[d];
    }
    return line;
}

// Visits each value of the block's lines, in the order that suits global memory.
template <typename Visit>
INLINE void each_value(unsigned lines, unsigned span, bool goes_across, Visit visit) {
    Divider inner(goes_across ? lines : span);
#pragma unroll 1
    for (unsigned task = threadIdx.x; task < lines * span; task += blockDim.x) {
        unsigned fast, slow = inner.divide(task, fast);
        visit(goes_across ? fast : slow, goes_across ? slow : fast);
    }
}

extern __shared__ __align__(16) char shared_memory[];

template <typename Real>
INLINE void pass(const PassArguments &work) {
    using Value = Complex<Real>;
    __shared__ Line found[MAX_LINES];
    uint64_t first = (uint64_t)blockIdx.x * work.lines_per_block;
    unsigned lines = min((uint64_t)work.lines_per_block, work.lines - first);
    for (unsigned line = threadIdx.x; line < lines; line += blockDim.x)
        found[line] = find_line(work, first + line);
    __syncthreads();

    Value *current = (Value *)shared_memory, *other = current + work.lines_per_block * work.pitch;
    unsigned apart = work.length / work.span;
    each_value(lines, work.span, work.reads_across, [&](unsigned line, unsigned i) {
        const Line &at = found[line];
        Value value = read<Real>(work.input, at.input, at.first_in + i * apart, work.length);
        if (work.done > 1)
            value = value * clockwise(2 * Real(i * at.phase) / Real(work.done * work.span));
        current[line * work.pitch + FFT_PLACE(i)] = value;
    });
    __syncthreads();

    unsigned done = 1;
#pragma unroll 1
    for (uint64_t radices = work.radices; radices; done *= radices % 16, radices /= 16) {
        switch (radices % 16) {
#define CASE(radix)                                                                                \
    case radix: step<radix>(work, lines, done, current, other); break;
            FFT_RADICES(CASE)
        }
        __syncthreads();
        Value *result = other;
        other = current;
        current = result;
    }

    each_value(lines, work.span, work.writes_across, [&](unsigned line, unsigned i) {
        write(work.output, found[line].output, found[line].first_out + i * work.done,
              current[line * work.pitch + FFT_PLACE(i)]);
    });
}

extern "C" __global__ void __launch_bounds__(MAX_FFT_THREADS)
    standin_cufft_pass_f32(const PassArguments work) {
    pass<float>(work);
}

extern "C" __global__ void __launch_bounds__(MAX_FFT_THREADS)
    standin_cufft_pass_f64(const PassArguments work) {
    pass<double>(work);
}
