// The loss of Graves et al., by the forward-backward algorithm on logarithms. A sequence's states
// are its labels, with a blank before, between and after them.
#pragma once

#include "libs/dnn/kernels/numbers.cuh"

__device__ inline f32 add_logs(f32 a, f32 b) {
    f32 most = max(a, b);
    return most == -INFINITY ? most : most + log1pf(expf(min(a, b) - most));
}

struct Sequence {
    const Alignment &work;
    const int32_t *labels;
    int32_t states, length;

    __device__ explicit Sequence(const Alignment &all) : work(all), labels(all.labels) {
        for (uint32_t earlier = 0; earlier < blockIdx.x; earlier++)
            labels += work.label_counts[earlier];
        states = 2 * work.label_counts[blockIdx.x] + 1;
        length = work.lengths[blockIdx.x];
    }

    __device__ int32_t label(int32_t state) const {
        return state % 2 ? labels[state / 2] : 0;
    }

    __device__ f32 &normaliser(int32_t time) const {
        return work.forward[(size_t(blockIdx.x) * work.times + time) * (MAX_CTC_STATES + 1)];
    }

    __device__ f32 *forward(int32_t time) const {
        return &normaliser(time) + 1;
    }

    __device__ f32 activation(int32_t time, int32_t of) const {
        return work.activations[time * work.time_stride + blockIdx.x * work.sequence_stride + of];
    }

    __device__ f32 log_probability(int32_t time, int32_t of) const {
        return activation(time, of) - normaliser(time);
    }

    // Adds up the ways between a state and its neighbours in one direction, -1 or 1. A blank can
    // be skipped only between labels that differ.
    __device__ f32 reach(const f32 *values, int32_t state, int32_t direction) const {
        int32_t next = state + direction, beyond = next + direction;
        f32 sum = values[state];
        if (next >= 0 && next < states)
            sum = add_logs(sum, values[next]);
        if (beyond >= 0 && beyond < states && label(beyond) != label(state))
            sum = add_logs(sum, values[beyond]);
        return sum;
    }
};

// Returns the logarithm of the labels' probability.
__device__ inline f32 ctc_forward(const Sequence &sequence) {
    for (int32_t time = threadIdx.x; time < sequence.length; time += THREADS) {
        f32 sum = -INFINITY;
#pragma unroll 1
        for (int32_t label = 0; label < sequence.work.alphabet; label++)
            sum = add_logs(sum, sequence.activation(time, label));
        sequence.normaliser(time) = sum;
    }
    __syncthreads();
    for (int32_t time = 0; time < sequence.length; time++) {
        for (int32_t state = threadIdx.x; state < sequence.states; state += THREADS) {
            f32 before = time        ? sequence.reach(sequence.forward(time - 1), state, -1)
                         : state < 2 ? 0
                                     : -INFINITY;
            sequence.forward(time)[state] =
                before + sequence.log_probability(time, sequence.label(state));
        }
        __syncthreads();
    }
    return sequence.reach(sequence.forward(sequence.length - 1), sequence.states - 1, -1);
}

// As in cuDNN, labels that cannot fit their sequence have no cost and no gradient.
__device__ inline void ctc_loss(const Alignment &work) {
    __shared__ f32 backward[2][MAX_CTC_STATES], visits[MAX_CTC_STATES];
    Sequence sequence(work);
    if (uint32_t(sequence.states) > MAX_CTC_STATES || uint32_t(sequence.length) > work.times)
        __trap();
    f32 total = sequence.length ? ctc_forward(sequence) : -INFINITY;
    if (threadIdx.x == 0)
        work.costs[blockIdx.x] = total == -INFINITY ? 0 : -total;
    for (int32_t time = work.times - 1; time >= 0 && work.gradients; time--) {
        bool counts = time < sequence.length && total != -INFINITY;
        for (int32_t state = threadIdx.x; state < sequence.states && counts; state += THREADS) {
            f32 after = time + 1 < sequence.length ? sequence.reach(backward[~time & 1], state, 1)
                        : state + 2 >= sequence.states ? 0
                                                       : -INFINITY;
            backward[time & 1][state] =
                after + sequence.log_probability(time, sequence.label(state));
            visits[state] = expf(sequence.forward(time)[state] + after - total);
        }
        __syncthreads();
        for (int32_t label = threadIdx.x; label < work.alphabet; label += THREADS) {
            f32 gradient = counts ? expf(sequence.log_probability(time, label)) : 0;
            for (int32_t state = label != 0; state < sequence.states && counts; state += 2)
                gradient -= sequence.label(state) == label ? visits[state] : 0;
            work.gradients[time * work.gradient_time_stride +
                           blockIdx.x * work.gradient_sequence_stride + label] = gradient;
        }
        __syncthreads();
    }
}

KERNEL(ctc_loss_f32, Alignment, ctc_loss)
