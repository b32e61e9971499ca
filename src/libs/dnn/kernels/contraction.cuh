// What both algorithms for a contraction share: its indices, and the last step.
#pragma once

#include "libs/dnn/kernels/numbers.cuh"

// Where a row or a depth is.
struct Place {
    int32_t a = 0, other = 0;
    uint32_t along[AXES];
};

__device__ inline Place locate(const Index &index, uint32_t number) {
    Place place;
#pragma unroll
    for (int i = 0; i < DIGITS; i++) {
        uint32_t digit = i + 1 < DIGITS ? take_digit(number, index.sizes[i]) : number;
        place.a += digit * index.a_strides[i];
        place.other += digit * index.other_strides[i];
        if (i >= 1 && i <= AXES)
            place.along[i - 1] = digit;
    }
    return place;
}

struct Output {
    uint32_t row, column, group;
    int32_t row_offset; // in C
};

__device__ inline uint32_t output_count(const Contraction &work) {
    return work.rows.count * work.columns.value * work.groups.value;
}

__device__ inline uint32_t partial_sum_at(const Contraction &work, Output output, uint32_t part) {
    uint32_t column =
        (part * work.groups.value + output.group) * work.columns.value + output.column;
    return column * work.rows.count + output.row;
}

__device__ inline int32_t result_at(const Contraction &work, Output output) {
    return work.c_origin + output.group * work.c_group + output.row_offset +
           output.column * work.c_column;
}

template <typename T>
__device__ void write_result(const Contraction &work, Output output, Real<T> sum) {
    int32_t offset = result_at(work, output);
    sum *= value_of<T>(work.alpha);
    if (work.addend)
        sum += value_of<T>(work.beta) * load<T>(work.addend, offset);
    if (work.bias)
        sum += load<T>(work.bias, output.group * work.columns.value + output.column);
    store<T>(work.c, offset, work.relu && sum < 0 ? 0 : sum);
}
