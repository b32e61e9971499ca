// Bilinear sampling, with a thread for each point of the grid.
#pragma once

#include "libs/dnn/kernels/numbers.cuh"

template <typename T>
struct Point {
    using R = Real<T>;
    const Sampling &work;
    uint32_t sample = thread_number(), row, column;
    int32_t left, top; // of the four pixels around it
    R right_weight, bottom_weight;

    __device__ explicit Point(const Sampling &all) : work(all) {
        R x = (load<T>(work.grid, 2 * sample) + 1) / 2 * (work.x_width - 1);
        R y = (load<T>(work.grid, 2 * sample + 1) + 1) / 2 * (work.x_height - 1);
        column = take_digit(sample, work.y_width);
        row = take_digit(sample, work.y_height);
        left = int32_t(min(max(floor(x), R(-2)), R(work.x_width)));
        top = int32_t(min(max(floor(y), R(-2)), R(work.x_height)));
        right_weight = x - floor(x);
        bottom_weight = y - floor(y);
    }

    __device__ int32_t at(const ImageStrides &strides, uint32_t channel, int32_t y,
                          int32_t x) const {
        return sample * strides.sample + channel * strides.channel + y * strides.row +
               x * strides.column;
    }

    // Visits those inside the image, with their steps from the top left and their two weights.
    template <typename Visit>
    __device__ void for_each_pixel(Visit visit) const {
#pragma unroll
        for (int corner = 0; corner < 4; corner++) {
            int down = corner / 2, across = corner % 2;
            if (uint32_t(top + down) < work.x_height && uint32_t(left + across) < work.x_width)
                visit(down, across, down ? bottom_weight : 1 - bottom_weight,
                      across ? right_weight : 1 - right_weight);
        }
    }

    __device__ R pixel(uint32_t channel, int down, int across) const {
        return load<T>(work.x, at(work.x_strides, channel, top + down, left + across));
    }
};

template <typename T>
__device__ void sample_forward(const Sampling &work) {
    using R = Real<T>;
    if (thread_number() >= work.points)
        return;
    Point<T> point(work);
#pragma unroll 1
    for (uint32_t channel = 0; channel < work.channels; channel++) {
        R sum = 0;
        point.for_each_pixel([&](int down, int across, R y_weight, R x_weight) {
            sum += point.pixel(channel, down, across) * y_weight * x_weight;
        });
        store_blended<T>(work.y, point.at(work.y_strides, channel, point.row, point.column), sum,
                         work.alpha, work.beta);
    }
}

// Adds to dx, which the host has scaled by its beta.
template <typename T>
__device__ void sample_backward(const Sampling &work) {
    using R = Real<T>;
    if (thread_number() >= work.points)
        return;
    Point<T> point(work);
    R along_x = 0, along_y = 0;
#pragma unroll 1
    for (uint32_t channel = 0; channel < work.channels; channel++) {
        R dy = load<T>(work.y, point.at(work.y_strides, channel, point.row, point.column));
        point.for_each_pixel([&](int down, int across, R y_weight, R x_weight) {
            R product = point.pixel(channel, down, across) * dy;
            along_x += (across ? product : -product) * y_weight;
            along_y += (down ? product : -product) * x_weight;
            int32_t at = point.at(work.dx_strides, channel, point.top + down, point.left + across);
            atomicAdd(static_cast<T *>(work.dx) + at,
                      T(value_of<T>(work.alpha) * dy * y_weight * x_weight));
        });
    }
    store_blended<T>(work.dgrid, 2 * thread_number(), along_x * (work.x_width - 1) / 2,
                     work.grid_alpha, work.grid_beta);
    store_blended<T>(work.dgrid, 2 * thread_number() + 1, along_y * (work.x_height - 1) / 2,
                     work.grid_alpha, work.grid_beta);
}

KERNELS(sampler_forward, Sampling, sample_forward)
KERNELS(sampler_backward, Sampling, sample_backward)
