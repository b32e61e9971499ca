// A contraction with one thread for each result. It suits any window, and groups that are too
// narrow to fill a tile, as in a depthwise convolution.
#pragma once

#include "libs/dnn/kernels/contraction.cuh"

// Neighbouring threads get neighbouring elements of C.
__device__ inline Output output_of_thread(const Contraction &work, bool along_rows) {
    Output output;
    uint32_t number = thread_number();
    if (along_rows) {
        output.row = number % work.rows.count;
        number /= work.rows.count;
    }
    output.column = take_digit(number, work.columns);
    output.group = take_digit(number, work.groups);
    if (!along_rows)
        output.row = number;
    return output;
}

// The grid is (results, parts).
template <typename T>
__device__ void contract_directly(const Contraction &work) {
    __shared__ int4 moves[THREADS]; // of the window along each axis, and in A
    __shared__ int32_t b_offsets[THREADS];

    bool has_result = thread_number() < output_count(work);
    Output output = output_of_thread(work, work.c_along_rows);
    Place row = locate(work.rows, output.row);
    output.row_offset = row.other;
    int32_t a_first = work.a_origin + output.group * work.a_group + row.a;
    int32_t b_first = work.b_origin + output.group * work.b_group + output.column * work.b_column;
    uint32_t corner[AXES];
#pragma unroll
    for (int axis = 0; axis < AXES; axis++)
        corner[axis] = work.window[axis].origin + row.along[axis] * work.rows.steps[axis];

    Real<T> sum = 0;
    uint32_t end = min(work.depth.count, (blockIdx.y + 1) * work.part_depth);
    for (uint32_t first = blockIdx.y * work.part_depth; first < end; first += THREADS) {
        if (first + threadIdx.x < end) {
            Place depth = locate(work.depth, first + threadIdx.x);
            const int32_t *steps = work.depth.steps;
            moves[threadIdx.x] = make_int4(depth.along[0] * steps[0], depth.along[1] * steps[1],
                                           depth.along[2] * steps[2], depth.a);
            b_offsets[threadIdx.x] = depth.other;
        }
        __syncthreads();
        uint32_t count = has_result ? min(end - first, THREADS) : 0;
#pragma unroll 4
        for (uint32_t i = 0; i < count; i++) {
            int4 move = moves[i];
            bool inside = (corner[0] + move.x < uint32_t(work.window[0].extent)) &
                          (corner[1] + move.y < uint32_t(work.window[1].extent)) &
                          (corner[2] + move.z < uint32_t(work.window[2].extent));
            // Padding reads the first element, so that no load waits for a branch.
            Real<T> a = load<T>(work.a, inside ? a_first + move.w : 0);
            Real<T> b = work.b ? load<T>(work.b, b_first + b_offsets[i]) : 1;
            sum += (inside ? a : 0) * b;
        }
        __syncthreads();
    }
    if (has_result && work.partial_sums)
        store<Real<T>>(work.partial_sums, partial_sum_at(work, output, blockIdx.y), sum);
    else if (has_result)
        write_result<T>(work, output, sum);
}

// Follows either algorithm when the depth was split. The fixed order makes results repeat.
template <typename T>
__device__ void add_parts(const Contraction &work) {
    if (thread_number() >= output_count(work))
        return;
    Output output = output_of_thread(work, true);
    output.row_offset = locate(work.rows, output.row).other;
    Real<T> sum = 0;
#pragma unroll 8
    for (uint32_t part = 0; part < work.parts; part++)
        sum += load<Real<T>>(work.partial_sums, partial_sum_at(work, output, part));
    write_result<T>(work, output, sum);
}

KERNELS(direct, Contraction, contract_directly)
KERNELS(add_parts, Contraction, add_parts)
