// Batch normalisation. The grid is (channels, parts): one kernel leaves sums for each part, and the
// next adds those up, in every block alike, before it goes over the same elements.
#pragma once

#include "libs/dnn/kernels/numbers.cuh"

// The channel and the positions that a thread takes.
struct Share {
    const Normalization &work;
    uint32_t channel, rank, ranks; // ranks number the block's threads of one channel
    bool exists;

    __device__ explicit Share(const Normalization &all) : work(all) {
        channel = blockIdx.x * work.block_channels + (threadIdx.x & (work.block_channels - 1));
        rank = threadIdx.x / work.block_channels;
        ranks = THREADS / work.block_channels;
        exists = channel < work.channels;
        channel = min(channel, work.channels - 1);
    }

    __device__ bool leads() const {
        return exists && rank == 0;
    }

    __device__ uint32_t first() const {
        return blockIdx.y * ranks + rank;
    }

    // Several reads are under way before the first is used.
    template <typename Read, typename Use>
    __device__ void for_each_position(Read read, Use use) const {
        constexpr int AHEAD = 4;
        uint32_t end = exists ? work.positions : 0, step = gridDim.y * ranks;
#pragma unroll 1
        for (uint32_t position = first(); position < end; position += AHEAD * step) {
            decltype(read(0)) values[AHEAD];
#pragma unroll
            for (int i = 0; i < AHEAD; i++)
                values[i] = read(min(position + i * step, end - 1));
#pragma unroll
            for (int i = 0; i < AHEAD; i++)
                if (position + i * step < end)
                    use(position + i * step, values[i]);
        }
    }

    __device__ int32_t at(const ChannelStrides &strides, uint32_t position) const {
        uint32_t pixel = take_digit(position, work.pixels);
        return position * strides.sample + channel * strides.channel + pixel * strides.pixel;
    }

    template <typename R>
    __device__ R *sums_of_part(uint32_t part) const {
        return static_cast<R *>(work.partial_sums) + 3 * (part * work.channels + channel);
    }

    // Over the block's threads of this channel, for all of them.
    template <typename R>
    __device__ R total(R value) const {
        __shared__ R by_warp[THREADS];
        for (uint32_t distance = 16; distance >= work.block_channels; distance /= 2)
            value += __shfl_xor_sync(~0U, value, distance);
        __syncthreads();
        by_warp[threadIdx.x] = value;
        __syncthreads();
        value = 0;
#pragma unroll
        for (uint32_t warp = 0; warp < THREADS; warp += 32)
            value += by_warp[warp + threadIdx.x % 32];
        return value;
    }
};

template <typename T>
__device__ auto x_reader(const Share &share) {
    return [&](uint32_t position) {
        return load<T>(share.work.x, share.at(share.work.x_strides, position));
    };
}

template <typename R>
struct Pair {
    R x, dy;
};

template <typename T>
__device__ auto pair_reader(const Share &share) {
    return [&](uint32_t position) {
        return Pair<Real<T>>{x_reader<T>(share)(position),
                             load<T>(share.work.dy, share.at(share.work.dy_strides, position))};
    };
}

// Squares are summed about the mean, as a plain sum of squares would lose a small variance.
template <typename R>
struct Moments {
    R count = 0, mean = 0, squares = 0;

    __device__ void merge(Moments other) {
        R difference = other.mean - mean, weight = other.count / max(count + other.count, R(1));
        squares += other.squares + difference * difference * count * weight;
        mean += difference * weight;
        count += other.count;
    }

    __device__ Moments of_block(const Share &share) const {
        Moments all;
        all.count = share.total(count);
        all.mean = share.total(count * mean) / max(all.count, R(1));
        all.squares = share.total(squares + count * (mean - all.mean) * (mean - all.mean));
        return all;
    }
};

template <typename T>
__device__ void sum_moments(const Normalization &work) {
    using R = Real<T>;
    Share share(work);
    R guess = x_reader<T>(share)(min(share.first(), work.positions - 1));
    R count = 0, sum = 0, squares = 0;
    share.for_each_position(x_reader<T>(share), [&](uint32_t, R x) {
        R deviation = x - guess;
        count += 1;
        sum += deviation;
        squares += deviation * deviation;
    });
    R error = sum / max(count, R(1));
    Moments<R> moments = Moments<R>{count, guess + error, squares - sum * error}.of_block(share);
    if (share.leads())
        *reinterpret_cast<Moments<R> *>(share.sums_of_part<R>(blockIdx.y)) = moments;
}

template <typename R>
__device__ void move_average(const Normalization &work, void *averages, uint32_t channel, R value) {
    R momentum = value_of<R>(work.momentum);
    R old = momentum == 1 ? 0 : load<R>(averages, channel);
    store<R>(averages, channel, old * (1 - momentum) + value * momentum);
}

// In training the statistics come from the partial sums, and are kept.
template <typename T>
__device__ void normalize(const Normalization &work) {
    using R = Real<T>;
    Share share(work);
    Moments<R> moments;
    if (work.partial_sums) {
        for (uint32_t part = share.rank; part < gridDim.y; part += share.ranks)
            moments.merge(*reinterpret_cast<Moments<R> *>(share.sums_of_part<R>(part)));
        moments = moments.of_block(share);
    } else {
        moments = {1, load<R>(work.mean, share.channel), load<R>(work.variance, share.channel)};
    }
    R inverse = 1 / sqrt(moments.squares / moments.count + value_of<T>(work.epsilon));
    if (share.leads() && blockIdx.y == 0) {
        if (work.saved_mean) {
            store<R>(work.saved_mean, share.channel, moments.mean);
            store<R>(work.saved_inverse, share.channel, inverse);
        }
        if (work.running_mean) {
            R unbiased = moments.squares / max(moments.count - 1, R(1));
            move_average(work, work.running_mean, share.channel, moments.mean);
            move_average(work, work.running_variance, share.channel, unbiased);
        }
    }
    if (!work.result)
        return;
    R factor = load<R>(work.scale, share.channel) * inverse;
    R bias = load<R>(work.bias, share.channel);
    share.for_each_position(x_reader<T>(share), [&](uint32_t position, R x) {
        store_blended<T>(work.result, share.at(work.result_strides, position),
                         (x - moments.mean) * factor + bias, work.alpha, work.beta);
    });
}

template <typename T>
__device__ void sum_gradients(const Normalization &work) {
    using R = Real<T>;
    Share share(work);
    R mean = load<R>(work.saved_mean, share.channel), plain = 0, weighted = 0;
    share.for_each_position(pair_reader<T>(share), [&](uint32_t, Pair<R> pair) {
        plain += pair.dy;
        weighted += pair.dy * (pair.x - mean);
    });
    plain = share.total(plain);
    weighted = share.total(weighted);
    if (share.leads()) {
        share.sums_of_part<R>(blockIdx.y)[0] = plain;
        share.sums_of_part<R>(blockIdx.y)[1] = weighted;
    }
}

template <typename T>
__device__ void propagate_gradients(const Normalization &work) {
    using R = Real<T>;
    Share share(work);
    R dbias = 0, dscale = 0;
    for (uint32_t part = share.rank; part < gridDim.y; part += share.ranks) {
        dbias += share.sums_of_part<R>(part)[0];
        dscale += share.sums_of_part<R>(part)[1];
    }
    R mean = load<R>(work.saved_mean, share.channel);
    R inverse = load<R>(work.saved_inverse, share.channel);
    dbias = share.total(dbias);
    dscale = share.total(dscale) * inverse;
    if (share.leads() && blockIdx.y == 0) {
        const Scalar &alpha = work.parameter_alpha, &beta = work.parameter_beta;
        store_blended<R>(work.dbias, share.channel, dbias, alpha, beta);
        store_blended<R>(work.dscale, share.channel, dscale, alpha, beta);
    }
    R factor = load<R>(work.scale, share.channel) * inverse;
    R mean_dy = dbias / work.positions, slope = dscale * inverse / work.positions;
    share.for_each_position(pair_reader<T>(share), [&](uint32_t position, Pair<R> pair) {
        R dx = factor * (pair.dy - mean_dy - (pair.x - mean) * slope);
        store_blended<T>(work.result, share.at(work.result_strides, position), dx, work.alpha,
                         work.beta);
    });
}

KERNELS(batch_norm_moments, Normalization, sum_moments)
KERNELS(batch_norm_forward, Normalization, normalize)
KERNELS(batch_norm_gradient_sums, Normalization, sum_gradients)
KERNELS(batch_norm_backward, Normalization, propagate_gradients)
