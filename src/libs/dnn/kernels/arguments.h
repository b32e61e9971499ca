// What the host passes to each kernel. Offsets and strides count elements. Scalars travel in both
// widths, so that a kernel that works in f32 needs no f64 instruction.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { THREADS = 256 };

typedef struct {
    double wide;
    float narrow;
} Scalar;

// Division of a number below 2^31 by multiplication: (mulhi(n, magic) + n) >> shift.
typedef struct {
    uint32_t value, magic, shift;
} Divisor;

// A contraction is C(row, column) = sum over depth of A(row, depth) * B(column, depth), for each
// group. Rows and depth are numbers of several digits, and each digit has its own stride in each
// tensor. With a window that reads zeros beyond the edges of A, that describes a convolution and
// both of its gradients, in any layout.

enum { AXES = 3, DIGITS = AXES + 2 }; // fastest first: one digit, then an axis each, then one more

typedef struct {
    Divisor sizes[DIGITS];
    int32_t a_strides[DIGITS];
    int32_t other_strides[DIGITS]; // in C for rows, in B for depth
    int32_t steps[AXES];           // how far the digit of each axis moves the window
    uint32_t count;
} Index;

// Two bits of a tap mask are kept for rows and depths that do not exist.
enum { TAP_BITS = 30 };

typedef struct {
    int32_t origin, extent; // A has data where 0 <= origin + the steps taken < extent
    uint32_t taps;          // 0 if the window never leaves A along this axis
    uint32_t first_bit;
} WindowAxis;

// Which elements neighbouring threads take.
typedef enum { ALONG_ROWS, ALONG_DEPTH, IN_VECTORS } Walk;

// A block of the implicit GEMM owns a tile of some panels, and takes 128 bytes of depth at a time.
enum { TILE_ROWS = 128, PANEL_COLUMNS = 32, CHUNK_BYTES = 16, TILE_CHUNKS = 8 };

typedef struct {
    const void *a, *b; // without B, the direct kernel sums A
    void *c;
    // C = alpha * sum + beta * addend + bias, then perhaps a ReLU. The addend is laid out like C.
    const void *addend, *bias;
    void *partial_sums; // by part, group, column and row; NULL unless the depth is split
    Scalar alpha, beta;
    Index rows, depth;
    WindowAxis window[AXES];
    Divisor columns, groups;
    int32_t a_origin, b_origin, c_origin;
    int32_t a_group, b_group, c_group;
    int32_t b_column, c_column;
    uint32_t parts, part_depth;
    Walk a_walk, b_walk;
    bool taps_in_rows; // the filter's taps are digits of the row, not of the depth
    bool c_along_rows, relu;
} Contraction;

enum { MAX_DIMENSIONS = 8 };

// y = alpha * x + beta * y; a missing x is all ones. Dimensions are fastest first.
typedef struct {
    const void *x;
    void *y;
    Scalar alpha, beta;
    uint32_t count, dimensions;
    Divisor sizes[MAX_DIMENSIONS];
    int32_t x_strides[MAX_DIMENSIONS], y_strides[MAX_DIMENSIONS];
} Blend;

typedef struct {
    int32_t sample, channel, pixel;
} ChannelStrides;

// Batch normalisation. Whatever has one value a channel is f64 for f64 data, and otherwise f32.
typedef struct {
    const void *x, *dy;
    void *result; // y or dx
    const void *scale, *bias, *mean, *variance;
    void *saved_mean, *saved_inverse, *running_mean, *running_variance, *dscale, *dbias;
    void *partial_sums; // three for each channel and each block along y
    ChannelStrides x_strides, dy_strides, result_strides;
    Scalar alpha, beta, parameter_alpha, parameter_beta, epsilon, momentum;
    Divisor pixels;
    uint32_t channels, positions; // positions are samples times pixels
    uint32_t block_channels;      // a power of two: neighbouring threads take this many channels
} Normalization;

typedef enum { CELL_RELU, CELL_TANH, CELL_LSTM, CELL_GRU } CellKind;

// One time step of a recurrent layer. Each array has a row for each sequence.
typedef struct {
    // Forward, the products with the input and with the state, which become what the backward step
    // needs. That turns them into their own gradients.
    void *input_gates, *state_gates;
    const void *input_bias, *state_bias;
    void *hidden, *cell; // the state or its gradient, updated in place; no `hidden` when projecting
    void *old_hidden, *old_cell;
    void *output; // or its gradient
    uint32_t output_stride, count;
    Divisor width;
    CellKind kind;
} CellStep;

typedef struct {
    uint64_t seed, drawn;
} DropoutState;

// For one thread: a new seed, or how many numbers were drawn.
typedef struct {
    DropoutState *state;
    uint64_t value;
} DropoutChange;

// Multiplies the values by the mask, which is first drawn if there is a state.
typedef struct {
    void *values, *mask;
    const DropoutState *state;
    Scalar probability;
    uint32_t count;
} Dropout;

typedef struct {
    int32_t sample, channel, row, column;
} ImageStrides;

// Bilinear sampling of x at the points of a grid, whose -1 and 1 are the centres of edge pixels.
typedef struct {
    const void *x, *grid;
    void *y; // or dy
    void *dx, *dgrid;
    ImageStrides x_strides, y_strides, dx_strides;
    Scalar alpha, beta, grid_alpha, grid_beta;
    Divisor y_width, y_height;
    int32_t x_width, x_height;
    uint32_t channels, points;
} Sampling;

enum { MAX_LABELS = 256, MAX_CTC_STATES = 2 * MAX_LABELS + 1 };

// Connectionist temporal classification in f32, with a block for each sequence. Label 0 is blank.
typedef struct {
    const float *activations; // by time, sequence and label, before softmax
    const int32_t *labels, *label_counts, *lengths;
    float *costs, *gradients;
    float *forward; // for each sequence and time: a normaliser, then MAX_CTC_STATES values
    int32_t time_stride, sequence_stride, gradient_time_stride, gradient_sequence_stride;
    int32_t times, alphabet;
} Alignment;
