// 100,000 small launches of 200 kernels with 64 shapes each, on four streams, in 1,000 ranges.
#include <nvtx3/nvToolsExt.h>

#include <utility>

constexpr int KERNELS = 200, STEPS = 1000, LAUNCHES_PER_STEP = 100, STREAMS = 4;

template <int STRIDE>
__global__ void gather(float *out, const float *in) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 2 * in[i * STRIDE] + 1;
}

template <int... I>
void run(float *out, const float *in, std::integer_sequence<int, I...>) {
    void (*kernels[])(float *, const float *) = {gather<I + 1>...};
    cudaStream_t streams[STREAMS];
    for (cudaStream_t &stream : streams)
        cudaStreamCreate(&stream);
    for (int step = 0, launch = 0; step < STEPS; step++) {
        nvtxRangePush("step");
        for (int i = 0; i < LAUNCHES_PER_STEP; i++, launch++) {
            int shape = launch / KERNELS % 64;
            kernels[launch % KERNELS]<<<1 + shape % 2, 1 + shape / 2, 0, streams[step % STREAMS]>>>(
                out, in);
        }
        nvtxRangePop();
    }
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 1 << 20);
    cudaMalloc(&out, 1 << 20);
    cudaMemset(in, 0, 1 << 20);
    run(out, in, std::make_integer_sequence<int, KERNELS>());
    return cudaDeviceSynchronize() != cudaSuccess;
}
