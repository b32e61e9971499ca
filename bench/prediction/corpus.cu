// corpus SEED ROUNDS INSTRUCTIONS: launches every kernel of kernels.cuh in each round, with random
// shapes, parameters and buffers, and at most about that many warp instructions.
#include <algorithm>
#include <random>

#include "../workloads/workload.h"
#include "kernels.cuh"

struct Entry {
    void (*kernel)(const float *, const float *, float *, int, int);
    int least, most;        // of its parameter, which is a power of two
    int base, per_p;        // roughly what a warp costs to simulate, in instructions
    int words, words_per_p; // that a thread may reach in each buffer
};

static const Entry entries[] = {
    {fill, 1, 1, 12, 0, 1, 0},
    {blend, 1, 1, 24, 0, 1, 0},
    {wide_copy, 1, 1, 48, 0, 4, 0},
    {clamp_in_place, 1, 32, 12, 14, 0, 1},
    {strided_read, 2, 32, 20, 4, 0, 1},
    {strided_write, 2, 32, 20, 4, 0, 1},
    {column_sums, 4, 256, 20, 8, 0, 1},
    {row_per_thread, 4, 128, 20, 40, 0, 1},
    {row_per_warp, 1, 64, 40, 8, 0, 1},
    {table_lookup, 256, 1 << 22, 400, 0, 1, 0},
    {scatter, 1024, 1 << 22, 130, 0, 1, 0},
    {chase, 1024, 1 << 22, 450, 0, 1, 0},
    {ragged_lists, 4, 64, 30, 40, 1, 1},
    {fir_filter, 4, 128, 20, 8, 1, 0},
    {box_blur, 128, 4096, 70, 0, 1, 0},
    {untiled_product, 16, 256, 20, 8, 2, 0},
    {polynomial, 8, 1024, 24, 2, 1, 0},
    {independent_sums, 4, 256, 30, 9, 1, 0},
    {double_orbit, 2, 128, 24, 3, 1, 0},
    {half_activation, 4, 256, 24, 3, 1, 0},
    {waves, 1, 64, 24, 7, 1, 0},
    {pricing, 1, 16, 30, 70, 1, 0},
    {hashing, 2, 128, 20, 20, 1, 0},
    {escape_time, 16, 256, 40, 5, 1, 0},
    {uneven_blocks, 16, 512, 30, 2, 1, 0},
    {gravity, 16, 512, 30, 10, 1, 0},
    {banked_table, 1, 32, 150, 0, 1, 0},
    {prefix_sums, 1, 1, 130, 0, 1, 0},
    {block_minimum, 1, 32, 80, 8, 0, 1},
    {outer_products, 1, 16, 100, 190, 16, 1},
    {staged_distances, 2, 64, 20, 50, 0, 1},
    {tensor_tiles<float, 1>, 2, 64, 80, 100, 8, 1},
    {tensor_tiles<float, 8>, 2, 16, 80, 300, 8, 1},
    {tensor_tiles<__half, 4>, 2, 32, 80, 200, 8, 1},
    {global_tally, 1, 1 << 20, 100, 0, 1, 0},
    {compaction, 1, 16, 60, 0, 1, 0},
    {shared_tally, 4, 1024, 250, 0, 8, 0},
    {private_array, 4, 64, 90, 24, 0, 1},
    {lone_lane, 1, 256, 20, 12, 0, 1},
    {upload, 1, 1, 200, 0, 1, 0},
};

constexpr int POOL_WORDS = 24 << 20, MOST_WORDS = 8 << 20, HOST_WORDS = 1 << 18;

// Only the engine is the same in every standard library, so nothing else of <random> is used.
static std::mt19937 engine;

static int power_of_two(int least, int most) {
    return least << engine() % (__builtin_ctz(most) - __builtin_ctz(least) + 1);
}

// Half start where others did, and may find their data in L2.
static float *somewhere_in(float *pool) {
    return pool + (engine() % 2 ? 0 : engine() % 12 << 20);
}

static void launch(const Entry &entry, long instructions, float *const pools[3], float *mapped) {
    static const int block_sizes[] = {32, 64, 128, 128, 256, 256, 256, 512, 1024};
    int p = power_of_two(entry.least, entry.most), block = block_sizes[engine() % 9];
    long share = engine() % 3 ? 1 : power_of_two(2, 256);
    long threads =
        instructions * (50 + engine() % 51) / 100 / share * 32 / (entry.base + entry.per_p * p);
    threads = std::min<long>(threads, MOST_WORDS / (entry.words + entry.words_per_p * p));
    int grid = std::max<long>(threads / block, 1);
    int ballast = engine() % 5 ? 0 : power_of_two(4096, 16384); // lowers the occupancy
    float *a = somewhere_in(pools[0]), *b = somewhere_in(pools[1]), *out = somewhere_in(pools[2]);
    entry.kernel<<<grid, block, ballast>>>(a, entry.kernel == upload ? mapped : b, out,
                                           grid * block, p);
    check(cudaGetLastError());
}

int main(int argc, char **argv) {
    if (argc != 4)
        return fputs("usage: corpus SEED ROUNDS INSTRUCTIONS\n", stderr), 2;
    engine.seed(atoi(argv[1]));
    float *pools[3], *mapped;
    for (float *&pool : pools)
        check(cudaMalloc(&pool, POOL_WORDS * sizeof(float)));
    for (float *input : {pools[0], pools[1]})
        check(cudaMemset(input, 0, POOL_WORDS * sizeof(float)));
    check(cudaHostAlloc(&mapped, HOST_WORDS * sizeof(float), cudaHostAllocMapped));
    std::fill_n(mapped, HOST_WORDS, 0);
    for (int round = atoi(argv[2]); round; round--)
        for (const Entry &entry : entries)
            launch(entry, atol(argv[3]), pools, mapped);
    check(cudaDeviceSynchronize());
}
