#include "libs/blas/lt/descriptors.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int attribute;
    size_t offset, bytes; // a table ends with 0 bytes
} Field;

#define FIELD(Type, attribute, member)                                                             \
    { attribute, offsetof(Type, member), sizeof((Type){0}.member) }

// These are in the headers only from CUDA 12.9.
enum { LAYOUT_BATCH_MODE = 8, BATCH_MODE_POINTER_ARRAY = 1 };

static const Field layout_fields[] = {
    FIELD(Layout, CUBLASLT_MATRIX_LAYOUT_TYPE, type),
    FIELD(Layout, CUBLASLT_MATRIX_LAYOUT_ORDER, order),
    FIELD(Layout, CUBLASLT_MATRIX_LAYOUT_ROWS, rows),
    FIELD(Layout, CUBLASLT_MATRIX_LAYOUT_COLS, columns),
    FIELD(Layout, CUBLASLT_MATRIX_LAYOUT_LD, leading),
    FIELD(Layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch),
    FIELD(Layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, batch_stride),
    FIELD(Layout, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, plane_offset),
    FIELD(Layout, LAYOUT_BATCH_MODE, batch_mode),
    {0},
};

static const Field matmul_fields[] = {
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale_type),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_POINTER_MODE, pointer_mode),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_TRANSA, transa),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_TRANSB, transb),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_TRANSC, transc),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_FILL_MODE, fill_mode),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, bias_batch_stride),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, bias_type),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, auxiliary),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, auxiliary_leading),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, auxiliary_batch_stride),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, auxiliary_type),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, alpha_batch_stride),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, sm_count_target),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_FAST_ACCUM, fast_sums),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scales[0]),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, scales[1]),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, scales[2]),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, scales[3]),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, scales[4]),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, scales[5]),
    FIELD(Matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, scales[6]),
    {0},
};

static const Field preference_fields[] = {
    FIELD(Preference, CUBLASLT_MATMUL_PREF_SEARCH_MODE, search_mode),
    FIELD(Preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes),
    FIELD(Preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, reductions),
    FIELD(Preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignments[0]),
    FIELD(Preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignments[1]),
    FIELD(Preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignments[2]),
    FIELD(Preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignments[3]),
    FIELD(Preference, CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT, waves),
    FIELD(Preference, CUBLASLT_MATMUL_PREF_IMPL_MASK, implementations),
    {0},
};

static const Field transform_fields[] = {
    FIELD(Transform, CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, scale_type),
    FIELD(Transform, CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE, pointer_mode),
    FIELD(Transform, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, transa),
    FIELD(Transform, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB, transb),
    {0},
};

static cublasStatus_t find_field(const Field **field, int attribute, const char *descriptor) {
    for (; (*field)->bytes; ++*field)
        if ((*field)->attribute == attribute)
            return CUBLAS_STATUS_SUCCESS;
    return library_refuse("attribute %d of a %s", attribute, descriptor);
}

static cublasStatus_t set_field(void *descriptor, const Field *field, const void *from,
                                size_t bytes) {
    REQUIRE(descriptor && from && bytes == field->bytes);
    memcpy((char *)descriptor + field->offset, from, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

// With a size of 0, it only says how much room is needed.
static cublasStatus_t get_field(const void *descriptor, const Field *field, void *to, size_t bytes,
                                size_t *written) {
    REQUIRE(descriptor && (bytes ? to && bytes == field->bytes : written != NULL));
    if (bytes)
        memcpy(to, (const char *)descriptor + field->offset, bytes);
    if (written)
        *written = field->bytes;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t initialize(void *descriptor, size_t room, const void *value, size_t bytes) {
    if (!descriptor || room < bytes)
        return CUBLAS_STATUS_ALLOC_FAILED;
    memcpy(descriptor, value, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

#define UNWRAP(...) __VA_ARGS__

// The five functions of a descriptor. `parameters` follow the descriptor in Create and Init, and
// what follows them initialises it.
#define DESCRIPTOR(name, Attribute, Type, fields, parameters, ...)                                 \
    _Static_assert(sizeof(Type) <= sizeof(name##Opaque_t), #name " must fit its opaque type");     \
    cublasStatus_t name##Init_internal(name##_t descriptor, size_t room UNWRAP parameters) {       \
        return initialize(descriptor, room, &(Type){__VA_ARGS__}, sizeof(Type));                   \
    }                                                                                              \
    cublasStatus_t name##Create(name##_t *descriptor UNWRAP parameters) {                          \
        REQUIRE(descriptor);                                                                       \
        *descriptor = calloc(1, sizeof **descriptor);                                              \
        return initialize(*descriptor, sizeof **descriptor, &(Type){__VA_ARGS__}, sizeof(Type));   \
    }                                                                                              \
    cublasStatus_t name##Destroy(name##_t descriptor) {                                            \
        free(descriptor);                                                                          \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }                                                                                              \
    cublasStatus_t name##SetAttribute(name##_t descriptor, Attribute attribute, const void *from,  \
                                      size_t bytes) {                                              \
        const Field *field = fields;                                                               \
        TRY(find_field(&field, attribute, #name "_t"));                                            \
        return set_field(descriptor, field, from, bytes);                                          \
    }                                                                                              \
    cublasStatus_t name##GetAttribute(name##_t descriptor, Attribute attribute, void *to,          \
                                      size_t bytes, size_t *written) {                             \
        const Field *field = fields;                                                               \
        TRY(find_field(&field, attribute, #name "_t"));                                            \
        return get_field(descriptor, field, to, bytes, written);                                   \
    }

DESCRIPTOR(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t, Layout, layout_fields,
           (, cudaDataType type, uint64_t rows, uint64_t columns, int64_t leading), .type = type,
           .rows = rows, .columns = columns, .leading = leading, .batch = 1)
DESCRIPTOR(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t, Matmul, matmul_fields,
           (, cublasComputeType_t compute, cudaDataType scale), .compute = compute,
           .scale_type = scale, .fill_mode = CUBLAS_FILL_MODE_FULL,
           .epilogue = CUBLASLT_EPILOGUE_DEFAULT, .bias_type = -1, .auxiliary_type = -1)
DESCRIPTOR(cublasLtMatmulPreference, cublasLtMatmulPreferenceAttributes_t, Preference,
           preference_fields, (), .implementations = UINT64_MAX,
           .reductions = CUBLASLT_REDUCTION_SCHEME_MASK, .alignments = {256, 256, 256, 256})
DESCRIPTOR(cublasLtMatrixTransformDesc, cublasLtMatrixTransformDescAttributes_t, Transform,
           transform_fields, (, cudaDataType scale), .scale_type = scale)

cublasStatus_t layout_read(cublasLtMatrixLayout_t descriptor, const void *address,
                           cublasOperation_t operation, Matrix *matrix, int32_t size[2]) {
    const Layout *layout = (const Layout *)descriptor;
    REQUIRE(layout && operation_is_valid(operation) && layout->batch >= 0);
    bool is_by_rows = layout->order == CUBLASLT_ORDER_ROW;
    if (!is_by_rows && layout->order != CUBLASLT_ORDER_COL)
        return library_refuse("a cuBLASLt matrix in a tiled order, such as CUBLASLT_ORDER_COL32,");
    if (layout->plane_offset)
        return library_refuse("a cuBLASLt matrix of planar complex numbers");
    REQUIRE(layout->rows <= INT64_MAX && layout->columns <= INT64_MAX);
    TRY(check_sizes_fit(layout->rows, layout->columns, 0));
    REQUIRE(layout->leading >= (int64_t)(is_by_rows ? layout->columns : layout->rows));

    *matrix = matrix_by_columns(address, element_from_cuda(layout->type), layout->leading);
    matrix->batch_stride = layout->batch_stride;
    matrix->is_array = layout->batch_mode == BATCH_MODE_POINTER_ARRAY;
    *matrix = matrix_after(operation, is_by_rows ? matrix_transposed(*matrix) : *matrix);
    size[operation != CUBLAS_OP_N] = layout->rows;
    size[operation == CUBLAS_OP_N] = layout->columns;
    return CUBLAS_STATUS_SUCCESS;
}
