#include "libs/blas/matrix.h"

#include <math.h>
#include <string.h>

extern KernelImage transform_kernels;

static const struct {
    const char *name;
    size_t bytes;
    cudaDataType cuda;
    Element sum, real;
} elements[] = {
    [ELEMENT_F32] = {"f32", 4, CUDA_R_32F, ELEMENT_F32, ELEMENT_F32},
    [ELEMENT_F64] = {"f64", 8, CUDA_R_64F, ELEMENT_F64, ELEMENT_F64},
    [ELEMENT_C32] = {"c32", 8, CUDA_C_32F, ELEMENT_C32, ELEMENT_F32},
    [ELEMENT_C64] = {"c64", 16, CUDA_C_64F, ELEMENT_C64, ELEMENT_F64},
    [ELEMENT_I32] = {"i32", 4, CUDA_R_32I, ELEMENT_I32, ELEMENT_I32},
    [ELEMENT_F16] = {"f16", 2, CUDA_R_16F, ELEMENT_F32, ELEMENT_F16},
    [ELEMENT_BF16] = {"bf16", 2, CUDA_R_16BF, ELEMENT_F32, ELEMENT_BF16},
    [ELEMENT_I8] = {"i8", 1, CUDA_R_8I, ELEMENT_I32, ELEMENT_I8},
    [ELEMENT_UNKNOWN] = {"another type", 1, .sum = ELEMENT_UNKNOWN, .real = ELEMENT_UNKNOWN},
};

Element element_from_cuda(cudaDataType type) {
    Element element = 0;
    while (element != ELEMENT_UNKNOWN && elements[element].cuda != type)
        element++;
    return element;
}

const char *element_name(Element type) {
    return elements[type].name;
}

size_t element_bytes(Element type) {
    return elements[type].bytes;
}

Element element_sum(Element type) {
    return elements[type].sum;
}

Element element_real(Element type) {
    return elements[type].real;
}

bool element_is_complex(Element type) {
    return element_real(type) != type;
}

Matrix matrix_by_columns(const void *address, Element type, int64_t leading) {
    return (Matrix){.address = address, .row_stride = 1, .column_stride = leading, .type = type};
}

Matrix matrix_transposed(Matrix matrix) {
    Matrix result = matrix;
    result.row_stride = matrix.column_stride;
    result.column_stride = matrix.row_stride;
    return result;
}

// On integers, since the address may be NULL where nothing is read.
static const void *moved(const void *address, int64_t count, size_t bytes) {
    return address ? (const void *)((uintptr_t)address + (uintptr_t)count * bytes) : NULL;
}

Matrix matrix_from(Matrix matrix, int64_t row, int64_t column) {
    int64_t offset = row * matrix.row_stride + column * matrix.column_stride;
    if (matrix.is_array)
        matrix.array_offset += offset;
    else
        matrix.address = moved(matrix.address, offset, element_bytes(matrix.type));
    return matrix;
}

Matrix matrix_from_batch(Matrix matrix, int64_t first) {
    matrix.address = matrix.is_array ? moved(matrix.address, first, sizeof(void *))
                                     : moved(matrix.address, first * matrix.batch_stride,
                                             element_bytes(matrix.type));
    return matrix;
}

Matrix matrix_from_vector(const void *address, Element type, int64_t length, int64_t increment) {
    if (increment < 0 && length > 0)
        address = moved(address, (1 - length) * increment, element_bytes(type));
    return (Matrix){.address = address, .row_stride = increment, .type = type};
}

Scalar scalar_constant(Element sum, int value) {
    Scalar scalar = {.type = sum};
    switch (element_real(sum)) {
    case ELEMENT_F64: scalar.value.f64[0] = value; break;
    case ELEMENT_I32: scalar.value.i32 = value; break;
    default: scalar.value.f32[0] = (float)value;
    }
    return scalar;
}

static float float_from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                : ldexpf((float)fraction, -24);
    return bits >> 15 ? -size : size;
}

Scalar scalar_from(const void *address, Element type, bool is_on_device) {
    Scalar scalar = {.type = type};
    if (is_on_device)
        scalar.address = address;
    else if (type == ELEMENT_F16)
        scalar.value.f32[0] = float_from_half(*(const uint16_t *)address);
    else
        memcpy(&scalar.value, address, element_bytes(type));
    return scalar;
}

bool scalar_is_known_zero(Scalar scalar) {
    if (scalar.address)
        return false;
    switch (element_real(scalar.type)) {
    case ELEMENT_F64: return scalar.value.f64[0] == 0 && scalar.value.f64[1] == 0;
    case ELEMENT_I32: return scalar.value.i32 == 0;
    default: return scalar.value.f32[0] == 0 && scalar.value.f32[1] == 0;
    }
}

CUresult matrix_transform(TransformArguments work, Element sum, int64_t batch, CUstream stream) {
    work.padded_rows = MAX(work.padded_rows, work.rows);
    uint64_t tiles =
        divide_up(work.padded_rows, TRANSFORM_TILE) * divide_up(work.columns, TRANSFORM_TILE);
    for (; tiles && batch > 0; batch -= MAX_GRID_BATCH) {
        Launch launch = {.grid = {tiles, 1, MIN(batch, MAX_GRID_BATCH)},
                         .block = {TRANSFORM_TILE, TRANSFORM_WARPS},
                         .stream = stream};
        TRY(library_launch(&transform_kernels, launch, &work, "standin_cublas_transform_%s",
                           element_name(sum)));
        work.a = matrix_from_batch(work.a, MAX_GRID_BATCH);
        work.b = matrix_from_batch(work.b, MAX_GRID_BATCH);
        work.c = matrix_from_batch(work.c, MAX_GRID_BATCH);
    }
    return CUDA_SUCCESS;
}
