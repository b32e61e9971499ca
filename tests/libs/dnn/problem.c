#include "libs/dnn/problem.h"

Problem problem_random(Shape shape, cudnnDataType_t type, cudnnTensorFormat_t format) {
    int x[5] = {shape.samples, shape.groups * shape.channels};
    int w[5] = {shape.groups * shape.filters, shape.channels};
    int y[5] = {shape.samples, shape.groups * shape.filters};
    for (int i = 0; i < shape.axes; i++) {
        int reach = (shape.taps[i] - 1) * shape.dilations[i] + 1;
        x[2 + i] = shape.sizes[i];
        w[2 + i] = shape.taps[i];
        y[2 + i] = (shape.sizes[i] + 2 * shape.padding[i] - reach) / shape.strides[i] + 1;
    }
    Problem problem = {.shape = shape};
    problem.x = tensor_random(type, format, 2 + shape.axes, x);
    problem.w = tensor_random(type, format, 2 + shape.axes, w);
    problem.y = tensor_random(type, format, 2 + shape.axes, y);
    return problem;
}

TestTensor *problem_result(Problem *problem, Direction direction) {
    return direction == FORWARD         ? &problem->y
           : direction == BACKWARD_DATA ? &problem->x
                                        : &problem->w;
}

// The element of x that a weight meets for an output, or NULL in the padding.
static Number *input_for(const Problem *problem, const int output[5], const int weight[5]) {
    const Shape *shape = &problem->shape;
    int input[5] = {output[0], output[1] / shape->filters * shape->channels + weight[1]};
    for (int i = 0; i < shape->axes; i++) {
        int tap = shape->flips ? shape->taps[i] - 1 - weight[2 + i] : weight[2 + i];
        input[2 + i] =
            output[2 + i] * shape->strides[i] + tap * shape->dilations[i] - shape->padding[i];
        if (input[2 + i] < 0 || input[2 + i] >= shape->sizes[i])
            return NULL;
    }
    return tensor_at(&problem->x, input);
}

void problem_solve(Problem *problem, Direction direction, double alpha, double beta) {
    Array *result = &problem_result(problem, direction)->array;
    for (size_t i = 0; i < result->count; i++)
        result->values[i] = beta == 0 ? 0 : beta * result->values[i];
    for (size_t j = 0; j < problem->w.array.count / (size_t)problem->w.sizes[0]; j++) {
        int output[5] = {0}, weight[5];
        tensor_place(&problem->w, j, weight);
        for (size_t i = 0; i < problem->y.array.count; i++) {
            weight[0] = output[1];
            Number *x = input_for(problem, output, weight);
            Number *w = tensor_at(&problem->w, weight), *y = tensor_at(&problem->y, output);
            if (x && direction == FORWARD)
                *y += alpha * *x * *w;
            else if (x && direction == BACKWARD_DATA)
                *x += alpha * *y * *w;
            else if (x)
                *w += alpha * *x * *y;
            for (int d = 4; d >= 0 && ++output[d] == problem->y.sizes[d]; d--)
                output[d] = 0;
        }
    }
}

void problem_solve_fused(Problem *problem, double alpha, double beta, const TestTensor *z,
                         const TestTensor *bias) {
    problem_solve(problem, FORWARD, alpha, 0);
    for (size_t i = 0; i < problem->y.array.count; i++) {
        int place[5];
        tensor_place(&problem->y, i, place);
        Number *y = tensor_at(&problem->y, place);
        *y = fmax(creal(*y + beta * *tensor_at(z, place) + bias->array.values[place[1]]), 0);
    }
}
