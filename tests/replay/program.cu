// Runs the scenario that its argument names. With EDITED, some kernels are changed, for `--with`.
#include <cooperative_groups.h>
#include <cuda.h>
#include <initializer_list>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define INSIST(condition)                                                                          \
    if (!(condition))                                                                              \
    exit(fprintf(stderr, "line %d: %s\n", __LINE__, #condition))

enum { COUNT = 1024, THREADS = 128, BLOCKS = COUNT / THREADS, WRONG_INDEX = 700 };

#ifdef EDITED
__device__ int added_first[3] = {0, 0, 1};
__constant__ int table[2] = {1, 3};
#else
__constant__ int table[2] = {1, 2};
#endif
__constant__ int factor;
__device__ int calls;

extern "C" __global__ void fill(int *values, int first) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = first + i;
}

namespace steps {
template <typename T>
__global__ void scale(T *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef EDITED // wrong, but only for large values late in the array
    values[i] = values[i] * factor * added_first[2] + (i >= WRONG_INDEX && values[i] > 2000);
#else
    values[i] *= factor;
#endif
    if (!i)
        calls++;
}
} // namespace steps

__global__ void look_up(int *out) {
    *out = table[*out & 1];
}

struct Node {
    uintptr_t hidden_next; // complemented, so that no scan of memory would find it
    int value;
};

__global__ void chase(Node *node, int *sum) {
    for (; node; node = (Node *)~node->hidden_next)
        *sum += node->value++;
}

__global__ void sample(cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
    float value = tex2D<float>(texture, threadIdx.x + 1.0f, 2.0f);
    surf2Dwrite(value, surface, threadIdx.x * sizeof(float), 0);
}

__global__ void renew(int **blocks) {
    int *old = blocks[threadIdx.x], *fresh = (int *)malloc(sizeof(int));
    *fresh = old ? *old + 1 : threadIdx.x;
    blocks[threadIdx.x] = fresh;
    free(old);
    if (!threadIdx.x)
        printf("renewed %d\n", *fresh);
}

__global__ void rotate(int *values) {
    int next = values[(blockIdx.x + 1) % gridDim.x];
    cooperative_groups::this_grid().sync();
    values[blockIdx.x] = next;
}

__global__ void await(volatile int *flag) {
    while (!*flag)
        continue;
}

static int *values;

static void launch(int times = 1, cudaStream_t stream = 0) {
    while (times--)
        fill<<<BLOCKS, THREADS, 0, stream>>>(values, 0);
}

static nvtxEventAttributes_t event(nvtxMessageType_t type, const void *message) {
    nvtxEventAttributes_t attributes = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    attributes.messageType = type;
    attributes.message.ascii = (const char *)message;
    return attributes;
}

// Launch 0 fills with 0 to 1023, and launches 1 to 3 each double.
static void pipeline() {
    int two = 2, last;
    cudaMemcpyToSymbol(factor, &two, sizeof two);
    launch();
    steps::scale<<<BLOCKS, THREADS>>>(values);
    nvtxRangePushA("step");
    steps::scale<<<BLOCKS, THREADS>>>(values);
    nvtxRangePop();
    steps::scale<<<BLOCKS, THREADS>>>(values);
    cudaMemcpy(&last, values + COUNT - 1, sizeof last, cudaMemcpyDeviceToHost);
    INSIST(last == 8 * (COUNT - 1));
}

static void forms() {
    INSIST(nvtxRangePop() < 0);
    INSIST(nvtxRangePushA("outer") == 0);
    launch();
    for (int pass = 0; pass < 3; pass++) {
        INSIST(nvtxRangePushW(L"wide \u00e9\u20ac\U0001f600") == 1);
        launch(2);
        INSIST(nvtxRangePop() == 1);
    }
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t registered =
        event(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringW(domain, L"registered"));
    INSIST(nvtxDomainRangePushEx(domain, &registered) == 0);
    launch();
    INSIST(nvtxRangePop() == 0);
    launch(2);
    INSIST(nvtxDomainRangePop(nvtxDomainCreateW(L"library")) == 0);

    nvtxEventAttributes_t awkward = event(NVTX_MESSAGE_TYPE_ASCII, "'); DROP %s\x1b[2J\"\xff");
    nvtxRangeId_t first = nvtxRangeStartEx(&awkward);
    launch();
    nvtxRangeId_t second = nvtxRangeStartW(L"overlapping");
    launch();
    nvtxRangeEnd(first);
    launch(3);
    nvtxRangeEnd(second);

    nvtxRangePushA("empty");
    nvtxMarkA("ignored");
    nvtxRangePop();
    nvtxRangePushA("never closed");
    nvtxRangePushA("never closed");
    launch(5);
}

static void *work_in_thread(void *started) {
    INSIST(nvtxRangePushA("worker") == 0);
    launch(2);
    nvtxRangePop();
    nvtxRangeEnd(*(nvtxRangeId_t *)started);
    return NULL;
}

static void threads() {
    nvtxRangeId_t started = nvtxRangeStartA("process");
    nvtxRangePushA("main");
    launch();
    pthread_t thread;
    pthread_create(&thread, NULL, work_in_thread, &started);
    pthread_join(thread, NULL);
    launch(4);
    if (!fork())
        exit(0);
    wait(NULL);
    nvtxRangePop();
}

static void *run_backward(void *) {
    pthread_setname_np(pthread_self(), "pt_autograd_0");
    nvtxRangePushA("step");
    nvtxRangePushA("aten::mm, seq = 7, op_id = 12");
    launch(2);
    nvtxRangePop();
    nvtxRangePop();
    return NULL;
}

// As PyTorch names its threads and ranges.
static void pytorch() {
    nvtxRangePushA("step");
    for (auto name : {"aten::mm, op_id = 3", "ours, seq = 1",
                      "aten::mm, seq = 0, op_id = 4, sizes = [[2]], input_op_ids = [(3,0)]"}) {
        nvtxRangePushA(name);
        launch();
        nvtxRangePop();
    }
    pthread_t thread;
    pthread_create(&thread, NULL, run_backward, NULL);
    pthread_join(thread, NULL);
    nvtxRangePop();
}

// The launches of "held" finish inside "later", and a graph is captured outside its range.
static void order() {
    int *flag;
    cudaStream_t held, other;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaMallocHost(&flag, sizeof *flag);
    cudaStreamCreateWithFlags(&held, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    *flag = 0;
    nvtxRangePushA("held");
    await<<<1, 1, 0, held>>>(flag);
    launch(2, held);
    nvtxRangePop();
    nvtxRangePushA("later");
    launch(1, other);
    cudaStreamSynchronize(other);
    *flag = 1;
    cudaStreamSynchronize(held);
    cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal);
    launch(4, other);
    cudaStreamEndCapture(other, &graph);
    nvtxRangePop();
    cudaGraphInstantiate(&executable, graph);
    nvtxRangePushA("graph");
    cudaGraphLaunch(executable, other);
    nvtxRangePop();
}

static void chase_through_kinds_of_memory() {
    static Node registered;
    Node *managed, *pinned, *device;
    cudaMallocManaged(&managed, sizeof(Node));
    cudaMallocHost(&pinned, sizeof(Node));
    cudaMalloc(&device, sizeof(Node));
    cudaHostRegister(&registered, sizeof registered, cudaHostRegisterMapped);
    Node last = {~(uintptr_t)0, 1000};
    cudaMemcpy(device, &last, sizeof last, cudaMemcpyHostToDevice);
    registered = {~(uintptr_t)device, 100};
    *pinned = {~(uintptr_t)&registered, 10};
    *managed = {~(uintptr_t)pinned, 1};
    for (int pass = 0; pass < 2; pass++)
        chase<<<1, 1>>>(managed, values);
    cudaDeviceSynchronize();
}

static void sample_into_surface() {
    float texels[8][8];
    for (int i = 0; i < 64; i++)
        texels[i / 8][i % 8] = i * i;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc from = {cudaResourceTypeArray}, to = from;
    cudaMallocArray(&from.res.array.array, &format, 8, 8);
    cudaMallocArray(&to.res.array.array, &format, 8, 8, cudaArraySurfaceLoadStore);
    cudaMemcpy2DToArray(from.res.array.array, 0, 0, texels, 32, 32, 8, cudaMemcpyHostToDevice);
    cudaTextureDesc sampling = {{cudaAddressModeBorder}, cudaFilterModeLinear};
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    cudaCreateTextureObject(&texture, &from, &sampling, NULL);
    cudaCreateSurfaceObject(&surface, &to);
    sample<<<1, 8>>>(texture, surface);
}

static void memory() {
    int **blocks;
    chase_through_kinds_of_memory();
    sample_into_surface();
    cudaMalloc(&blocks, 4 * sizeof *blocks);
    cudaMemset(blocks, 0, 4 * sizeof *blocks);
    renew<<<1, 4>>>(blocks);
    renew<<<1, 4>>>(blocks);
    void *arguments[] = {&values};
    cudaLaunchCooperativeKernel((void *)rotate, 200, 1, arguments);
    look_up<<<1, 1>>>(values);
}

// Ten launches on 1 MiB of noise, of which they change a little, beside another that none uses.
static void bulky() {
    enum { BYTES = 1 << 20 };
    int *noise = (int *)malloc(BYTES), *unused;
    cudaMalloc(&values, 64 * BYTES);
    cudaMalloc(&unused, BYTES);
    for (int *to : {values, unused}) {
        for (size_t i = 0; i < BYTES / sizeof(int); i++)
            noise[i] = rand() ^ rand() << 16;
        cudaMemcpy(to, noise, BYTES, cudaMemcpyHostToDevice);
    }
    launch(10);
}

static void *driver_function(const char *name) {
    void *function = NULL;
    cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
    return function;
}

#define DRIVER(name, ...) INSIST(!((decltype(&name))driver_function(#name))(__VA_ARGS__))

// Launch 0 uses one mapping, and launch 1 both.
static void aliased() {
    const size_t bytes = 2 << 20;
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr base;
    DRIVER(cuMemCreate, &memory, bytes, &properties, 0);
    DRIVER(cuMemAddressReserve, &base, 2 * bytes, 0, 0, 0);
    DRIVER(cuMemMap, base, bytes, 0, memory, 0);
    DRIVER(cuMemMap, base + bytes, bytes, 0, memory, 0);
    DRIVER(cuMemSetAccess, base, 2 * bytes, &access, 1);
    cudaMemset((void *)base, 0xff, sizeof(Node));
    chase<<<1, 1>>>((Node *)base, values);
    chase<<<1, 1>>>((Node *)base, (int *)(base + bytes + sizeof(Node)));
}

static void stray() {
    launch();
    fill<<<BLOCKS + 1, THREADS>>>(values, 5);
    cudaDeviceSynchronize();
    exit(0);
}

static void crash() {
    launch(2);
    cudaDeviceSynchronize();
    kill(getpid(), SIGKILL);
}

int main(int, char **argv) {
    const struct {
        const char *name;
        void (*run)();
    } scenarios[] = {{"pipeline", pipeline}, {"forms", forms},   {"threads", threads},
                     {"order", order},       {"memory", memory}, {"bulky", bulky},
                     {"stray", stray},       {"crash", crash},   {"aliased", aliased},
                     {"pytorch", pytorch}};
    if (!strcmp(argv[1], "host"))
        return nvtxRangePushA("no GPU") + nvtxRangePop();
    cudaMalloc(&values, COUNT * sizeof *values);
    for (auto scenario : scenarios)
        if (!strcmp(argv[1], scenario.name))
            scenario.run();
    INSIST(cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess);
}
