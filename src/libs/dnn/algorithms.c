#include "libs/dnn/algorithms.h"

#include <stdio.h>

typedef enum { LACKING, DIRECT, WHOLE_GEMM, SPLIT_GEMM } Meaning;

typedef struct {
    const char *name;
    Meaning meaning;
} Row;

static const struct {
    const char *prefix;
    int count;
    Row rows[MAX_ALGORITHMS];
} tables[] = {
    [FORWARD] = {"FWD",
                 CUDNN_CONVOLUTION_FWD_ALGO_COUNT,
                 {{"IMPLICIT_GEMM", WHOLE_GEMM},
                  {"IMPLICIT_PRECOMP_GEMM", SPLIT_GEMM},
                  {"GEMM", LACKING},
                  {"DIRECT", DIRECT},
                  {"FFT", LACKING},
                  {"FFT_TILING", LACKING},
                  {"WINOGRAD", LACKING},
                  {"WINOGRAD_NONFUSED", LACKING}}},
    [BACKWARD_DATA] = {"BWD_DATA",
                       CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT,
                       {{"0", DIRECT},
                        {"1", SPLIT_GEMM},
                        {"FFT", LACKING},
                        {"FFT_TILING", LACKING},
                        {"WINOGRAD", LACKING},
                        {"WINOGRAD_NONFUSED", LACKING}}},
    [BACKWARD_FILTER] = {"BWD_FILTER",
                         CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT,
                         {{"0", DIRECT},
                          {"1", SPLIT_GEMM},
                          {"FFT", LACKING},
                          {"3", SPLIT_GEMM},
                          {"WINOGRAD", LACKING},
                          {"WINOGRAD_NONFUSED", LACKING},
                          {"FFT_TILING", LACKING}}},
};

int algorithm_count(Direction direction) {
    return tables[direction].count;
}

// NVIDIA's implicit GEMMs take any convolution, so where ours cannot, the direct kernel steps in.
Status algorithm_resolve(const Handle *handle, const Convolution *convolution, cudnnMathType_t math,
                         int number, Algorithm *algorithm) {
    REQUIRE_POINTERS(handle);
    REQUIRE(number >= 0 && number < algorithm_count(convolution->direction), "no such algorithm");
    Meaning meaning = tables[convolution->direction].rows[number].meaning;
    if (meaning == LACKING)
        return dnn_failure(CUDNN_STATUS_NOT_SUPPORTED, __func__,
                           "Warpgauge has only direct convolution and implicit GEMM");
    *algorithm = (Algorithm){convolution->x.type, METHOD_DIRECT, meaning != WHOLE_GEMM};
    Method methods[METHOD_COUNT];
    int count = meaning == DIRECT ? 0 : convolution_methods(handle, convolution, methods);
    for (int i = count - 1; i >= 0; i--)
        if (methods[i] == METHOD_GEMM ||
            (methods[i] == METHOD_TENSOR_GEMM && math != CUDNN_FMA_MATH))
            algorithm->method = methods[i];
    return SUCCESS;
}

Status algorithm_demand(const Handle *handle, const Convolution *convolution, cudnnMathType_t math,
                        int number, Algorithm *algorithm) {
    Status status = algorithm_resolve(handle, convolution, math, number, algorithm);
    if (status != CUDNN_STATUS_NOT_SUPPORTED)
        return status;
    char name[96];
    snprintf(name, sizeof name, "CUDNN_CONVOLUTION_%s_ALGO_%s",
             tables[convolution->direction].prefix,
             tables[convolution->direction].rows[number].name);
    return dnn_refuse(name);
}

// On the simulated clock. One run is enough, as runs repeat.
static Status time_once(const Handle *handle, const Convolution *convolution, Algorithm algorithm,
                        const Operands *operands, float *milliseconds) {
    CUevent start = NULL, end = NULL;
    CUresult result = cuEventCreate(&start, 0);
    result = result ? result : cuEventCreate(&end, 0);
    result = result ? result : cuEventRecord(start, handle->stream);
    Status status = result ? SUCCESS : convolution_run(handle, convolution, algorithm, operands);
    result = result ? result : cuEventRecord(end, handle->stream);
    result = result ? result : cuEventSynchronize(end);
    result = result ? result : cuEventElapsedTime(milliseconds, start, end);
    if (start)
        cuEventDestroy(start);
    if (end)
        cuEventDestroy(end);
    return status ? status : dnn_driver_status(result);
}

// Lower is better.
static double rank_of(const Ranking *ranking, Algorithm algorithm, Method favourite) {
    if (ranking->status != SUCCESS)
        return 1e30;
    if (ranking->milliseconds >= 0)
        return ranking->milliseconds;
    bool is_favourite = (algorithm.method == METHOD_DIRECT) == (favourite == METHOD_DIRECT);
    return 2 * !is_favourite + !algorithm.may_split;
}

static void rank_all(const Handle *handle, const Convolution *convolution, cudnnMathType_t math,
                     const Operands *operands, bool limits_workspace, Ranking *rankings) {
    Method methods[METHOD_COUNT];
    convolution_methods(handle, convolution, methods);
    double ranks[MAX_ALGORITHMS];
    for (int number = 0; number < algorithm_count(convolution->direction); number++) {
        Algorithm algorithm = {0};
        Ranking ranking = {.number = number, .milliseconds = -1, .math = math};
        ranking.status = algorithm_resolve(handle, convolution, math, number, &algorithm);
        if (ranking.status == SUCCESS)
            ranking.workspace = convolution_workspace(handle, convolution, algorithm);
        if (limits_workspace && ranking.workspace > operands->workspace.bytes)
            ranking.status = CUDNN_STATUS_ALLOC_FAILED;
        if (ranking.status == SUCCESS && operands)
            ranking.status =
                time_once(handle, convolution, algorithm, operands, &ranking.milliseconds);
        double rank = rank_of(&ranking, algorithm, methods[0]);
        int place = number;
        for (; place > 0 && ranks[place - 1] > rank; place--) {
            ranks[place] = ranks[place - 1];
            rankings[place] = rankings[place - 1];
        }
        ranks[place] = rank;
        rankings[place] = ranking;
    }
}

Status algorithms_rank(const Handle *handle, const Convolution *convolution, cudnnMathType_t math,
                       const Operands *operands, Ranking *rankings) {
    REQUIRE_POINTERS(handle);
    if (!operands || operands->x) {
        rank_all(handle, convolution, math, operands, operands != NULL, rankings);
        return SUCCESS;
    }
    size_t x_bytes = round_up(tensor_bytes(&convolution->x), 256);
    size_t w_bytes = round_up(tensor_bytes(&convolution->w), 256);
    size_t bytes = x_bytes + w_bytes + tensor_bytes(&convolution->y);
    Scratch scratch;
    TRY(dnn_driver_status(scratch_acquire(&scratch, bytes, (Workspace){0}, handle->stream)));
    const char *x = scratch.address;
    Operands zeros = {.x = x, .w = x + x_bytes, .y = x + x_bytes + w_bytes, .alpha = 1};
    Status status = dnn_driver_status(cuMemsetD8Async((CUdeviceptr)x, 0, bytes, handle->stream));
    if (status == SUCCESS)
        rank_all(handle, convolution, math, &zeros, false, rankings);
    scratch_release(&scratch);
    return status;
}
