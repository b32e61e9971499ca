// The arithmetic is that of cuRAND's device API, so only the order of results is decided here.
// A thread is one stream.
#include <curand_kernel.h>

#include "libs/rand/arguments.h"

using f32 = float;
using f64 = double;
using u32 = unsigned;
using xorwow = curandStateXORWOW;
using mrg32k3a = curandStateMRG32k3a;

template <typename State>
__device__ void seed(const SeedArguments &work) {
    static_assert(sizeof(State) <= STATE_BYTES);
    const Streams &streams = work.streams;
    unsigned turn = work.from + blockIdx.x * blockDim.x + threadIdx.x;
    if (turn >= work.to)
        return;
    unsigned stream = (streams.first + turn) % streams.count;
    State state;
    curand_init(streams.seed, stream, streams.round + (stream < streams.first), &state);
    ((State *)streams.states)[stream] = state;
}

template <typename T>
__device__ T from_standard_normal(const DrawArguments &work, T value) {
    value = value * T(work.deviation) + T(work.mean);
    return work.shape == SHAPE_LOG_NORMAL ? exp(value) : value;
}

template <typename State, typename T>
__device__ T uniform(State &state, T) {
    if constexpr (sizeof(T) == sizeof(double))
        return curand_uniform_double(&state);
    else
        return curand_uniform(&state);
}

template <typename State>
__device__ u32 uniform(State &state, u32) {
    return curand(&state);
}

template <typename State, typename T>
__device__ auto normal_pair(State &state, T) {
    if constexpr (sizeof(T) == sizeof(double))
        return curand_normal2_double(&state);
    else
        return curand_normal2(&state);
}

// A draw is one uniform result, or two normal ones.
template <typename State, typename T, int DRAW>
__device__ void draw(const DrawArguments &work) {
    const Streams &streams = work.streams;
    unsigned turn = blockIdx.x * blockDim.x + threadIdx.x;
    if (turn >= streams.count || turn >= work.length / DRAW)
        return;
    State *kept = (State *)streams.states + (streams.first + turn) % streams.count, state = *kept;
    T *output = (T *)work.output;
#pragma unroll 1
    for (uint64_t at = turn * DRAW; at < work.length; at += streams.count * DRAW) {
        if constexpr (DRAW == 1) {
            output[at] = uniform(state, T{});
        } else {
            auto pair = normal_pair(state, T{});
            output[at] = from_standard_normal(work, pair.x);
            output[at + 1] = from_standard_normal(work, pair.y);
        }
    }
    *kept = state;
}

template <typename T, bool IS_NORMAL>
__device__ auto philox_group(curandStatePhilox4_32_10 &state) {
    if constexpr (sizeof(T) == sizeof(double))
        return IS_NORMAL ? curand_normal4_double(&state) : curand_uniform4_double(&state);
    else if constexpr (T(0.5) == 0)
        return curand4(&state);
    else
        return IS_NORMAL ? curand_normal4(&state) : curand_uniform4(&state);
}

// A draw is four results, of one value of the counter, or of two for doubles.
template <typename T, bool IS_NORMAL>
__device__ void draw_philox(const DrawArguments &work) {
    const Streams &streams = work.streams;
    unsigned turn = blockIdx.x * blockDim.x + threadIdx.x, stream = streams.first + turn;
    uint64_t counter = streams.round + stream / PHILOX_STREAMS * (sizeof(T) / sizeof(u32));
    curandStatePhilox4_32_10 state;
    curand_init(streams.seed, stream % PHILOX_STREAMS, PHILOX_GROUP * counter, &state);
#pragma unroll 1
    for (int64_t at = (int64_t)PHILOX_GROUP * turn - work.skipped; at < (int64_t)work.length;
         at += PHILOX_GROUP * PHILOX_STREAMS) {
        auto group = philox_group<T, IS_NORMAL>(state);
        T values[] = {group.x, group.y, group.z, group.w};
        for (int i = 0; i < PHILOX_GROUP; i++) {
            if constexpr (IS_NORMAL)
                values[i] = from_standard_normal(work, values[i]);
            if ((uint64_t)(at + i) < work.length)
                ((T *)work.output)[at + i] = values[i];
        }
    }
}

#define KERNEL(name, Arguments, ...)                                                               \
    extern "C" __global__ void __launch_bounds__(RANDOM_THREADS)                                   \
        standin_curand_##name(const Arguments work) {                                              \
        __VA_ARGS__(work);                                                                         \
    }

#define UNIFORM(T)                                                                                 \
    KERNEL(xorwow_uniform_##T, DrawArguments, draw<xorwow, T, 1>)                                  \
    KERNEL(mrg32k3a_uniform_##T, DrawArguments, draw<mrg32k3a, T, 1>)                              \
    KERNEL(philox_uniform_##T, DrawArguments, draw_philox<T, false>)
#define NORMAL(T)                                                                                  \
    KERNEL(xorwow_normal_##T, DrawArguments, draw<xorwow, T, 2>)                                   \
    KERNEL(mrg32k3a_normal_##T, DrawArguments, draw<mrg32k3a, T, 2>)                               \
    KERNEL(philox_normal_##T, DrawArguments, draw_philox<T, true>)

KERNEL(xorwow_seed, SeedArguments, seed<xorwow>)
KERNEL(mrg32k3a_seed, SeedArguments, seed<mrg32k3a>)
UNIFORM(u32)
UNIFORM(f32)
UNIFORM(f64)
NORMAL(f32)
NORMAL(f64)
