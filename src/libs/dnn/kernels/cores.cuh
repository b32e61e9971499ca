// Two ways to multiply the tiles of an implicit GEMM, which lie in shared memory with a row of A or
// a column of B on each line. Either keeps its share of the sums in registers.
#pragma once

#include <mma.h>

#include "libs/dnn/kernels/numbers.cuh"

// With the spare chunk, any eight lines start in different banks.
using Line = uint4[TILE_CHUNKS + 1];

// Sums leave through shared memory, a panel at a time, in the order in which C wants them.
enum { PANEL_ROW_PITCH = PANEL_COLUMNS + 4, PANEL_COLUMN_PITCH = TILE_ROWS + 4 };

__device__ inline uint32_t place_in_panel(uint32_t row, uint32_t column, bool along_rows) {
    return along_rows ? column * PANEL_COLUMN_PITCH + row : row * PANEL_ROW_PITCH + column;
}

// A lane has every 32nd row, and a warp four columns of each panel.
template <typename T, int Panels>
struct FmaCore {
    using Element = T;
    static constexpr int PANELS = Panels, ROWS = TILE_ROWS / 32, COLUMNS = 4;
    struct alignas(CHUNK_BYTES) Chunk {
        T values[CHUNK_BYTES / sizeof(T)];
    };

    T sums[PANELS][COLUMNS][ROWS] = {};
    uint32_t row = threadIdx.x % 32, column = threadIdx.x / 32 * COLUMNS;

    __device__ static uint4 prepare(uint4 chunk) {
        return chunk;
    }

    __device__ void multiply(const Line *a, const Line *b, uint32_t chunks) {
#pragma unroll 1
        for (uint32_t chunk = 0; chunk < chunks; chunk++) {
            Chunk left[ROWS];
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                left[i] = reinterpret_cast<const Chunk &>(a[row + 32 * i][chunk]);
#pragma unroll
            for (int j = 0; j < PANELS * COLUMNS; j++) {
                uint32_t line = j / COLUMNS * PANEL_COLUMNS + column + j % COLUMNS;
                Chunk right = reinterpret_cast<const Chunk &>(b[line][chunk]);
#pragma unroll
                for (int k = 0; k < CHUNK_BYTES / sizeof(T); k++)
#pragma unroll
                    for (int i = 0; i < ROWS; i++)
                        sums[j / COLUMNS][j % COLUMNS][i] += left[i].values[k] * right.values[k];
            }
        }
    }

    __device__ void write(int panel, T *results, bool along_rows) const {
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                results[place_in_panel(row + 32 * i, column + j, along_rows)] = sums[panel][j][i];
    }
};

namespace wmma = nvcuda::wmma;

// A warp has 32 rows, and half of each panel. Factor is T, or tf32 for elements of f32.
template <typename T, typename Factor, int Panels>
struct TensorCore {
    using Element = T;
    static constexpr int PANELS = Panels, SIDE = 16, DEPTH = 2 * CHUNK_BYTES / sizeof(T);
    static constexpr int PITCH = sizeof(Line) / sizeof(T);

    wmma::fragment<wmma::accumulator, SIDE, SIDE, DEPTH, f32> sums[PANELS][2];
    uint32_t row = threadIdx.x / 32 % 4 * 32, column = threadIdx.x / 128 * SIDE;

    __device__ TensorCore() {
#pragma unroll
        for (int i = 0; i < 2 * PANELS; i++)
            wmma::fill_fragment(sums[i / 2][i % 2], 0);
    }

    // Tensor cores would cut an f32 short; rounding halves the error and leaves no bias.
    __device__ static uint32_t rounded(uint32_t bits) {
        if constexpr (sizeof(T) == sizeof(f32))
            asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
        return bits;
    }

    __device__ static uint4 prepare(uint4 chunk) {
        return {rounded(chunk.x), rounded(chunk.y), rounded(chunk.z), rounded(chunk.w)};
    }

    __device__ void multiply(const Line *a, const Line *b, uint32_t) {
#pragma unroll
        for (int chunk = 0; chunk < TILE_CHUNKS; chunk += 2) {
            wmma::fragment<wmma::matrix_a, SIDE, SIDE, DEPTH, Factor, wmma::row_major> left[2];
            wmma::fragment<wmma::matrix_b, SIDE, SIDE, DEPTH, Factor, wmma::col_major> right;
#pragma unroll
            for (int i = 0; i < 2; i++)
                wmma::load_matrix_sync(left[i], (const T *)&a[row + SIDE * i][chunk], PITCH);
#pragma unroll
            for (int panel = 0; panel < PANELS; panel++) {
                const uint4 *first = &b[panel * PANEL_COLUMNS + column][chunk];
                wmma::load_matrix_sync(right, (const T *)first, PITCH);
#pragma unroll
                for (int i = 0; i < 2; i++)
                    wmma::mma_sync(sums[panel][i], left[i], right, sums[panel][i]);
            }
        }
    }

    __device__ void write(int panel, f32 *results, bool along_rows) const {
#pragma unroll
        for (int i = 0; i < 2; i++) {
            f32 *first = results + place_in_panel(row + SIDE * i, column, along_rows);
            if (along_rows)
                store_matrix_sync(first, sums[panel][i], PANEL_COLUMN_PITCH, wmma::mem_col_major);
            else
                store_matrix_sync(first, sums[panel][i], PANEL_ROW_PITCH, wmma::mem_row_major);
        }
    }
};
