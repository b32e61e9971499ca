// How each kernel of scoring.cuh is launched.
#include "scoring.cuh"

template <class Kernel, class... More>
static void in_place(Kernel kernel, int count, More... more) {
    float *values = random_floats(count);
    kernel<<<blocks_for(count), BLOCK>>>(values, count, more...);
    finish(values, count / 4);
}

template <class Kernel>
static void mapping(Kernel kernel, int count, int inputs, int outputs) {
    float *in = random_floats(count * inputs + 2 * BLOCK);
    float *out = device_array<float>(count * outputs);
    kernel<<<blocks_for(count), BLOCK>>>(in, out, count);
    finish(out, count / 4);
}

template <class Kernel>
static void pairing(Kernel kernel, int count) {
    float *a = random_floats(count), *b = random_floats(count), *out = device_array<float>(count);
    kernel<<<blocks_for(count), BLOCK>>>(a, b, out, count);
    finish(out, count / 4);
}

static void run_laplace(int size) {
    int side = side_of(size, 8), tiles = blocks_for(side, 16);
    float *in = random_floats(side * side), *out = device_array<float>(side * side);
    laplace<<<dim3(tiles, tiles), dim3(16, 16)>>>(in, out, side);
    finish(out, size / 4);
}

static void run_gemv(int size) {
    int rows = side_of(size * 4, 1), width = side_of(size * 4, 32);
    float *matrix = random_floats(rows * width), *x = random_floats(width);
    float *y = device_array<float>(rows);
    gemv<<<blocks_for(rows * 32), BLOCK>>>(matrix, x, y, rows, width);
    finish(y, rows);
}

static void run_dense(int size) {
    int outputs = size / 256 * 32, depth = 8 + mix(seed++) % 24;
    float *weights = random_floats(outputs * depth), *x = random_floats(depth);
    float *y = device_array<float>(outputs);
    dense<<<blocks_for(outputs), BLOCK>>>(weights, x, y, outputs, depth);
    finish(y, outputs);
}

static void run_nearest(int size) {
    int count = size / 128 * 32;
    float *points = random_floats(count * 8), *centres = random_floats(48);
    float *out = device_array<float>(count);
    nearest<<<blocks_for(count), BLOCK>>>(points, centres, out, count, 0);
    finish(out, count);
}

static void run_outer(int size) {
    int count = blocks_for(size / 8) * BLOCK;
    float *a = random_floats(count), *b = random_floats(32), *out = device_array<float>(count);
    outer<<<count / BLOCK, BLOCK>>>(a, b, out, count, 4);
    finish(out, count);
}

static void run_compact(int size) {
    float *in = random_floats(size / 2), *out = device_array<float>(size / 2);
    float least = 0.2f + mix(seed++) % 60 / 100.f;
    compact<<<blocks_for(size / 2), BLOCK>>>(in, out, device_array<int>(2), size / 2, least);
    finish(out, size / 8);
}

static void run_nbody(int size) {
    int count = side_of(size * 3, 64);
    float *bodies = random_floats(count * 4), *pulls = device_array<float>(count);
    nbody<<<count / 64, 64>>>(reinterpret_cast<float4 *>(bodies), pulls, count);
    finish(pulls, count);
}

static void run_softmax(int size) {
    int rows = size / 256, width = 32 * (4 + mix(seed++) % 12);
    float *in = random_floats(rows * width), *out = device_array<float>(rows * width);
    softmax<<<blocks_for(rows * 32), BLOCK>>>(in, out, rows, width);
    finish(out, size / 4);
}

static void run_dropout(int size) {
    float *values = random_floats(size);
    dropout<<<40, BLOCK>>>(values, size, seed);
    finish(values, size / 4);
}

int main(int argc, char **argv) {
    return run_case({{"fir", [](int size) { mapping(fir, size / 64 * 32, 2, 1); }},
                     {"moments", [](int size) { mapping(moments, size / 64 * 32, 6, 1); }},
                     {"speed", [](int size) { mapping(speed, size / 64 * 32, 8, 1); }},
                     {"laplace", run_laplace},
                     {"gemv", run_gemv},
                     {"to_yuv", [](int size) { mapping(to_yuv, size / 64 * 32, 3, 3); }},
                     {"dense", run_dense},
                     {"shade", [](int size) { in_place(shade, size); }},
                     {"activate", [](int size) { in_place(activate, size / 2); }},
                     {"nearest", run_nearest},
                     {"outer", run_outer},
                     {"price", [](int size) { pairing(price, size / 2); }},
                     {"compact", run_compact},
                     {"lookup", [](int size) { pairing(lookup, size / 64 * 32); }},
                     {"nbody", run_nbody},
                     {"softmax", run_softmax},
                     {"kepler", [](int size) { in_place(kepler, size); }},
                     {"dropout", run_dropout}},
                    argc, argv);
}
