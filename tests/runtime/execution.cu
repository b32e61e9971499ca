// Launches, errors, streams, events, threads and devices.
#include <cstring>
#include <thread>

#include "runtime/cases.cuh"

struct Odd {
    char tag;
    double weight;
    short extra[3];
};

__global__ void take_arguments(char first, Odd odd, long long *out) {
    *out = first + odd.tag + (long long)odd.weight + odd.extra[2];
}

__global__ void __launch_bounds__(128) use_shared(int *out) {
    __shared__ int fixed[100];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x % 100] = dynamic[threadIdx.x] = 1;
    __syncthreads();
    *out = fixed[0] + dynamic[0];
}

CASE(arguments) {
    long long *out = zeros_on_device<long long>(1);
    char first = 1;
    Odd odd = {20, 300.0, {0, 0, 4000}};
    take_arguments<<<1, 1>>>(first, odd, out);
    EQUAL(fetch(out), 4321);
    first = 2;
    void *arguments[] = {&first, &odd, &out};
    OK(cudaLaunchKernel((void *)take_arguments, 1, 1, arguments));
    EQUAL(fetch(out), 4322);
    cudaLaunchConfig_t config = {1, 1};
    OK(cudaLaunchKernelEx(&config, take_arguments, 3, odd, out));
    EQUAL(fetch(out), 4323);
}

static int launch_and_give(int *number, int digit) {
    append<<<1, 1>>>(number, digit);
    return digit + 1;
}

CASE(launch_inside_an_argument) {
    int *number = zeros_on_device(1);
    append<<<1, 1>>>(number, launch_and_give(number, 1));
    EQUAL(fetch(number), 12);
}

CASE(bad_launches) {
    int *number = zeros_on_device(1);
    append<<<0, 1>>>(number, 1);
    EQUAL(cudaPeekAtLastError(), cudaErrorInvalidConfiguration);
    EQUAL(cudaGetLastError(), cudaErrorInvalidConfiguration);
    OK(cudaGetLastError());
    append<<<1, 1025>>>(number, 1);
    EQUAL(cudaGetLastError(), cudaErrorInvalidConfiguration);
    append<<<dim3(1, 65536), 1>>>(number, 1);
    EQUAL(cudaGetLastError(), cudaErrorInvalidConfiguration);
    use_shared<<<1, 256, 1024>>>(number);
    CHECK(cudaGetLastError() != cudaSuccess);
    FAILS(cudaLaunchKernel((void *)launch_and_give, 1, 1, nullptr), cudaErrorInvalidDeviceFunction);
    int digit = 1;
    void *arguments[] = {&number, &digit};
    FAILS(cudaLaunchCooperativeKernel((void *)append, 100000, 32, arguments),
          cudaErrorCooperativeLaunchTooLarge);
    EQUAL(fetch(number), 0);
}

CASE(attributes_and_occupancy) {
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, use_shared));
    EQUAL(attributes.sharedSizeBytes, 400);
    EQUAL(attributes.maxThreadsPerBlock, 128);
    EQUAL(attributes.ptxVersion, 80);

    int *out = zeros_on_device(1), blocks, large = 60 << 10;
    use_shared<<<1, 32, large>>>(out);
    EQUAL(cudaGetLastError(), cudaErrorInvalidValue);
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, large));
    use_shared<<<1, 32, large>>>(out);
    EQUAL(fetch(out), 2);
    // An A100's SM has 164 KiB of shared memory and room for 2,048 threads.
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_shared, 32, large));
    EQUAL(blocks, 2);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, append, 256, 0));
    EQUAL(blocks, 8);
}

CASE(properties) {
    cudaDeviceProp card;
    OK(cudaGetDeviceProperties(&card, 0));
    CHECK(strstr(card.name, "A100"));
    CHECK(card.major == 8 && card.minor == 0 && card.multiProcessorCount == 108);
    CHECK(card.sharedMemPerBlock == 48 << 10 && card.maxThreadsDim[2] == 64);
    FAILS(cudaGetDeviceProperties(&card, 1), cudaErrorInvalidDevice);
    FAILS(cudaSetDevice(-1), cudaErrorInvalidDevice);
    CHECK(!strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady"));
    CHECK(!strcmp(cudaGetErrorString(cudaError_t(12345)), "unrecognized error code"));
}

CASE(a_fault_sticks_until_reset) {
    void *memory;
    append<<<1, 1>>>(nullptr, 1);
    FAILS(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    FAILS(cudaMalloc(&memory, 4), cudaErrorIllegalAddress);
    append<<<1, 1>>>(nullptr, 1);
    EQUAL(cudaGetLastError(), cudaErrorIllegalAddress);
    OK(cudaDeviceReset());
    int *number = zeros_on_device(1);
    append<<<1, 1>>>(number, 5);
    EQUAL(fetch(number), 5);
}

CASE(what_we_lack_names_itself) {
    FAILS(cudaGraphicsUnregisterResource(nullptr), cudaErrorNotSupported);
}

CASE(streams_wait_for_events_and_the_host) {
    int *flag, *number = zeros_on_device(1);
    cudaStream_t held, follower;
    cudaEvent_t released;
    OK(cudaMallocHost(&flag, 4));
    *flag = 0;
    OK(cudaStreamCreateWithFlags(&held, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&follower, cudaStreamNonBlocking));
    OK(cudaEventCreate(&released));
    wait_for<<<1, 1, 0, held>>>(flag);
    append<<<1, 1, 0, held>>>(number, 2);
    OK(cudaEventRecord(released, held));
    OK(cudaStreamWaitEvent(follower, released));
    append<<<1, 1, 0, follower>>>(number, 3);
    append<<<1, 1>>>(number, 1);
    EQUAL(fetch(number), 1);
    EQUAL(cudaStreamQuery(follower), cudaErrorNotReady);
    EQUAL(cudaEventQuery(released), cudaErrorNotReady);
    OK(cudaGetLastError());
    *(volatile int *)flag = 1;
    OK(cudaStreamSynchronize(follower));
    EQUAL(fetch(number), 123);
}

CASE(callbacks_run_in_order) {
    int *number;
    OK(cudaMallocManaged(&number, 4));
    *number = 1;
    OK(cudaLaunchHostFunc(
        0, [](void *data) { *(int *)data = *(int *)data * 10 + 2; }, number));
    append<<<1, 1>>>(number, 3);
    OK(cudaStreamAddCallback(
        0, [](cudaStream_t, cudaError_t status, void *data) { *(int *)data *= status ? 0 : 2; },
        number, 0));
    OK(cudaDeviceSynchronize());
    EQUAL(*number, 246);
}

CASE(events_read_simulated_time) {
    cudaEvent_t start, stop, untimed;
    float milliseconds;
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&stop));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    FAILS(cudaEventElapsedTime(&milliseconds, start, stop), cudaErrorInvalidResourceHandle);
    int *number = zeros_on_device(1);
    OK(cudaEventRecord(start));
    append<<<1, 1>>>(number, 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    OK(cudaEventRecord(stop));
    OK(cudaEventRecord(untimed));
    OK(cudaEventSynchronize(untimed));
    OK(cudaEventElapsedTime(&milliseconds, start, stop));
    CHECK(milliseconds > 0 && milliseconds < 0.1F);
    FAILS(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
}

CASE(each_thread_has_its_own_error) {
    int *numbers = zeros_on_device(4);
    EQUAL(cudaSetDevice(9), cudaErrorInvalidDevice);
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([=] {
            for (int digit = 1; digit < 10; digit++)
                append<<<1, 1, 0, cudaStreamPerThread>>>(numbers + i, digit);
            OK(cudaStreamSynchronize(cudaStreamPerThread));
            OK(cudaGetLastError());
        });
    for (int i = 0; i < 4; i++) {
        threads[i].join();
        EQUAL(fetch(numbers + i), 123456789);
    }
    EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
}

__global__ void set_each(int *numbers) {
    numbers[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

// The process ends with its last thread, so none of ours may be left.
CASE(main_may_end_with_pthread_exit) {
    set_each<<<2048, 256>>>(zeros_on_device(2048 * 256));
    OK(cudaDeviceSynchronize());
    puts("passed");
    pthread_exit(nullptr);
}

__device__ int one_for_each_device = 1;

CASE(two_devices) {
    int count, device, value = 2, *first = zeros_on_device(1);
    OK(cudaGetDeviceCount(&count));
    EQUAL(count, 2);
    OK(cudaMemcpyToSymbol(one_for_each_device, &value, 4));
    OK(cudaSetDevice(1));
    OK(cudaMemcpyFromSymbol(&value, one_for_each_device, 4));
    EQUAL(value, 1);
    std::thread([&] { OK(cudaGetDevice(&device)); }).join();
    EQUAL(device, 0);

    FAILS(cudaDeviceDisablePeerAccess(0), cudaErrorPeerAccessNotEnabled);
    OK(cudaDeviceEnablePeerAccess(0, 0));
    FAILS(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
    int *second = zeros_on_device(1);
    append<<<1, 1>>>(first, 7);
    OK(cudaMemcpyPeer(second, 1, first, 0, 4));
    EQUAL(fetch(second), 7);
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, second));
    EQUAL(attributes.device, 1);
}
