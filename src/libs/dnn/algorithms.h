// What the algorithms of cuDNN's older API mean here, and how they rank.
#pragma once

#include "libs/dnn/descriptors.h"

enum { MAX_ALGORITHMS = CUDNN_CONVOLUTION_FWD_ALGO_COUNT };

int algorithm_count(Direction direction);

// Quietly "not supported" for one that we lack, as programs ask in order to find out.
Status algorithm_resolve(const Handle *handle, const Convolution *convolution, cudnnMathType_t math,
                         int number, Algorithm *algorithm);

// The same, but a refusal is said on stderr.
Status algorithm_demand(const Handle *handle, const Convolution *convolution, cudnnMathType_t math,
                        int number, Algorithm *algorithm);

typedef struct {
    int number;
    Status status;
    float milliseconds; // -1 unless it was timed
    size_t workspace;
    cudnnMathType_t math;
} Ranking;

// Fills in algorithm_count() rankings, best first. With operands, each is run and timed; tensors
// that they lack are made for the purpose.
Status algorithms_rank(const Handle *handle, const Convolution *convolution, cudnnMathType_t math,
                       const Operands *operands, Ranking *rankings);
