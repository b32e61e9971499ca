// A convolution to test, and its three results by their definition.
#pragma once

#include "libs/dnn/tensors.h"

typedef enum { FORWARD, BACKWARD_DATA, BACKWARD_FILTER, DIRECTIONS } Direction;

typedef struct {
    int axes, samples, groups, channels, filters; // those two are for each group
    int sizes[3], taps[3], padding[3], strides[3], dilations[3];
    bool flips;
} Shape;

typedef struct {
    Shape shape;
    TestTensor x, w, y;
} Problem;

Problem problem_random(Shape shape, cudnnDataType_t type, cudnnTensorFormat_t format);
TestTensor *problem_result(Problem *problem, Direction direction);

// Updates the result's mirror.
void problem_solve(Problem *problem, Direction direction, double alpha, double beta);

// Updates y's mirror to ReLU(alpha * convolution + beta * z + bias).
void problem_solve_fused(Problem *problem, double alpha, double beta, const TestTensor *z,
                         const TestTensor *bias);
