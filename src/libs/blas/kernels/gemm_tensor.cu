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

// The cores truncate to tf32, which is rounding once half a unit is added. Infinities and NaNs
// stay.
template <typename Fragment>
INLINE void prepare(Fragment &fragment) {
    if constexpr (is_same<typename Fragment::storage_element_type, f32>)
        for (float &value : fragment.x)
            value = fmaf(__uint_as_float(__float_as_uint(value) & 0xff800000), 0x1p-11f, value);
}

template <int PITCH, typename Fragment, typename T>
INLINE void load_fragment(Fragment &fragment, const T *from) {
    wmma::load_matrix_sync(fragment, from, PITCH);
}

#if __CUDA_ARCH__ >= 800
// For these two types, load_matrix_sync would not know that the address is in shared memory.
#define SHARED_LOADS(role, order)                                                                  \
    template <int PITCH>                                                                           \
    INLINE void load_fragment(wmma::fragment<wmma::matrix_##role, 16, 16, 8,                       \
                                             wmma::precision::tf32, wmma::order##_major> &to,      \
                              const f32 *from) {                                                   \
        unsigned *x = (unsigned *)to.x;                                                            \
        asm volatile("wmma.load." #role ".sync.aligned." #order                                    \
                     ".m16n16k8.shared.tf32 {%0, %1, %2, %3}, [%4], %5;"                           \
                     : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])                              \
                     : "r"((unsigned)__cvta_generic_to_shared(from)), "n"(PITCH));                 \
    }                                                                                              \
    template <int PITCH>                                                                           \
    INLINE void load_fragment(                                                                     \
        wmma::fragment<wmma::matrix_##role, 8, 8, 4, f64, wmma::order##_major> &to,                \
        const f64 *from) {                                                                         \
        asm volatile("wmma.load." #role ".sync.aligned." #order                                    \
                     ".m8n8k4.shared.f64 {%0}, [%1], %2;"                                          \
                     : "=d"(to.x[0])                                                               \
                     : "r"((unsigned)__cvta_generic_to_shared(from)), "n"(PITCH));                 \
    }

SHARED_LOADS(a, row)
SHARED_LOADS(a, col)
SHARED_LOADS(b, row)
SHARED_LOADS(b, col)
#endif

// One factor's way into a stage. A "line" is contiguous, along k or along the outer dimension.
template <typename T, int OUTER, int DEPTH, int THREADS, bool ALONG_K>
class Carrier {
    static constexpr int SIZE = CHUNK_BYTES / sizeof(T), WIDTH = ALONG_K ? DEPTH : OUTER;
    static constexpr int LINE_STEP = THREADS / (WIDTH / SIZE);
    static constexpr int CHUNKS = OUTER * DEPTH / SIZE / THREADS;

    uint4 held[CHUNKS] = {};
    const T *next;
    int64_t chunk_step, stage_step; // the second leads from a stage's last chunk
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
        int64_t line_stride = ALONG_K ? outer_stride : k_stride;
        chunk_step = LINE_STEP * line_stride;
        stage_step = (ALONG_K ? DEPTH : DEPTH * line_stride) - (CHUNKS - 1) * chunk_step;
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
            const T *from = next;
            next += c < CHUNKS - 1 ? chunk_step : stage_step;
            asm("" : "+l"(next)); // or the compiler keeps a pointer for each chunk
            __builtin_assume(__isGlobal(from));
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
        if (part == parts - 1)
            (ALONG_K ? width_left : lines_left) -= DEPTH;
    }

    template <typename Fragment>
    static INLINE void load(Fragment &fragment, const T *stage, int outer, int k) {
        load_fragment<PITCH>(fragment, stage + (ALONG_K ? outer * PITCH + k : k * PITCH + outer));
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

    Fragment<wmma::matrix_a, typename Family::Factor, typename Order<A_ALONG_K>::Is> left[2][DOWN] =
        {};
    Fragment<wmma::matrix_b, typename Family::Factor, typename Order<!B_ALONG_K>::Is>
        right[ACROSS] = {};

    INLINE void multiply_column(int turn, int j) {
        prepare(right[j]);
#pragma unroll
        for (int i = 0; i < DOWN; i++) {
            if (j == 0)
                prepare(left[turn][i]);
            wmma::mma_sync(sums[j][i], left[turn][i], right[j], sums[j][i]);
        }
    }

    // What column j has finished with, and its share of A's fragments.
    INLINE void reload(const T *stage, int step, int j) {
#pragma unroll
        for (int i = DOWN * j / ACROSS; i < DOWN * (j + 1) / ACROSS; i++)
            CarrierA::load(left[step % 2][i], stage, warp_row + i * SIDE, step * Family::K);
        CarrierB::load(right[j], stage + CarrierA::STAGE, warp_column + j * SIDE, step * Family::K);
    }

    INLINE void copy(T *stage, int part = 0, int parts = 1) {
        a.copy(stage, part, parts);
        b.copy(stage + CarrierA::STAGE, part, parts);
        if (HAS_ASYNC_COPY && part == parts - 1)
            __pipeline_commit();
    }

    // Products run one step behind the loads, so the cores have work while a warp waits at the
    // barrier and for its first fragments. Loads and copies are spread evenly among the products,
    // since the cores would idle during a burst of them.
    INLINE void accumulate() {
        constexpr int PARTS = ACROSS * (HAS_ASYNC_COPY && STAGES == 2 ? STEPS / 2 : STEPS);
        T *reading = stages, *filling = stages + (STAGES - 1) * STAGE;
#pragma unroll 1
        for (int i = HAS_ASYNC_COPY ? 0 : -1; i < STAGES - 1; i++)
            copy(stages + max(i, 0) * STAGE);
#pragma unroll 1
        for (int k = 0; k < place.depth; k += DEPTH) {
            if constexpr (HAS_ASYNC_COPY)
                __pipeline_wait_prior(STAGES - 2);
            __syncthreads();
#pragma unroll
            for (int part = 0; part < STEPS * ACROSS; part++) {
                int step = part / ACROSS, j = part % ACROSS;
                multiply_column(1 - step % 2, j);
                reload(reading, step, j);
                if (part < PARTS)
                    copy(filling, part, PARTS);
            }
            filling = reading;
            reading = reading == stages + (STAGES - 1) * STAGE ? stages : reading + STAGE;
        }
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
            multiply_column(1, j);
        if constexpr (HAS_ASYNC_COPY)
            __pipeline_wait_prior(0);
    }

    INLINE void write_sums() {
        constexpr int PITCH = WARP_ROWS + CHUNK_BYTES / sizeof(Accumulated);
        SlabWriter<Sum, T, WARP_ROWS, SIDE, CHUNK_BYTES / sizeof(Sum)> writer(
            product, place.row + warp_row, place.column + warp_column);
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
            writer.template write<PITCH>(slab, pass * SIDE);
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
