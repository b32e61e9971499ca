// Pairs of kernels that do the same work: NAME_planted has one defect, and NAME_cured lacks it.
// A comment "NAME: KIND" marks the line that the finding must name.

constexpr int THREADS = 256, ITEMS = 1 << 19, BLOCKS = ITEMS / THREADS, SIDE = 1024;

__device__ int thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

struct Particle {
    float mass, others[15];
};

__global__ void structures_planted(const Particle *particles, float *out) {
    int i = thread_index();
    float mass = particles[i].mass; // structures: uncoalesced_access
    out[i] = 2 * mass;
}

__global__ void structures_cured(const float *masses, float *out) {
    int i = thread_index();
    out[i] = 2 * masses[i];
}

__global__ void columns_planted(const float *in, float *out) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    float value = in[y * SIDE + x];
    out[x * SIDE + y] = value; // columns: uncoalesced_access
}

__global__ void columns_cured(const float *in, float *out) {
    __shared__ float tile[32][33];
    for (int row = threadIdx.y; row < 32; row += 8)
        tile[row][threadIdx.x] = in[(blockIdx.y * 32 + row) * SIDE + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int row = threadIdx.y; row < 32; row += 8)
        out[(blockIdx.x * 32 + row) * SIDE + blockIdx.y * 32 + threadIdx.x] =
            tile[threadIdx.x][row];
}

template <int PADDING>
__device__ void sum_rows(const float *in, float *out) {
    __shared__ float tile[32][32 + PADDING];
    for (int row = threadIdx.x / 32; row < 32; row += THREADS / 32)
        tile[row][threadIdx.x % 32] = in[blockIdx.x * 1024 + row * 32 + threadIdx.x % 32];
    __syncthreads();
    float sum = 0;
    for (int column = threadIdx.x / 32; column < 32; column += 2)
        sum += tile[threadIdx.x % 32][column]; // banks: bank_conflicts
    out[thread_index()] = sum;
}

__global__ void banks_planted(const float *in, float *out) {
    sum_rows<0>(in, out);
}

__global__ void banks_cured(const float *in, float *out) {
    sum_rows<1>(in, out);
}

__device__ float either_series(bool first, float x) {
    if (first) { // branches: divergence
        for (int i = 0; i < 64; i++)
            x = x * x + 0.25f;
    } else {
        for (int i = 0; i < 32; i++)
            x = (x * 0.75f + 1) * x;
    }
    return x;
}

__global__ void branches_planted(const float *in, float *out) {
    out[thread_index()] = either_series(threadIdx.x % 2, in[thread_index()]);
}

__global__ void branches_cured(const float *in, float *out) {
    out[thread_index()] = either_series(threadIdx.x / 32 % 2, in[thread_index()]);
}

__device__ float repeat(int turns, float x) {
#pragma unroll 1
    for (int i = 0; i < turns; i++) // trips: divergence
        x = (x * x + 0.25f) * (x - 1);
    return x;
}

__global__ void trips_planted(const float *in, float *out) {
    out[thread_index()] = repeat(threadIdx.x % 8 ? 2 : 48, in[thread_index()]);
}

__global__ void trips_cured(const float *in, float *out) {
    out[thread_index()] = repeat((threadIdx.x / 32 + blockIdx.x) % 8 ? 2 : 48, in[thread_index()]);
}

__device__ void mix_many(const float *in, float *out, int rounds) {
    constexpr int VALUES = 48;
    float v[VALUES];
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        v[i] = in[thread_index()] + i;
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < VALUES; i++)
            v[i] = v[i] * v[(i + 1) % VALUES] + v[(i + 17) % VALUES]; // registers: spills
    float sum = 0;
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        sum += v[i];
    out[thread_index()] = sum;
}

__global__ void __launch_bounds__(THREADS, 8)
    registers_planted(const float *in, float *out, int n) {
    mix_many(in, out, n);
}

__global__ void __launch_bounds__(THREADS) registers_cured(const float *in, float *out, int n) {
    mix_many(in, out, n);
}

// `zero` hides the index from the compiler.
__device__ void smooth(const float *in, float *out, int zero) {
    float window[8];
    for (int i = 0; i < 8; i++)
        window[i] = in[thread_index()] + i;
#pragma unroll
    for (int i = 0; i < 24; i++)
        window[(i + zero) % 8] += window[(i + 3 + 2 * zero) % 8]; // window: local_array
    out[thread_index()] = window[7];
}

__global__ void window_planted(const float *in, float *out, int zero) {
    smooth(in, out, zero);
}

__global__ void window_cured(const float *in, float *out) {
    smooth(in, out, 0);
}

__device__ void look_up(const int *in, float *out) {
    int i = thread_index();
    out[i] = in[i + in[i + in[i] + ITEMS] + 2 * ITEMS];
}

__global__ void hoard_planted(const int *in, float *out) { // hoard: low_occupancy
    look_up(in, out);
}

__global__ void hoard_cured(const int *in, float *out) {
    look_up(in, out);
}

__device__ void scale_all(const float *in, float *out) {
    for (int i = thread_index(); i < ITEMS; i += gridDim.x * blockDim.x)
        out[i] = 3 * in[i];
}

__global__ void few_planted(const float *in, float *out) { // few: small_grid
    scale_all(in, out);
}

__global__ void few_cured(const float *in, float *out) {
    scale_all(in, out);
}

__global__ void uneven_planted(const float *in, float *out) { // uneven: long_tail
    out[thread_index()] =
        repeat(blockIdx.x == gridDim.x - 1 ? 2 * gridDim.x : 2, in[thread_index()]);
}

__global__ void uneven_cured(const float *in, float *out) {
    out[thread_index()] = repeat(blockIdx.x == gridDim.x - 1 ? 2 : 4, in[thread_index()]);
}

__global__ void total_planted(const float *in, float *total) {
    float value = in[thread_index()];
    atomicAdd(total, value); // total: atomic_contention
}

__global__ void total_cured(const float *in, float *total) {
    __shared__ float sums[THREADS / 32];
    float value = 0;
    for (int i = 0; i < 4; i++)
        value += in[thread_index() + i * ITEMS / 4];
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    sums[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / 32; warp++)
            value += sums[warp];
        atomicAdd(total, value);
    }
}

__device__ void tally(const float *in, float *out, int copy) {
    __shared__ float sums[32];
    sums[threadIdx.x % 32] = 0;
    __syncthreads();
    float value = in[thread_index()];
    for (int i = 0; i < 4; i++)
        atomicAdd(&sums[copy], value + i); // tally: atomic_contention
    __syncthreads();
    out[thread_index()] = sums[threadIdx.x % 32];
}

__global__ void tally_planted(const float *in, float *out) {
    tally(in, out, 0);
}

__global__ void tally_cured(const float *in, float *out) {
    tally(in, out, threadIdx.x % 32);
}

__global__ void literals_planted(const float *in, float *out) {
    float x = in[thread_index()];
    for (int i = 0; i < 24; i++)
        x = x * 0.99 + 0.01; // literals: double_precision
    out[thread_index()] = x;
}

__global__ void literals_cured(const float *in, float *out) {
    float x = in[thread_index()];
    for (int i = 0; i < 24; i++)
        x = x * 0.99f + 0.01f;
    out[thread_index()] = x;
}

// Each block takes the first 512 bytes of two rows.
__device__ void copy_strip(const float *in, float *out, int pitch) {
    int i = thread_index();
    float value = in[i / 128 * pitch + i % 128]; // strip: channel_camping
    out[i] = value;
}

__global__ void strip_planted(const float *in, float *out) {
    copy_strip(in, out, 4096);
}

__global__ void strip_cured(const float *in, float *out) {
    copy_strip(in, out, 4096 + 9 * 128);
}

__global__ void steps_planted(float *values, int first) { // steps: launch_bound
    values[first + thread_index()] += 1;
}

__global__ void steps_cured(float *values) {
    values[thread_index()] += 1;
}

static float *zeros(size_t count) {
    float *values;
    cudaMalloc(&values, count * sizeof *values);
    cudaMemset(values, 0, count * sizeof *values);
    return values;
}

// The argument "strip" runs that pair alone: it camps only where addresses are not hashed.
int main(int argc, char **) {
    constexpr int SOME = BLOCKS / 2, STEPS = 128;
    float *out = zeros(SIDE * SIDE);
    if (argc > 1) {
        strip_planted<<<BLOCKS, THREADS>>>(zeros(ITEMS / 128 * 4096), out);
        strip_cured<<<BLOCKS, THREADS>>>(zeros(ITEMS / 128 * (4096 + 9 * 128)), out);
        return cudaDeviceSynchronize() != cudaSuccess;
    }
    structures_planted<<<BLOCKS, THREADS>>>((Particle *)zeros(16 * ITEMS), out);
    structures_cured<<<BLOCKS, THREADS>>>(zeros(ITEMS), out);
    columns_planted<<<dim3(32, 128), dim3(32, 8)>>>(zeros(SIDE * SIDE), out);
    columns_cured<<<dim3(32, 32), dim3(32, 8)>>>(zeros(SIDE * SIDE), out);
    banks_planted<<<SOME, THREADS>>>(zeros(SOME * 1024), out);
    banks_cured<<<SOME, THREADS>>>(zeros(SOME * 1024), out);
    branches_planted<<<SOME, THREADS>>>(zeros(ITEMS), out);
    branches_cured<<<SOME, THREADS>>>(zeros(ITEMS), out);
    trips_planted<<<SOME, THREADS>>>(zeros(ITEMS), out);
    trips_cured<<<SOME, THREADS>>>(zeros(ITEMS), out);
    registers_planted<<<SOME / 2, THREADS>>>(zeros(ITEMS), out, 4);
    registers_cured<<<SOME / 2, THREADS>>>(zeros(ITEMS), out, 4);
    window_planted<<<SOME / 2, THREADS>>>(zeros(ITEMS), out, 0);
    window_cured<<<SOME / 2, THREADS>>>(zeros(ITEMS), out);
    hoard_planted<<<ITEMS / 64, 64, 40 << 10>>>((int *)zeros(3 * ITEMS), out);
    hoard_cured<<<ITEMS / 64, 64>>>((int *)zeros(3 * ITEMS), out);
    few_planted<<<4, THREADS>>>(zeros(ITEMS), out);
    few_cured<<<BLOCKS, THREADS>>>(zeros(ITEMS), out);
    uneven_planted<<<SOME, THREADS>>>(zeros(ITEMS), out);
    uneven_cured<<<SOME, THREADS>>>(zeros(ITEMS), out);
    total_planted<<<BLOCKS, THREADS>>>(zeros(ITEMS), out);
    total_cured<<<BLOCKS / 4, THREADS>>>(zeros(ITEMS), out);
    tally_planted<<<SOME, THREADS>>>(zeros(ITEMS), out);
    tally_cured<<<SOME, THREADS>>>(zeros(ITEMS), out);
    literals_planted<<<SOME, THREADS>>>(zeros(ITEMS), out);
    literals_cured<<<SOME, THREADS>>>(zeros(ITEMS), out);

    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        cudaStreamCreate(&stream);
    for (int step = 0; step < STEPS; step++)
        steps_planted<<<4, THREADS, 0, streams[0]>>>(out, step * 4 * THREADS);
    steps_cured<<<4 * STEPS, THREADS, 0, streams[1]>>>(out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
