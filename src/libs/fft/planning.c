// The many calls that make a plan, or say how much room it would need.
#include "libs/fft/plans.h"

typedef struct {
    bool is_given;
    long long embedding[MAX_RANK], stride, distance;
} Advanced;

// What every form of planning call asks for.
typedef struct {
    int rank;
    long long sizes[MAX_RANK], batch;
    cufftType type;
    Advanced input, output;
} Request;

static const struct {
    cufftType type;
    cudaDataType input, output;
    Values from, to;
    bool is_double;
} types[] = {
    {CUFFT_C2C, CUDA_C_32F, CUDA_C_32F, VALUES_COMPLEX, VALUES_COMPLEX, false},
    {CUFFT_R2C, CUDA_R_32F, CUDA_C_32F, VALUES_REAL, VALUES_HERMITIAN, false},
    {CUFFT_C2R, CUDA_C_32F, CUDA_R_32F, VALUES_HERMITIAN, VALUES_REAL, false},
    {CUFFT_Z2Z, CUDA_C_64F, CUDA_C_64F, VALUES_COMPLEX, VALUES_COMPLEX, true},
    {CUFFT_D2Z, CUDA_R_64F, CUDA_C_64F, VALUES_REAL, VALUES_HERMITIAN, true},
    {CUFFT_Z2D, CUDA_C_64F, CUDA_R_64F, VALUES_HERMITIAN, VALUES_REAL, true},
};

static cufftResult read_layout(const Request *request, const Advanced *advanced, Values values,
                               DataLayout *layout) {
    *layout = (DataLayout){values, !request->input.is_given || !request->output.is_given,
                           .strides = {advanced->distance}};
    int64_t stride = advanced->stride;
    for (int d = request->rank; d > 0 && !layout->is_basic; d--) {
        layout->strides[d] = stride;
        if (stride < 1 ||
            (d > 1 && __builtin_mul_overflow(stride, advanced->embedding[d - 1], &stride)))
            return CUFFT_INVALID_VALUE;
    }
    return CUFFT_SUCCESS;
}

static cufftResult describe(const Request *request, Transform *transform, size_t *bytes) {
    size_t t = 0;
    while (t < COUNT_OF(types) && types[t].type != request->type)
        t++;
    if (t == COUNT_OF(types))
        return CUFFT_INVALID_TYPE;
    if (!bytes || request->rank < 1 || request->rank > MAX_RANK)
        return CUFFT_INVALID_VALUE;
    *transform = (Transform){request->rank, .is_double = types[t].is_double};
    double total = 1;
    for (int d = 0; d <= request->rank; d++) {
        long long size = d ? request->sizes[d - 1] : request->batch;
        total *= (double)size;
        if (size < 1)
            return CUFFT_INVALID_SIZE;
        if ((d && size > MAX_FFT_LENGTH) || total > INT32_MAX)
            return library_refuse("an FFT of over %d values in all, or %d in one dimension,",
                                  INT32_MAX, MAX_FFT_LENGTH);
        transform->sizes[d] = size;
    }
    TRY(read_layout(request, &request->input, types[t].from, &transform->input));
    TRY(read_layout(request, &request->output, types[t].to, &transform->output));
    return transform_workspace_bytes(transform, bytes) ? CUFFT_SETUP_FAILED : CUFFT_SUCCESS;
}

static cufftResult estimate(Request request, size_t *bytes) {
    Transform transform;
    return describe(&request, &transform, bytes);
}

static cufftResult get_size(cufftHandle handle, Request request, size_t *bytes) {
    Plan plan;
    TRY(plan_load(handle, &plan));
    return estimate(request, bytes);
}

static cufftResult make(cufftHandle handle, Request request, size_t *bytes) {
    Plan plan;
    TRY(plan_load(handle, &plan));
    TRY(describe(&request, &plan.transform, &plan.workspace.bytes));
    if (bytes)
        *bytes = plan.workspace.bytes;
    plan.workspace.address = NULL;
    plan.type = request.type;
    plan.is_made = true;
    return plan_store(handle, plan);
}

static cufftResult create_and_make(cufftHandle *handle, Request request) {
    TRY(cufftCreate(handle));
    cufftResult result = make(*handle, request, NULL);
    if (result != CUFFT_SUCCESS)
        cufftDestroy(*handle);
    return result;
}

#define MANY_PARAMETERS(Int)                                                                       \
    int rank, Int *n, Int *inembed, Int istride, Int idist, Int *onembed, Int ostride, Int odist,  \
        cufftType type, Int batch
#define MANY_ARGUMENTS rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch

#define MANY_REQUEST(name, Int)                                                                    \
    static Request name(MANY_PARAMETERS(Int)) {                                                    \
        Request request = {n ? rank : 0, .batch = batch, .type = type,                             \
                           .input = {inembed != NULL, .stride = istride, .distance = idist},       \
                           .output = {onembed != NULL, .stride = ostride, .distance = odist}};     \
        for (int d = 0; d < request.rank && rank <= MAX_RANK; d++) {                               \
            request.sizes[d] = n[d];                                                               \
            request.input.embedding[d] = inembed ? inembed[d] : 0;                                 \
            request.output.embedding[d] = onembed ? onembed[d] : 0;                                \
        }                                                                                          \
        return request;                                                                            \
    }

MANY_REQUEST(many, int)
MANY_REQUEST(many_long, long long)

#define FOR_A_HANDLE(suffix, request, ...)                                                         \
    cufftResult cufftMakePlan##suffix(cufftHandle handle, __VA_ARGS__, size_t *bytes) {            \
        return make(handle, request, bytes);                                                       \
    }                                                                                              \
    cufftResult cufftGetSize##suffix(cufftHandle handle, __VA_ARGS__, size_t *bytes) {             \
        return get_size(handle, request, bytes);                                                   \
    }
#define PLANNING(suffix, request, ...)                                                             \
    FOR_A_HANDLE(suffix, request, __VA_ARGS__)                                                     \
    cufftResult cufftPlan##suffix(cufftHandle *handle, __VA_ARGS__) {                              \
        return create_and_make(handle, request);                                                   \
    }                                                                                              \
    cufftResult cufftEstimate##suffix(__VA_ARGS__, size_t *bytes) {                                \
        return estimate(request, bytes);                                                           \
    }

PLANNING(1d, ((Request){1, {x}, batch, .type = type}), int x, cufftType type, int batch)
PLANNING(2d, ((Request){2, {x, y}, 1, .type = type}), int x, int y, cufftType type)
PLANNING(3d, ((Request){3, {x, y, z}, 1, .type = type}), int x, int y, int z, cufftType type)
PLANNING(Many, many(MANY_ARGUMENTS), MANY_PARAMETERS(int))
FOR_A_HANDLE(Many64, many_long(MANY_ARGUMENTS), MANY_PARAMETERS(long long))

static cufftResult find_type(cudaDataType input, cudaDataType output, cufftType *type) {
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        *type = types[t].type;
        if (types[t].input == input && types[t].output == output)
            return CUFFT_SUCCESS;
    }
    return library_refuse("an FFT that is not in single or double precision");
}

#define EXTENDED(name, function)                                                                   \
    cufftResult name(cufftHandle handle, int rank, long long *n, long long *inembed,               \
                     long long istride, long long idist, cudaDataType input, long long *onembed,   \
                     long long ostride, long long odist, cudaDataType output, long long batch,     \
                     size_t *bytes, cudaDataType arithmetic) {                                     \
        (void)arithmetic; /* which the data's types decide */                                      \
        cufftType type;                                                                            \
        TRY(find_type(input, output, &type));                                                      \
        return function(handle, many_long(MANY_ARGUMENTS), bytes);                                 \
    }

EXTENDED(cufftXtMakePlanMany, make)
EXTENDED(cufftXtGetSizeMany, get_size)
