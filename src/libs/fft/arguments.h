// What the host passes to the kernel of cuFFT. Both C and CUDA read this.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_RANK = 3, MAX_LINES = 128, MAX_FFT_THREADS = 256 };

// Largest first among the powers of two. A length with another prime factor needs a chirp.
#define FFT_RADICES(X) X(8) X(4) X(2) X(3) X(5) X(7) X(11) X(13)

// Where element i of a line lies in shared memory. The gaps spread strided stores over the banks.
#define FFT_PLACE(i) ((i) + (i) / 16)

typedef enum {
    VALUES_COMPLEX,
    VALUES_REAL,
    VALUES_HERMITIAN, // complex, and only those up to half of `count` are stored
    VALUES_CHIRP,     // not stored: the filter of Bluestein's convolution
} Values;

// The sequences that a pass reads or writes. Strides count values.
typedef struct {
    void *address;
    int64_t stride, outer_strides[MAX_RANK];
    uint32_t count; // the rest of a longer transform is read as zeros, and not written
    Values values;
    bool is_conjugated;
    bool has_chirp;     // value n is multiplied by exp(-pi i n^2 / count)
    const void *filter; // the input is multiplied by this and conjugated, to transform it back
} Side;

// One pass of Stockham's algorithm over forward transforms of `length`, of which earlier passes
// have done a factor of `done`. It does transforms of `span`, called lines, in shared memory.
typedef struct {
    Side input, output;
    uint32_t outer_counts[MAX_RANK]; // the other dimensions and the batch, fastest first
    uint32_t length, done, span;
    uint64_t lines;
    uint32_t lines_per_block, pitch;
    uint64_t radices;                 // of the span, four bits each
    bool reads_across, writes_across; // neighbouring lines are closer than a line's own values
} PassArguments;
