// What the host passes to the kernels of cuBLAS. Both C and CUDA read this.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_C32,
    ELEMENT_C64,
    ELEMENT_I32,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_I8,
    ELEMENT_UNKNOWN,
} Element;

// A batch of matrices. Strides count elements, so a transpose only swaps two of them.
typedef struct {
    const void *address; // of the first element; with is_array, of a pointer to each matrix
    int64_t row_stride, column_stride, batch_stride;
    int64_t array_offset; // from each such pointer
    Element type;
    bool is_array, is_conjugated;
} Matrix;

// An alpha or a beta.
typedef struct {
    union { // in the type of the sums
        double f64[2];
        float f32[2];
        int32_t i32;
    } value;
    const void *address; // on the device; NULL where `value` holds it
    Element type;        // of what is at the address
} Scalar;

typedef enum {
    ACTIVATION_NONE,
    ACTIVATION_RELU,
    ACTIVATION_GELU,
    ACTIVATION_RELU_GRADIENT,
    ACTIVATION_GELU_GRADIENT,
} Activation;

typedef enum { PART_ALL, PART_LOWER, PART_UPPER } Part;

// D = activation(alpha * sums + beta * C + bias). C is not read where beta is 0.
typedef struct {
    Scalar alpha, beta;
    Matrix c, d; // of one type
    Matrix bias; // one for each row, if it has an address
    Activation activation;

    // Only the finishing kernel does these.
    Matrix auxiliary; // the activation's input, which its gradient reads; a bit each for ReLU
    Part part;        // of D that is written
} Epilogue;

// The grid's y counts splits of k, and its z the batch.
typedef struct {
    Matrix a, b; // m by k, and k by n. For a matrix-vector product, B without an address is ones.
    Epilogue epilogue; // with several splits, each has a matrix of the batch D to itself
    int32_t m, n, k, k_per_split;
} ProductArguments;

typedef struct {
    const void *sums; // for each of the batch, `splits` matrices to be added
    Epilogue epilogue;
    int32_t m, n, leading, splits;
} FinishArguments;

// C = alpha * A + beta * B, in any types and layouts. A factor of 0 leaves its matrix unread.
typedef struct {
    Matrix a, b, c;
    Scalar alpha, beta;
    int32_t rows, columns;
    int32_t padded_rows; // C is filled with zeros up to here
    bool multiplies;     // C = A * B, element by element, instead
} TransformArguments;

// Solves T X = alpha B in place, for a triangle of at most a warp's rows.
typedef struct {
    Matrix t, b;
    Scalar alpha;
    int32_t rows, columns;
    bool is_lower, has_unit_diagonal;
} SolveArguments;

typedef struct {
    Matrix x, y;
    Scalar alpha, beta; // a rotation's cosine and sine
    int64_t length;
} VectorArguments;

// A long reduction takes two launches, of which the second reads the parts that the first left.
typedef struct {
    Matrix x, y;
    int64_t length;
    void *parts, *result;
    int32_t part_count;  // 0 in the first launch
    bool has_long_index; // for the place of the largest or the least
} ReductionArguments;

enum { VECTOR_EACH = 4, PART_BYTES = 32, SOLVE_ROWS = 32 };
enum { TRANSFORM_TILE = 32, TRANSFORM_WARPS = 8, VECTOR_THREADS = 256 };
