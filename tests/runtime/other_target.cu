// Has machine code for sm_80, but PTX only for sm_89, as PyTorch does.
#include <cstdio>

__global__ void guarded(int *values) {
#if __CUDA_ARCH__ == 800
    values[threadIdx.x] += 1;
#endif
}

__global__ void empty(int *) {
}

__global__ void talkative(int *) {
    printf("talkative ran\n");
}

namespace at::native {
template <int Width, typename T>
__global__ void vectorized_elementwise_kernel(T *values) {
    *values = Width;
}
template __global__ void vectorized_elementwise_kernel<4>(int *);
} // namespace at::native

int main() {
    int *value;
    cudaMallocManaged(&value, sizeof *value);
    empty<<<1, 1>>>(value);
    talkative<<<1, 1>>>(value);
    at::native::vectorized_elementwise_kernel<8><<<1, 1>>>(value);
    printf("the others: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    printf("width %d, %s\n", *value, cudaGetErrorName(cudaGetLastError()));
    guarded<<<1, 1>>>(value);
}
