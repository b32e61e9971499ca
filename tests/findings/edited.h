// What the two versions of the edited program share.
#pragma once

constexpr int SIDE = 1024, ITEMS = SIDE * SIDE / 4;

static float *zeros() {
    float *values;
    cudaMalloc(&values, SIDE * SIDE * sizeof *values);
    cudaMemset(values, 0, SIDE * SIDE * sizeof *values);
    return values;
}
