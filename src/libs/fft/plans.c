// The table of plans, their settings, and running them.
#include "libs/fft/plans.h"

#include <pthread.h>
#include <stdlib.h>

// A handle is an index plus one. Plans are copied in and out, since the table may move.
static struct {
    pthread_mutex_t lock;
    Plan *plans;
    int count;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

cufftResult plan_load(cufftHandle handle, Plan *plan) {
    pthread_mutex_lock(&table.lock);
    *plan = handle > 0 && handle <= table.count ? table.plans[handle - 1] : (Plan){0};
    pthread_mutex_unlock(&table.lock);
    return plan->exists ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult plan_store(cufftHandle handle, Plan plan) {
    pthread_mutex_lock(&table.lock);
    table.plans[handle - 1] = plan;
    pthread_mutex_unlock(&table.lock);
    return CUFFT_SUCCESS;
}

cufftResult cufftCreate(cufftHandle *handle) {
    if (!handle)
        return CUFFT_INVALID_VALUE;
    pthread_mutex_lock(&table.lock);
    int index = 0;
    while (index < table.count && table.plans[index].exists)
        index++;
    Plan *plans =
        index < table.count ? table.plans : reallocarray(table.plans, index + 1, sizeof *plans);
    if (plans) {
        table.plans = plans;
        table.count = MAX(table.count, index + 1);
        plans[index] = (Plan){.exists = true};
        *handle = index + 1;
    }
    pthread_mutex_unlock(&table.lock);
    return plans ? CUFFT_SUCCESS : CUFFT_ALLOC_FAILED;
}

cufftResult cufftDestroy(cufftHandle handle) {
    Plan plan;
    TRY(plan_load(handle, &plan));
    return plan_store(handle, (Plan){0});
}

#define SETTING(name, Type, field)                                                                 \
    cufftResult name(cufftHandle handle, Type value) {                                             \
        Plan plan;                                                                                 \
        TRY(plan_load(handle, &plan));                                                             \
        plan.field = value;                                                                        \
        return plan_store(handle, plan);                                                           \
    }

SETTING(cufftSetStream, cudaStream_t, stream)
SETTING(cufftSetWorkArea, void *, workspace.address)

// Without a work area, an execution allocates its own in the stream's order.
cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
    (void)allocates;
    Plan plan;
    return plan_load(handle, &plan);
}

cufftResult cufftGetSize(cufftHandle handle, size_t *bytes) {
    Plan plan;
    TRY(plan_load(handle, &plan));
    if (!bytes)
        return CUFFT_INVALID_VALUE;
    *bytes = plan.workspace.bytes;
    return CUFFT_SUCCESS;
}

cufftResult cufftGetVersion(int *version) {
    if (!version)
        return CUFFT_INVALID_VALUE;
    *version = library_soname_version == 11 ? 11401 : 12000;
    return CUFFT_SUCCESS;
}

cufftResult cufftGetProperty(libraryPropertyType type, int *value) {
    int version;
    cufftGetVersion(&version);
    if (!value || type > PATCH_LEVEL)
        return value ? CUFFT_INVALID_TYPE : CUFFT_INVALID_VALUE;
    *value = (int[]){version / 1000, version / 100 % 10, version % 100}[type];
    return CUFFT_SUCCESS;
}

// A type of 0 stands for the plan's own. Real transforms ignore the direction.
static cufftResult execute(cufftHandle handle, cufftType type, void *input, void *output,
                           int direction) {
    Plan plan;
    TRY(plan_load(handle, &plan));
    if (!plan.is_made || (type && type != plan.type))
        return CUFFT_INVALID_PLAN;
    if (plan.transform.input.values != VALUES_COMPLEX)
        direction = plan.transform.input.values == VALUES_REAL ? CUFFT_FORWARD : CUFFT_INVERSE;
    if (!input || !output || (direction != CUFFT_FORWARD && direction != CUFFT_INVERSE))
        return CUFFT_INVALID_VALUE;
    CUresult result = transform_run(&plan.transform, input, output, direction == CUFFT_INVERSE,
                                    plan.workspace, plan.stream);
    return result == CUDA_SUCCESS               ? CUFFT_SUCCESS
           : result == CUDA_ERROR_OUT_OF_MEMORY ? CUFFT_ALLOC_FAILED
                                                : CUFFT_EXEC_FAILED;
}

#define DIRECTED(name, type, T)                                                                    \
    cufftResult name(cufftHandle handle, T *input, T *output, int direction) {                     \
        return execute(handle, type, input, output, direction);                                    \
    }
#define REAL(type, Input, Output)                                                                  \
    cufftResult cufftExec##type(cufftHandle handle, Input *input, Output *output) {                \
        return execute(handle, CUFFT_##type, input, output, 0);                                    \
    }

DIRECTED(cufftXtExec, 0, void)
DIRECTED(cufftExecC2C, CUFFT_C2C, cufftComplex)
DIRECTED(cufftExecZ2Z, CUFFT_Z2Z, cufftDoubleComplex)
REAL(R2C, cufftReal, cufftComplex)
REAL(C2R, cufftComplex, cufftReal)
REAL(D2Z, cufftDoubleReal, cufftDoubleComplex)
REAL(Z2D, cufftDoubleComplex, cufftDoubleReal)
