// cublasLtMatmul and cublasLtMatrixTransform. There is one algorithm, which plans each call itself.
#include "libs/blas/lt/descriptors.h"

// An epilogue is a set of these bits.
enum {
    BIT_RELU_GRADIENT = 8,
    BIT_BIAS_GRADIENT = 16,
    BIT_GELU_GRADIENT = 64,
    BIT_AUXILIARY = 128,
};

typedef struct {
    cublasLtMatrixLayout_t descriptor;
    const void *address;
} Operand;

static bool is_known_epilogue(int32_t epilogue) {
    switch (epilogue) {
    case CUBLASLT_EPILOGUE_DEFAULT:
    case CUBLASLT_EPILOGUE_BIAS:
    case CUBLASLT_EPILOGUE_RELU:
    case CUBLASLT_EPILOGUE_RELU_BIAS:
    case CUBLASLT_EPILOGUE_RELU_AUX:
    case CUBLASLT_EPILOGUE_RELU_AUX_BIAS:
    case CUBLASLT_EPILOGUE_GELU:
    case CUBLASLT_EPILOGUE_GELU_BIAS:
    case CUBLASLT_EPILOGUE_GELU_AUX:
    case CUBLASLT_EPILOGUE_GELU_AUX_BIAS:
    case CUBLASLT_EPILOGUE_DRELU:
    case CUBLASLT_EPILOGUE_DRELU_BGRAD:
    case CUBLASLT_EPILOGUE_DGELU:
    case CUBLASLT_EPILOGUE_DGELU_BGRAD:
    case CUBLASLT_EPILOGUE_BGRADA:
    case CUBLASLT_EPILOGUE_BGRADB: return true;
    default: return false;
    }
}

static Activation activation_of(int32_t epilogue) {
    return epilogue & CUBLASLT_EPILOGUE_RELU   ? ACTIVATION_RELU
           : epilogue & CUBLASLT_EPILOGUE_GELU ? ACTIVATION_GELU
           : epilogue & BIT_RELU_GRADIENT      ? ACTIVATION_RELU_GRADIENT
           : epilogue & BIT_GELU_GRADIENT      ? ACTIVATION_GELU_GRADIENT
                                               : ACTIVATION_NONE;
}

static Element type_or(int32_t type, Element usual) {
    return type < 0 ? usual : element_from_cuda(type);
}

static Matrix bias_of(const Matmul *matmul, const Gemm *gemm) {
    Matrix bias =
        matrix_by_columns(matmul->bias, type_or(matmul->bias_type, gemm->epilogue.d.type), 0);
    bias.batch_stride = matmul->bias_batch_stride;
    return bias;
}

static cublasStatus_t read_epilogue(const Matmul *matmul, Gemm *gemm) {
    Epilogue *epilogue = &gemm->epilogue;
    REQUIRE(is_known_epilogue(matmul->epilogue));
    if (matmul->epilogue == CUBLASLT_EPILOGUE_DEFAULT)
        return CUBLAS_STATUS_SUCCESS;
    Element sum = element_sum(epilogue->d.type);
    Matrix auxiliary =
        matrix_by_columns(matmul->auxiliary, type_or(matmul->auxiliary_type, epilogue->d.type),
                          matmul->auxiliary_leading);
    bool has_gelu = matmul->epilogue & (CUBLASLT_EPILOGUE_GELU | BIT_GELU_GRADIENT);
    if ((sum != ELEMENT_F32 && (sum != ELEMENT_F64 || has_gelu)) || epilogue->d.is_array ||
        element_sum(bias_of(matmul, gemm).type) != sum || element_sum(auxiliary.type) != sum)
        return library_refuse("cuBLASLt's epilogue %d on %s%s", matmul->epilogue,
                              element_name(epilogue->d.type),
                              epilogue->d.is_array ? " in arrays of pointers" : "");
    epilogue->activation = activation_of(matmul->epilogue);
    if (matmul->epilogue & CUBLASLT_EPILOGUE_BIAS)
        epilogue->bias = bias_of(matmul, gemm);
    if (matmul->epilogue & BIT_AUXILIARY) {
        int64_t multiple = has_gelu ? 8 : 128;
        REQUIRE(auxiliary.column_stride >= gemm->m && auxiliary.column_stride % multiple == 0 &&
                matmul->auxiliary_batch_stride % multiple == 0);
        epilogue->auxiliary = auxiliary;
        epilogue->auxiliary.batch_stride = matmul->auxiliary_batch_stride;
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t refuse_what_we_lack(const Matmul *matmul) {
    if (matmul->pointer_mode > CUBLASLT_POINTER_MODE_DEVICE)
        return library_refuse("cublasLtMatmul with a vector for alpha");
    for (size_t i = 0; i < COUNT_OF(matmul->scales); i++)
        if (matmul->scales[i])
            return library_refuse("cublasLtMatmul with scale factors");
    return CUBLAS_STATUS_SUCCESS;
}

// Everything but alpha and beta.
static cublasStatus_t read_product(const Matmul *matmul, Operand a, Operand b, Operand c, Operand d,
                                   Gemm *gemm, Element *scale) {
    REQUIRE(matmul && matmul->fill_mode >= 0 && matmul->fill_mode <= CUBLAS_FILL_MODE_FULL);
    TRY(refuse_what_we_lack(matmul));
    *gemm = (Gemm){0};
    Epilogue *epilogue = &gemm->epilogue;
    int32_t a_size[2], b_size[2], c_size[2], d_size[2];
    TRY(layout_read(a.descriptor, a.address, matmul->transa, &gemm->a, a_size));
    TRY(layout_read(b.descriptor, b.address, matmul->transb, &gemm->b, b_size));
    TRY(layout_read(c.descriptor, c.address, matmul->transc, &epilogue->c, c_size));
    TRY(layout_read(d.descriptor, d.address, CUBLAS_OP_N, &epilogue->d, d_size));
    gemm->m = d_size[0];
    gemm->n = d_size[1];
    gemm->k = a_size[1];
    REQUIRE(a_size[0] == gemm->m && b_size[0] == gemm->k && b_size[1] == gemm->n &&
            c_size[0] == gemm->m && c_size[1] == gemm->n);

    const Layout *of_a = (Layout *)a.descriptor, *of_b = (Layout *)b.descriptor;
    const Layout *of_c = (Layout *)c.descriptor, *of_d = (Layout *)d.descriptor;
    gemm->batch = of_d->batch;
    REQUIRE(of_a->batch == gemm->batch && of_b->batch == gemm->batch && of_c->batch == gemm->batch);
    TRY(choose_math(matmul->compute, of_a->type, of_b->type, of_d->type, &gemm->math, scale));
    if (of_c->type != of_d->type || matmul->transc != CUBLAS_OP_N)
        return CUBLAS_STATUS_NOT_SUPPORTED; // by NVIDIA's library either
    if (element_from_cuda(matmul->scale_type) != *scale)
        return library_refuse("cublasLtMatmul on %s with a scale type of %s",
                              element_name(gemm->a.type),
                              element_name(element_from_cuda(matmul->scale_type)));
    if (matmul->fill_mode != CUBLAS_FILL_MODE_FULL)
        epilogue->part = matmul->fill_mode == CUBLAS_FILL_MODE_LOWER ? PART_LOWER : PART_UPPER;
    epilogue->alpha = scalar_constant(element_sum(*scale), 1);
    return read_epilogue(matmul, gemm);
}

// The gradient of a bias is the sums of the rows of A, of B's transpose, or of D.
static CUresult sum_rows(const Matmul *matmul, const Gemm *gemm, Workspace workspace,
                         CUstream stream) {
    Gemm sums = {.a = gemm->epilogue.d, .m = gemm->m, .n = 1, .k = gemm->n, .batch = gemm->batch};
    if (matmul->epilogue == CUBLASLT_EPILOGUE_BGRADA) {
        sums.a = gemm->a;
        sums.k = gemm->k;
    } else if (matmul->epilogue == CUBLASLT_EPILOGUE_BGRADB) {
        sums.a = matrix_transposed(gemm->b);
        sums.m = gemm->n;
        sums.k = gemm->k;
    }
    sums.epilogue.d = bias_of(matmul, gemm);
    sums.epilogue.alpha = scalar_constant(element_sum(sums.a.type), 1);
    return gemm_run(&sums, workspace, stream);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t *algorithm, void *workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
    (void)algorithm;
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    const Matmul *matmul = (const Matmul *)descriptor;
    Gemm gemm;
    Element scale;
    TRY(read_product(matmul, (Operand){a_layout, a}, (Operand){b_layout, b},
                     (Operand){c_layout ? c_layout : d_layout, c}, (Operand){d_layout, d}, &gemm,
                     &scale));
    if (!gemm.m || !gemm.n || !gemm.batch)
        return CUBLAS_STATUS_SUCCESS;
    bool sums_rows = matmul->epilogue &
                     (BIT_BIAS_GRADIENT | CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB);
    REQUIRE(alpha && beta && d && ((a && b) || !gemm.k) && (workspace || !workspace_bytes));
    REQUIRE(matmul->bias || !(sums_rows || matmul->epilogue & CUBLASLT_EPILOGUE_BIAS));
    REQUIRE(matmul->auxiliary || !(matmul->epilogue & BIT_AUXILIARY));
    if (sums_rows && gemm.a.type == ELEMENT_I8)
        return library_refuse("the gradient of a bias on 8-bit integers");
    bool is_on_device = matmul->pointer_mode == CUBLASLT_POINTER_MODE_DEVICE;
    gemm.epilogue.alpha = scalar_from(alpha, scale, is_on_device);
    gemm.epilogue.beta = scalar_from(beta, scale, is_on_device);
    REQUIRE(c || is_on_device || scalar_is_known_zero(gemm.epilogue.beta));

    Workspace room = {workspace, workspace_bytes};
    TRY(status_from_driver(gemm_run(&gemm, room, stream)));
    return status_from_driver(sums_rows ? sum_rows(matmul, &gemm, room, stream) : CUDA_SUCCESS);
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor,
                                       cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                       cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t *algorithm,
                                       cublasLtMatmulHeuristicResult_t *result) {
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    REQUIRE(algorithm && result);
    Gemm gemm;
    Element scale;
    TRY(read_product((const Matmul *)descriptor, (Operand){a, NULL}, (Operand){b, NULL},
                     (Operand){c ? c : d, NULL}, (Operand){d, NULL}, &gemm, &scale));
    result->state = CUBLAS_STATUS_SUCCESS;
    result->wavesCount = 1;
    return status_from_driver(gemm_workspace_bytes(&gemm, &result->workspaceSize));
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t descriptor,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *count) {
    REQUIRE(preference && wanted > 0 && results && count);
    *count = 0;
    for (int i = 0; i < wanted; i++)
        results[i] = (cublasLtMatmulHeuristicResult_t){.state = CUBLAS_STATUS_NOT_SUPPORTED};
    TRY(cublasLtMatmulAlgoCheck(handle, descriptor, a, b, c, d, &results->algo, results));
    if (results->workspaceSize > ((const Preference *)preference)->workspace_bytes)
        results->workspaceSize = 0; // the call will allocate its own
    *count = 1;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t read_term(const Transform *transform, const void *factor, Operand operand,
                                cublasOperation_t operation, const TransformArguments *work,
                                Scalar *scalar, Matrix *matrix) {
    Element scale = element_from_cuda(transform->scale_type);
    if (!factor || !operand.address)
        return CUBLAS_STATUS_SUCCESS; // its scalar stays 0
    int32_t size[2];
    TRY(layout_read(operand.descriptor, operand.address, operation, matrix, size));
    REQUIRE(size[0] == work->rows && size[1] == work->columns);
    if (element_sum(matrix->type) != element_sum(scale))
        return library_refuse("cublasLtMatrixTransform from %s with a scale type of %s",
                              element_name(matrix->type), element_name(scale));
    *scalar = scalar_from(factor, scale, transform->pointer_mode == CUBLASLT_POINTER_MODE_DEVICE);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixTransform(cublasLtHandle_t handle,
                                       cublasLtMatrixTransformDesc_t descriptor, const void *alpha,
                                       const void *a, cublasLtMatrixLayout_t a_layout,
                                       const void *beta, const void *b,
                                       cublasLtMatrixLayout_t b_layout, void *c,
                                       cublasLtMatrixLayout_t c_layout, cudaStream_t stream) {
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    const Transform *transform = (const Transform *)descriptor;
    REQUIRE(transform && c);
    TransformArguments work = {0};
    int32_t size[2];
    TRY(layout_read(c_layout, c, CUBLAS_OP_N, &work.c, size));
    work.rows = size[0];
    work.columns = size[1];
    Element scale = element_from_cuda(transform->scale_type), sum = element_sum(scale);
    if (sum != element_sum(work.c.type) || sum == ELEMENT_UNKNOWN || sum == ELEMENT_I32 ||
        scale == ELEMENT_BF16 || transform->pointer_mode > CUBLASLT_POINTER_MODE_DEVICE)
        return library_refuse("cublasLtMatrixTransform into %s with a scale type of %s and pointer "
                              "mode %d",
                              element_name(work.c.type), element_name(scale),
                              transform->pointer_mode);
    TRY(read_term(transform, alpha, (Operand){a_layout, a}, transform->transa, &work, &work.alpha,
                  &work.a));
    TRY(read_term(transform, beta, (Operand){b_layout, b}, transform->transb, &work, &work.beta,
                  &work.b));
    return status_from_driver(matrix_transform(work, sum, ((Layout *)c_layout)->batch, stream));
}
