// Accesses in a kernel, a loop, an inlined function, a toolkit header and a called function.
__device__ __noinline__ void called(float *data, float value) {
    data[threadIdx.x + 128] = value;
}

__device__ float inlined(const float *data, int index) {
    return data[index] * 5;
}

extern "C" __global__ void first(float *data) {
    data[1] = 2;
}

extern "C" __global__ void second(float *data, int count) {
    float sum = inlined(data, threadIdx.x);
    for (int i = 0; i < count; i++)
        sum += data[i * count];
    atomicAdd(data, sum);
    called(data, sum);
    data[threadIdx.x + 64] = sum;
}
