// GEMM on the ordinary pipes. A thread keeps a small tile of sums in registers. While it multiplies
// one stage from shared memory, the next is on its way from global memory to its registers.
#include "libs/blas/kernels/epilogue.cuh"
#include "libs/blas/tiles.h"

template <typename T>
struct alignas(CHUNK_BYTES) Chunk {
    static constexpr int SIZE = CHUNK_BYTES / sizeof(T);
    T at[SIZE];
};

// Carries a factor into stages of [DEPTH][OUTER], whatever its layout. A "line" runs along the
// dimension with the smaller stride, and consecutive threads take consecutive chunks of it.
template <typename T, int OUTER, int DEPTH, int THREADS>
class Carrier {
    static constexpr int SIZE = Chunk<T>::SIZE, CHUNKS = OUTER * DEPTH / SIZE / THREADS;
    static constexpr int PER_DEPTH = DEPTH / SIZE, PER_OUTER = OUTER / SIZE;

    Chunk<T> held[CHUNKS];
    const T *next;
    int64_t element_step, chunk_step, stage_step;
    int lines_left, width_left, place;
    bool along_k, has_whole_chunks, is_conjugated;

  public:
    static constexpr int PITCH = OUTER + SIZE, STAGE = DEPTH * PITCH;

    INLINE Carrier(const T *first, int64_t outer_stride, int64_t k_stride, int outer, int depth,
                   bool conjugated) {
        along_k = outer_stride != 1;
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
        place = along_k ? offset * PITCH + line : line * PITCH + offset;
        has_whole_chunks = element_step == 1 && (size_t)first % CHUNK_BYTES == 0 &&
                           ((line_stride | width_left) & (SIZE - 1)) == 0;
    }

    INLINE int line_step() const {
        return along_k ? THREADS / PER_DEPTH : THREADS / PER_OUTER;
    }

    // What lies past an edge reads as zero.
    INLINE void fetch() {
        if (has_whole_chunks) {
            int lines = width_left > 0 ? lines_left : 0;
            for (int c = 0; c < CHUNKS; c++)
                held[c] = c * line_step() < lines ? *(const Chunk<T> *)(next + c * chunk_step)
                                                  : Chunk<T>{};
        } else {
            for (int c = 0; c < CHUNKS; c++)
                for (int e = 0; e < SIZE; e++)
                    held[c].at[e] = c * line_step() < lines_left && e < width_left
                                        ? next[c * chunk_step + e * element_step]
                                        : T{};
        }
        next += stage_step;
        width_left -= along_k ? DEPTH : 0;
        lines_left -= along_k ? 0 : DEPTH;
    }

    INLINE void deliver(T *stage) {
        for (Chunk<T> &chunk : held)
            for (T &value : chunk.at)
                value = is_conjugated ? conjugate(value) : value;
        if (along_k) {
            for (int c = 0; c < CHUNKS; c++)
                for (int e = 0; e < SIZE; e++)
                    stage[place + e * PITCH + c * (THREADS / PER_DEPTH)] = held[c].at[e];
        } else {
            for (int c = 0; c < CHUNKS; c++)
                *(Chunk<T> *)&stage[place + c * (THREADS / PER_OUTER) * PITCH] = held[c];
        }
    }
};

// A warp's lanes stand 8 down and 4 across, each on chunks that lie that many apart. So a load of
// either factor is one pass over the banks.
template <typename T, int ROWS, int COLUMNS, int DEPTH, int WARPS_DOWN, int WARPS_ACROSS>
INLINE void gemm_simt(const ProductArguments &product) {
    constexpr int SIZE = Chunk<T>::SIZE, WARPS = WARPS_DOWN * WARPS_ACROSS;
    constexpr int WARP_ROWS = ROWS / WARPS_DOWN, WARP_COLUMNS = COLUMNS / WARPS_ACROSS;
    constexpr int DOWN = WARP_ROWS / 8 / SIZE, ACROSS = WARP_COLUMNS / 4 / SIZE;
    using CarrierA = Carrier<T, ROWS, DEPTH, 32 * WARPS>;
    using CarrierB = Carrier<T, COLUMNS, DEPTH, 32 * WARPS>;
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
#pragma unroll 1
    for (int left = block.depth, turn = 0; left > 0; left -= DEPTH, turn ^= 1) {
        T *stage_a = shared.stages[turn], *stage_b = stage_a + CarrierA::STAGE;
        from_a.deliver(stage_a);
        from_b.deliver(stage_b);
        __syncthreads();
        from_a.fetch();
        from_b.fetch();
        auto *mine_a = (const Chunk<T> *)(stage_a + warp_row) + lane_row;
        auto *mine_b = (const Chunk<T> *)(stage_b + warp_column) + lane_column;
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            Chunk<T> column[DOWN], row[ACROSS];
            for (int i = 0; i < DOWN; i++)
                column[i] = mine_a[k * CarrierA::PITCH / SIZE + 8 * i];
            for (int j = 0; j < ACROSS; j++)
                row[j] = mine_b[k * CarrierB::PITCH / SIZE + 4 * j];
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

    SlabWriter<T, T> writer(product);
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
        writer.template write<WARP_ROWS, 4 * SIZE, WARP_ROWS>(
            slab, block.row + warp_row, block.column + warp_column + pass * 4 * SIZE);
        __syncwarp();
    }
}

#define KERNEL(T, rows, columns, depth, down, across, stages, rate)                                \
    extern "C" __global__ void __launch_bounds__(32 * down * across, 2)                            \
        standin_cublas_gemm_##T##_##rows##x##columns(const ProductArguments product) {             \
        gemm_simt<T, rows, columns, depth, down, across>(product);                                 \
    }

F32_TILES(KERNEL, f32)
WIDE_TILES(KERNEL, f64)
WIDE_TILES(KERNEL, c32)
C64_TILES(KERNEL, c64)
I32_TILES(KERNEL, i32)
