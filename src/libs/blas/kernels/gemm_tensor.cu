// GEMM on tensor cores, compiled once for each FAMILY of tiles.h. Factors keep their layout on the
// way through a ring of stages in shared memory: by cp.async from sm_80, else through registers.
#include <cuda_pipeline_primitives.h>
#include <mma.h>

#include "libs/blas/kernels/epilogue.cuh"
#include "libs/blas/tiles.h"

namespace wmma = nvcuda::wmma;

// What is in memory, what the cores multiply and add in, and the shape of a fragment.
template <typename Stored_, typename Factor_, typename Accumulated_, typename Sum_, int SIDE_,
          int K_>
struct Types {
    using Stored = Stored_;
    using Factor = Factor_;
    using Accumulated = Accumulated_;
    using Sum = Sum_;
    static constexpr int SIDE = SIDE_, K = K_;
};

using hmma_f16 = Types<f16, f16, f32, f32, 16, 16>;
using hmma_sm70 = hmma_f16;
using hmma_f16sums = Types<f16, f16, f16, f32, 16, 16>;
#if __CUDA_ARCH__ >= 800
using hmma_bf16 = Types<bf16, bf16, f32, f32, 16, 16>;
using hmma_tf32 = Types<f32, wmma::precision::tf32, f32, f32, 16, 8>;
using dmma_f64 = Types<f64, f64, f64, f64, 8, 4>;
#endif

constexpr bool HAS_ASYNC_COPY = __CUDA_ARCH__ >= 800;

// The cores truncate to tf32, which after this is rounding. Infinities and NaNs stay as they are.
INLINE float with_half_a_tf32_unit(float value) {
    return fmaf(__uint_as_float(__float_as_uint(value) & 0xff800000), 0x1p-11f, value);
}

// One factor's way into a stage. A "line" is contiguous, along k or along the outer dimension.
template <typename T, int OUTER, int DEPTH, int THREADS, bool ALONG_K>
class Carrier {
    static constexpr int SIZE = CHUNK_BYTES / sizeof(T), WIDTH = ALONG_K ? DEPTH : OUTER;
    static constexpr int LINE_STEP = THREADS / (WIDTH / SIZE);
    static constexpr int CHUNKS = OUTER * DEPTH / SIZE / THREADS;

    uint4 held[CHUNKS] = {};
    const T *next;
    int64_t line_stride;
    int lines_left, width_left, place;

  public:
    static constexpr int PITCH =
        WIDTH + (ALONG_K ? TENSOR_PADDING_BYTES(sizeof(T)) / sizeof(T) : 8);
    static constexpr int STAGE = TENSOR_STAGE_BYTES(OUTER, DEPTH, sizeof(T)) / sizeof(T);
    static_assert((ALONG_K ? OUTER : DEPTH) * PITCH <= STAGE);

    INLINE Carrier(const T *first, int64_t outer_stride, int64_t k_stride, int outer, int depth) {
        int line = threadIdx.x / (WIDTH / SIZE), offset = threadIdx.x % (WIDTH / SIZE) * SIZE;
        if (WIDTH / SIZE == 4) // two lines are stored at once, and those four apart share no bank
            line = (line & ~7) | (line & 1) << 2 | (line >> 1 & 3);
        line_stride = ALONG_K ? outer_stride : k_stride;
        next = first + line * line_stride + offset;
        lines_left = (ALONG_K ? outer : depth) - line;
        width_left = (ALONG_K ? depth : outer) - offset;
        place = line * PITCH + offset;
    }

    // Starts one of `parts` of a stage on its way; what lies past an edge arrives as zeros. Through
    // registers, the stage gets what the previous round fetched.
    INLINE void copy(T *stage, int part = 0, int parts = 1) {
        int lines = width_left > 0 ? lines_left : 0;
#pragma unroll
        for (int c = CHUNKS * part / parts; c < CHUNKS * (part + 1) / parts; c++) {
            const T *from = next + c * LINE_STEP * line_stride;
            T *to = stage + place + c * LINE_STEP * PITCH;
            bool is_inside = c * LINE_STEP < lines;
            if constexpr (HAS_ASYNC_COPY) {
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                                 (unsigned)__cvta_generic_to_shared(to)),
                             "l"(from), "r"(is_inside ? CHUNK_BYTES : 0));
            } else {
                *(uint4 *)to = held[c];
                held[c] = is_inside ? *(const uint4 *)from : uint4{};
            }
        }
        if (part == parts - 1) {
            next += ALONG_K ? DEPTH : DEPTH * line_stride;
            (ALONG_K ? width_left : lines_left) -= DEPTH;
        }
    }

    template <typename Fragment>
    static INLINE void load(Fragment &fragment, const T *stage, int outer, int k) {
        wmma::load_matrix_sync(fragment, stage + (ALONG_K ? outer * PITCH + k : k * PITCH + outer),
                               PITCH);
        if constexpr (is_same<T, f32>)
            for (T &value : fragment.x)
                value = with_half_a_tf32_unit(value);
    }
};

template <bool IS_ROW_MAJOR>
struct Order {
    using Is = wmma::row_major;
};
template <>
struct Order<false> {
    using Is = wmma::col_major;
};

template <typename Family, int ROWS, int COLUMNS, int DEPTH, int WARPS_DOWN, int WARPS_ACROSS,
          int STAGES, bool A_ALONG_K, bool B_ALONG_K>
class Block {
    using T = typename Family::Stored;
    using Sum = typename Family::Sum;
    using Accumulated = typename Family::Accumulated;
    template <typename Role, typename... Rest>
    using Fragment = wmma::fragment<Role, Family::SIDE, Family::SIDE, Family::K, Rest...>;
    using CarrierA = Carrier<T, ROWS, DEPTH, 32 * WARPS_DOWN * WARPS_ACROSS, A_ALONG_K>;
    using CarrierB = Carrier<T, COLUMNS, DEPTH, 32 * WARPS_DOWN * WARPS_ACROSS, B_ALONG_K>;
    static constexpr int SIDE = Family::SIDE, STEPS = DEPTH / Family::K;
    static constexpr int WARP_ROWS = ROWS / WARPS_DOWN, WARP_COLUMNS = COLUMNS / WARPS_ACROSS;
    static constexpr int DOWN = WARP_ROWS / SIDE, ACROSS = WARP_COLUMNS / SIDE;
    static constexpr int STAGE = CarrierA::STAGE + CarrierB::STAGE;

    const ProductArguments &product;
    T *stages;
    BlockPlace<ROWS, COLUMNS> place;
    CarrierA a;
    CarrierB b;
    int warp = threadIdx.x / 32;
    int warp_row = warp % WARPS_DOWN * WARP_ROWS, warp_column = warp / WARPS_DOWN * WARP_COLUMNS;
    Fragment<wmma::accumulator, Accumulated> sums[ACROSS][DOWN];

    // A warp's factors for one step of k.
    struct Factors {
        Fragment<wmma::matrix_a, typename Family::Factor, typename Order<A_ALONG_K>::Is> a[DOWN];
        Fragment<wmma::matrix_b, typename Family::Factor, typename Order<!B_ALONG_K>::Is> b[ACROSS];
    };

    INLINE void load(Factors &factors, const T *stage, int k) const {
#pragma unroll
        for (int i = 0; i < DOWN; i++)
            CarrierA::load(factors.a[i], stage, warp_row + i * SIDE, k);
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
            CarrierB::load(factors.b[j], stage + CarrierA::STAGE, warp_column + j * SIDE, k);
    }

    INLINE void multiply(const Factors &factors) {
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
#pragma unroll
            for (int i = 0; i < DOWN; i++)
                wmma::mma_sync(sums[j][i], factors.a[i], factors.b[j], sums[j][i]);
    }

    INLINE void copy(T *stage, int part = 0, int parts = 1) {
        a.copy(stage, part, parts);
        b.copy(stage + CarrierA::STAGE, part, parts);
        if (HAS_ASYNC_COPY && part == parts - 1)
            __pipeline_commit();
    }

    // Products run one step behind the loads, so the cores have work while a warp waits at the
    // barrier and for its first fragments. Copies are spread over the steps, since loads of shared
    // memory would queue behind a burst of them.
    INLINE void accumulate() {
        constexpr int PARTS = HAS_ASYNC_COPY && STAGES == 2 ? STEPS / 2 : STEPS;
        T *reading = stages, *filling = stages + (STAGES - 1) * STAGE;
#pragma unroll 1
        for (int i = HAS_ASYNC_COPY ? 0 : -1; i < STAGES - 1; i++)
            copy(stages + max(i, 0) * STAGE);
        Factors factors[2] = {};
#pragma unroll 1
        for (int left = place.depth; left > 0; left -= DEPTH) {
            if constexpr (HAS_ASYNC_COPY)
                __pipeline_wait_prior(STAGES - 2);
            __syncthreads();
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                load(factors[step % 2], reading, step * Family::K);
                if (step < PARTS)
                    copy(filling, step, PARTS);
                multiply(factors[1 - step % 2]);
            }
            filling = reading;
            reading = reading == stages + (STAGES - 1) * STAGE ? stages : reading + STAGE;
        }
        multiply(factors[1]);
        if constexpr (HAS_ASYNC_COPY)
            __pipeline_wait_prior(0);
    }

    INLINE void write_sums() {
        constexpr int PITCH = WARP_ROWS + CHUNK_BYTES / sizeof(Accumulated);
        SlabWriter<Sum, T> writer(product);
        Accumulated *slab = (Accumulated *)stages + warp * SIDE * PITCH;
#pragma unroll 1
        for (int pass = 0; pass < ACROSS; pass++) {
#pragma unroll
            for (int j = 0; j < ACROSS; j++) // registers cannot be indexed by `pass`
                if (j == pass)
#pragma unroll
                    for (int i = 0; i < DOWN; i++)
                        wmma::store_matrix_sync(slab + i * SIDE, sums[j][i], PITCH,
                                                wmma::mem_col_major);
            __syncwarp();
            writer.template write<WARP_ROWS, SIDE, PITCH>(slab, place.row + warp_row,
                                                          place.column + warp_column + pass * SIDE);
            __syncwarp();
        }
    }

  public:
    INLINE Block(const ProductArguments &product, void *shared)
        : product(product), stages((T *)shared),
          place(product, !is_zero(load_scalar<Sum>(product.epilogue.alpha))),
          a(matrix_at<const T>(product.a, blockIdx.z, place.row, place.k), product.a.row_stride,
            product.a.column_stride, product.m - place.row, place.depth),
          b(matrix_at<const T>(product.b, blockIdx.z, place.k, place.column),
            product.b.column_stride, product.b.row_stride, product.n - place.column, place.depth) {
    }

    INLINE void run() {
#pragma unroll
        for (int i = 0; i < ACROSS * DOWN; i++)
            wmma::fill_fragment(sums[i / DOWN][i % DOWN], Accumulated(0.0f));
        accumulate();
        __syncthreads();
        write_sums();
    }
};

extern __shared__ __align__(128) char shared_memory[];

#define KERNEL(family, rows, columns, depth, down, across, stages, layout, a_along_k, b_along_k)   \
    extern "C" __global__ void __launch_bounds__(32 * down * across)                               \
        standin_cublas_gemm_##family##_##rows##x##columns##_##layout(                              \
            const ProductArguments product) {                                                      \
        Block<family, rows, columns, depth, down, across, stages, a_along_k, b_along_k>(           \
            product, shared_memory)                                                                \
            .run();                                                                                \
    }

#define KERNELS(family, rows, columns, depth, down, across, stages, rate)                          \
    KERNEL(family, rows, columns, depth, down, across, stages, nn, false, true)                    \
    KERNEL(family, rows, columns, depth, down, across, stages, nt, false, false)                   \
    KERNEL(family, rows, columns, depth, down, across, stages, tn, true, true)                     \
    KERNEL(family, rows, columns, depth, down, across, stages, tt, true, false)

TILES(KERNELS, FAMILY)
