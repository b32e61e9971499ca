// GEMM on the ordinary pipes. A thread keeps a small tile of sums in registers. While it multiplies
// one stage from shared memory, the next is on its way from global memory to its registers.
#include "libs/blas/kernels/epilogue.cuh"
#include "libs/blas/tiles.h"

template <typename T>
using Chunk = Pack<T, CHUNK_BYTES / sizeof(T)>;

// A kernel for one layout needs whole, aligned chunks, and has no branch in its loop.
enum Layout { ANY_LAYOUT, ALONG_OUTER, ALONG_K };

// Carries a factor into stages of [DEPTH][OUTER], whatever its layout. A "line" runs along the
// dimension with the smaller stride, and consecutive threads take consecutive chunks of it.
template <typename T, int OUTER, int DEPTH, int THREADS, Layout LAYOUT>
class Carrier {
    static constexpr int SIZE = Chunk<T>::SIZE, CHUNKS = OUTER * DEPTH / SIZE / THREADS;
    static constexpr int PER_DEPTH = DEPTH / SIZE, PER_OUTER = OUTER / SIZE;

    Chunk<T> held[CHUNKS];
    const T *next;
    int64_t element_step, chunk_step, stage_step;
    int lines_left, width_left, place;
    bool along_k, has_whole_chunks, is_conjugated;

  public:
    // Where a stage holds a value of k. The gaps keep transposing stores free of bank conflicts.
    static __device__ constexpr int start_of(int k) {
        return k * (OUTER + SIZE) + k / 8 * 8;
    }
    static constexpr int STAGE = DEPTH * (OUTER + SIZE + 1);

    INLINE Carrier(const T *first, int64_t outer_stride, int64_t k_stride, int outer, int depth,
                   bool conjugated) {
        along_k = LAYOUT == ANY_LAYOUT ? outer_stride != 1 : LAYOUT == ALONG_K;
        is_conjugated = conjugated;
        int line = along_k ? threadIdx.x / PER_DEPTH : threadIdx.x / PER_OUTER;
        int offset = (along_k ? threadIdx.x % PER_DEPTH : threadIdx.x % PER_OUTER) * SIZE;
        int64_t line_stride = along_k ? outer_stride : k_stride;
        element_step = along_k ? k_stride : 1;
        chunk_step = line_stride * line_step();
        stage_step = k_stride * DEPTH;
        next = first + line * line_stride + offset * element_step;
        lines_left = (along_k ? outer : depth) - line;
        width_left = (along_k ? depth : outer) - offset;
        place = along_k ? start_of(offset) + line : start_of(line) + offset;
        has_whole_chunks =
            LAYOUT != ANY_LAYOUT || (element_step == 1 && (size_t)first % CHUNK_BYTES == 0 &&
                                     ((line_stride | width_left) & (SIZE - 1)) == 0);
    }

    INLINE int line_step() const {
        return along_k ? THREADS / PER_DEPTH : THREADS / PER_OUTER;
    }

    // Takes one of `parts` of the next stage into registers. What lies past an edge reads as zero.
    INLINE void fetch(int part = 0, int parts = 1) {
        int first = CHUNKS * part / parts, end = CHUNKS * (part + 1) / parts;
        if (has_whole_chunks) {
            int lines = width_left > 0 ? lines_left : 0;
            for (int c = first; c < end; c++)
                held[c] = c * line_step() < lines ? *(const Chunk<T> *)(next + c * chunk_step)
                                                  : Chunk<T>{};
        } else {
            for (int c = first; c < end; c++)
                for (int e = 0; e < SIZE; e++)
                    held[c].at[e] = c * line_step() < lines_left && e < width_left
                                        ? next[c * chunk_step + e * element_step]
                                        : T{};
        }
        if (part < parts - 1)
            return;
        next += stage_step;
        width_left -= along_k ? DEPTH : 0;
        lines_left -= along_k ? 0 : DEPTH;
    }

    // Stores what was fetched, and fetches what follows it.
    INLINE void advance(T *stage, int part = 0, int parts = 1) {
        int first = CHUNKS * part / parts, end = CHUNKS * (part + 1) / parts;
        for (int c = first; c < end; c++)
            for (T &value : held[c].at)
                value = is_conjugated ? conjugate(value) : value;
        if (along_k) {
            for (int c = first; c < end; c++)
                for (int e = 0; e < SIZE; e++)
                    stage[place + start_of(e) + c * (THREADS / PER_DEPTH)] = held[c].at[e];
        } else {
            for (int c = first; c < end; c++)
                *(Chunk<T> *)&stage[place + start_of(c * (THREADS / PER_OUTER))] = held[c];
        }
        fetch(part, parts);
    }
};

// A warp's lanes stand 8 down and 4 across, each on chunks that lie that many apart. So a load of
// either factor is one pass over the banks.
template <typename T, int ROWS, int COLUMNS, int DEPTH, int WARPS_DOWN, int WARPS_ACROSS,
          Layout OF_A, Layout OF_B>
INLINE void gemm_simt(const ProductArguments &product) {
    constexpr int SIZE = Chunk<T>::SIZE, WARPS = WARPS_DOWN * WARPS_ACROSS;
    constexpr int WARP_ROWS = ROWS / WARPS_DOWN, WARP_COLUMNS = COLUMNS / WARPS_ACROSS;
    constexpr int DOWN = WARP_ROWS / 8 / SIZE, ACROSS = WARP_COLUMNS / 4 / SIZE;
    using CarrierA = Carrier<T, ROWS, DEPTH, 32 * WARPS, OF_A>;
    using CarrierB = Carrier<T, COLUMNS, DEPTH, 32 * WARPS, OF_B>;
    __shared__ union alignas(CHUNK_BYTES) {
        T stages[2][CarrierA::STAGE + CarrierB::STAGE];
        T slabs[WARPS][4 * SIZE * WARP_ROWS];
    } shared;

    const Matrix &a = product.a, &b = product.b;
    BlockPlace<ROWS, COLUMNS> block(product, !is_zero(load_scalar<T>(product.epilogue.alpha)));
    int warp = threadIdx.x / 32, lane_row = threadIdx.x % 8, lane_column = threadIdx.x / 8 % 4;
    int warp_row = warp % WARPS_DOWN * WARP_ROWS, warp_column = warp / WARPS_DOWN * WARP_COLUMNS;
    CarrierA from_a(matrix_at<const T>(a, blockIdx.z, block.row, block.k), a.row_stride,
                    a.column_stride, product.m - block.row, block.depth, a.is_conjugated);
    CarrierB from_b(matrix_at<const T>(b, blockIdx.z, block.k, block.column), b.column_stride,
                    b.row_stride, product.n - block.column, block.depth, b.is_conjugated);

    Chunk<T> sums[ACROSS][SIZE][DOWN] = {};
    from_a.fetch();
    from_b.fetch();
    constexpr bool SPREADS_COPIES = OF_A != ANY_LAYOUT; // since a burst holds up every warp
    if (SPREADS_COPIES) {
        from_a.advance(shared.stages[0]);
        from_b.advance(shared.stages[0] + CarrierA::STAGE);
    }
#pragma unroll 1
    for (int left = block.depth, turn = 0; left > 0; left -= DEPTH, turn ^= 1) {
        T *filling = shared.stages[turn ^ SPREADS_COPIES];
        if (!SPREADS_COPIES) {
            from_a.advance(filling);
            from_b.advance(filling + CarrierA::STAGE);
        }
        __syncthreads();
        const T *stage_a = shared.stages[turn] + warp_row + lane_row * SIZE;
        const T *stage_b = shared.stages[turn] + CarrierA::STAGE + warp_column + lane_column * SIZE;
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            Chunk<T> column[DOWN], row[ACROSS];
            for (int i = 0; i < DOWN; i++)
                column[i] = ((const Chunk<T> *)(stage_a + CarrierA::start_of(k)))[8 * i];
            for (int j = 0; j < ACROSS; j++)
                row[j] = ((const Chunk<T> *)(stage_b + CarrierB::start_of(k)))[4 * j];
            if (SPREADS_COPIES && k < DEPTH / 2)
                from_a.advance(filling, k, DEPTH / 2);
            else if (SPREADS_COPIES)
                from_b.advance(filling + CarrierA::STAGE, k - DEPTH / 2, DEPTH / 2);
#pragma unroll
            for (int j = 0; j < ACROSS * SIZE; j++)
#pragma unroll
                for (int i = 0; i < DOWN * SIZE; i++) {
                    T &sum = sums[j / SIZE][j % SIZE][i / SIZE].at[i % SIZE];
                    sum = multiply_add(column[i / SIZE].at[i % SIZE], row[j / SIZE].at[j % SIZE],
                                       sum);
                }
        }
    }
    __syncthreads();

    SlabWriter<T, T, WARP_ROWS, 4 * SIZE, 1> writer(product, block.row + warp_row,
                                                    block.column + warp_column);
    T *slab = shared.slabs[warp];
    auto *mine = (Chunk<T> *)(slab + lane_column * SIZE * WARP_ROWS) + lane_row;
#pragma unroll 1
    for (int pass = 0; pass < ACROSS; pass++) {
#pragma unroll
        for (int j = 0; j < ACROSS; j++) // registers cannot be indexed by `pass`
            if (j == pass)
                for (int e = 0; e < SIZE; e++)
                    for (int i = 0; i < DOWN; i++)
                        mine[e * WARP_ROWS / SIZE + 8 * i] = sums[j][e][i];
        __syncwarp();
        writer.template write<WARP_ROWS>(slab, pass * 4 * SIZE);
        __syncwarp();
    }
}

#define NAMED(T, rows, columns, depth, down, across, suffix, of_a, of_b)                           \
    extern "C" __global__ void __launch_bounds__(32 * down * across, 2)                            \
        standin_cublas_gemm_##T##_##rows##x##columns##suffix(const ProductArguments product) {     \
        gemm_simt<T, rows, columns, depth, down, across, of_a, of_b>(product);                     \
    }
#define KERNEL(T, rows, columns, depth, down, across, stages, rate)                                \
    NAMED(T, rows, columns, depth, down, across, , ANY_LAYOUT, ANY_LAYOUT)
#define KERNELS(T, rows, columns, depth, down, across, stages, rate)                               \
    NAMED(T, rows, columns, depth, down, across, _nn, ALONG_OUTER, ALONG_K)                        \
    NAMED(T, rows, columns, depth, down, across, _nt, ALONG_OUTER, ALONG_OUTER)                    \
    NAMED(T, rows, columns, depth, down, across, _tn, ALONG_K, ALONG_K)                            \
    NAMED(T, rows, columns, depth, down, across, _tt, ALONG_K, ALONG_OUTER)

LARGE_F32_TILES(KERNELS, f32)
LARGE_C32_TILES(KERNELS, c32)
F32_TILES(KERNEL, f32)
F64_TILES(KERNEL, f64)
C32_TILES(KERNEL, c32)
C64_TILES(KERNEL, c64)
I32_TILES(KERNEL, i32)
